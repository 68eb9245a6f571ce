//! Chooses the formula that a listing sells, from the headers and the title.

use foldhash::HashSet;

use crate::Label;
use crate::fold::{fold_name, without_brackets};
use crate::reading::Formula;
use crate::rules::{Phrase, WORDS, WordList};

/// The share of a header that the title must have, for the header to name the product.
const NAMES_THE_PRODUCT: f64 = 0.7;
/// By how much it must beat every other header, unless the title has all of it.
const CLEAR_LEAD: f64 = 0.2;

struct Candidate {
    index: usize,
    headers: Vec<Phrase>,
    /// The share of its best header that the title has, and how many letters that is.
    in_title: (f64, usize),
    /// The same share for the gifts, which the title lists in brackets.
    in_gifts: f64,
}

impl Candidate {
    fn says(&self, words: &WordList) -> bool {
        self.headers.iter().any(|header| words.found_in(header))
    }

    fn is_gift(&self) -> bool {
        let only_gift = !self.headers.is_empty() && self.headers.iter().all(|header| WORDS.gift.found_in(header));
        only_gift || (self.in_gifts >= NAMES_THE_PRODUCT && self.in_gifts > self.in_title.0)
    }

    fn is_part(&self) -> bool {
        let dissolves = |header: &Phrase| {
            WORDS
                .list_intro
                .removed_from(header)
                .words()
                .next_back()
                .is_some_and(|w| WORDS.dissolved_parts.has(w.chars()))
        };
        self.says(&WORDS.parts) || self.headers.iter().any(dissolves)
    }
}

pub fn choose(formulas: &[Formula], label: Label<'_>) -> Option<usize> {
    if formulas.len() <= 1 {
        return formulas.first().filter(|formula| !formula.ingredients.is_empty()).map(|_| 0);
    }
    if seongbun_product::offers_choice(label.title).is_some() {
        return None;
    }
    let mut candidates = candidates(formulas, label);
    if candidates.iter().any(|candidate| candidate.says(&WORDS.main)) {
        candidates.retain(|candidate| candidate.says(&WORDS.main));
    } else {
        candidates.retain(|candidate| !candidate.is_gift());
    }
    if candidates.iter().any(Candidate::is_part) {
        return None;
    }
    candidates.sort_by(|a, b| b.in_title.0.total_cmp(&a.in_title.0).then(b.in_title.1.cmp(&a.in_title.1)));
    match candidates.as_slice() {
        [] => None,
        [only] => Some(only.index),
        [best, second, ..] => {
            let (share, other) = (best.in_title.0, second.in_title.0);
            // A title that has 크림미스트 also has 크림, and does not sell it.
            let contains_other = best
                .headers
                .iter()
                .any(|longer| second.headers.iter().any(|shorter| longer.letters().contains(&shorter.letters())));
            let whole = share == 1.0 && (other < 1.0 || (contains_other && best.in_title.1 > second.in_title.1));
            (whole || (share >= NAMES_THE_PRODUCT && share - other >= CLEAR_LEAD)).then_some(best.index)
        }
    }
}

fn candidates(formulas: &[Formula], label: Label<'_>) -> Vec<Candidate> {
    let title = Pairs::of(&fold_name(&without_brackets(label.title)));
    let gift_brackets = label.title.split('(').skip(1).filter_map(|rest| rest.split(')').next());
    let gifts: String =
        gift_brackets.filter(|text| text.contains('+') || WORDS.gift.found_in(&Phrase::new(text))).collect();
    let gifts = Pairs::of(&fold_name(&gifts));
    let brand = fold_name(label.brand);
    let candidate = |(index, formula): (usize, &Formula)| {
        let headers: Vec<Phrase> = formula.headers.iter().map(|span| Phrase::new(&label.text[span.clone()])).collect();
        let names: Vec<Vec<char>> = headers.iter().map(|header| product_name(header, &brand)).collect();
        let best = |pairs: &Pairs| {
            let shares = names.iter().map(|name| (pairs.share_of(name), name.len()));
            shares.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        Candidate { index, in_title: best(&title), in_gifts: best(&gifts).0, headers }
    };
    formulas.iter().enumerate().map(candidate).collect()
}

/// A header without the brand, sizes and words such as 전성분, which every header may have.
fn product_name(header: &Phrase, brand: &str) -> Vec<char> {
    let header = WORDS.list_intro.removed_from(header);
    let is_size = |word: &str| {
        let unit = word.trim_start_matches(|glyph: char| glyph.is_ascii_digit());
        unit.len() < word.len() && ["ml", "g", "ea", "매"].contains(&unit)
    };
    let name: String = header.words().filter(|word| !is_size(word)).collect();
    name.strip_prefix(brand).unwrap_or(&name).chars().collect()
}

/// The pairs of neighbouring letters in a text. Spacing and word order vary too much to compare words.
struct Pairs(HashSet<(char, char)>);

impl Pairs {
    fn of(letters: &str) -> Self {
        Self(letters.chars().zip(letters.chars().skip(1)).collect())
    }

    /// The share of the name's letters that stand in one of the pairs.
    fn share_of(&self, name: &[char]) -> f64 {
        if let [letter] = name {
            return f64::from(self.0.iter().any(|pair| pair.1 == *letter));
        }
        let pair_at = |at: usize| name.get(at + 1).is_some_and(|&next| self.0.contains(&(name[at], next)));
        let covered = (0..name.len()).filter(|&at| pair_at(at) || (at > 0 && pair_at(at - 1))).count();
        covered as f64 / name.len().max(1) as f64
    }
}
