//! Tells a label's lists from its headers, footnotes and prose, by where each piece stands.

use foldhash::{HashSet, HashSetExt};

use crate::EntryId;
use crate::fold::is_hangul;
use crate::pieces::{Cut, Gap, Item};
use crate::reading::Reason;
use crate::resolve::{Header, NAMES_IN_A_LIST, Part, Parts, Resolver, Role, extent};
use crate::rules::{Phrase, WORDS};

/// So many ingredients in a row are a list, whatever stands before them. A sentence mentions fewer.
pub const SURE_LIST: usize = 5;

struct Piece<'a> {
    items: &'a [Item],
    /// None unless the piece is made of ingredients.
    parts: Option<Parts>,
    /// How many ingredients follow in a row, from this piece on.
    run: usize,
    /// Whether that row runs into a sentence, as in `Aloe, Allantoin, and Honey: Soothe`.
    runs_into_prose: bool,
}

impl Piece<'_> {
    fn gap(&self) -> Gap {
        self.items[0].gap
    }

    fn is_boxed(&self) -> bool {
        self.items.iter().all(|item| item.bracket.is_some())
    }

    fn names(&self) -> usize {
        self.parts.iter().flatten().filter(|part| matches!(part.role, Role::Ingredient(_))).count()
    }
}

pub fn arrange(resolver: &Resolver<'_>, cut: &Cut) -> Parts {
    let mut pieces: Vec<Piece<'_>> = Vec::with_capacity(cut.pieces.len());
    for range in &cut.pieces {
        let items = &cut.items[range.clone()];
        let parts = resolver.resolve(items);
        let is_fragment = |items: &[Item]| items.len() <= 6 && resolver.is_word(&items[0]);
        if parts.is_none()
            && let Some(last @ Piece { parts: None, .. }) = pieces.last_mut()
            && is_fragment(last.items)
            && is_fragment(items)
            && !items[0].gap.has(Gap::PARAGRAPH | Gap::COLON)
            && let both = &cut.items[range.start - last.items.len()..range.end]
            && let joined @ Some(_) = resolver.resolve_joined(both)
        {
            (last.items, last.parts) = (both, joined);
            continue;
        }
        // The end of an unknown name that a line break has cut off is no ingredient, though it may be listed.
        if let Some(last @ Piece { parts: None, .. }) = pieces.last_mut()
            && last.gap().has(Gap::COMMA)
            && items[0].gap == Gap::LINE | Gap::SPACE
            && is_fragment(last.items)
            && resolver.could_be_one(&last.items[last.items.len() - 1], &items[0])
        {
            last.items = &cut.items[range.start - last.items.len()..range.end];
            continue;
        }
        pieces.push(Piece { items, parts, run: 0, runs_into_prose: false });
    }
    let mut layout = Layout {
        resolver,
        parts: Parts::with_capacity(pieces.len() + 8),
        seen: HashSet::with_capacity(pieces.len()),
        note: None,
        may_contain: false,
    };
    layout.measure_runs(&mut pieces);
    let highlights = layout.highlights(&pieces);
    pieces[..highlights].iter().for_each(|piece| layout.set_aside(piece.items, Reason::Prose));
    for index in highlights..pieces.len() {
        let (piece, rest) = pieces[index..].split_at_mut(1);
        layout.place(&mut piece[0], rest.first());
    }
    for part in &mut layout.parts {
        if matches!(&part.role, Role::Ingredient(hit) if hit.in_prose && layout.seen.contains(&hit.entry)) {
            part.role = Role::Aside(Reason::Prose);
        }
    }
    layout.parts
}

struct Layout<'a> {
    resolver: &'a Resolver<'a>,
    parts: Parts,
    seen: HashSet<EntryId>,
    /// Set while a footnote or a sentence goes on.
    note: Option<Reason>,
    may_contain: bool,
}

impl Layout<'_> {
    fn measure_runs(&self, pieces: &mut [Piece<'_>]) {
        let (mut run, mut runs_into_prose) = (0, false);
        for piece in pieces.iter_mut().rev() {
            if piece.parts.is_none() && !piece.is_boxed() && self.is_prose(piece) {
                (run, runs_into_prose) = (0, true);
            }
            run += piece.names();
            (piece.run, piece.runs_into_prose) = (run, runs_into_prose);
            let gap = piece.gap();
            if gap.has(Gap::COLON) {
                (run, runs_into_prose) = (0, run == 0 && !gap.has(Gap::LINE));
            } else if !gap.has(Gap::COMMA) {
                runs_into_prose = false;
                if gap.has(Gap::PARAGRAPH | Gap::MARK | Gap::BULLET) || piece.parts.is_none() {
                    run = 0;
                }
            }
        }
    }

    /// How many pieces are the bulleted selling points that English shops put above the list.
    fn highlights(&self, pieces: &[Piece<'_>]) -> usize {
        let is_bullet = |piece: &Piece<'_>| piece.gap().has(Gap::BULLET) || !piece.gap().has(Gap::LINE);
        let end = pieces.iter().position(|piece| !is_bullet(piece) || piece.run >= 2 * SURE_LIST).unwrap_or(0);
        let has_list = pieces[end..].iter().any(|piece| piece.run >= SURE_LIST);
        let Some(list) = pieces.get(end).filter(|list| has_list && list.gap().has(Gap::PARAGRAPH)) else { return 0 };
        if self.resolver.text.glyphs[..list.items[0].glyphs.start].iter().copied().any(is_hangul) { 0 } else { end }
    }

    fn is_prose(&self, piece: &Piece<'_>) -> bool {
        let words = piece.items.iter().filter(|item| item.bracket.is_none());
        let spaced = words.clone().skip(1).filter(|item| item.gap.has(Gap::SPACE)).count();
        if spaced == 0 && piece.gap().has(Gap::COMMA) {
            return false;
        }
        spaced >= 8 || words.into_iter().any(|word| WORDS.prose.found_in(&Phrase::of(self.resolver.text, &word.glyphs)))
    }

    fn place(&mut self, piece: &mut Piece<'_>, next: Option<&Piece<'_>>) {
        let gap = piece.gap();
        let next_gap = next.map_or(Gap::LINE | Gap::PARAGRAPH, Piece::gap);
        let list_ahead = next.map_or(0, |next| next.run);
        let starts_line = gap.has(Gap::LINE) && !gap.has(Gap::COMMA);
        if starts_line && !(self.note == Some(Reason::FreeFrom) && gap.has(Gap::COLON)) {
            self.note = None;
        }
        self.may_contain |= gap.has(Gap::PLUS_MINUS);

        if piece.parts.is_none() && WORDS.free_from.found_in(&self.resolver.phrase(piece.items)) {
            return self.start_note(piece, Reason::FreeFrom);
        }
        if next_gap.has(Gap::COLON) && !piece.is_boxed() {
            let ends_line = next_gap.has(Gap::LINE);
            let is_intro = WORDS.list_intro.removed_from(&self.resolver.phrase(piece.items)).is_empty();
            if ends_line
                || (is_intro && self.note.is_none())
                || list_ahead >= if self.note.is_some() { SURE_LIST } else { 1 }
            {
                return self.place_header_before_colon(piece);
            }
            if self.note.is_none() {
                return self.start_note(piece, if gap.has(Gap::MARK) { Reason::Footnote } else { Reason::Prose });
            }
        }
        if piece.is_boxed() {
            let heads = !next_gap.has(Gap::COMMA) || starts_line;
            return self.place_boxed(piece, heads && next.is_some(), list_ahead);
        }
        if let Some(reason) = self.note {
            let resumes = reason != Reason::FreeFrom && piece.parts.is_some() && piece.run >= SURE_LIST;
            if !(resumes || (list_ahead >= SURE_LIST && next_gap.has(Gap::COMMA) && self.opens_list(piece))) {
                return self.set_aside(piece.items, reason);
            }
            self.note = None;
        }

        let alone_on_line = starts_line && next_gap.has(Gap::LINE) && !next_gap.has(Gap::COMMA);
        if alone_on_line && list_ahead > 0 && self.is_header_line(piece, next) {
            return self.add_header(piece.items, Header::Sure);
        }
        if starts_line && piece.run < SURE_LIST && piece.runs_into_prose && !self.opens_list(piece) {
            return self.start_note(piece, if gap.has(Gap::MARK) { Reason::Footnote } else { Reason::Prose });
        }
        match piece.parts.take() {
            Some(parts) => self.place_ingredients(piece, parts, next_gap),
            None => self.place_unresolved(piece, next),
        }
    }

    fn place_ingredients(&mut self, piece: &Piece<'_>, parts: Parts, next_gap: Gap) {
        let gap = piece.gap();
        let is_known = |part: &Part| !matches!(&part.role, Role::Ingredient(hit) if !self.seen.contains(&hit.entry));
        // `* 레티놀 500IU` after the list speaks of an ingredient of the list.
        if gap.has(Gap::MARK) && !gap.has(Gap::COMMA) && piece.run < SURE_LIST && parts.iter().all(is_known) {
            return self.start_note(piece, Reason::Footnote);
        }
        let one_per_line = gap.has(Gap::LINE) && next_gap.has(Gap::LINE) && !gap.has(Gap::PARAGRAPH);
        if !gap.has(Gap::COMMA) && !one_per_line {
            self.parts.push(Part { glyphs: extent(piece.items), role: Role::Seam });
        }
        self.add_parts(parts);
    }

    fn place_unresolved(&mut self, piece: &Piece<'_>, next: Option<&Piece<'_>>) {
        let (gap, items) = (piece.gap(), piece.items);
        if !items.iter().any(|item| self.resolver.is_word(item) || self.resolver.is_name(item)) {
            // After a mark, an amount is a footnote's and not that of the last ingredient.
            if gap.has(Gap::MARK) {
                return self.set_aside(items, Reason::Footnote);
            }
            return items.iter().for_each(|item| self.resolver.add_note(item, &mut self.parts));
        }
        if self.opens_list(piece) {
            return self.place_inline_header(piece);
        }
        let phrase = self.resolver.phrase(items);
        if WORDS.may_contain.found_in(&phrase) {
            return self.place_header_before_colon(piece);
        }
        let next_gap = next.map_or(Gap::LINE, Piece::gap);
        let list_ahead = next.map_or(0, |next| next.run);
        let within_list = next_gap.has(Gap::COMMA) && next.is_some_and(|next| next.parts.is_some());
        if !next_gap.has(Gap::COMMA) && list_ahead >= SURE_LIST {
            if next_gap.has(Gap::BULLET) || self.names_a_product(&phrase) {
                return self.place_header_before_colon(piece);
            }
        } else if gap.has(Gap::MARK) && !(gap.has(Gap::COMMA) && (within_list || items.len() == 1)) {
            return self.start_note(piece, Reason::Footnote);
        }
        if self.is_prose(piece) && !(gap.has(Gap::COMMA) && within_list) {
            return self.start_note(piece, Reason::Prose);
        }
        if !gap.has(Gap::COMMA) && gap.has(Gap::BULLET) && within_list && self.names_a_product(&phrase) {
            return self.add_header(items, Header::Marked);
        }
        self.add_unknown(items);
    }

    fn add_unknown(&mut self, items: &[Item]) {
        let is_text = |item: &Item| self.resolver.is_word(item) || self.resolver.is_name(item);
        let (name, notes) = items.split_at(items.iter().rposition(is_text).map_or(items.len(), |last| last + 1));
        self.parts.push(Part { glyphs: extent(name), role: Role::Unknown(Vec::new()) });
        notes.iter().for_each(|item| self.resolver.add_note(item, &mut self.parts));
    }

    fn place_boxed(&mut self, piece: &Piece<'_>, heads: bool, list_ahead: usize) {
        let item = &piece.items[0];
        let mut note = Parts::new();
        self.resolver.add_note(item, &mut note);
        let is_text = matches!(note[0].role, Role::Aside(Reason::Annotation));
        let is_footnote = self.resolver.text.at(item.glyphs.start + 1) == '*';
        let is_square = item.bracket == Some('[');
        let is_grade = WORDS.qualifiers.removed_from(&self.resolver.phrase(piece.items)).is_empty();
        if heads && is_text && !is_footnote && !is_grade && (list_ahead > 0 || is_square) {
            let sure =
                is_square || piece.gap().has(Gap::LINE) || self.names_a_product(&self.resolver.phrase(piece.items));
            self.add_header(piece.items, if sure { Header::Sure } else { Header::Doubtful });
        } else if let Some(reason) = self.note.or(is_footnote.then_some(Reason::Footnote)) {
            self.set_aside(piece.items, reason);
        } else {
            piece.items.iter().for_each(|item| self.resolver.add_note(item, &mut self.parts));
        }
    }

    fn names_a_product(&self, phrase: &Phrase) -> bool {
        [&WORDS.product_forms, &WORDS.main, &WORDS.gift, &WORDS.parts].iter().any(|list| list.found_in(phrase))
    }

    /// Whether a line of its own before a list names that list.
    fn is_header_line(&self, piece: &Piece<'_>, next: Option<&Piece<'_>>) -> bool {
        let phrase = self.resolver.phrase(piece.items);
        if piece.parts.is_some() {
            return piece.gap().has(Gap::PARAGRAPH) && WORDS.product_forms.has(phrase.letters().chars());
        }
        if WORDS.list_intro.removed_from(&phrase).is_empty() {
            return true;
        }
        let is_sentence = self.is_prose(piece) && !WORDS.list_intro.found_in(&phrase);
        let starts_over = next.is_some_and(|next| self.starts_formula(&next.items[0]));
        !is_sentence && !piece.gap().has(Gap::COLON) && (self.names_a_product(&phrase) || starts_over)
            || (!is_sentence && piece.gap().has(Gap::BULLET))
    }

    fn starts_formula(&self, item: &Item) -> bool {
        self.resolver.entry(item).is_some_and(|entry| {
            self.seen.contains(&entry) || WORDS.openers.has(self.resolver.text.letters_in(&item.glyphs))
        })
    }

    /// Where the first ingredient starts in `수분 크림 정제수`, whose header has no punctuation after it.
    fn inline_header_end(&self, piece: &Piece<'_>) -> Option<usize> {
        let items = piece.items;
        let first = items.iter().rposition(|item| self.resolver.is_name(item) || self.resolver.is_word(item))?;
        let name = &items[first];
        let before = items.get(first.checked_sub(1)?)?;
        // `모이스처밀크)정제수`: a bracket that nothing opened closes a header.
        let closed = self.resolver.is_word(before)
            && self.resolver.text.glyphs[before.glyphs.end..name.glyphs.start].contains(&')');
        let apart =
            closed || name.gap.has(Gap::SPACE | Gap::DASH) || self.resolver.text.before(name.glyphs.start) == ')';
        if !apart || !self.resolver.is_name(name) {
            return None;
        }
        let header = self.resolver.phrase(&items[..first]);
        let is_intro = WORDS.list_intro.removed_from(&header).is_empty() || WORDS.may_contain.found_in(&header);
        let is_korean = !header.letters().is_ascii();
        let restarts = self.starts_formula(name) && name.gap.has(Gap::SPACE) && piece.run >= SURE_LIST;
        (is_intro
            || (is_korean && (restarts || (closed && !piece.gap().has(Gap::COMMA)) || self.names_a_product(&header))))
        .then_some(first)
    }

    fn opens_list(&self, piece: &Piece<'_>) -> bool {
        piece.parts.is_none() && self.inline_header_end(piece).is_some()
    }

    fn place_inline_header(&mut self, piece: &Piece<'_>) {
        let (before, first) = piece.items.split_at(self.inline_header_end(piece).unwrap_or_default());
        let header = self.take_end_of_list(before);
        if !header.is_empty() {
            let sure = self.names_a_product(&self.resolver.phrase(header));
            self.add_header(header, if sure { Header::Sure } else { Header::Doubtful });
        }
        match self.resolver.resolve(first) {
            Some(parts) => self.add_parts(parts),
            None => self.add_unknown(first),
        }
    }

    fn place_header_before_colon(&mut self, piece: &Piece<'_>) {
        let header = self.take_end_of_list(piece.items);
        if !header.is_empty() {
            let marked = piece.gap().has(Gap::MARK | Gap::BULLET) && header.len() == piece.items.len();
            self.add_header(header, if marked { Header::Marked } else { Header::Sure });
        }
    }

    /// Adds the ingredients with which a list ends in `…, 리모넨 수분 크림`, and returns the rest.
    fn take_end_of_list<'i>(&mut self, items: &'i [Item]) -> &'i [Item] {
        let is_form = |item: &Item| WORDS.product_forms.has(self.resolver.text.letters_in(&item.glyphs));
        let stop = items.iter().position(|item| self.resolver.is_word(item) || is_form(item));
        let mut end = stop.unwrap_or(items.len());
        let is_intro =
            end < items.len() && WORDS.list_intro.removed_from(&self.resolver.phrase(&items[end..])).is_empty();
        // A bracket or a number that stands apart from the last name belongs to what follows.
        while !is_intro && end > 0 && !self.resolver.is_name(&items[end - 1]) && items[end - 1].gap.has(Gap::SPACE) {
            end -= 1;
        }
        let ends_at_space = is_intro || items.get(end).is_none_or(|item| item.gap.has(Gap::SPACE));
        let continues =
            items[0].gap.has(Gap::COMMA) || end >= NAMES_IN_A_LIST || (is_intro && items[0].gap.has(Gap::COLON));
        if self.note.is_none() && end > 0 && continues && ends_at_space {
            // Without commas there may be unknown words among the names: the list ends with its last name.
            if let Some(parts) = self.resolver.resolve(&items[..end]) {
                self.add_parts(parts);
                return &items[end..];
            }
        }
        items
    }

    fn add_header(&mut self, items: &[Item], header: Header) {
        self.note = None;
        let (phrase, mut glyphs) = (self.resolver.phrase(items), extent(items));
        let may_contain = WORDS.may_contain.found_in(&phrase);
        if may_contain || WORDS.list_intro.removed_from(&phrase).is_empty() {
            self.may_contain |= may_contain;
            self.parts.push(Part { glyphs: glyphs.clone(), role: Role::Seam });
            return self.parts.push(Part { glyphs, role: Role::Aside(Reason::Header) });
        }
        self.may_contain = false;
        // A header such as `SPF50+ 01호:` was cut at its marks: take back its start.
        if !items[0].gap.has(Gap::COMMA | Gap::LINE)
            && let [.., before, Part { role: Role::Unknown(_), glyphs: start }] = self.parts.as_slice()
            && self.resolver.text.glyphs[before.glyphs.end.min(start.start)..start.start].contains(&'\n')
        {
            glyphs.start = start.start;
            self.parts.pop();
        }
        self.parts.push(Part { glyphs, role: Role::Header(header) });
    }

    fn add_parts(&mut self, parts: Parts) {
        for mut part in parts {
            if let Role::Ingredient(hit) = &mut part.role {
                hit.may_contain = self.may_contain;
                self.seen.insert(hit.entry);
            }
            self.parts.push(part);
        }
    }

    fn start_note(&mut self, piece: &Piece<'_>, reason: Reason) {
        let rest = self.take_end_of_list(piece.items);
        self.note = Some(reason);
        self.set_aside(rest, reason);
    }

    fn set_aside(&mut self, items: &[Item], reason: Reason) {
        let mut rest = items;
        if reason == Reason::Prose {
            for active in self.resolver.actives_in(items) {
                let at = rest.partition_point(|item| item.glyphs.start < active.glyphs.start);
                self.extend_aside(&rest[..at], reason);
                self.parts.push(active);
                rest = &rest[at + 1..];
            }
        }
        self.extend_aside(rest, reason);
    }

    fn extend_aside(&mut self, items: &[Item], reason: Reason) {
        if items.is_empty() {
            return;
        }
        let glyphs = extent(items);
        match self.parts.last_mut() {
            Some(Part { glyphs: last, role: Role::Aside(same) }) if *same == reason => last.end = glyphs.end,
            _ => self.parts.push(Part { glyphs, role: Role::Aside(reason) }),
        }
    }
}
