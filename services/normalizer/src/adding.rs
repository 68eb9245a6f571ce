//! `import --add`: the files' entries, with those of their lists that they do not replace.

use std::collections::HashSet;
use std::hash::Hash;

use seongbun_reference::built_in;
use seongbun_reference::files::{Allergen, ListedIngredient, Loaded};
use seongbun_runtime::Result;
use seongbun_tables as tables;

use crate::content::Sources;
use crate::ingredient_rows::{annex_entry, cosing_name};
use crate::lists;

/// `new` follows those of `old` that have none of its keys.
fn merged<T, K: Eq + Hash>(mut old: Vec<T>, new: Vec<T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let replaced: HashSet<K> = new.iter().map(&key).collect();
    old.retain(|entry| !replaced.contains(&key(entry)));
    old.extend(new);
    old
}

pub fn to_list(old: Vec<ListedIngredient>, new: Vec<ListedIngredient>) -> Vec<ListedIngredient> {
    merged(old, new, |row| row.name.clone())
}

/// For every kind but the ingredient list.
pub async fn keep_the_rest(before: &Sources, loaded: &mut Loaded) -> Result<()> {
    if !loaded.annexes.is_empty() {
        let stored = before
            .rows(&tables::ANNEXES)
            .await?
            .into_iter()
            .map(annex_entry);
        let mut old = merged(built_in::annexes(), stored.collect(), |entry| {
            entry.annex.clone()
        });
        old.retain(|old| loaded.annexes.iter().any(|new| new.annex == old.annex));
        let new = std::mem::take(&mut loaded.annexes);
        loaded.annexes = merged(old, new, |entry| {
            (entry.annex.clone(), entry.number.clone())
        });
    }
    if !loaded.lists.is_empty() {
        let mut stored = before.rows(&tables::LISTS).await?;
        lists::sort(&mut stored);
        let old = merged(built_in::lists(), lists::from_rows(&stored)?, |list| {
            list.id.clone()
        });
        for mut old in old {
            if let Some(new) = loaded.lists.iter_mut().find(|new| new.id == old.id) {
                let added = std::mem::take(&mut new.entries);
                old.entries = merged(old.entries, added, |entry| {
                    (
                        entry.names.clone(),
                        entry.cas.clone(),
                        entry.matches.clone(),
                        entry.function.clone(),
                    )
                });
                *new = old;
            }
        }
    }
    if !loaded.cosing.is_empty() {
        let old = before
            .rows(&tables::COSING)
            .await?
            .into_iter()
            .map(cosing_name);
        let new = std::mem::take(&mut loaded.cosing);
        loaded.cosing = merged(old.collect(), new, |row| row.inci_name.to_uppercase());
    }
    if !loaded.allergens.is_empty() {
        let allergen = |row: tables::Allergen| Allergen {
            name: row.name_ko,
            inci_name: row.inci_name,
        };
        let old = before
            .rows(&tables::ALLERGENS)
            .await?
            .into_iter()
            .map(allergen);
        let new = std::mem::take(&mut loaded.allergens);
        loaded.allergens = merged(old.collect(), new, |row| row.name.clone());
    }
    Ok(())
}
