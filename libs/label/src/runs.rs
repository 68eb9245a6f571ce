//! Resolves each piece, mends those that a stray break has cut, and measures the rows that they
//! stand in.

use std::ops::Range;

use crate::denials::{self, Denial, Place};
use crate::part::Parts;
use crate::pieces::{Cut, Gap, Item};
use crate::resolve::Resolver;
use crate::rules::WORDS;

/// So many ingredients in a row are a list, whatever stands before them. A sentence mentions fewer.
pub const SURE_LIST: usize = 5;
/// With this many words, a piece is a sentence.
const LONG_SENTENCE: usize = 9;
/// A part of a name has at most this many.
const LONGEST_FRAGMENT: usize = 6;

pub struct Piece<'a> {
    pub items: &'a [Item],
    pub content: Content,
    /// How many ingredients follow in a row, from this piece on.
    pub run: usize,
    /// Whether that row runs into a sentence, as in `Aloe, Allantoin, and Honey: Soothe`.
    pub runs_into_prose: bool,
}

pub enum Content {
    Ingredients(Parts),
    /// Brackets, and nothing else.
    Boxed,
    Sentence,
    Denied {
        is_clear: bool,
    },
    /// An unknown name, a header or a short note.
    Other,
}

impl Piece<'_> {
    pub fn gap(&self) -> Gap {
        self.items[0].gap
    }

    pub fn is_ingredients(&self) -> bool {
        matches!(self.content, Content::Ingredients(_))
    }

    fn names(&self) -> usize {
        match &self.content {
            Content::Ingredients(parts) => parts.iter().filter(|part| part.hit().is_some()).count(),
            _ => 0,
        }
    }
}

pub fn gather<'a>(resolver: &Resolver<'_>, cut: &'a Cut) -> Vec<Piece<'a>> {
    let mut gathering = Gathering {
        resolver,
        items: &cut.items,
        pieces: Vec::with_capacity(cut.pieces.len()),
    };
    let mut denials = denials::find(resolver, cut, Place::Label)
        .into_iter()
        .peekable();
    let mut from = 0;
    for range in &cut.pieces {
        while let Some(Denial { items, is_clear }) =
            denials.next_if(|denial| denial.items.start < range.end)
        {
            gathering.add_beside_denial(from.max(range.start).min(items.start)..items.start);
            from = items.end;
            gathering.push(items, Content::Denied { is_clear });
        }
        if from > range.start {
            gathering.add_beside_denial(from.min(range.end)..range.end);
        } else if denials
            .peek()
            .is_none_or(|denial| denial.items.start >= range.end)
        {
            gathering.add(range.clone());
        }
    }
    measure(&mut gathering.pieces);
    gathering.pieces
}

struct Gathering<'a, 'r> {
    resolver: &'r Resolver<'r>,
    items: &'a [Item],
    pieces: Vec<Piece<'a>>,
}

impl Gathering<'_, '_> {
    fn add(&mut self, range: Range<usize>) {
        let content = self.content_of(&self.items[range.clone()]);
        if !self.mend(&range, &content) {
            self.push(range, content);
        }
    }

    /// What a denial leaves of a piece is a part of its sentence, unless it belongs to a list.
    fn add_beside_denial(&mut self, range: Range<usize>) {
        let Some(first) = self.items[range.clone()].first() else {
            return;
        };
        let follows_list =
            first.gap.has(Gap::COMMA) && self.pieces.last().is_some_and(Piece::is_ingredients);
        let content = match self.content_of(&self.items[range.clone()]) {
            Content::Other if !follows_list => Content::Sentence,
            content => content,
        };
        self.push(range, content);
    }

    fn push(&mut self, range: Range<usize>, content: Content) {
        self.pieces.push(Piece {
            items: &self.items[range],
            content,
            run: 0,
            runs_into_prose: false,
        });
    }

    fn content_of(&self, items: &[Item]) -> Content {
        match self.resolver.resolve(items) {
            Some(parts) => Content::Ingredients(parts),
            None if items.iter().all(|item| item.bracket.is_some()) => Content::Boxed,
            None if self.is_sentence(items) => Content::Sentence,
            None => Content::Other,
        }
    }

    fn is_sentence(&self, items: &[Item]) -> bool {
        let words = items.iter().filter(|item| item.bracket.is_none());
        let count = 1 + words
            .clone()
            .skip(1)
            .filter(|item| item.gap.has(Gap::SPACE))
            .count();
        let is_heading = || {
            self.resolver
                .find_words(&WORDS.may_contain, items)
                .is_some()
                && count <= LONG_SENTENCE
        };
        if (count == 1 && items[0].gap.has(Gap::COMMA)) || is_heading() {
            return false;
        }
        let is_prose = |word: &Item| {
            [&WORDS.prose, &WORDS.declares]
                .iter()
                .any(|list| self.resolver.is_word_of(list, word))
        };
        count >= LONG_SENTENCE || words.into_iter().any(is_prose)
    }

    /// Joins these items to the piece before them, if the two are one name.
    fn mend(&mut self, range: &Range<usize>, content: &Content) -> bool {
        let items = &self.items[range.clone()];
        let gap = items[0].gap;
        let Some(last) = self.pieces.last_mut() else {
            return false;
        };
        let is_fragment = |content: &Content| matches!(content, Content::Other);
        let is_short = last.items.len().max(items.len()) <= LONGEST_FRAGMENT;
        if !(is_fragment(content) || is_fragment(&last.content))
            || !is_short
            || gap.has(Gap::PARAGRAPH | Gap::COLON)
        {
            return false;
        }
        let resolver = self.resolver;
        let both = &self.items[range.start - last.items.len()..range.end];
        let touch =
            resolver.is_text(&items[0]) && resolver.is_text(&last.items[last.items.len() - 1]);
        let may_join =
            |content: &Content| matches!(content, Content::Other | Content::Ingredients(_));
        if !touch || !may_join(content) || !may_join(&last.content) {
            return false;
        }
        let is_broken_line = gap == Gap::LINE | Gap::SPACE && last.gap().has(Gap::COMMA);
        let joined = if is_fragment(content) && is_fragment(&last.content) || is_broken_line {
            resolver.resolve_joined(both)
        } else {
            resolver.resolve_respelt(both)
        };
        if let Some(parts) = joined {
            last.items = both;
            last.content = Content::Ingredients(parts);
            return true;
        }
        // The end of an unknown name that a line break has cut off is no ingredient, though it may
        // be listed.
        let is_cut = is_broken_line
            && is_fragment(&last.content)
            && resolver.could_be_one(&both[last.items.len() - 1], &items[0]);
        if is_cut {
            last.items = both;
        }
        is_cut
    }
}

fn measure(pieces: &mut [Piece<'_>]) {
    let mut run = 0;
    let mut runs_into_prose = false;
    for piece in pieces.iter_mut().rev() {
        match piece.content {
            // A sentence between two commas of a list does not end it.
            Content::Sentence if !(piece.gap().is_plain_comma() && run > 0 && !runs_into_prose) => {
                run = 0;
                runs_into_prose = true;
            }
            _ => run += piece.names(),
        }
        piece.run = run;
        piece.runs_into_prose = runs_into_prose;
        let gap = piece.gap();
        if gap.has(Gap::COLON) {
            runs_into_prose = run == 0 && !gap.has(Gap::LINE);
            run = 0;
        } else if !gap.has(Gap::COMMA) {
            runs_into_prose = false;
            if gap.has(Gap::PARAGRAPH | Gap::MARK)
                || (gap.has(Gap::BULLET) && !gap.has(Gap::LINE))
                || !piece.is_ingredients()
            {
                run = 0;
            }
        }
    }
}
