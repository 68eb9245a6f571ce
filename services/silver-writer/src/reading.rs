//! The columns of a verdict that come from its label.

use std::sync::Arc;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{FormulaSummary, Role};
use seongbun_runtime::digest;
use seongbun_tables::{Concentration, LabelFormula, Text, Verdict};

use crate::labels::Label;

/// For a listing that is accepted.
pub fn fill_main_formula(verdict: &mut Verdict, label: &Label) {
    let summary = &label.summary;
    let names = label.names(&summary.ingredients);
    let amounts = summary
        .concentrations
        .iter()
        .map(|(index, amount)| Concentration {
            ingredient: names.get(*index as usize).map(ToString::to_string),
            value: Some(amount.value),
            unit: Some(amount.unit_with_bound()),
        });
    let ingredients = || label.ingredients(&summary.ingredients);
    let families = ingredients()
        .flat_map(|item| &item.families)
        .sorted()
        .dedup();

    verdict.ingredient_concentrations = Some(amounts.collect());
    verdict.inci_ingredients = Some(ingredients().map(|item| item.inci_name.clone()).collect());
    verdict.families = Some(families.cloned().collect());
    verdict.allergens = Some(label.allergens(&summary.ingredients));
    verdict.unknown_pieces = Some(summary.unknown.clone());
    verdict.label_complete = Some(summary.complete);
    verdict.formula_id = formula_id(&names);
    verdict.product_ingredients = Some(names);
}

/// Where a title offers a choice, even a label's only formula is that of one option.
pub fn formulas(label: &Label, offers_choice: bool) -> Vec<LabelFormula> {
    let formula = |(formula, number): (&FormulaSummary, i32)| {
        let names = label.names(&formula.ingredients);
        let role = match formula.role() {
            Role::Main if offers_choice => Role::Option,
            role => role,
        };
        LabelFormula {
            formula_number: Some(number),
            formula_id: formula_id(&names),
            header: Some(formula.header.clone()).filter(|header| !header.is_empty()),
            role: Some(role.word()),
            ingredients: Some(names),
            possible_ingredients: Some(label.names(&formula.possible)),
            allergens: Some(label.allergens(&formula.ingredients)),
            unknown_pieces: Some(formula.unknown.clone()),
            complete: Some(formula.complete),
        }
    };
    label
        .summary
        .every_formula
        .iter()
        .zip(1..)
        .map(formula)
        .collect()
}

/// Stored rows are compared by it, so it must not drift. No name has a line break.
fn formula_id(names: &[Arc<str>]) -> Text {
    (!names.is_empty()).then(|| digest(names.join("\n")))
}
