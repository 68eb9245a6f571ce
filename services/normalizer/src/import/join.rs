//! Joins KCIA's list to CosIng by name. CAS numbers are shared, and would make silica diatomaceous earth.

use std::collections::HashMap;

use seongbun_label::{fold_name, without_brackets};
use seongbun_lake::tables::{Cosing, Ingredient};
use seongbun_reference::built_in;

use crate::content::names;

/// KCIA gives these their American names, and CosIng has the European ones.
const EUROPEAN_NAMES: [(&str, &str); 2] = [("정제수", "AQUA"), ("향료", "PARFUM")];

/// With no imported CosIng, each entry keeps the INCI name that it had in `stored`, or gets the built-in one.
pub fn join(
    mut list: Vec<Ingredient>,
    cosing: &[Cosing],
    stored: &[Ingredient],
) -> Vec<Ingredient> {
    let by_name: HashMap<_, _> = cosing
        .iter()
        .rev()
        .map(|row| (fold_name(&row.inci_name), row))
        .collect();
    let before: HashMap<_, _> = stored.iter().map(|row| (&row.std_name_ko, row)).collect();
    for row in &mut list {
        let before = before.get(&row.std_name_ko);
        row.kcia_cas_no = row
            .kcia_cas_no
            .take()
            .or_else(|| before?.kcia_cas_no.clone());
        let european = EUROPEAN_NAMES
            .iter()
            .find(|(name, _)| row.std_name_ko.as_deref() == Some(name))
            .map(|(_, inci)| *inci);
        let english = european
            .into_iter()
            .chain(names(&row.std_name_en))
            .chain(names(&row.old_name_en));
        let found = english
            .flat_map(|name| [fold_name(name), fold_name(&without_brackets(name))])
            .find_map(|name| by_name.get(&name));
        (row.canonical_inci_name, row.function_names) = match (found, before) {
            (Some(found), _) => (
                Some(found.inci_name.clone()),
                Some(found.functions.clone()).filter(|text| !text.is_empty()),
            ),
            (None, Some(before)) if cosing.is_empty() && before.canonical_inci_name.is_some() => (
                before.canonical_inci_name.clone(),
                before.function_names.clone(),
            ),
            (None, _) if cosing.is_empty() => built_in_names(row),
            (None, _) => (None, None),
        };
        row.canonical_inci_name = european
            .map(str::to_owned)
            .or(row.canonical_inci_name.take());
    }
    list
}

/// The INCI name and the functions that the built-in CosIng gives.
fn built_in_names(row: &Ingredient) -> (Option<String>, Option<String>) {
    let found = names(&row.std_name_en)
        .chain(names(&row.old_name_en))
        .find_map(|name| built_in::cosing().find(name));
    let functions = found
        .map(|found| found.functions.clone())
        .filter(|functions| !functions.is_empty());
    (found.map(|found| found.inci_name.clone()), functions)
}
