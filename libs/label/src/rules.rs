//! The word lists of `data/rules`, compiled in.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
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
        let mut phrase = String::with_capacity(3 * glyphs.len() + 2);
        phrase.push(' ');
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
    /// The Korean ones, found anywhere since Korean glues words together, then the Latin ones, found as whole words.
    /// Of each, the longest first.
    entries: Vec<String>,
    finder: AhoCorasick,
    /// The entries without their spaces.
    letters: Vec<Vec<char>>,
}

impl From<Vec<String>> for WordList {
    fn from(mut entries: Vec<String>) -> Self {
        let is_korean = |entry: &str| entry.chars().any(is_hangul);
        entries.sort_by_key(|entry| std::cmp::Reverse((is_korean(entry), entry.len())));
        let phrases = entries.iter().map(|entry| Phrase::new(entry));
        let letters = phrases.clone().map(|phrase| phrase.letters().chars().collect()).collect();
        let entries =
            Vec::from_iter(phrases.map(|phrase| if is_korean(&phrase.0) { phrase.letters() } else { phrase.0 }));
        let finder = AhoCorasick::new(&entries).expect("a few dozen short words fit an automaton");
        Self { entries, finder, letters }
    }
}

impl WordList {
    pub fn found_in(&self, phrase: &Phrase) -> bool {
        self.finder.is_match(&phrase.0) || (!phrase.0.is_ascii() && self.finder.is_match(&phrase.letters()))
    }

    /// Whether these folded letters are, whole, an entry.
    pub fn has(&self, letters: impl Iterator<Item = char> + Clone) -> bool {
        let first = letters.clone().next();
        let mut alike = self.letters.iter().filter(|entry| entry.first().copied() == first);
        alike.any(|entry| entry.iter().copied().eq(letters.clone()))
    }

    pub fn removed_from(&self, phrase: &Phrase) -> Phrase {
        let mut rest = phrase.0.clone();
        if self.finder.is_match(&rest) {
            for entry in &self.entries {
                if rest.contains(entry) {
                    rest = rest.replace(entry, " ");
                }
            }
        }
        Phrase(rest)
    }
}
