//! Lists of words, and the phrases in which they are searched.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashSet;
use serde::Deserialize;

use crate::fold::{Glyphs, Text, fold_spelling, has_hangul, is_letter};

/// Folded words with a space on both sides of each.
#[derive(Clone, Debug)]
pub struct Phrase(String);

impl Phrase {
    pub fn new(original: &str) -> Self {
        Self::from_words(fold_spelling(original).split(|glyph| !is_letter(glyph)))
    }

    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut phrase = String::from(" ");
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            phrase.push_str(word);
            phrase.push(' ');
        }
        Self(phrase)
    }

    pub fn of(text: &Text, glyphs: &Glyphs) -> Self {
        Self::of_each(text, [glyphs])
    }

    /// The words of several stretches of a label, without what lies between them.
    pub fn of_each<'a>(text: &Text, stretches: impl IntoIterator<Item = &'a Glyphs>) -> Self {
        let mut phrase = String::with_capacity(64);
        phrase.push(' ');
        for glyphs in stretches {
            let words = text.glyphs[glyphs.clone()].split(|&glyph| !is_letter(glyph));
            for word in words.filter(|word| !word.is_empty()) {
                phrase.extend(word);
                phrase.push(' ');
            }
        }
        Self(phrase)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.0.split_ascii_whitespace()
    }

    pub fn letters(&self) -> String {
        let mut letters = self.0.clone();
        letters.retain(|glyph| glyph != ' ');
        letters
    }

    pub fn is_empty(&self) -> bool {
        self.words().next().is_none()
    }

    pub fn is_korean(&self) -> bool {
        has_hangul(&self.0)
    }
}

/// Korean glues words together, so a Korean entry is found anywhere.
/// A Latin one is found as whole words.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct WordList {
    /// The Korean ones without spaces, and the Latin ones as phrases.
    finder: AhoCorasick,
    /// The entries without their spaces.
    letters: HashSet<String>,
}

impl From<Vec<String>> for WordList {
    fn from(entries: Vec<String>) -> Self {
        let phrases: Vec<Phrase> = entries.iter().map(|entry| Phrase::new(entry)).collect();
        let patterns = phrases.iter().map(|phrase| {
            if phrase.is_korean() {
                phrase.letters()
            } else {
                phrase.0.clone()
            }
        });
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .prefilter(false)
            .build(patterns);
        Self {
            finder: finder.expect("a few dozen short words fit an automaton"),
            letters: phrases.iter().map(Phrase::letters).collect(),
        }
    }
}

impl WordList {
    pub fn found_in(&self, phrase: &Phrase) -> bool {
        self.find(phrase).is_some()
    }

    /// The letters of the phrase, by their places, that the first entry in it covers.
    pub fn find(&self, phrase: &Phrase) -> Option<Range<usize>> {
        let first_in = |text: &str| {
            let found = self.finder.find(text)?;
            let letters = |text: &str| text.chars().filter(|&glyph| glyph != ' ').count();
            Some(letters(&text[..found.start()])..letters(&text[..found.end()]))
        };
        let has_gaps = !phrase.0.is_ascii() && phrase.0.trim().contains(' ');
        let across_spaces = if has_gaps {
            first_in(&phrase.letters())
        } else {
            None
        };
        across_spaces.or_else(|| first_in(&phrase.0))
    }

    /// Whether these folded letters are, whole, an entry.
    pub fn has(&self, letters: &str) -> bool {
        self.letters.contains(letters)
    }

    /// Whether the phrase has nothing but entries.
    pub fn covers(&self, phrase: &Phrase) -> bool {
        self.has(&phrase.letters()) || self.removed_from(phrase).is_empty()
    }

    pub fn removed_from(&self, phrase: &Phrase) -> Phrase {
        if !self.finder.is_match(&phrase.0) {
            return phrase.clone();
        }
        let mut kept = String::with_capacity(phrase.0.len());
        let mut from = 0;
        while let Some(found) = self.finder.find(&phrase.0[from..]) {
            kept.push_str(&phrase.0[from..from + found.start()]);
            kept.push(' ');
            from += found.end();
            // The space after a Latin entry is also the one before the next.
            from -= usize::from(phrase.0[..from].ends_with(' '));
        }
        kept.push_str(&phrase.0[from..]);
        Phrase::from_words(kept.split(' '))
    }
}
