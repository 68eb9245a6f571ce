//! What stands beside a name: amounts, codes and brackets.

use crate::atom::AtomKind;
use crate::dictionary::Concern;
use crate::fold::{Glyphs, is_letter};
use crate::part::{Part, Parts, Role, Standing};
use crate::pieces::{self, Gap, Item, extent};
use crate::reading::{Concentration, DoubtKind, MatchKind, Reason};
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::source::Source;
use crate::unseparated::NAMES_IN_A_LIST;
use crate::words::Phrase;

/// A note is on an ingredient with at most this many other notes between them.
const FARTHEST_OWNER: usize = 4;

impl Resolver<'_> {
    /// Adds a name, which takes the amount before it in `10% Niacinamide`.
    pub fn add_name(&self, mut name: Part, parts: &mut Parts) {
        if let [
            Part {
                glyphs,
                role: Role::Aside(Reason::Concentration),
            },
        ] = parts.as_slice()
            && let Some(hit) = name.hit_mut()
        {
            hit.concentration = self.amount_in(glyphs);
        }
        parts.push(name);
    }

    /// Adds an amount, a code or a bracket after the ingredient that it is on.
    pub fn add_note(&self, item: &Item, parts: &mut Parts) {
        let inside = &self.atoms[item.atoms.clone()];
        let owner = owner(parts);
        let is_text = |kind| matches!(kind, AtomKind::Word | AtomKind::Name { .. });
        // In `(레티놀 함량 880IU)` the amount is of something else.
        if let AtomKind::Amount(amount) = inside[0].kind
            && let Some(hit) = owner.and_then(|place| parts[place].hit_mut())
        {
            hit.concentration = hit.concentration.or(Some(amount));
        }
        if inside.iter().any(|atom| is_text(atom.kind)) && self.add_bracket(item, owner, parts) {
            return;
        }
        let reason = match inside[0].kind {
            AtomKind::Amount(_) => Reason::Concentration,
            AtomKind::Code => Reason::Code,
            _ => Reason::Annotation,
        };
        parts.push(Part::aside(self.with_percent_sign(&item.glyphs), reason));
    }

    /// Adds what brackets hold, if that is more than a note.
    fn add_bracket(&self, bracket: &Item, owner: Option<usize>, parts: &mut Parts) -> bool {
        let phrase = Phrase::of(self.text, &bracket.glyphs);
        let cut = pieces::cut_inside(self.text, self.atoms, bracket);
        if let Some(inner) = self.with_denials(&cut) {
            parts.extend(inner);
            return true;
        }
        if self.says_and_so_on(&cut.items) {
            parts.push(Part::doubt(bracket.glyphs.clone(), DoubtKind::CutOff));
        }
        if WORDS.origins.found_in(&phrase) {
            return false;
        }
        let pieces: Vec<&[Item]> = cut
            .pieces
            .iter()
            .map(|piece| &cut.items[piece.clone()])
            .collect();
        let readings: Vec<Option<Parts>> = pieces
            .iter()
            .map(|piece| self.resolve_in_brackets(piece))
            .collect();
        let names: Vec<&Part> = readings
            .iter()
            .flatten()
            .flatten()
            .filter(|part| part.hit().is_some())
            .collect();
        let describes =
            |name: &Part| owner.is_some_and(|place| self.describes(name, &parts[place]));
        let is_group = owner.is_some_and(|place| self.is_group_of(&parts[place], &names));
        if names.iter().all(|name| describes(name)) && !is_group {
            if let ([name], Some(place)) = (names.as_slice(), owner) {
                self.refine(&mut parts[place], name);
            }
            return false;
        }

        let owning = owner.and_then(|place| parts[place].hit());
        let declares = owning.is_some_and(|hit| self.lexicon.names.mixtures.contains(&hit.entry))
            || WORDS.declares.found_in(&phrase);
        let mut added = Parts::new();
        for (piece, reading) in pieces.into_iter().zip(readings) {
            for mut part in reading.unwrap_or_else(|| self.beside_names(piece)) {
                if !is_group && describes(&part) {
                    part.role = Role::Aside(Reason::Annotation);
                }
                if let Some(hit) = part.hit_mut().filter(|_| declares) {
                    hit.standing = Standing::Declared;
                }
                added.push(part);
            }
        }
        if let Some(place) = owner.filter(|_| is_group) {
            parts[place].role = Role::Aside(Reason::Annotation);
        }
        parts.extend(added);
        true
    }

    /// A note is seldom a name with a typo, so only an allergen is looked for that way.
    fn resolve_in_brackets(&self, piece: &[Item]) -> Option<Parts> {
        let is_sure = |part: &Part| {
            part.hit()
                .is_none_or(|hit| hit.kind != MatchKind::Corrected || self.is_of_concern(hit.entry))
        };
        let is_listed_alone =
            !piece[0].gap.has(Gap::COMMA) && self.text.at(extent(piece).end) != ',';
        self.resolve(piece)
            .filter(|parts| !is_listed_alone || parts.iter().all(is_sure))
    }

    /// Other words among the ingredients in brackets: a remark, or one more ingredient.
    fn beside_names(&self, piece: &[Item]) -> Parts {
        let phrase = self.phrase(piece);
        let is_remark = [&WORDS.declares, &WORDS.prose, &WORDS.descriptions]
            .iter()
            .any(|list| list.found_in(&phrase));
        let is_heading = self.text.at(extent(piece).end) == ':';
        if is_remark || is_heading || !piece.iter().any(|item| self.is_text(item)) {
            return Parts::from_iter([Part::aside(extent(piece), Reason::Annotation)]);
        }
        self.as_partly_unknown(piece)
    }

    /// `Iron Oxides (CI 77491, CI 77492)`: a name for several, and which of them are meant.
    fn is_group_of(&self, owner: &Part, names: &[&Part]) -> bool {
        let is_vague = owner.hit().is_some_and(|hit| !hit.alternatives.is_empty());
        let are_several = names.windows(2).any(|pair| !self.are_one(pair[0], pair[1]));
        is_vague && are_several && names.iter().any(|name| self.are_one(name, owner))
    }

    /// In `Vitamin E (Tocopheryl Acetate)` the brackets say which one is meant.
    fn refine(&self, owner: &mut Part, note: &Part) {
        let is_same = self.are_one(owner, note);
        if let (Some(kept), Some(other)) = (owner.hit_mut(), note.hit())
            && (is_same || kept.source == Source::Everyday)
        {
            self.take_the_surer(kept, other);
        }
    }

    /// Brackets inside a name are a part of it. A list or an allergen there is not understood.
    pub fn check_inner_bracket(&self, bracket: &Item, parts: &mut Parts) {
        let own = parts.iter().rev().find_map(Part::hit).map(|hit| hit.entry);
        let inside = self.atoms[bracket.atoms.clone()]
            .iter()
            .filter_map(|atom| self.entry_of(atom));
        let others: Vec<_> = inside.filter(|&entry| Some(entry) != own).collect();
        if others.len() >= NAMES_IN_A_LIST || others.iter().any(|&entry| self.is_of_concern(entry))
        {
            parts.push(Part::doubt(bracket.glyphs.clone(), DoubtKind::ListSetAside));
        }
    }

    /// `어성초추출물(약모밀추출물)`: an unlisted name that the listed one explains.
    pub fn named_in_brackets(&self, items: &[Item]) -> Option<Parts> {
        let place = items.iter().rposition(|item| self.is_text(item))? + 1;
        let bracket = items
            .get(place)
            .filter(|item| item.bracket.is_some() && !item.gap.has(Gap::DASH))?;
        let words = self.core(&items[..place]);
        if words.len() > NAMES_IN_A_LIST || WORDS.prose.found_in(&self.phrase(&items[..place])) {
            return None;
        }
        let inside = pieces::cut_inside(self.text, self.atoms, bracket);
        let inner = self.core(&inside.items);
        // An abbreviation has many meanings, and 폴리(…) is a polymer of what is in the brackets.
        let outer = self.letters(&words);
        let is_formula = outer.contains(char::is_numeric)
            || ["poly", "bis", "폴리", "비스"]
                .iter()
                .any(|start| outer.ends_with(start));
        if inside.pieces.len() > 1
            || self.letters(&inner).len() <= 4
            || outer.chars().count() <= 3
            || is_formula
        {
            return None;
        }
        let role = self
            .spelled_otherwise(&inner)
            .or_else(|| self.plant_product(&inside.items))
            .or_else(|| self.misspelt(&inner))?;
        let Role::Ingredient(hit) = &role else {
            return None;
        };
        // Brackets also hold what an unknown oil contains, or what an unknown ester is made from.
        let explains =
            hit.source != Source::Everyday && (self.concern)(hit.entry) != Concern::Allergen;
        let has_other_name = words
            .iter()
            .filter_map(|item| self.entry(item))
            .any(|entry| self.is_of_concern(entry));
        if !explains || has_other_name {
            return None;
        }
        Some(self.as_one(items, &words, role.reached_as(MatchKind::Synonym)?))
    }

    /// The first amount among these glyphs.
    pub fn amount_in(&self, glyphs: &Glyphs) -> Option<Concentration> {
        let first = self
            .atoms
            .partition_point(|atom| atom.glyphs.start < glyphs.start);
        let inside = self.atoms[first..]
            .iter()
            .take_while(|atom| atom.glyphs.start < glyphs.end);
        inside.into_iter().find_map(|atom| match atom.kind {
            AtomKind::Amount(amount) => Some(amount),
            _ => None,
        })
    }

    fn with_percent_sign(&self, glyphs: &Glyphs) -> Glyphs {
        let sign = (glyphs.end..glyphs.end + 2).find(|&at| self.text.at(at) == '%');
        let sign = sign.filter(|&at| at == glyphs.end || !is_letter(self.text.before(at)));
        glyphs.start..sign.map_or(glyphs.end, |at| at + 1)
    }
}

/// The place of the ingredient that a note after these parts is on.
fn owner(parts: &[Part]) -> Option<usize> {
    let is_note = |part: &Part| matches!(part.role, Role::Aside(_) | Role::Doubt(_));
    let notes = parts
        .iter()
        .rev()
        .take(FARTHEST_OWNER)
        .position(|part| !is_note(part))?;
    let place = parts.len() - 1 - notes;
    parts[place].hit().map(|_| place)
}
