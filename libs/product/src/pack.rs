//! How much of a product a listing sells, from its title. What is unclear is `None`.

use std::sync::LazyLock;

use regex::Regex;

use crate::MAX_TITLE_BYTES;
use crate::pack_title::PackTitle;
use crate::size::{Size, sizes_in};
use crate::title::offers_choice;
use crate::words::{WORDS, any_of, built_in};

/// `1+1`.
static ONE_PLUS_ONE: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"(?:^|[^0-9.a-z])([1-9])\s*\+\s*([1-9])(?:$|[^0-9.%])"));
/// `x2` and `2입`.
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    let counters = any_of(&WORDS.pack.counters);
    built_in(&format!(
        r"(?:^|[\s,])(?:[x*]|pack of)\s*([0-9]{{1,3}})(?:\s*(?:{counters})|\b)|\b([0-9]{{1,3}})[\s-]*(?:{counters})(?:\b|기획|세트)|\b([0-9]{{1,2}})\s*[x*]\s*$"
    ))
});
/// `더블 기획`, also in a name or a slogan, where `더블` alone counts nothing.
static MULTIPLE_PACK: LazyLock<Regex> = LazyLock::new(|| {
    let multiples = any_of(&Vec::from_iter(WORDS.pack.multiples.keys().cloned()));
    let packs = any_of(&WORDS.after_double);
    built_in(&format!(
        r"({multiples})\s*(?:(?:한정|단독)\s*)?(?:{packs})"
    ))
});
/// The words that name no product.
static PLAIN_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let words = &WORDS.pack;
    let multiples = words.multiples.keys();
    let all = [&words.refills, &words.given, &words.plain, &words.sets];
    built_in(&any_of(&Vec::from_iter(
        all.into_iter().flatten().chain(multiples).cloned(),
    )))
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pack {
    /// That of one item.
    pub size: Option<Size>,
    /// How many times that size is sold: 2 for `1+1`, and 1.5 for `200ml+100ml`.
    /// Gifts of other products do not count.
    pub quantity: Option<f64>,
}

impl Pack {
    /// `size_cell` is what a column of its own says, or empty.
    pub fn read(title: &str, size_cell: &str) -> Self {
        if title.len() + size_cell.len() > MAX_TITLE_BYTES {
            return Self::default();
        }
        let by_title = Self::of_title(title);
        if size_cell.is_empty() {
            return by_title;
        }
        let by_cell = Self::of_title(size_cell);
        match (by_title.size, by_cell.size) {
            (_, None) => by_title,
            (None, _) => Self::of_title(&format!("{title} {size_cell}")),
            _ if by_cell.total() == by_title.total() => by_title,
            (one, other) if one != other => Self::default(),
            _ if by_title.quantity == Some(1.0) => by_cell,
            _ if by_cell.quantity == Some(1.0) => by_title,
            (size, _) => Self {
                size,
                quantity: None,
            },
        }
    }

    /// All that is sold, in ml or g.
    pub fn total(self) -> Option<f64> {
        Some(self.size?.metric()? * self.quantity?)
    }

    fn of_title(title: &str) -> Self {
        let parts = PackTitle::new(title);
        let Some(sale) = Sale::find(&parts) else {
            return Self::default();
        };
        if offers_choice(title).is_some() || has_alternatives(&parts) {
            return Self {
                size: Some(sale.size).filter(|size| has_only(&parts, *size)),
                quantity: None,
            };
        }
        if sale.terms.iter().any(|term| sizes_in(term).count() > 1) {
            return Self::default();
        }
        Self {
            size: Some(sale.size),
            quantity: sale.quantity(&parts),
        }
    }
}

/// A title that has a size, as terms that pluses join.
struct Sale<'a> {
    size: Size,
    /// What stands before the size.
    name: &'a str,
    /// From the size on. The first is about the product itself.
    terms: Vec<&'a str>,
    /// The brackets that do not have the size.
    notes: Vec<&'a str>,
}

/// What a term after a plus adds.
#[derive(Clone, Copy, PartialEq)]
enum Extra {
    /// This much more of the product.
    Same(f64),
    AnotherProduct,
    Trinket,
}

impl<'a> Sale<'a> {
    /// The size is the body's first, or else the first in brackets that list no gifts.
    fn find(title: &'a PackTitle) -> Option<Self> {
        let mut notes: Vec<&str> = title.notes.iter().map(|note| note.trim()).collect();
        let first_size = |text: &str| sizes_in(text).next();
        if let Some((place, size)) = first_size(&title.body) {
            let (name, sold) = title.body.split_at(place.start);
            // As in `크림 기획 + 30ml`, it is the size of what is added.
            if name.trim_end().ends_with(" +") {
                return None;
            }
            return Some(Self {
                size,
                name,
                terms: terms_of(sold),
                notes,
            });
        }
        let has_size = |note: &&str| first_size(terms_of(note)[0]).is_some() && !is_gift_note(note);
        let note = notes.remove(notes.iter().position(has_size)?);
        let (_, size) = first_size(note)?;
        Some(Self {
            size,
            name: &title.body,
            terms: terms_of(note),
            notes,
        })
    }

    fn quantity(&self, title: &PackTitle) -> Option<f64> {
        let mut extras = Vec::new();
        for term in &self.terms[1..] {
            let extra = self.extra(term)?;
            // Outside a list of gifts, the price is that of both products.
            if extra == Extra::AnotherProduct && !has_any(term, &WORDS.pack.given) {
                return None;
            }
            extras.push(extra);
        }
        let mut counts = self.counts(title);
        let mut itemised = None;
        for note in &self.notes {
            let terms = terms_of(note);
            if is_gift_note(note) {
                let gifts = terms.into_iter().map(|term| self.extra(term));
                extras.extend(gifts.collect::<Option<Vec<_>>>()?);
            } else if sizes_in(note).next().is_some() {
                itemised = Some(self.sum_of(&terms)?);
            } else {
                counts.extend(counts_in(terms[0]));
                counts.extend(multiples_among(terms[0]));
                counts.extend(one_plus_one(note));
            }
        }
        let count = counts.first().copied().unwrap_or(1.0);
        if counts.iter().any(|other| *other != count) || count == 0.0 {
            return None;
        }
        let more: Vec<f64> = extras.into_iter().filter_map(Extra::amount).collect();
        let total = self.total(count, itemised, &more)?;
        let is_only_one = total == self.size.value;
        if is_only_one && (promises_more(title) || self.joins_two_names()) {
            return None;
        }
        Some(total / self.size.value)
    }

    /// A title often says one thing twice, as `50ml 더블 기획 (50ml+50ml)` and `1+1 (+50ml)` do.
    fn total(&self, count: f64, itemised: Option<f64>, more: &[f64]) -> Option<f64> {
        let size = self.size.value;
        let counted = size * count;
        let added: f64 = more.iter().sum();
        match itemised {
            Some(sum) if sum < counted => None,
            Some(sum) if added == 0.0 || sum == counted + added => Some(sum),
            Some(sum) => (sum == counted).then_some(sum + added),
            None if count == 1.0 => Some(size + added),
            None if size + added == counted => Some(counted),
            None if more.contains(&size) => None,
            None => Some(counted + added),
        }
    }

    /// Each time that the title says how many items there are.
    fn counts(&self, title: &PackTitle) -> Vec<f64> {
        let multiple_packs = [&title.tags, &title.body]
            .into_iter()
            .flat_map(|text| MULTIPLE_PACK.captures_iter(text))
            .filter_map(|found| WORDS.pack.multiples.get(&found[1]).copied());
        let last_word = self.name.split_whitespace().next_back().unwrap_or_default();
        let mut counts = counts_in(self.terms[0]);
        counts.extend(counts_in(self.name));
        counts.extend(multiples_among(self.terms[0]));
        counts.extend(multiples_among(last_word));
        counts.extend(multiple_packs);
        counts.extend(one_plus_one(&title.tags));
        counts.extend(one_plus_one(&title.body));
        counts
    }

    /// Of brackets that list all that is in the box.
    fn sum_of(&self, terms: &[&str]) -> Option<f64> {
        let mut sum = 0.0;
        for term in terms {
            match self.extra(term)? {
                Extra::Same(amount) => sum += amount,
                Extra::AnotherProduct if !has_any(term, &WORDS.pack.given) => return None,
                Extra::AnotherProduct | Extra::Trinket => {}
            }
        }
        Some(sum)
    }

    /// `None` when it may be more of the product, and may not.
    fn extra(&self, term: &str) -> Option<Extra> {
        let words = naming_words(term);
        let is_in_name = |word: &String| self.name.replace(' ', "").contains(word);
        let is_last_of_name =
            |word: &String| self.name.split_whitespace().next_back() == Some(word);
        let may_be_same = words.iter().all(is_in_name)
            || words.last().is_some_and(is_last_of_name)
            || has_any(term, &WORDS.pack.samples);
        let is_same = words.is_empty() || (may_be_same && has_any(term, &WORDS.pack.refills));
        let sizes: Vec<Size> = sizes_in(term).map(|(_, size)| size).collect();
        let count = counts_in(term).first().copied().unwrap_or(1.0);
        match sizes[..] {
            [] if term.trim().is_empty() => Some(Extra::Trinket),
            [] if is_same || may_be_same => None,
            [] if has_any(term, &WORDS.pack.sets) => Some(Extra::AnotherProduct),
            [] => Some(Extra::Trinket),
            [size] if is_same => {
                (size.unit == self.size.unit).then_some(Extra::Same(size.value * count))
            }
            [size] if may_be_same && size.unit == self.size.unit => None,
            [_] => Some(Extra::AnotherProduct),
            _ => None,
        }
    }

    /// As `토너+로션 150ml` does. A name such as `레티놀 + 비타민 세럼` is one product.
    fn joins_two_names(&self) -> bool {
        let names_a_form = |part: &&str| WORDS.forms_in(part).next().is_some();
        self.name.split(['+', '&']).filter(names_a_form).count() > 1
    }
}

impl Extra {
    fn amount(self) -> Option<f64> {
        match self {
            Self::Same(amount) => Some(amount),
            Self::AnotherProduct | Self::Trinket => None,
        }
    }
}

/// Cut at each plus but that of `1+1`.
fn terms_of(text: &str) -> Vec<&str> {
    let kept = ONE_PLUS_ONE
        .captures(text)
        .and_then(|found| Some(found.get(1)?.end()..found.get(2)?.start()));
    let mut terms = Vec::new();
    let mut from = 0;
    for (place, _) in text.match_indices('+') {
        if !kept.as_ref().is_some_and(|kept| kept.contains(&place)) {
            terms.push(&text[from..place]);
            from = place + 1;
        }
    }
    terms.push(&text[from..]);
    terms
}

fn is_gift_note(note: &str) -> bool {
    note.starts_with('+') || has_any(terms_of(note)[0], &WORDS.pack.given)
}

/// `단품/기획`, or `(75ml/250ml)`.
fn has_alternatives(title: &PackTitle) -> bool {
    let is_about_packs = |note: &str| {
        PLAIN_WORDS.is_match(note) || note.contains(|letter: char| letter.is_ascii_digit())
    };
    let mut notes = title.notes.iter();
    title.body.contains('/')
        || has_any(&title.body, &WORDS.pack.choices)
        || notes.any(|note| {
            has_any(note, &WORDS.pack.choices)
                || (note.contains('/') && !note.starts_with('+') && is_about_packs(note))
        })
}

/// Whether every alternative has this size.
fn has_only(title: &PackTitle, size: Size) -> bool {
    let notes = title.notes.iter().filter(|note| !is_gift_note(note.trim()));
    let mut texts = notes.chain([&title.body]);
    texts.all(|text| sizes_in(text).all(|(_, other)| other == size))
}

/// Whether the title speaks of a refill, a set or more content, and does not say how much.
fn promises_more(title: &PackTitle) -> bool {
    let words = &WORDS.pack;
    let lists_gifts = title.notes.iter().any(|note| is_gift_note(note.trim()));
    let is_a_deal = has_any(&title.body, &WORDS.after_double);
    let tag_has_size = sizes_in(&title.tags).next().is_some() && has_any(&title.tags, &words.given);
    let mut texts = [&title.tags, &title.body].into_iter().chain(&title.notes);
    texts.any(|text| has_any(text, &words.more) || (is_a_deal && has_any(text, &words.refills)))
        || (!lists_gifts && (tag_has_size || has_any(&title.body, &words.sets)))
}

fn one_plus_one(text: &str) -> Option<f64> {
    let found = ONE_PLUS_ONE.captures(text)?;
    Some(found[1].parse::<f64>().ok()? + found[2].parse::<f64>().ok()?)
}

fn counts_in(text: &str) -> Vec<f64> {
    let text = without_sizes(text);
    // Its word boundaries make the pattern slow on Korean.
    if !text.contains(|letter: char| letter.is_ascii_digit()) {
        return Vec::new();
    }
    let counts = COUNT.captures_iter(&text);
    counts
        .filter_map(|found| found.iter().skip(1).flatten().next()?.as_str().parse().ok())
        .collect()
}

/// `더블` as a word of its own.
fn multiples_among(text: &str) -> Vec<f64> {
    let text = without_sizes(text);
    let words = text.split_whitespace();
    words
        .filter_map(|word| WORDS.pack.multiples.get(word).copied())
        .collect()
}

/// The words of a term that may name a product.
fn naming_words(term: &str) -> Vec<String> {
    let term = without_sizes(term);
    let term = COUNT.replace_all(&term, " ");
    let term = PLAIN_WORDS.replace_all(&term, " ");
    let words = term.split(|letter: char| !letter.is_alphabetic());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn without_sizes(text: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for (place, _) in sizes_in(text) {
        kept += &text[from..place.start];
        kept.push(' ');
        from = place.end;
    }
    kept + &text[from..]
}

fn has_any(text: &str, words: &[String]) -> bool {
    words.iter().any(|word| text.contains(word))
}
