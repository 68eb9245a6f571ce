//! Which columns of a table hold which field.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::fields::{BRAND, LABEL, PRICE};
use super::headers::{Headers, Meaning, Note};
use crate::Row;

#[derive(Default)]
pub struct Layout {
    /// A row's value is in the first of a field's columns that it fills.
    pub columns: BTreeMap<&'static str, Vec<usize>>,
    /// The further columns that labels run over.
    pub rest_of_label: Vec<usize>,
    /// Columns with the very header of the label's.
    pub twins_of_label: Vec<usize>,
    /// Columns that have an equal claim to a field, so that none is taken.
    pub rivals: BTreeMap<&'static str, Vec<usize>>,
}

impl Layout {
    pub fn of(header: &Row, headers: &Headers) -> Self {
        let cells = header.cells.iter().enumerate();
        let known = cells.filter_map(|(column, cell)| Some((column, headers.meaning(cell)?)));
        let mut layout = Self::default();
        for (field, mut claims) in known.into_group_map_by(|(_, meaning)| meaning.field) {
            // 전성분 with any note is a better label than 성분, which may be a few of its ingredients.
            claims.sort_by_key(|(_, claim)| {
                let is_doubtful = claim.note == Note::Other && field != LABEL;
                (is_doubtful, claim.rank, claim.note)
            });
            layout.settle(field, &claims);
        }
        layout
    }

    /// `claims` has the best first.
    fn settle(&mut self, field: &'static str, claims: &[(usize, Meaning)]) {
        let (first, best) = claims[0];
        let others_with = |test: &dyn Fn(Meaning) -> bool| {
            let others = claims[1..].iter().filter(|(_, claim)| test(*claim));
            others.map(|(column, _)| *column).collect_vec()
        };
        let equals = others_with(&|claim| (claim.rank, claim.note) == (best.rank, best.note));
        if best.note == Note::Other && !equals.is_empty() {
            self.rivals.insert(field, [vec![first], equals].concat());
            return;
        }
        if field == LABEL && best.note <= Note::Part {
            self.rest_of_label =
                others_with(&|claim| claim.rank == best.rank && claim.note == Note::Part);
        }
        if field == LABEL && best.note != Note::Part {
            self.twins_of_label = equals;
        }
        // A maker stands in for a brand, and a list price for a sale price. For other fields only
        // the same header in another language does.
        let takes_any = [BRAND, PRICE].contains(&field) && best.rank.is_some();
        let stand_ins = others_with(&|claim| {
            (takes_any || claim.rank == best.rank)
                && ![Note::Part, Note::Other].contains(&claim.note)
        });
        self.columns
            .insert(field, [vec![first], stand_ins].concat());
    }

    pub fn column(&self, field: &str) -> Option<usize> {
        self.columns.get(field)?.first().copied()
    }

    pub fn claims(&self, field: &str) -> bool {
        self.columns.contains_key(field) || self.rivals.contains_key(field)
    }

    pub fn fields(&self) -> usize {
        self.columns.len() + self.rivals.len()
    }

    pub fn uses(&self, column: usize) -> bool {
        let mut used = self.columns.values().flatten().chain(&self.rest_of_label);
        used.contains(&column)
    }
}
