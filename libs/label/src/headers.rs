//! Finds what stands over a list: a product's name, or a heading such as "Active ingredients".

use crate::layout::{Ahead, Layout};
use crate::part::{Header, Part, Parts, Role, Standing};
use crate::pieces::{Gap, Item, extent};
use crate::reading::Reason;
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::runs::{Content, Piece, SURE_LIST};
use crate::words::Phrase;

/// A heading has no more words.
const LONGEST_HEADING: usize = 12;

/// Words that say what kind of list follows, and name no product.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    List,
    Actives,
    Allergens,
    KeyIngredients,
    MayContain,
}

impl Resolver<'_> {
    /// What these items are a heading of, if they are nothing more.
    pub fn heading(&self, items: &[Item]) -> Option<Heading> {
        if items.is_empty() || items.len() > LONGEST_HEADING {
            return None;
        }
        let phrase = self.phrase(items);
        let lists = [
            &WORDS.may_contain,
            &WORDS.key_intro,
            &WORDS.inactive_intro,
            &WORDS.active_intro,
            &WORDS.list_intro,
        ];
        let rest = lists
            .iter()
            .fold(phrase.clone(), |rest, list| list.removed_from(&rest));
        if rest.is_empty() || WORDS.list_intro.covers(&phrase) {
            return Some(kind_of(&phrase));
        }
        let rest = WORDS
            .around_declarations
            .removed_from(&WORDS.declares.removed_from(&rest));
        (rest.is_empty() && WORDS.declares.found_in(&phrase)).then_some(Heading::Allergens)
    }
}

/// What a header says of its list, whatever else it says.
fn kind_of(phrase: &Phrase) -> Heading {
    let kinds = [
        (&WORDS.may_contain, Heading::MayContain),
        (&WORDS.key_intro, Heading::KeyIngredients),
        (&WORDS.inactive_intro, Heading::List),
        (&WORDS.active_intro, Heading::Actives),
        (&WORDS.declares, Heading::Allergens),
    ];
    kinds
        .into_iter()
        .find(|(list, _)| list.found_in(phrase))
        .map_or(Heading::List, |(_, kind)| kind)
}

impl Layout<'_> {
    /// Whether the piece was placed, as a header or as the subject of a note.
    pub fn place_before_colon(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        if self.is_name_before_colon(piece, ahead) {
            return false;
        }
        let ends_in_heading = (0..piece.items.len())
            .rev()
            .take(3)
            .any(|at| self.resolver.heading(&piece.items[at..]).is_some());
        let shortest_list = if self.note.is_some() && !ends_in_heading {
            SURE_LIST
        } else {
            1
        };
        let is_list = ahead
            .0
            .is_some_and(|next| next.run >= SURE_LIST || !next.runs_into_prose);
        let heads_list = ahead.run() >= shortest_list && is_list;
        if ahead.gap().has(Gap::LINE) || heads_list || (ends_in_heading && self.note.is_none()) {
            self.place_header(piece, ahead);
        } else if self.note.is_none() {
            self.start_note(piece);
        } else {
            return false;
        }
        true
    }

    /// `Fragrance: Limonene` and `Zinc Oxide: 20%`, where the name is an ingredient all the same.
    fn is_name_before_colon(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        let (Content::Ingredients(parts), Some(next), None) = (&piece.content, ahead.0, self.note)
        else {
            return false;
        };
        let is_amount = !next.items.iter().any(|item| self.resolver.is_text(item));
        let mixtures = &self.resolver.lexicon.names.mixtures;
        let is_mixture = parts
            .iter()
            .filter_map(Part::hit)
            .any(|hit| mixtures.contains(&hit.entry));
        let is_in_formula =
            !self.seen.is_empty() && !self.starts_formula(&next.items[0]) && !next.runs_into_prose;
        is_amount
            || (ahead.run() > 0
                && (is_mixture || is_in_formula)
                && !self.names_a_product(piece.items))
    }

    pub fn place_boxed(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) {
        let resolver = self.resolver;
        let item = &piece.items[0];
        let mut inside = Parts::new();
        resolver.add_note(item, &mut inside);
        let names = inside.iter().filter(|part| part.hit().is_some()).count();
        let is_text = inside.iter().any(|part| {
            matches!(
                part.role,
                Role::Aside(Reason::Annotation) | Role::Ingredient(_)
            )
        });
        let is_footnote = resolver.text.at(item.glyphs.start + 1) == '*';
        let is_grade = WORDS.qualifiers.covers(&resolver.phrase(piece.items));
        let has_list = ahead.run() > 0 || (item.bracket == Some('[') && ahead.0.is_some());
        let stands_over = has_list && (!ahead.gap().has(Gap::COMMA) || piece.gap().starts_line());
        let starts_over = self.seen.is_empty()
            || ahead
                .0
                .is_some_and(|next| self.starts_formula(&next.items[0]));
        let is_name_of_formula =
            names == 0 || self.names_a_product(piece.items) || (names == 1 && starts_over);
        let is_denial = inside
            .iter()
            .any(|part| matches!(part.role, Role::Aside(Reason::FreeFrom)));
        let is_heading = || resolver.heading(piece.items) == Some(Heading::MayContain);
        if (stands_over && is_text && is_name_of_formula && !is_footnote && !is_grade && !is_denial)
            || is_heading()
        {
            self.add_header(piece.items, ahead);
        } else if let Some(reason) = self
            .note
            .or(is_footnote.then_some(Reason::Footnote))
            .filter(|_| !is_denial)
        {
            self.set_aside(piece.items, reason);
        } else {
            self.add_notes(piece.items);
        }
    }

    pub fn names_a_product(&self, items: &[Item]) -> bool {
        let phrase = self.resolver.phrase(items);
        [&WORDS.product_forms, &WORDS.main, &WORDS.gift, &WORDS.parts]
            .iter()
            .any(|list| list.found_in(&phrase))
    }

    /// Whether a line of its own before a list names that list.
    pub fn is_header_line(&self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        let phrase = self.resolver.phrase(piece.items);
        if piece.is_ingredients() {
            return piece.gap().has(Gap::PARAGRAPH) && WORDS.product_forms.has(&phrase.letters());
        }
        if self.resolver.heading(piece.items).is_some() {
            return true;
        }
        let is_sentence =
            matches!(piece.content, Content::Sentence) && !WORDS.list_intro.found_in(&phrase);
        let is_sentence =
            is_sentence || (WORDS.declares.found_in(&phrase) && !self.names_a_product(piece.items));
        let is_by_lines = ahead.0.is_some_and(|next| {
            next.items.len() == 1 && self.resolver.text.at(extent(next.items).end) == '\n'
        });
        if is_sentence || (is_by_lines && self.resolver.looks_like_a_name(piece.items)) {
            return false;
        }
        let starts_over = ahead
            .0
            .is_some_and(|next| self.starts_formula(&next.items[0]));
        let is_titled =
            !piece.gap().has(Gap::COLON) && (self.names_a_product(piece.items) || starts_over);
        is_titled || (piece.gap().has(Gap::BULLET) && !ahead.gap().has(Gap::BULLET))
    }

    fn heads_allergens(&self, ahead: Ahead<'_>) -> bool {
        let first = ahead.0.and_then(|next| self.resolver.entry(&next.items[0]));
        first.is_some_and(|entry| self.resolver.is_of_concern(entry))
    }

    fn starts_formula(&self, item: &Item) -> bool {
        self.resolver.is_base(item)
            || self
                .resolver
                .entry(item)
                .is_some_and(|entry| self.seen.contains(&entry))
    }

    /// Whether a header without punctuation, in this piece, opens a list.
    pub fn opens_list(&self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        !piece.is_ingredients() && self.inline_header_end(piece, ahead).is_some()
    }

    /// Where the first ingredient starts in `수분 크림 정제수` or `May contain Mica`.
    fn inline_header_end(&self, piece: &Piece<'_>, ahead: Ahead<'_>) -> Option<usize> {
        let resolver = self.resolver;
        let items = piece.items;
        if let Some(words) = resolver.find_words(&WORDS.may_contain, items) {
            // It may be repeated in another language.
            let is_heading = |end: &usize| resolver.heading(&items[words.start..*end]).is_some();
            let end = (words.end..=items.len().min(words.end + LONGEST_HEADING))
                .rfind(is_heading)
                .unwrap_or(words.end);
            return (end == items.len() || resolver.resolve(&items[end..]).is_some())
                .then_some(end);
        }
        let last = items.iter().rposition(|item| resolver.is_text(item))?;
        let has_no_commas = last >= SURE_LIST
            && items[last + 1 - SURE_LIST..=last]
                .iter()
                .all(|item| !resolver.is_word(item));
        let first = if has_no_commas {
            items.iter().rposition(|item| resolver.is_word(item))? + 1
        } else {
            last
        };
        let name = &items[first];
        let before = &items[first.checked_sub(1)?];
        // `모이스처밀크)정제수`: a bracket that nothing opened closes a header.
        let is_closed =
            resolver.text.glyphs[before.glyphs.end - 1..name.glyphs.start].contains(&')');
        if !resolver.is_name(name)
            || !(is_closed || name.gap.has(Gap::SPACE | Gap::DASH | Gap::OPEN))
        {
            return None;
        }
        let header = &items[..first];
        let ends_in_heading = (0..first)
            .rev()
            .take(3)
            .any(|at| resolver.heading(&header[at..]) == Some(Heading::List));
        let restarts =
            self.starts_formula(name) && name.gap.has(Gap::SPACE) && ahead.run() + 1 >= SURE_LIST;
        let is_titled = restarts
            || (is_closed && resolver.is_word(before) && !piece.gap().has(Gap::COMMA))
            || self.names_a_product(header);
        let is_korean = resolver.phrase(header).is_korean();
        let has_list = has_no_commas || ahead.continues_list();
        let is_sentence = self.note.is_some() && ahead.run() + 1 < SURE_LIST && !has_no_commas;
        let is_heading = resolver
            .heading(header)
            .is_some_and(|heading| heading != Heading::Allergens || self.note.is_none());
        (is_heading || (has_list && !is_sentence && (ends_in_heading || (is_korean && is_titled))))
            .then_some(first)
    }

    /// Whether the piece was placed, as a header with the first ingredient after it.
    pub fn place_inline_header(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) -> bool {
        let Some(end) = self.inline_header_end(piece, ahead) else {
            return false;
        };
        let (before, first) = piece.items.split_at(end);
        let header = self.take_end_of_list(before);
        if !header.is_empty() {
            self.add_header(header, ahead);
            if let Some(Part {
                role: Role::Header(kind @ Header::Plain),
                ..
            }) = self.parts.last_mut()
            {
                *kind = Header::Inline;
            }
        }
        match self.resolver.resolve(first) {
            Some(parts) => self.add_parts(parts),
            None if first.is_empty() => {}
            None => self.add_unknown(first),
        }
        true
    }

    pub fn place_header(&mut self, piece: &Piece<'_>, ahead: Ahead<'_>) {
        let header = self.take_end_of_list(piece.items);
        if !header.is_empty() {
            self.add_header(header, ahead);
        }
    }

    pub fn add_header(&mut self, items: &[Item], ahead: Ahead<'_>) {
        let resolver = self.resolver;
        let phrase = resolver.phrase(items);
        let mut glyphs = extent(items);
        let is_product = self.names_a_product(items);
        let is_hedged = WORDS.hedges.found_in(&phrase);
        let kind = match kind_of(&phrase) {
            Heading::Allergens if is_product || is_hedged => Heading::List,
            // `All shades contain:` heads the whole list.
            Heading::Allergens
                if self.seen.is_empty()
                    && ahead.run() >= SURE_LIST
                    && !self.heads_allergens(ahead) =>
            {
                Heading::List
            }
            kind => kind,
        };
        let continues_note = self.note.take().is_some();
        self.standing = match kind {
            Heading::List => Standing::Listed,
            Heading::Actives | Heading::Allergens => Standing::Declared,
            Heading::KeyIngredients => Standing::Key,
            Heading::MayContain => Standing::MayContain,
        };
        if matches!(kind, Heading::Allergens | Heading::MayContain)
            || resolver.heading(items).is_some()
        {
            if matches!(kind, Heading::List | Heading::Actives) {
                self.parts.push(Part {
                    glyphs: glyphs.clone(),
                    role: Role::Seam,
                });
            }
            return self.parts.push(Part::aside(glyphs, Reason::Header));
        }
        // A header such as `SPF50+ 01호:` or `Rose, Coral:` was cut at its marks:
        // take back its start.
        while !items[0].gap.has(Gap::LINE)
            && let Some(Part {
                role: Role::Unknown(_),
                glyphs: start,
            }) = self.parts.last()
            && self.is_start_of_header(start.start, items[0].gap)
        {
            glyphs.start = start.start;
            self.parts.pop();
        }
        let is_marked = items[0].gap.has(Gap::MARK)
            || (items[0].gap.has(Gap::BULLET) && ahead.gap().has(Gap::COLON));
        let is_in_list = items[0].gap.is_plain_comma()
            && !items[0].gap.has(Gap::LINE)
            && items[0].bracket.is_none();
        let is_aside = items[0].bracket == Some('(') || is_in_list;
        let has_share = resolver
            .amount_in(&glyphs)
            .is_some_and(|amount| !matches!(amount.unit, "ml" | "g"));
        let header = if is_marked || continues_note {
            Header::Note
        } else if is_product {
            Header::Product
        } else if is_aside || has_share {
            Header::Note
        } else {
            Header::Plain
        };
        self.parts.push(Part {
            glyphs,
            role: Role::Header(header),
        });
    }

    /// Whether the unknown piece at this glyph stands on the header's line, with no ingredient
    /// before it there.
    fn is_start_of_header(&self, start: usize, gap: Gap) -> bool {
        let mut earlier = self.parts.iter().rev().take(LONGEST_HEADING);
        match earlier.find(|part| !matches!(part.role, Role::Unknown(_))) {
            Some(before) => {
                let between = &self.resolver.text.glyphs[before.glyphs.end.min(start)..start];
                between.contains(&'\n') && !(gap.has(Gap::COMMA) && between.contains(&','))
            }
            None => self.parts.len() < LONGEST_HEADING,
        }
    }
}
