//! Tells a label's lists from its footnotes and prose, by where each piece stands.
//! `headers` has the rest.

use foldhash::{HashSet, HashSetExt};

use crate::EntryId;
use crate::fold::is_hangul;
use crate::part::{Part, Parts, Role, Standing};
use crate::pieces::{Gap, Item, extent};
use crate::reading::{DoubtKind, Reason};
use crate::resolve::Resolver;
use crate::runs::{Content, Piece, SURE_LIST};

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
        layout.set_aside(
            piece.items,
            if is_denied {
                Reason::FreeFrom
            } else {
                Reason::Prose
            },
        );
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
        let is_bullet =
            |piece: &Piece<'_>| piece.gap().has(Gap::BULLET) || !piece.gap().has(Gap::LINE);
        let is_long_list = |piece: &Piece<'_>| piece.run >= 2 * SURE_LIST;
        let end = pieces
            .iter()
            .position(|piece| !is_bullet(piece) || is_long_list(piece))
            .unwrap_or(0);
        let has_list = pieces[end..].iter().any(|piece| piece.run >= SURE_LIST);
        let Some(list) = pieces
            .get(end)
            .filter(|list| has_list && list.gap().has(Gap::PARAGRAPH))
        else {
            return 0;
        };
        let above = &self.resolver.text.glyphs[..list.items[0].glyphs.start];
        if above.iter().copied().any(is_hangul) {
            0
        } else {
            end
        }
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
            let is_list =
                piece.is_ingredients() && piece.run >= SURE_LIST && !piece.runs_into_prose;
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
        let starts_list =
            gap.has(Gap::STOP) && piece.is_ingredients() && piece.run > 1 && !piece.runs_into_prose;
        if gap.starts_line() || starts_list || gap.has(Gap::PLUS_MINUS) {
            self.note = None;
        }
        let follows_header = self
            .parts
            .last()
            .is_some_and(|last| matches!(last.role, Role::Aside(Reason::Header)));
        let ends_declaration = (gap.starts_line() || gap.has(Gap::STOP)) && !follows_header;
        if gap.has(Gap::PLUS_MINUS) {
            self.standing = Standing::MayContain;
        } else if self.standing == Standing::Declared && ends_declaration {
            self.standing = Standing::Listed;
        }
    }

    /// Whether the piece, which starts a line, was placed as a header or as the start of a
    /// sentence.
    fn place_line(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        if ahead.gap().starts_line() && ahead.run() > 0 && self.is_header_line(piece, ahead) {
            self.add_header(piece.items, ahead);
            return true;
        }
        let starts_sentence = piece.run < SURE_LIST && piece.runs_into_prose;
        let is_list = piece.is_ingredients()
            && self.resolver.is_base(&piece.items[0])
            && ahead.continues_list();
        if starts_sentence && !is_list && !self.opens_list(piece, ahead) {
            self.start_note(piece);
            return true;
        }
        false
    }

    fn place_denied(&mut self, items: &[Item], is_clear: bool) {
        self.set_aside(items, Reason::FreeFrom);
        if !is_clear && self.note.is_none() {
            self.parts
                .push(Part::doubt(extent(items), DoubtKind::UnclearDenial));
        }
    }

    fn place_ingredients(&mut self, piece: &Piece<'_>, parts: Parts, ahead: Ahead<'_>) {
        let gap = piece.gap();
        if !gap.has(Gap::COMMA) {
            let is_new = |part: &Part| {
                part.hit()
                    .is_some_and(|hit| !self.seen.contains(&hit.entry))
            };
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
            let one_per_line =
                gap.has(Gap::LINE) && ahead.gap().has(Gap::LINE) && !gap.has(Gap::PARAGRAPH);
            if !one_per_line {
                self.parts.push(Part {
                    glyphs: extent(piece.items),
                    role: Role::Seam,
                });
            }
        }
        self.add_parts(parts);
    }

    fn place_unresolved(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) {
        let gap = piece.gap();
        let items = piece.items;
        if !items.iter().any(|item| self.resolver.is_text(item)) {
            // After a mark, an amount is a footnote's and not that of the last ingredient.
            return if gap.has(Gap::MARK) {
                self.set_aside(items, Reason::Footnote)
            } else {
                self.add_notes(items)
            };
        }
        if self.resolver.says_and_so_on(items) {
            self.set_aside(items, Reason::Prose);
            return self
                .parts
                .push(Part::doubt(extent(items), DoubtKind::CutOff));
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
        if gap.has(Gap::BULLET)
            && !gap.has(Gap::COMMA)
            && ahead.continues_list()
            && self.names_a_product(items)
        {
            return self.add_header(items, ahead);
        }
        self.add_unknown(items);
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
        if self.resolver.lexicon.names.bases.contains(&entry) {
            self.standing = Standing::Listed;
        }
    }

    pub fn start_note(&mut self, piece: &Piece<'_>) {
        let is_marked = piece.gap().has(Gap::MARK);
        let rest = if is_marked && piece.is_ingredients() {
            piece.items
        } else {
            self.take_end_of_list(piece.items)
        };
        if rest.is_empty() {
            return;
        }
        // What follows a comma of a list, and does not start as a sentence does, may be one more
        // ingredient.
        let follows_list = rest[0].gap.is_plain_comma()
            && self.parts.last().is_some_and(|last| last.hit().is_some());
        if follows_list && !is_marked && !self.resolver.starts_sentence(rest) {
            return self.add_unknown(rest);
        }
        let reason = if is_marked {
            Reason::Footnote
        } else {
            Reason::Prose
        };
        self.note = Some(reason);
        self.set_aside(rest, reason);
    }

    pub fn set_aside(&mut self, items: &[Item], reason: Reason) {
        let glyphs = extent(items);
        match self.parts.last_mut() {
            Some(Part {
                glyphs: last,
                role: Role::Aside(same),
            }) if *same == reason => last.end = glyphs.end,
            _ => self.parts.push(Part::aside(glyphs, reason)),
        }
    }
}
