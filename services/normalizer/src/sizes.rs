//! How many entries each list and dictionary has.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_reference::built_in;
use seongbun_reference::dictionaries::{
    BRAND_ALIASES, CUSTOM, Dictionaries, GARBAGE, NAME_RULES, TYPOS, WORD_TYPOS,
};

use crate::content::Content;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub entries: usize,
    pub is_built_in: bool,
}

/// By what a person calls the list.
pub fn of(content: &Content) -> BTreeMap<String, Size> {
    let annex = |name: &str| format!("Annex {name}");
    let list = |id: &str| format!("the list {id}");
    let ingredients = "the ingredient list".to_owned();

    let mut built_in = vec![(ingredients.clone(), built_in::ingredient_count())];
    built_in.extend(
        built_in::annexes()
            .iter()
            .counts_by(|entry| annex(&entry.annex)),
    );
    built_in.extend(
        built_in::lists()
            .iter()
            .map(|own| (list(&own.id), own.entries.len())),
    );

    let mut stored = vec![
        ("the imported allergens".to_owned(), content.allergens.len()),
        ("the imported CosIng names".to_owned(), content.cosing.len()),
    ];
    stored.extend((!content.built_in_list).then_some((ingredients, content.ingredients.len())));
    stored.extend(content.annexes.iter().counts_by(|row| annex(&row.annex)));
    stored.extend(content.lists.iter().counts_by(|row| list(&row.list)));
    stored.extend(
        of_dictionaries(&content.dictionaries).map(|(file, entries)| (file.to_owned(), entries)),
    );

    let sized = |is_built_in| {
        move |(name, entries)| {
            (
                name,
                Size {
                    entries,
                    is_built_in,
                },
            )
        }
    };
    let built_in = built_in.into_iter().map(sized(true));
    built_in
        .chain(stored.into_iter().map(sized(false)))
        .collect()
}

/// By file.
pub fn of_dictionaries(all: &Dictionaries) -> [(&'static str, usize); 6] {
    [
        (TYPOS, all.typos.len()),
        (WORD_TYPOS, all.word_typos.len()),
        (NAME_RULES, all.name_rules.len()),
        (
            GARBAGE,
            all.garbage.exact.len() + all.garbage.contains.len(),
        ),
        (CUSTOM, all.custom.len()),
        (BRAND_ALIASES, all.brand_aliases.len()),
    ]
}
