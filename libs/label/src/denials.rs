//! Finds what a label says that it does not contain: `탤크 무첨가`, `Formulated without: Talc, BHT`.
//!
//! A denial covers a plain row of names and no more. What it leaves is read as any other text.

use std::ops::Range;

use crate::part::{Part, Parts};
use crate::pieces::{Cut, Gap, Item, extent};
use crate::reading::Reason;
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::words::WordList;

/// A longer row before a denial is a formula.
const LONGEST_ROW: usize = 12;
/// A row of more names may be one.
const LONGEST_SURE_ROW: usize = 6;
/// A row stands apart from the formula only where the label has this many other names.
const SHORTEST_FORMULA: usize = 3;

pub struct Denial {
    /// A range of [`Cut::items`].
    pub items: Range<usize>,
    /// False where it touches a list, and may have been meant for more of it, or less.
    pub is_clear: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Label,
    Brackets,
}

struct Search<'a> {
    resolver: &'a Resolver<'a>,
    items: &'a [Item],
    place: Place,
    /// How many items are names.
    names: usize,
    /// The first item that no earlier denial covers.
    free: usize,
}

/// In the label's order. They do not overlap.
pub fn find(resolver: &Resolver<'_>, cut: &Cut, place: Place) -> Vec<Denial> {
    let names = cut
        .items
        .iter()
        .filter(|item| resolver.is_name(item))
        .count();
    let mut denials = Vec::new();
    if names == cut.items.len() {
        return denials;
    }
    let mut search = Search {
        resolver,
        items: &cut.items,
        place,
        names,
        free: 0,
    };
    for piece in &cut.pieces {
        // A piece with many denials is no label, and is not searched over and over.
        for _ in 0..LONGEST_ROW {
            let Some(denial) =
                search.first_in(search.free.clamp(piece.start, piece.end)..piece.end)
            else {
                break;
            };
            search.free = denial.items.end;
            denials.push(denial);
        }
    }
    denials
}

impl Resolver<'_> {
    /// The parts of brackets that deny something.
    pub fn with_denials(&self, inside: &Cut) -> Option<Parts> {
        let mut parts = Parts::new();
        let mut from = 0;
        for Denial { items, .. } in find(self, inside, Place::Brackets) {
            if from < items.start {
                parts.push(Part::aside(
                    extent(&inside.items[from..items.start]),
                    Reason::Annotation,
                ));
            }
            from = items.end;
            parts.push(Part::aside(extent(&inside.items[items]), Reason::FreeFrom));
        }
        if (1..inside.items.len()).contains(&from) {
            parts.push(Part::aside(
                extent(&inside.items[from..]),
                Reason::Annotation,
            ));
        }
        (from > 0).then_some(parts)
    }
}

impl Search<'_> {
    fn first_in(&self, piece: Range<usize>) -> Option<Denial> {
        let items = &self.items[piece.clone()];
        if let [boxed] = items
            && boxed.bracket.is_some()
        {
            return self
                .is_bare_heading(items)
                .then(|| self.forwards(piece.clone(), piece.end));
        }
        if !items.iter().any(|item| self.resolver.is_word(item)) {
            return None;
        }
        let locate = |list| {
            self.resolver
                .find_words(list, items)
                .map(|at| piece.start + at.start..piece.start + at.end)
        };
        let is_before_number = |words: &Range<usize>| {
            self.items
                .get(words.end)
                .is_some_and(|next| self.resolver.text.at(next.glyphs.start).is_ascii_digit())
        };
        let leading = locate(&WORDS.denies_what_follows).filter(|words| !is_before_number(words));
        // As in `5무`. These are too short to be looked for inside other words.
        let is_short_denial = |item: &Item| {
            let letters = self.resolver.letters(&[item]);
            self.resolver.is_word(item)
                && WORDS
                    .denies_as_a_word
                    .has(letters.trim_start_matches(char::is_numeric))
        };
        let short = || {
            items
                .iter()
                .position(is_short_denial)
                .map(|at| piece.start + at..piece.start + at + 1)
        };
        let trailing = locate(&WORDS.denies_what_precedes).or_else(short);
        match (leading, trailing) {
            (Some(leading), Some(trailing)) if trailing.end <= leading.start => {
                Some(self.trailing(trailing, piece))
            }
            (Some(leading), _) => Some(self.forwards(leading, piece.end)),
            (None, trailing) => Some(self.trailing(trailing?, piece)),
        }
    }

    /// Korean denies after the names, but for a heading such as `무첨가 성분:`.
    fn trailing(&self, words: Range<usize>, piece: Range<usize>) -> Denial {
        let next = self.items.get(piece.end).map(|next| next.gap);
        let is_before_colon = next.is_some_and(|gap| gap.has(Gap::COLON));
        let is_before_row =
            next.is_some_and(|gap| gap.has(Gap::LINE | Gap::BULLET) && !gap.has(Gap::PARAGRAPH));
        let own = &self.items[words.start..piece.end];
        let has_subject =
            words.start > piece.start && self.resolver.is_name(&self.items[words.start - 1]);
        let is_korean = self.resolver.phrase(own).is_korean();
        let follows_formula = self.count_names(0..piece.start) >= SHORTEST_FORMULA;
        let is_bare = self.is_bare_heading(&self.items[piece.clone()]);
        let heads = if is_before_colon {
            is_korean && (is_bare || follows_formula || self.is_bare_heading(own) && has_subject)
        } else {
            is_bare && is_before_row
        };
        if !heads {
            return self.backwards(words, piece);
        }
        let before = self.items[piece.start..words.start].iter().rev();
        let start = words.start
            - before
                .take_while(|item| self.resolver.is_word(item))
                .count();
        self.forwards(start..words.end, piece.end)
    }

    /// Whether these items say "free from" and name nothing.
    fn is_bare_heading(&self, items: &[Item]) -> bool {
        let phrase = self.resolver.phrase(items);
        let denies = |list: &&WordList| list.found_in(&phrase);
        let Some(list) = [&WORDS.denies_what_follows, &WORDS.denies_what_precedes]
            .into_iter()
            .find(denies)
        else {
            return false;
        };
        let rest = WORDS.list_intro.removed_from(&list.removed_from(&phrase));
        rest.words()
            .all(|word| word.starts_with(|glyph: char| glyph.is_ascii_digit()))
    }

    fn forwards(&self, words: Range<usize>, piece_end: usize) -> Denial {
        let gap_at = |at: usize| self.items.get(at).map_or(Gap::PARAGRAPH, |item| item.gap);
        let has_names = self.count_names(words.end..piece_end) > 0;
        let is_heading =
            !has_names && (gap_at(piece_end).has(Gap::COLON) || words.end == piece_end);
        let is_in_list =
            !is_heading && gap_at(words.start).is_plain_comma() && self.place == Place::Label;
        let start = if is_heading { piece_end } else { words.end };
        let is_by_lines =
            is_heading && gap_at(start).has(Gap::LINE) && !gap_at(start + 1).has(Gap::COMMA);
        let mut end = start;
        while let Some(item) = self.items.get(end) {
            let gap = item.gap;
            let goes_on = !gap.has(Gap::CUTS)
                || (is_heading && end == start && !gap.has(Gap::STOP | Gap::COMMA))
                || (gap.is_plain_comma() && !gap.has(Gap::STOP) && !is_in_list)
                || (is_by_lines && gap.has(Gap::LINE) && !gap.has(Gap::PARAGRAPH));
            let is_prose = !is_heading && self.is_prose(item);
            if !goes_on || is_prose || self.ends_row(item) || self.resolver.is_base(item) {
                break;
            }
            end += 1;
        }
        let runs_into_list = gap_at(end).is_plain_comma()
            && self
                .items
                .get(end)
                .is_some_and(|next| self.resolver.is_name(next));
        // With no comma before it, a list may have been taken for the row.
        let is_most_of_label =
            self.count_names(words.start..end) > LONGEST_SURE_ROW.max(self.names / 2);
        let may_go_on = runs_into_list && self.count_names(words.start..end) > 0;
        let may_be_list = is_most_of_label && !is_heading;
        let is_clear = !may_go_on && !may_be_list;
        Denial {
            items: words.start..end,
            is_clear,
        }
    }

    fn backwards(&self, words: Range<usize>, piece: Range<usize>) -> Denial {
        let after = self.items[words.end..piece.end].iter();
        let is_rest = |item: &&Item| !self.resolver.is_name(item) && !self.ends_row(item);
        let end = words.end + after.take_while(is_rest).count();
        // In `탤크무첨가` the word has its own subject.
        let own = self.resolver.phrase(&self.items[words.clone()]);
        let is_counted = own.letters().starts_with(char::is_numeric);
        let is_glued = is_counted
            || WORDS
                .denies_what_precedes
                .find(&own)
                .is_some_and(|letters| letters.start > 0);
        let has_subject =
            !is_glued && words.start > piece.start && !self.ends_row(&self.items[words.start - 1]);
        let nearest = words.start - usize::from(has_subject);

        let mut start = nearest;
        let mut last_comma = nearest;
        let stands_apart = loop {
            let gap = self.items[start].gap;
            if start <= self.free
                || is_counted
                || (gap.has(Gap::CUTS) && !gap.is_plain_comma())
                || gap.has(Gap::STOP | Gap::MARK)
            {
                let is_under_header =
                    gap.has(Gap::COLON) || start > 0 && self.items[start - 1].bracket == Some('[');
                break !is_under_header
                    && self.names - self.count_names(start..end) >= SHORTEST_FORMULA;
            }
            if gap.has(Gap::COMMA) {
                last_comma = start;
            }
            let before = &self.items[start - 1];
            if self.ends_row(before) || self.is_prose(before) {
                start = if start >= piece.start {
                    start
                } else {
                    last_comma
                };
                break true;
            }
            if self.resolver.is_base(before) || nearest - start > 2 * LONGEST_ROW {
                break false;
            }
            start -= 1;
        };
        let row = self.count_names(start..nearest);
        if self.place == Place::Brackets || (stands_apart && row < LONGEST_ROW) {
            return Denial {
                items: start..end,
                is_clear: row < LONGEST_SURE_ROW,
            };
        }
        let words_before = self.items[piece.start..nearest]
            .iter()
            .rev()
            .take_while(|item| self.resolver.is_word(item));
        Denial {
            items: nearest - words_before.count()..end,
            is_clear: row == 0,
        }
    }

    /// Whether the item is a word such as "but" or "contains".
    fn ends_row(&self, item: &Item) -> bool {
        let lists = [&WORDS.turns, &WORDS.declares];
        let is_intro = || {
            self.resolver.is_among(&WORDS.list_intro, item)
                && self.resolver.text.at(item.glyphs.end) == ':'
        };
        lists
            .iter()
            .any(|list| self.resolver.is_word_of(list, item))
            || is_intro()
    }

    fn is_prose(&self, item: &Item) -> bool {
        self.resolver.is_word_of(&WORDS.prose, item) && !self.resolver.is_joiner(item)
    }

    /// Up to as many as any caller needs.
    fn count_names(&self, items: Range<usize>) -> usize {
        const MOST: usize = 400;
        self.items[items]
            .iter()
            .take(MOST)
            .filter(|item| self.resolver.is_name(item))
            .count()
    }
}
