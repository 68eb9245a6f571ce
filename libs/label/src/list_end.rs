//! Finds where a list ends, in a piece that goes on with a header, a sentence or a maker's code.

use crate::layout::{Ahead, Layout};
use crate::part::{Parts, Role};
use crate::pieces::{Gap, Item};
use crate::reading::Reason;
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::runs::SURE_LIST;
use crate::unseparated::NAMES_IN_A_LIST;

impl Layout<'_> {
    /// Adds the ingredients with which a list ends in `…, 리모넨 수분 크림`, and returns the rest.
    pub fn take_end_of_list<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        /// The places at which the last name may end are few.
        const MOST_TRIES: usize = 8;
        let resolver = self.resolver;
        let gap = items[0].gap;
        let is_form = |item: &Item| {
            [&WORDS.product_forms, &WORDS.list_intro]
                .iter()
                .any(|list| resolver.is_among(list, item))
        };
        let names = items
            .iter()
            .take_while(|item| !resolver.is_word(item) && !is_form(item))
            .count();
        let follows_header = self
            .parts
            .last()
            .is_some_and(|last| matches!(last.role, Role::Aside(Reason::Header)));
        let follows_name = gap.is_plain_comma() && !self.seen.is_empty();
        let is_last_line = || {
            !self.seen.is_empty()
                && !gap.has(Gap::MARK)
                && (1..items.len().min(MOST_TRIES))
                    .any(|at| resolver.heading(&items[at..]).is_some())
        };
        let is_in_list = follows_name
            || (names > 0 && is_last_line())
            || names >= NAMES_IN_A_LIST
            || (follows_header && gap.has(Gap::COLON));
        if self.note.is_some() || !is_in_list {
            return items;
        }
        let last_name = items
            .iter()
            .rposition(|item| resolver.is_name(item) && !is_form(item))
            .unwrap_or(0);
        let is_break = |&end: &usize| {
            items
                .get(end)
                .is_none_or(|next| next.gap.has(Gap::SPACE) || items[end - 1].bracket.is_some())
        };
        // A bracket or a number that stands apart from the last name belongs to what follows,
        // unless that is a heading.
        let is_own = |&end: &usize| {
            let last = &items[end - 1];
            let is_apart = !resolver.is_text(last) && last.gap.has(Gap::SPACE);
            !is_form(last)
                && (!is_apart || end == items.len() || resolver.heading(&items[end..]).is_some())
        };
        let latest = items.len().min(names.max(last_name + 1) + MOST_TRIES / 2);
        for end in (1..=latest)
            .rev()
            .filter(is_break)
            .filter(is_own)
            .take(MOST_TRIES)
        {
            let is_list = |parts: &Parts| {
                parts.last().is_some_and(|last| {
                    !matches!(
                        last.role,
                        Role::Header(_)
                            | Role::Unknown(_)
                            | Role::Aside(Reason::Prose | Reason::Header)
                    )
                })
            };
            if let Some(parts) = resolver.resolve(&items[..end]).filter(is_list) {
                self.add_parts(parts);
                return &items[end..];
            }
        }
        self.take_unknown_end(items)
    }

    /// The last ingredient may be unknown, and still must not be taken for a part of what follows
    /// it.
    fn take_unknown_end<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        let resolver = self.resolver;
        let starts_other = |&at: &usize| {
            resolver.heading(&items[at..]).is_some()
                || resolver.is_word_of(&WORDS.sentence_starts, &items[at])
        };
        let by_start = (0..items.len().min(2 * SURE_LIST)).find(starts_other);
        let by_ending = || {
            items
                .iter()
                .rposition(|item| resolver.looks_like_a_name(std::slice::from_ref(item)))
        };
        let end = by_start
            .or_else(|| by_ending().map(|last| last + 1))
            .unwrap_or(0);
        if items[..end].iter().any(|item| resolver.is_text(item)) {
            self.add_unknown(&items[..end]);
            return &items[end..];
        }
        items
    }

    /// `F.I.L. B12345/1`, after the last ingredient.
    pub fn place_code(&mut self, items: &[Item], ahead: Ahead<'_>) -> bool {
        let Some(start) = self
            .resolver
            .code_at_end(items)
            .filter(|_| !ahead.continues_list())
        else {
            return false;
        };
        let (before, code) = items.split_at(start);
        if !before.is_empty() {
            let Some(parts) = self.resolver.resolve(before) else {
                return false;
            };
            self.add_parts(parts);
        }
        self.set_aside(code, Reason::Code);
        true
    }
}

impl Resolver<'_> {
    pub fn starts_sentence(&self, items: &[Item]) -> bool {
        let phrase = self.phrase(items);
        let is_korean_sentence = phrase.is_korean() && !self.looks_like_a_name(items);
        is_korean_sentence || self.is_word_of(&WORDS.sentence_starts, &items[0])
    }

    /// Where a maker's code starts that ends these items:
    /// a long number, with a few letters and short numbers.
    fn code_at_end(&self, items: &[Item]) -> Option<usize> {
        const FEWEST_DIGITS: usize = 5;
        let digits = |item: &Item| {
            self.text
                .letters_in(&item.glyphs)
                .filter(char::is_ascii_digit)
                .count()
        };
        let is_of_code = |item: &&Item| {
            let is_latin = self
                .text
                .letters_in(&item.glyphs)
                .all(|letter| letter.is_ascii());
            let is_short = digits(item) > 0
                || item.glyphs.len() == 1
                || self.is_among(&WORDS.code_intro, item);
            self.is_word(item) && is_latin && is_short
        };
        let start = items.len() - items.iter().rev().take_while(is_of_code).count();
        let code = &items[start..];
        let is_number = |item: &Item| digits(item) == item.glyphs.len();
        // A bare number of five digits may be a colourant.
        let is_long = |item: &Item| {
            digits(item) >= FEWEST_DIGITS + usize::from(is_number(item) && code.len() == 1)
        };
        let is_colourant = || {
            self.phrase(items)
                .words()
                .any(|word| word.trim_end_matches(char::is_numeric) == "ci")
        };
        (code.iter().any(is_long) && !is_colourant()).then_some(start)
    }
}
