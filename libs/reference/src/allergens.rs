//! The allergens of a label, and where each of them stands.

use foldhash::HashSet;
use seongbun_label::{EntryId, Formula, Reading, Reason};

use crate::compiled::CompiledReference;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelAllergen {
    pub entry: EntryId,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    MainFormula,
    /// In a gift, a refill or a step of a kit. In any formula, when none is the main one.
    OtherFormula,
    /// Only in an unknown piece, or in a note that does not deny it.
    Mentioned,
}

impl CompiledReference {
    /// Each allergen once, with its surest presence.
    /// [`Self::allergen_lists`] has the lists that it is on.
    pub fn allergens(&self, reading: &Reading) -> Vec<LabelAllergen> {
        fn entries(formula: &Formula, presence: Presence) -> impl Iterator<Item = LabelAllergen> {
            formula.ingredients.iter().map(move |item| LabelAllergen {
                entry: item.entry,
                presence,
            })
        }
        let others = reading
            .formulas
            .iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != reading.main);
        let in_main = reading
            .main_formula()
            .into_iter()
            .flat_map(|formula| entries(formula, Presence::MainFormula));
        let in_others = others.flat_map(|(_, formula)| entries(formula, Presence::OtherFormula));
        let mentions = reading
            .mentions
            .iter()
            .filter(|mention| mention.reason != Reason::FreeFrom);
        let named = mentions
            .map(|mention| mention.entry)
            .chain(reading.in_unknown_pieces.iter().copied());
        let mentioned = named.map(|entry| LabelAllergen {
            entry,
            presence: Presence::Mentioned,
        });

        let mut seen = HashSet::default();
        let all = in_main.chain(in_others).chain(mentioned);
        all.filter(|found| !self.allergen_lists(found.entry).is_empty() && seen.insert(found.entry))
            .collect()
    }
}
