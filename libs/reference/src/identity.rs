//! All that identifies an ingredient, so that lists can be asked about it.

use itertools::Itertools;
use seongbun_label::{fold_variants, without_brackets};

use crate::ingredient::CosingName;

#[derive(Default)]
pub struct Identity<'a> {
    /// Whole names in either language, the standard one first.
    pub names: Vec<&'a str>,
    /// The CAS numbers that no other ingredient of the list has.
    pub own_cas_numbers: Vec<&'a str>,
    /// These do not say which of several ingredients a list means.
    pub shared_cas_numbers: Vec<&'a str>,
    pub functions: &'a [String],
    pub cosing: Option<&'a CosingName>,
}

impl Identity<'_> {
    /// Its names as lists are indexed: folded, and also without a plant's common name.
    pub fn keys(&self) -> Vec<String> {
        let plain = self
            .names
            .iter()
            .filter(|name| has_common_name(name))
            .map(|name| without_brackets(name));
        self.names
            .iter()
            .map(|name| fold_variants(name))
            .chain(plain.map(|name| fold_variants(&name)))
            .unique()
            .collect()
    }
}

/// As in `Evernia Prunastri (Oakmoss) Extract`.
/// Brackets that touch a word are a part of a chemical name.
pub fn has_common_name(name: &str) -> bool {
    name.contains(" (") && name.contains(") ")
}
