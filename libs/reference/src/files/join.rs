//! Joins KCIA's list to CosIng by name.
//!
//! Not by CAS number: those are shared, and would make silica diatomaceous earth.

use std::collections::HashMap;

use seongbun_label::{fold_name, without_brackets};

use super::ingredients::{ListedIngredient, filled};
use crate::built_in;
use crate::ingredient::CosingName;

/// KCIA gives these their American names, and CosIng has the European ones.
const EUROPEAN_NAMES: [(&str, &str); 2] = [("정제수", "AQUA"), ("향료", "PARFUM")];

/// Gives each row its INCI name and functions.
///
/// With no `cosing`, a row keeps those that it had in `earlier`, or gets the built-in ones.
pub fn join(
    mut list: Vec<ListedIngredient>,
    cosing: &[CosingName],
    earlier: &[ListedIngredient],
) -> Vec<ListedIngredient> {
    let by_name: HashMap<_, _> = cosing
        .iter()
        .rev()
        .map(|row| (fold_name(&row.inci_name), row))
        .collect();
    let earlier: HashMap<_, _> = earlier.iter().map(|row| (&row.name, row)).collect();
    for row in &mut list {
        let earlier = earlier.get(&row.name);
        if row.cas_numbers.is_none() {
            row.cas_numbers = earlier.and_then(|earlier| earlier.cas_numbers.clone());
        }
        let european = european_name(row);
        match earlier {
            _ if !cosing.is_empty() => {
                let names = european.into_iter().chain(row.english_names());
                let found = names
                    .flat_map(|name| [fold_name(name), fold_name(&without_brackets(name))])
                    .find_map(|key| by_name.get(&key).copied());
                take_names(row, found);
            }
            Some(earlier) if earlier.inci_name.is_some() => {
                row.inci_name = earlier.inci_name.clone();
                row.functions = earlier.functions.clone();
            }
            _ => {
                let found = row
                    .english_names()
                    .find_map(|name| built_in::cosing().find(name));
                take_names(row, found);
            }
        }
        if let Some(european) = european {
            row.inci_name = Some(european.to_owned());
        }
    }
    list
}

fn european_name(row: &ListedIngredient) -> Option<&'static str> {
    let (_, european) = EUROPEAN_NAMES
        .iter()
        .find(|(name, _)| row.name.as_deref() == Some(name))?;
    Some(european)
}

fn take_names(row: &mut ListedIngredient, found: Option<&CosingName>) {
    row.inci_name = found.map(|found| found.inci_name.clone());
    row.functions = found.and_then(|found| filled(&found.functions));
}
