//! A product's category, by the rules of `data/rules/categories.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Listing;

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/rules/categories.toml"))
        .expect("categories.toml is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    fallback: String,
    pairs: Vec<CategoryPair>,
    keywords: HashMap<String, Keywords>,
}

/// A shop's main category and one of its subcategories.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CategoryPair {
    pub main: String,
    pub sub: String,
    #[serde(default)]
    crawled: bool,
    default: String,
    #[serde(default)]
    candidates: Vec<String>,
}

impl CategoryPair {
    /// The pair's key in the category master.
    pub fn id(&self) -> String {
        format!("{}_{}", self.main, self.sub)
            .replace(' ', "")
            .replace('/', "-")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keywords {
    anywhere: Vec<String>,
    #[serde(default)]
    alone: Vec<String>,
}

impl Keywords {
    fn found_in(&self, name: &str) -> bool {
        let stands_alone = |word: &String| {
            name.split(|letter: char| !letter.is_alphabetic())
                .any(|part| part == word)
        };
        self.anywhere.iter().any(|word| name.contains(word)) || self.alone.iter().any(stands_alone)
    }
}

/// The pairs that the crawler visits.
pub fn crawled_pairs() -> impl Iterator<Item = &'static CategoryPair> {
    RULES.pairs.iter().filter(|pair| pair.crawled)
}

pub fn of(listing: &Listing<'_>, cleaned_name: &str) -> &'static str {
    let is_listed = |pair: &&CategoryPair| {
        same(&pair.main, listing.main_category) && same(&pair.sub, listing.sub_category)
    };
    let Some(pair) = RULES.pairs.iter().find(is_listed) else {
        return &RULES.fallback;
    };
    let by_keyword = |name: &str| {
        let name = name.to_ascii_lowercase();
        pair.candidates.iter().find(|category| {
            RULES
                .keywords
                .get(*category)
                .is_some_and(|k| k.found_in(&name))
        })
    };
    by_keyword(cleaned_name)
        .or_else(|| by_keyword(listing.name))
        .unwrap_or(&pair.default)
}

/// Folder names spell `/` as `-` and a space as `_`.
fn same(listed: &str, crawled: &str) -> bool {
    let is_kept = |letter: &char| !matches!(letter, ' ' | '_' | '/' | '-');
    listed
        .chars()
        .filter(is_kept)
        .eq(crawled.chars().filter(is_kept))
}
