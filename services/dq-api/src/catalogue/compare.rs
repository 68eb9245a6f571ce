//! `Compare`: two formulas, an ingredient to a row.

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{CompareRequest, ComparedIngredient, Comparison, Place};
use seongbun_runtime::{Error, Result, count, rate};

use super::cache::View;
use super::edition::{Entry, Formula, NameId};
use super::item::{Market, item};
use super::similar::Weighed;
use super::terms::{Presence, Test};
use crate::limits::short;

struct Side<'a> {
    entry: &'a Entry,
    formula: &'a Formula,
}

pub fn compare(view: &View, request: &CompareRequest) -> Result<Comparison> {
    let edition = &view.edition;
    let a = Side::find(view, "a", &request.a)?;
    let b = Side::find(view, "b", &request.b)?;
    let weighed = Weighed::new(edition, a.formula.ingredients.iter().copied().map(Some));
    let names = a
        .formula
        .ingredients
        .iter()
        .interleave(&b.formula.ingredients)
        .unique();
    let compared = |name: &NameId| ComparedIngredient {
        name: edition.name(*name).to_owned(),
        allergen: view.glossary.is_allergen(*name),
        a: Some(a.place(*name, view)),
        b: Some(b.place(*name, view)),
    };
    Ok(Comparison {
        batch_date: edition.date.to_string(),
        a: Some(item(a.entry, view, Market::of(edition))),
        b: Some(item(b.entry, view, Market::of(edition))),
        similarity: rate(weighed.similarity(b.formula), 1.0),
        ingredients: names.map(compared).collect(),
    })
}

impl<'a> Side<'a> {
    fn find(view: &'a View, field: &'static str, asked: &str) -> Result<Self> {
        let key = short(field, asked)?;
        let entry = view.edition.entry(field, key)?;
        let formula = entry.formula_for(key);
        let formula = formula
            .ok_or_else(|| Error::field(field, format!("{} has no formula", entry.title())))?;
        Ok(Self { entry, formula })
    }

    fn place(&self, name: NameId, view: &View) -> Place {
        let Some(index) = self.formula.ingredients.iter().position(|own| *own == name) else {
            let is_absent = Test::only(name, view).presence(self.entry, view) == Presence::No;
            return Place {
                presence: if is_absent { "no" } else { "maybe" }.to_owned(),
                ..Place::default()
            };
        };
        // Silver keeps the amounts of a product's own formula, and not those of its variants.
        let is_own = std::ptr::eq(self.formula, &self.entry.formulas[0]);
        let amount = self
            .entry
            .amounts
            .iter()
            .find(|amount| is_own && amount.name == name);
        Place {
            presence: "yes".to_owned(),
            position: Some(count(index + 1)),
            amount: amount
                .map(|amount| format!("{} {}", amount.value, amount.unit))
                .unwrap_or_default(),
        }
    }
}
