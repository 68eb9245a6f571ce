//! A product's category, by the rules of `data/rules/categories.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::Listing;

/// That of a product that no rule places.
pub const FALLBACK_CATEGORY: &str = "기타";

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/rules/categories.toml"))
        .expect("categories.toml is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    pairs: Vec<CategoryPair>,
    keywords: HashMap<String, Keywords>,
    kinds: Vec<NameRule>,
    textures: Vec<NameRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NameRule {
    category: String,
    #[serde(deserialize_with = "pattern")]
    matches: Regex,
}

fn pattern<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let text = String::deserialize(deserializer)?;
    Regex::new(&format!("(?i){text}")).map_err(serde::de::Error::custom)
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
        return FALLBACK_CATEGORY;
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

/// For a listing whose categories are not the crawler's: its own if that is one of ours, or else
/// what the words of its name say, or else those of its own categories.
pub fn category_by_name(listing: &Listing<'_>, cleaned_name: &str) -> Option<&'static str> {
    let own = [listing.sub_category, listing.main_category];
    let rules = RULES.kinds.iter().chain(&RULES.textures);
    let mut ours = rules.map(|rule| rule.category.as_str());
    ours.find(|category| own.iter().any(|own| same(category, own)))
        .or_else(|| [cleaned_name].into_iter().chain(own).find_map(by_words))
}

fn by_words(text: &str) -> Option<&'static str> {
    let kind = RULES.kinds.iter().find(|rule| rule.matches.is_match(text));
    let last_end =
        |rule: &'static NameRule| Some((rule.matches.find_iter(text).last()?.end(), rule));
    let texture = || {
        let found = RULES.textures.iter().filter_map(last_end);
        found.max_by_key(|(end, _)| *end).map(|(_, rule)| rule)
    };
    Some(&kind.or_else(texture)?.category)
}

/// Folder names spell `/` as `-` and a space as `_`.
fn same(listed: &str, crawled: &str) -> bool {
    let is_kept = |letter: &char| !matches!(letter, ' ' | '_' | '/' | '-');
    listed
        .chars()
        .filter(is_kept)
        .eq(crawled.chars().filter(is_kept))
}
