//! Names with a slash or a joining word between them: two ingredients, or two names of one.

use crate::part::{Hit, Part, Parts, Role};
use crate::pieces::{Gap, Item, extent};
use crate::reading::{MatchKind, Reason};
use crate::resolve::{Resolver, split_at};
use crate::rules::WORDS;
use crate::rules::is_compound;
use crate::source::Source;

/// A piece with more sides is a list, or no name at all.
const MOST_SIDES: usize = 12;
/// The fewest letters that two names share in `Methyl/Butylparaben`.
const SHORTEST_SHARED: usize = 3;

impl Resolver<'_> {
    /// `Sodium Olivate or Sodium Laurate`, `Glycerin (and) Water & Panthenol`.
    pub fn as_joined(&self, items: &[Item]) -> Option<Parts> {
        self.join(items, |_| None)
    }

    /// A piece of a list that is no ingredient as a whole.
    /// The names that a joining word sets apart still count.
    pub fn as_partly_unknown(&self, items: &[Item]) -> Parts {
        let joined = self.join(items, |side| Some(self.as_unknown(side)));
        joined
            .or_else(|| self.as_partly_known_sides(items))
            .unwrap_or_else(|| self.as_unknown(items))
    }

    pub fn is_joiner(&self, item: &Item) -> bool {
        !self.is_name(item) && item.glyphs.len() <= 8 && self.is_among(&WORDS.joiners, item)
    }

    fn join(&self, items: &[Item], unresolved: impl Fn(&[Item]) -> Option<Parts>) -> Option<Parts> {
        let together = |left: &Item, right: &Item| {
            !self.is_joiner(left) && !self.is_joiner(right) && !right.gap.has(Gap::AND | Gap::OPEN)
        };
        let sides: Vec<&[Item]> = items.chunk_by(together).collect();
        if sides.len() < 2 {
            return None;
        }
        let mut parts = Parts::new();
        for side in sides {
            if self.is_joiner(&side[0]) {
                parts.push(Part::aside(extent(side), Reason::Annotation));
            } else if !side.iter().any(|item| self.is_text(item)) {
                for note in side.iter() {
                    self.add_note(note, &mut parts);
                }
            } else if side[0].gap.has(Gap::OPEN) && self.only_describes(side, &parts) {
                parts.push(Part::aside(extent(side), Reason::Annotation));
            } else {
                parts.extend(self.resolve(side).or_else(|| unresolved(side))?);
            }
        }
        parts
            .iter()
            .any(|part| part.hit().is_some())
            .then_some(parts)
    }

    /// Whether the words after an unclosed bracket are a note on the name before it.
    fn only_describes(&self, side: &[Item], parts: &Parts) -> bool {
        let Some(owner) = parts.iter().rfind(|part| part.hit().is_some()) else {
            return false;
        };
        match self.resolve(side).as_deref() {
            Some([other]) => self.describes(other, owner),
            _ => false,
        }
    }

    /// `Aqua/Water/Eau`, `Citronellol/Geraniol`, `Methyl/Butylparaben`, `Prunus Persica/Peach Leaf
    /// Extract`.
    pub fn as_sides(&self, items: &[Item]) -> Option<Parts> {
        self.read_sides(items, |side| self.spelled_side(side))
    }

    pub fn as_misspelt_sides(&self, items: &[Item]) -> Option<Parts> {
        self.read_sides(items, |side| self.resolve(side))
    }

    fn spelled_side(&self, side: &[Item]) -> Option<Parts> {
        let core = self.core(side);
        let role = self
            .spelled_otherwise(&core)
            .filter(|role| matches!(role, Role::Ingredient(_)));
        role.map(|role| self.as_one(side, &core, role))
            .or_else(|| self.as_plant(side))
    }

    fn sides<'i>(&self, items: &'i [Item]) -> Option<Vec<&'i [Item]>> {
        let sides = split_at(items, Gap::SLASH);
        let has_text = |side: &&[Item]| side.iter().any(|item| self.is_text(item));
        ((2..=MOST_SIDES).contains(&sides.len()) && sides.iter().all(has_text)).then_some(sides)
    }

    fn read_sides(&self, items: &[Item], read: impl Fn(&[Item]) -> Option<Parts>) -> Option<Parts> {
        let sides = self.sides(items)?;
        let (last, before) = sides.split_last()?;
        let is_spaced = last[0].gap.has(Gap::SPACE);
        let mut readings: Vec<Option<Parts>> = sides.iter().map(|side| read(side)).collect();
        // With a French side, the piece is one name in several languages.
        let is_translated = sides
            .iter()
            .any(|side| self.is_among(&WORDS.french_starts, &side[0]));
        let is_foreign = |side: &[Item]| {
            is_translated
                && !side
                    .iter()
                    .filter_map(|item| self.entry(item))
                    .any(|entry| self.is_of_concern(entry))
        };
        if is_compound(&self.letters(&self.core(last)))
            && !(is_spaced && readings.iter().all(Option::is_some))
        {
            return None;
        }
        for (side, reading) in before.iter().zip(&mut readings) {
            let is_translation = self.share_a_plant(&extent(side), &extent(last));
            if reading.is_none() || is_translation && !self.has_plant_form(side) {
                *reading = self.with_borrowed_end(side, last).or(reading.take());
            }
            // `인삼/맥문동추출물` is one extract of two plants.
            if !is_spaced && self.shares_plant_form(side, last) && !is_translation {
                return None;
            }
        }
        let known: Vec<Part> = readings
            .iter()
            .flatten()
            .flatten()
            .filter(|part| part.hit().is_some())
            .cloned()
            .collect();
        let mut parts = Parts::new();
        for (side, reading) in sides.iter().zip(readings) {
            match reading.filter(|reading| reading.iter().any(|part| part.hit().is_some())) {
                Some(reading) => reading
                    .into_iter()
                    .for_each(|part| self.add_side(part, &mut parts)),
                None if known
                    .iter()
                    .any(|name| is_foreign(side) || self.translates(side, name)) =>
                {
                    parts.push(Part::aside(extent(side), Reason::Annotation));
                }
                None => return None,
            }
        }
        Some(parts)
    }

    /// Adds a side's part, unless it is one more name for the ingredient before it.
    pub fn add_side(&self, part: Part, parts: &mut Parts) {
        let first = parts.len().saturating_sub(MOST_SIDES);
        let earlier = (first..parts.len()).rfind(|&place| self.are_one(&parts[place], &part));
        let (Some(place), Some(hit)) = (earlier, part.hit()) else {
            return parts.push(part);
        };
        let says_more = self.names_a_part(&part.glyphs) && !self.names_a_part(&parts[place].glyphs);
        let is_other_product = says_more && !self.are_kin(&parts[place], &part);
        if let Some(kept) = parts[place].hit_mut() {
            // Of two names that are as sure, the lists took the more usual one in first.
            if is_other_product && kept.kind == MatchKind::Exact {
                *kept = Hit {
                    concentration: kept.concentration,
                    standing: kept.standing,
                    ..hit.clone()
                };
            } else if hit.kind == MatchKind::Exact && hit.entry < kept.entry {
                let first = std::mem::replace(kept, hit.clone());
                self.take_the_surer(kept, &first);
            } else {
                self.take_the_surer(kept, hit);
            }
        }
        parts.push(Part::aside(part.glyphs, Reason::Annotation));
    }

    /// Whether the side, which has no form of its own, is a name with that of the last side.
    fn shares_plant_form(&self, side: &[Item], last: &[Item]) -> bool {
        const FORMS: [&str; 6] = ["추출물", "오일", "수", "extract", "oil", "water"];
        let start = self.letters(&self.core(side));
        let donor = self.letters(&self.core(last));
        let takes = |form: &&str| {
            donor.ends_with(form) && self.look_up(&format!("{start}{form}")).is_some()
        };
        let is_botanical = || {
            self.has_plant_form(last)
                && !self.has_plant_form(side)
                && self.is_botanical(&extent(side))
        };
        FORMS.iter().any(takes) || is_botanical()
    }

    /// A side that is a name once it has the end of the last side.
    fn with_borrowed_end(&self, side: &[Item], last: &[Item]) -> Option<Parts> {
        let core = self.core(side);
        let start = self.letters(&core);
        let donor = self.letters(&self.core(last));
        let ends = donor.char_indices().skip(1).map(|(at, _)| &donor[at..]);
        let is_shared = |end: &&str| end.chars().count() >= SHORTEST_SHARED;
        let listed = ends
            .filter(is_shared)
            .find_map(|end| self.look_up(&format!("{start}{end}")));
        let role = listed.or_else(|| self.plant_with_form_of(side, last))?;
        Some(self.as_one(side, &core, role.reached_as(MatchKind::Synonym)?))
    }

    /// `Limonene/Something`: a side that is surely an ingredient of its own, beside an unknown one.
    fn as_partly_known_sides(&self, items: &[Item]) -> Option<Parts> {
        let sides = self.sides(items)?;
        if is_compound(&self.letters(&self.core(items))) {
            return None;
        }
        let is_spaced = sides.iter().skip(1).all(|side| side[0].gap.has(Gap::SPACE));
        let stands_alone = |part: &Part| match &part.role {
            Role::Ingredient(hit) => {
                hit.source != Source::TypoRule && (is_spaced || self.is_of_concern(hit.entry))
            }
            _ => false,
        };
        let read = |side: &&[Item]| {
            self.resolve(side)
                .filter(|parts| parts.iter().any(stands_alone))
                .unwrap_or_else(|| self.as_unknown(side))
        };
        let parts: Parts = sides.iter().flat_map(read).collect();
        parts.iter().any(stands_alone).then_some(parts)
    }
}
