//! What CosIng, the annexes and MFDS add to an ingredient list.

use seongbun_label::{Entry, OtherName, Supplement};

use crate::annexes::AnnexEntry;
use crate::built_in::{Cosing, cosing};
use crate::ingredient::Ingredient;

/// A longer name of a substance is a description, which no label prints.
const MOST_WORDS: usize = 3;

/// Its entries are CosIng's, in order, and then the annexes'.
pub fn build(
    ingredients: &[Ingredient],
    newer_cosing: &Cosing,
    annexes: &[AnnexEntry],
) -> Supplement {
    let other_names = ingredients
        .iter()
        .enumerate()
        .flat_map(|(entry, ingredient)| {
            ingredient.other_names.iter().map(move |name| OtherName {
                entry,
                name: name.clone(),
            })
        });
    let in_cosing = cosing()
        .names
        .iter()
        .chain(&newer_cosing.names)
        .map(|row| Entry {
            name: row.inci_name.clone(),
            english_name: if row.american_name.contains(';') {
                String::new()
            } else {
                row.american_name.clone()
            },
            ..Entry::default()
        });
    let in_annexes = annexes.iter().flat_map(label_names).map(|name| Entry {
        name: name.to_owned(),
        ..Entry::default()
    });
    Supplement {
        names: other_names.collect(),
        entries: in_cosing.chain(in_annexes).collect(),
    }
}

/// An entry's names on labels. A banned substance has none, so a short plain name of it counts.
fn label_names(entry: &AnnexEntry) -> impl Iterator<Item = &str> {
    let is_plain = |name: &&str| {
        let is_words = name
            .chars()
            .all(|glyph| glyph.is_ascii_alphanumeric() || matches!(glyph, ' ' | '-'));
        is_words && name.split(' ').count() <= MOST_WORDS && !name.ends_with('s') && name.len() > 4
    };
    let substance = Some(entry.substance_name())
        .filter(|_| entry.names.is_empty())
        .filter(is_plain);
    entry
        .names
        .iter()
        .map(String::as_str)
        .filter(|name| name.len() > 3)
        .chain(substance)
}
