//! Tells a label's lists from its footnotes and prose, by where each piece stands. `headers` has the rest.

use foldhash::{HashSet, HashSetExt};

use crate::EntryId;
use crate::fold::is_hangul;
use crate::part::{Part, Parts, Role, Standing};
use crate::pieces::{Gap, Item, extent};
use crate::reading::{DoubtKind, Reason};
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::runs::{Content, Piece, SURE_LIST};
use crate::unseparated::NAMES_IN_A_LIST;

pub fn arrange(resolver: &Resolver<'_>, mut pieces: Vec<Piece<'_>>) -> Parts {
    let mut layout = Layout {
        resolver,
        parts: Parts::with_capacity(pieces.len() + 8),
        seen: HashSet::with_capacity(pieces.len()),
        note: None,
        standing: Standing::Listed,
    };
    let highlights = layout.highlights(&pieces);
    for piece in &pieces[..highlights] {
        let is_denied = matches!(piece.content, Content::Denied { .. });
        layout.set_aside(piece.items, if is_denied { Reason::FreeFrom } else { Reason::Prose });
    }
    for index in highlights..pieces.len() {
        let (piece, rest) = pieces[index..].split_at_mut(1);
        layout.place(&mut piece[0], Ahead(rest.first()));
    }
    layout.parts
}

pub struct Layout<'a> {
    pub resolver: &'a Resolver<'a>,
    pub parts: Parts,
    pub seen: HashSet<EntryId>,
    /// Set while a footnote or a sentence goes on.
    pub note: Option<Reason>,
    /// That of the next ingredient.
    pub standing: Standing,
}

/// The piece after the one that is being placed.
#[derive(Clone, Copy)]
pub struct Ahead<'a>(pub Option<&'a Piece<'a>>);

impl Ahead<'_> {
    pub fn gap(self) -> Gap {
        self.0.map_or(Gap::LINE | Gap::PARAGRAPH, Piece::gap)
    }

    /// How many ingredients follow in a row.
    pub fn run(self) -> usize {
        self.0.map_or(0, |next| next.run)
    }

    /// Whether a list goes on after a comma.
    pub fn continues_list(self) -> bool {
        self.gap().has(Gap::COMMA) && self.run() > 0
    }
}

impl Layout<'_> {
    /// How many pieces are the bulleted selling points that English shops put above the list.
    fn highlights(&self, pieces: &[Piece<'_>]) -> usize {
        let is_bullet = |piece: &Piece<'_>| piece.gap().has(Gap::BULLET) || !piece.gap().has(Gap::LINE);
        let is_long_list = |piece: &Piece<'_>| piece.run >= 2 * SURE_LIST;
        let end = pieces.iter().position(|piece| !is_bullet(piece) || is_long_list(piece)).unwrap_or(0);
        let has_list = pieces[end..].iter().any(|piece| piece.run >= SURE_LIST);
        let Some(list) = pieces.get(end).filter(|list| has_list && list.gap().has(Gap::PARAGRAPH)) else { return 0 };
        let above = &self.resolver.text.glyphs[..list.items[0].glyphs.start];
        if above.iter().copied().any(is_hangul) { 0 } else { end }
    }

    fn place(&mut self, piece: &mut Piece<'_>, ahead: Ahead<'_>) {
        let gap = piece.gap();
        if gap != Gap::COMMA | Gap::SPACE {
            self.cross(piece);
        }
        match piece.content {
            Content::Denied { is_clear } => return self.place_denied(piece.items, is_clear),
            Content::Boxed => return self.place_boxed(piece, ahead),
            _ if ahead.gap().has(Gap::COLON) && self.place_before_colon(piece, ahead) => return,
            _ => {}
        }
        if let Some(reason) = self.note {
            let is_list = piece.is_ingredients() && piece.run >= SURE_LIST && !piece.runs_into_prose;
            if !is_list && !self.opens_list(piece, ahead) {
                return self.set_aside(piece.items, reason);
            }
            self.note = None;
        }
        if gap.starts_line() && self.place_line(piece, ahead) {
            return;
        }
        match std::mem::replace(&mut piece.content, Content::Other) {
            Content::Ingredients(parts) => self.place_ingredients(piece, parts, ahead),
            content => {
                piece.content = content;
                self.place_unresolved(piece, ahead);
            }
        }
    }

    /// Ends what the gap before this piece ends.
    fn cross(&mut self, piece: &Piece<'_>) {
        let gap = piece.gap();
        let starts_list = gap.has(Gap::STOP) && piece.is_ingredients() && piece.run > 1 && !piece.runs_into_prose;
        if gap.starts_line() || starts_list || gap.has(Gap::PLUS_MINUS) {
            self.note = None;
        }
        let follows_header = self.parts.last().is_some_and(|last| matches!(last.role, Role::Aside(Reason::Header)));
        let ends_declaration = (gap.starts_line() || gap.has(Gap::STOP)) && !follows_header;
        if gap.has(Gap::PLUS_MINUS) {
            self.standing = Standing::MayContain;
        } else if self.standing == Standing::Declared && ends_declaration {
            self.standing = Standing::Listed;
        }
    }

    /// Whether the piece, which starts a line, was placed as a header or as the start of a sentence.
    fn place_line(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        if ahead.gap().starts_line() && ahead.run() > 0 && self.is_header_line(piece, ahead) {
            self.add_header(piece.items, ahead);
            return true;
        }
        let starts_sentence = piece.run < SURE_LIST && piece.runs_into_prose;
        let is_list = piece.is_ingredients() && self.resolver.is_base(&piece.items[0]) && ahead.continues_list();
        if starts_sentence && !is_list && !self.opens_list(piece, ahead) {
            self.start_note(piece);
            return true;
        }
        false
    }

    fn place_denied(&mut self, items: &[Item], is_clear: bool) {
        self.set_aside(items, Reason::FreeFrom);
        if !is_clear && self.note.is_none() {
            self.parts.push(Part::doubt(extent(items), DoubtKind::UnclearDenial));
        }
    }

    fn place_ingredients(&mut self, piece: &Piece<'_>, parts: Parts, ahead: Ahead<'_>) {
        let gap = piece.gap();
        if !gap.has(Gap::COMMA) {
            let is_new = |part: &Part| part.hit().is_some_and(|hit| !self.seen.contains(&hit.entry));
            // `* 레티놀 500IU` after the list speaks of an ingredient of the list.
            if gap.has(Gap::MARK) && piece.run < SURE_LIST && !parts.iter().any(is_new) {
                return self.start_note(piece);
            }
            // `Hedera Helix Extract - Ivy Leaf Extract` has a dash where others print a slash.
            if let ([name], Some(last)) = (parts.as_slice(), self.parts.last())
                && gap == Gap::BULLET | Gap::SPACE
                && self.resolver.are_one(last, name)
            {
                return self.resolver.add_side(name.clone(), &mut self.parts);
            }
            let one_per_line = gap.has(Gap::LINE) && ahead.gap().has(Gap::LINE) && !gap.has(Gap::PARAGRAPH);
            if !one_per_line {
                self.parts.push(Part { glyphs: extent(piece.items), role: Role::Seam });
            }
        }
        self.add_parts(parts);
    }

    fn place_unresolved(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) {
        let gap = piece.gap();
        let items = piece.items;
        if !items.iter().any(|item| self.resolver.is_text(item)) {
            // After a mark, an amount is a footnote's and not that of the last ingredient.
            return if gap.has(Gap::MARK) { self.set_aside(items, Reason::Footnote) } else { self.add_notes(items) };
        }
        if self.resolver.says_and_so_on(items) {
            self.set_aside(items, Reason::Prose);
            return self.parts.push(Part::doubt(extent(items), DoubtKind::CutOff));
        }
        if self.place_code(items, ahead) || self.place_inline_header(piece, ahead) {
            return;
        }
        let before_list = !ahead.gap().has(Gap::COMMA) && ahead.run() >= SURE_LIST;
        if before_list && (ahead.gap().has(Gap::BULLET) || self.names_a_product(items)) {
            return self.place_header(piece, ahead);
        }
        let in_list = gap.has(Gap::COMMA) && ahead.continues_list();
        let is_marked_name = gap.has(Gap::COMMA) && (in_list || items.len() == 1);
        if gap.has(Gap::MARK) && !before_list && !is_marked_name {
            return self.start_note(piece);
        }
        if matches!(piece.content, Content::Sentence) && !in_list {
            return self.start_note(piece);
        }
        if gap.has(Gap::BULLET) && !gap.has(Gap::COMMA) && ahead.continues_list() && self.names_a_product(items) {
            return self.add_header(items, ahead);
        }
        self.add_unknown(items);
    }

    /// `F.I.L. B12345/1`, after the last ingredient.
    fn place_code(&mut self, items: &[Item], ahead: Ahead<'_>) -> bool {
        let Some(start) = self.resolver.code_at_end(items).filter(|_| !ahead.continues_list()) else { return false };
        let (before, code) = items.split_at(start);
        if !before.is_empty() {
            let Some(parts) = self.resolver.resolve(before) else { return false };
            self.add_parts(parts);
        }
        self.set_aside(code, Reason::Code);
        true
    }

    /// Adds the ingredients with which a list ends in `…, 리모넨 수분 크림`, and returns the rest.
    pub fn take_end_of_list<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        /// The places at which the last name may end are few.
        const MOST_TRIES: usize = 8;
        let resolver = self.resolver;
        let gap = items[0].gap;
        let is_form =
            |item: &Item| [&WORDS.product_forms, &WORDS.list_intro].iter().any(|list| resolver.is_among(list, item));
        let names = items.iter().take_while(|item| !resolver.is_word(item) && !is_form(item)).count();
        let follows_header = self.parts.last().is_some_and(|last| matches!(last.role, Role::Aside(Reason::Header)));
        let follows_name = gap.is_plain_comma() && !self.seen.is_empty();
        let is_last_line = || {
            !self.seen.is_empty()
                && !gap.has(Gap::MARK)
                && (1..items.len().min(MOST_TRIES)).any(|at| resolver.heading(&items[at..]).is_some())
        };
        let is_in_list = follows_name
            || (names > 0 && is_last_line())
            || names >= NAMES_IN_A_LIST
            || (follows_header && gap.has(Gap::COLON));
        if self.note.is_some() || !is_in_list {
            return items;
        }
        let last_name = items.iter().rposition(|item| resolver.is_name(item) && !is_form(item)).unwrap_or(0);
        let is_break = |&end: &usize| {
            items.get(end).is_none_or(|next| next.gap.has(Gap::SPACE) || items[end - 1].bracket.is_some())
        };
        // A bracket or a number that stands apart from the last name belongs to what follows, unless that is a heading.
        let is_own = |&end: &usize| {
            let last = &items[end - 1];
            let is_apart = !resolver.is_text(last) && last.gap.has(Gap::SPACE);
            !is_form(last) && (!is_apart || end == items.len() || resolver.heading(&items[end..]).is_some())
        };
        let latest = items.len().min(names.max(last_name + 1) + MOST_TRIES / 2);
        for end in (1..=latest).rev().filter(is_break).filter(is_own).take(MOST_TRIES) {
            let is_list = |parts: &Parts| {
                parts.last().is_some_and(|last| {
                    !matches!(
                        last.role,
                        Role::Header(_) | Role::Unknown(_) | Role::Aside(Reason::Prose | Reason::Header)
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

    /// The last ingredient may be unknown, and still must not be taken for a part of what follows it.
    fn take_unknown_end<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        let resolver = self.resolver;
        let starts_other = |&at: &usize| {
            resolver.heading(&items[at..]).is_some() || resolver.is_word_of(&WORDS.sentence_starts, &items[at])
        };
        let by_start = (0..items.len().min(2 * SURE_LIST)).find(starts_other);
        let by_ending = || items.iter().rposition(|item| resolver.looks_like_a_name(std::slice::from_ref(item)));
        let end = by_start.or_else(|| by_ending().map(|last| last + 1)).unwrap_or(0);
        if items[..end].iter().any(|item| resolver.is_text(item)) {
            self.add_unknown(&items[..end]);
            return &items[end..];
        }
        items
    }

    pub fn add_unknown(&mut self, items: &[Item]) {
        self.add_parts(self.resolver.as_partly_unknown(items));
    }

    pub fn add_notes(&mut self, items: &[Item]) {
        let first = self.parts.len();
        for item in items {
            self.resolver.add_note(item, &mut self.parts);
        }
        let added: Parts = self.parts.drain(first..).collect();
        self.add_parts(added);
    }

    pub fn add_parts(&mut self, parts: Parts) {
        for mut part in parts {
            if let Some(hit) = part.hit_mut() {
                if self.standing != Standing::Listed && self.standing != Standing::Key {
                    self.end_side_list_at(hit.entry);
                }
                if hit.standing == Standing::Listed {
                    hit.standing = self.standing;
                }
                self.seen.insert(hit.entry);
            }
            self.parts.push(part);
        }
    }

    /// Water is no allergen, active ingredient or shade: with it the list proper has begun.
    fn end_side_list_at(&mut self, entry: EntryId) {
        if self.resolver.matcher.names.bases.contains(&entry) {
            self.standing = Standing::Listed;
        }
    }

    pub fn start_note(&mut self, piece: &Piece<'_>) {
        let is_marked = piece.gap().has(Gap::MARK);
        let rest = if is_marked && piece.is_ingredients() { piece.items } else { self.take_end_of_list(piece.items) };
        if rest.is_empty() {
            return;
        }
        // What follows a comma of a list, and does not start as a sentence does, may be one more ingredient.
        let follows_list = rest[0].gap.is_plain_comma() && self.parts.last().is_some_and(|last| last.hit().is_some());
        if follows_list && !is_marked && !self.resolver.starts_sentence(rest) {
            return self.add_unknown(rest);
        }
        let reason = if is_marked { Reason::Footnote } else { Reason::Prose };
        self.note = Some(reason);
        self.set_aside(rest, reason);
    }

    pub fn set_aside(&mut self, items: &[Item], reason: Reason) {
        let glyphs = extent(items);
        match self.parts.last_mut() {
            Some(Part { glyphs: last, role: Role::Aside(same) }) if *same == reason => last.end = glyphs.end,
            _ => self.parts.push(Part::aside(glyphs, reason)),
        }
    }
}

impl Resolver<'_> {
    fn starts_sentence(&self, items: &[Item]) -> bool {
        let phrase = self.phrase(items);
        let is_korean_sentence = phrase.is_korean() && !self.looks_like_a_name(items);
        is_korean_sentence || self.is_word_of(&WORDS.sentence_starts, &items[0])
    }

    /// Where a maker's code starts that ends these items: a long number, with a few letters and short numbers.
    fn code_at_end(&self, items: &[Item]) -> Option<usize> {
        const FEWEST_DIGITS: usize = 5;
        let digits = |item: &Item| self.text.letters_in(&item.glyphs).filter(char::is_ascii_digit).count();
        let is_of_code = |item: &&Item| {
            let is_latin = self.text.letters_in(&item.glyphs).all(|letter| letter.is_ascii());
            let is_short = digits(item) > 0 || item.glyphs.len() == 1 || self.is_among(&WORDS.code_intro, item);
            self.is_word(item) && is_latin && is_short
        };
        let start = items.len() - items.iter().rev().take_while(is_of_code).count();
        let code = &items[start..];
        let is_number = |item: &Item| digits(item) == item.glyphs.len();
        // A bare number of five digits may be a colourant.
        let is_long = |item: &Item| digits(item) >= FEWEST_DIGITS + usize::from(is_number(item) && code.len() == 1);
        let is_colourant = || self.phrase(items).words().any(|word| word.trim_end_matches(char::is_numeric) == "ci");
        (code.iter().any(is_long) && !is_colourant()).then_some(start)
    }
}
