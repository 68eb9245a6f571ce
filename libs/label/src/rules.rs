//! The word lists of `data/rules`, compiled in.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::fold::{Glyphs, Text, is_hangul, is_letter};

pub static WORDS: LazyLock<Words> = LazyLock::new(|| parse(include_str!("../../../data/rules/label_words.toml")));
pub static SPELLING: LazyLock<Spelling> = LazyLock::new(|| parse(include_str!("../../../data/rules/spelling.toml")));
pub static SYNONYMS: LazyLock<Synonyms> = LazyLock::new(|| parse(include_str!("../../../data/rules/synonyms.toml")));

fn parse<T: serde::de::DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).expect("the rules in data/rules are valid")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub list_intro: WordList,
    pub may_contain: WordList,
    pub free_from: WordList,
    pub prose: WordList,
    pub product_forms: WordList,
    pub main: WordList,
    pub gift: WordList,
    pub parts: WordList,
    pub dissolved_parts: WordList,
    pub qualifiers: WordList,
    pub and_so_on: WordList,
    pub around_dyes: WordList,
    pub materials: Vec<String>,
    pub mixtures: WordList,
    pub openers: WordList,
    pub drug_actives: WordList,
    pub concentration_units: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spelling {
    pub variants: Vec<Vec<String>>,
    pub meaningful: Vec<String>,
    pub generic_endings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Synonyms {
    pub ingredients: BTreeMap<String, Vec<String>>,
    pub plants: Vec<Vec<String>>,
}

/// Folded words with a space on both sides of each, in which word lists are searched.
#[derive(Clone, Debug)]
pub struct Phrase(String);

impl Phrase {
    pub fn new(original: &str) -> Self {
        let text = Text::fold(original);
        Self::of(&text, &(0..text.glyphs.len()))
    }

    pub fn of(text: &Text, glyphs: &Glyphs) -> Self {
        let words = text.glyphs[glyphs.clone()].split(|&glyph| !is_letter(glyph));
        let mut phrase = String::from(" ");
        for word in words.filter(|word| !word.is_empty()) {
            phrase.extend(word);
            phrase.push(' ');
        }
        Self(phrase)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub fn letters(&self) -> String {
        self.words().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.words().next().is_none()
    }
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct WordList {
    /// Found anywhere, since Korean glues words together. Longest first.
    korean: Vec<String>,
    /// Found as whole words. Longest first.
    latin: Vec<String>,
}

impl From<Vec<String>> for WordList {
    fn from(mut entries: Vec<String>) -> Self {
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.len()));
        let (korean, latin): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.chars().any(is_hangul));
        Self {
            korean: korean.iter().map(|entry| Phrase::new(entry).letters()).collect(),
            latin: latin.iter().map(|entry| Phrase::new(entry).0).collect(),
        }
    }
}

impl WordList {
    pub fn found_in(&self, phrase: &Phrase) -> bool {
        if self.latin.iter().any(|entry| phrase.0.contains(entry)) {
            return true;
        }
        let letters = phrase.letters();
        !letters.is_ascii() && self.korean.iter().any(|entry| letters.contains(entry))
    }

    /// Whether these folded letters are, whole, an entry.
    pub fn has(&self, letters: impl Iterator<Item = char> + Clone) -> bool {
        let mut entries = self.korean.iter().chain(&self.latin);
        entries.any(|entry| entry.chars().filter(|&glyph| glyph != ' ').eq(letters.clone()))
    }

    pub fn removed_from(&self, phrase: &Phrase) -> Phrase {
        let mut rest = phrase.0.clone();
        for entry in self.korean.iter().chain(&self.latin) {
            if rest.contains(entry) {
                rest = rest.replace(entry, " ");
            }
        }
        Phrase(rest)
    }
}
