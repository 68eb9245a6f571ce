//! Compares a listing's title with the headers of its label, across spacing, word order and script.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use crate::Label;
use crate::fold::{fold_name, fold_spelling, has_hangul, is_hangul, without_brackets};
use crate::rules::WORDS;
use crate::sound::{consonants, with_letter_names};
use crate::words::Phrase;

/// A longer word is no abbreviation, such as UV.
const LONGEST_ABBREVIATION: usize = 3;
/// No product's name has more.
const MOST_WORDS: usize = 32;

static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([0-9]+(?:\.[0-9]+)?) ?(?:(?:ml|g|ea|oz)(?-u:\b)|매|개?입|개)")
        .expect("a valid pattern")
});

/// What a title or a header calls a product.
pub struct Name {
    /// In Hangul, where a rule knows how.
    words: Vec<String>,
    sizes: Vec<String>,
}

/// How much of a name a title has.
#[derive(Clone, Copy, Default)]
pub struct Likeness {
    pub share: f64,
    pub letters: usize,
}

pub struct Title {
    brand: String,
    /// Outside its brackets.
    sold: Name,
    gifts: Name,
    /// It joins two names, as in `Bronzer & Cheek Tint`.
    pub may_sell_several: bool,
}

impl Title {
    pub fn new(label: Label<'_>) -> Self {
        let brackets = label
            .title
            .split('(')
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        let gifts =
            brackets.filter(|text| text.contains('+') || WORDS.gift.found_in(&Phrase::new(text)));
        let sold = without_brackets(label.title);
        Self {
            brand: fold_name(label.brand),
            may_sell_several: sold.contains('&')
                || [" + ", " / ", " and "]
                    .iter()
                    .any(|joint| sold.contains(joint)),
            sold: Name::new(&sold),
            gifts: Name::new(&Vec::from_iter(gifts).join(" ")),
        }
    }

    /// A header without the brand, sizes and words such as 전성분, which every header may have.
    pub fn name_in(&self, header: &str) -> Name {
        let mut name = Name::new(header);
        let mut brand = self.brand.as_str();
        let leading = name
            .words
            .iter()
            .take_while(|word| brand.strip_prefix(*word).map(|rest| brand = rest).is_some());
        let count = leading.count();
        if brand.is_empty() {
            name.words.drain(..count);
        } else if let Some(first) = name
            .words
            .first_mut()
            .filter(|first| first.starts_with(&self.brand))
        {
            first.drain(..self.brand.len());
        }
        name
    }

    pub fn likeness(&self, name: &Name) -> Likeness {
        self.sold.likeness(name)
    }

    pub fn likeness_to_gifts(&self, name: &Name) -> Likeness {
        self.gifts.likeness(name)
    }

    pub fn has_size_of(&self, name: &Name) -> bool {
        self.sold
            .sizes
            .first()
            .is_some_and(|size| name.sizes.contains(size))
    }

    /// Whether it names a kind of product that none of these names has.
    pub fn sells_another_form_than(&self, names: &[Name]) -> bool {
        self.sold
            .forms()
            .any(|form| !names.iter().any(|name| name.has(&form)))
    }

    pub fn has_form_of(&self, names: &[Name]) -> bool {
        names
            .iter()
            .flat_map(Name::forms)
            .any(|form| self.sold.has(&form))
    }
}

impl Name {
    fn new(printed: &str) -> Self {
        let folded = fold_spelling(printed);
        let sizes = SIZE
            .captures_iter(&folded)
            .take(MOST_WORDS)
            .map(|size| size[1].to_owned())
            .collect();
        let phrase = WORDS
            .list_intro
            .removed_from(&Phrase::new(&SIZE.replace_all(&folded, " ")));
        let words = phrase
            .words()
            .flat_map(by_script)
            .take(MOST_WORDS)
            .map(|word| match WORDS.in_korean.get(&word) {
                Some(korean) => korean.clone(),
                None if word.len() <= LONGEST_ABBREVIATION => with_letter_names(&word),
                None => word,
            });
        Self {
            words: words.collect(),
            sizes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn has_size(&self) -> bool {
        !self.sizes.is_empty()
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.concat().contains(word)
    }

    pub fn extends(&self, shorter: &Self) -> bool {
        shorter.words.iter().all(|word| self.has(word))
    }

    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        Self {
            words: self
                .words
                .iter()
                .filter(|word| !is_dropped(word))
                .cloned()
                .collect(),
            sizes: Vec::new(),
        }
    }

    /// The kinds of product that it names.
    fn forms(&self) -> impl Iterator<Item = String> {
        self.words.iter().filter_map(|word| {
            let letters = WORDS.product_forms.find(&Phrase::new(word))?;
            Some(
                word.chars()
                    .skip(letters.start)
                    .take(letters.len())
                    .collect(),
            )
        })
    }

    /// The share of the other's letters that stand in a pair of neighbours that this one has.
    fn likeness(&self, other: &Self) -> Likeness {
        let own = self.words.concat();
        let pairs: HashSet<(char, char)> = own.chars().zip(own.chars().skip(1)).collect();
        let words: Vec<&str> = other
            .words
            .iter()
            .map(|word| self.as_written_here(word))
            .collect();
        let name: Vec<char> = words.iter().flat_map(|word| word.chars()).collect();
        let pair_at = |at: usize| {
            name.get(at + 1)
                .is_some_and(|&next| pairs.contains(&(name[at], next)))
        };
        let mut at = 0;
        let mut covered = 0;
        for word in words {
            let length = word.chars().count();
            let is_whole_word = self
                .words
                .iter()
                .any(|own| own == word || (has_hangul(word) && own.ends_with(word)));
            let in_pairs = (at..at + length)
                .filter(|&at| pair_at(at) || (at > 0 && pair_at(at - 1)))
                .count();
            covered += if is_whole_word { length } else { in_pairs };
            at += length;
        }
        Likeness {
            share: covered as f64 / name.len().max(1) as f64,
            letters: name.len(),
        }
    }

    /// This name's word that sounds like one in the other script.
    fn as_written_here<'a>(&'a self, word: &'a str) -> &'a str {
        let heard = LazyCell::new(|| consonants(word));
        let is_latin = |word: &str| word.starts_with(|glyph: char| glyph.is_ascii_alphabetic());
        let sounds_alike = |own: &&String| {
            is_latin(own) != is_latin(word) && heard.len() >= 2 && consonants(own) == *heard
        };
        self.words
            .iter()
            .find(sounds_alike)
            .map_or(word, String::as_str)
    }
}

impl Likeness {
    /// That of a name with no letters: any other that the title has whole is better.
    pub const PLAIN: Self = Self {
        share: 1.0,
        letters: 0,
    };

    pub fn best(all: impl Iterator<Item = Self>) -> Self {
        all.max_by(Self::order).unwrap_or_default()
    }

    pub fn order(&self, other: &Self) -> Ordering {
        self.share
            .total_cmp(&other.share)
            .then(self.letters.cmp(&other.letters))
    }
}

/// `uv젤` is two words.
fn by_script(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    letters
        .chunk_by(|&left, &right| is_hangul(left) == is_hangul(right))
        .map(String::from_iter)
        .collect()
}
