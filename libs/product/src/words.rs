//! The word lists of `data/rules/listing_words.toml`, compiled in.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

pub static WORDS: LazyLock<Words> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/rules/listing_words.toml"))
        .expect("listing_words.toml is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub units: Vec<String>,
    pub sales_words: Vec<String>,
    pub after_double: Vec<String>,
    pub choices: Vec<String>,
    pub counted_ingredients: Vec<String>,
    pub counted_gifts: Vec<String>,
    placeholders: Vec<String>,
    forms: Vec<Vec<String>>,
    pub pack: PackWords,
    pub currencies: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PackWords {
    pub counters: Vec<String>,
    pub multiples: BTreeMap<String, f64>,
    pub refills: Vec<String>,
    pub given: Vec<String>,
    pub samples: Vec<String>,
    pub more: Vec<String>,
    pub sets: Vec<String>,
    pub choices: Vec<String>,
    pub plain: Vec<String>,
}

impl Words {
    /// The places in `forms` of those that a name in lower case has.
    pub fn forms_in(&self, name: &str) -> impl Iterator<Item = usize> {
        let is_named =
            move |place: &usize| self.forms[*place].iter().any(|word| name.contains(word));
        (0..self.forms.len()).filter(is_named)
    }

    pub fn is_placeholder(&self, label: &str) -> bool {
        const LONGEST_BYTES: usize = 120;
        if label.len() > LONGEST_BYTES || label.contains(',') {
            return false;
        }
        let squeezed: String = label.split_whitespace().collect();
        self.placeholders.iter().any(|word| squeezed.contains(word))
    }
}

/// A pattern for any of these words, the longest first. A space in a word is optional.
pub fn any_of(words: &[String]) -> String {
    let mut words: Vec<&String> = words.iter().collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
        .iter()
        .map(|word| regex::escape(word).replace(' ', r"\s*"))
        .collect::<Vec<_>>()
        .join("|")
}

pub fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns of data/rules are valid")
}

/// In Unicode's form KC, and in lower case.
pub fn lowered(text: &str) -> String {
    // That form leaves these alone, and most titles have no others.
    let is_plain = |letter: char| letter.is_ascii() || ('가'..='힣').contains(&letter);
    if text.chars().all(is_plain) {
        return text.to_ascii_lowercase();
    }
    text.nfkc().flat_map(char::to_lowercase).collect()
}
