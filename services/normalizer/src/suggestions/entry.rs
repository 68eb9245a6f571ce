//! The dictionary entry for a suggestion.

use seongbun_answers::Responder;
use seongbun_label::{fold_name, has_hangul};
use seongbun_reference::dictionaries::{
    BRAND_ALIASES, CUSTOM, Custom, Dictionaries, Replacement, WORD_TYPOS,
};
use unicode_normalization::UnicodeNormalization;

/// A piece is offered as a name's typo if they differ in at most this many letters or jamo, and in
/// at most one of every [`LETTERS_PER_SLIP`].
const MOST_SLIPS: usize = 3;
const LETTERS_PER_SLIP: usize = 8;
/// The words of the longest names.
const MOST_KOREAN_WORDS: usize = 3;
const MOST_LATIN_WORDS: usize = 8;

#[derive(Clone)]
pub enum Entry {
    Typo(Replacement),
    Name(Custom),
    BrandAlias(Replacement),
}

impl Entry {
    /// `None` for a piece that is no name, such as a number or a sentence.
    pub fn for_piece(piece: &str, responder: &Responder) -> Option<Self> {
        let most_words = if has_hangul(piece) {
            MOST_KOREAN_WORDS
        } else {
            MOST_LATIN_WORDS
        };
        let letters = piece.chars().filter(|letter| letter.is_alphabetic());
        if letters.count() < 2 || piece.split_whitespace().count() > most_words {
            return None;
        }
        let nearest = responder.nearest(piece).into_iter().next();
        Some(match nearest.filter(|name| is_typo_of(piece, name)) {
            Some(name) => Self::Typo(replacement(piece, &name)),
            None => Self::Name(custom(piece, piece, "add")),
        })
    }

    pub fn file(&self) -> &'static str {
        match self {
            Self::Typo(_) => WORD_TYPOS,
            Self::Name(_) => CUSTOM,
            Self::BrandAlias(_) => BRAND_ALIASES,
        }
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        match self {
            Self::Typo(rule) | Self::BrandAlias(rule) => serde_json::to_string(rule),
            Self::Name(name) => serde_json::to_string(name),
        }
    }

    /// It takes the place of an entry for the same text.
    pub fn add_to(self, all: &mut Dictionaries) {
        let add = |rules: &mut Vec<Replacement>, new: Replacement| {
            rules.retain(|old| old.raw != new.raw);
            rules.push(new);
        };
        match self {
            Self::Typo(rule) => add(&mut all.word_typos, rule),
            Self::BrandAlias(rule) => add(&mut all.brand_aliases, rule),
            Self::Name(name) => {
                all.custom.retain(|old| old.raw != name.raw);
                all.custom.push(name);
            }
        }
    }
}

pub fn replacement(raw: &str, fix: &str) -> Replacement {
    Replacement {
        raw: raw.to_owned(),
        fix: fix.to_owned(),
        match_type: None,
    }
}

pub fn custom(raw: &str, standard: &str, action: &str) -> Custom {
    Custom {
        raw: raw.to_owned(),
        standard: Some(standard.to_owned()),
        action: action.to_owned(),
        reason: Some(String::new()),
        ..Custom::default()
    }
}

/// Another number, or another plant's name, is another ingredient.
fn is_typo_of(piece: &str, name: &str) -> bool {
    let [piece, name] = [piece, name].map(|text| fold_name(text).nfd().collect::<String>());
    let digits = |text: &str| text.replace(|letter: char| !letter.is_ascii_digit(), "");
    // A number from the piece before may have stuck to a name.
    if piece.trim_start_matches(|letter: char| letter.is_ascii_digit()) == name {
        return true;
    }
    let slips = strsim::damerau_levenshtein(&piece, &name);
    let most = MOST_SLIPS.min(piece.chars().count() / LETTERS_PER_SLIP);
    slips <= most && digits(&piece) == digits(&name)
}
