//! Shows that two names side by side are one ingredient. Where it cannot, they are two.

use crate::names::Source;
use crate::part::{Hit, Part};
use crate::pieces::{Item, extent};
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::words::Phrase;

impl Resolver<'_> {
    /// Whether both are ingredients, and the same one.
    pub fn are_one(&self, one: &Part, other: &Part) -> bool {
        let (Some(first), Some(second)) = (one.hit(), other.hit()) else { return false };
        let names = &self.matcher.names;
        let are_kin = first.entries().any(|left| second.entries().any(|right| names.are_kin(left, right)));
        // A plant's everyday name says less than its botanical one, and may be listed for another species.
        let is_translation = self.is_botanical(&one.glyphs) != self.is_botanical(&other.glyphs);
        are_kin || (is_translation && self.share_a_plant(&one.glyphs, &other.glyphs))
    }

    /// Whether a name in brackets only says what the name before them is.
    pub fn describes(&self, note: &Part, owner: &Part) -> bool {
        let (Some(hit), Some(owning)) = (note.hit(), owner.hit()) else { return false };
        if self.are_one(note, owner) {
            return true;
        }
        if self.is_of_concern(hit.entry) || self.matcher.names.mixtures.contains(&owning.entry) {
            return false;
        }
        let is_class = |part: &Part| WORDS.descriptions.covers(&Phrase::of(self.text, &part.glyphs));
        let is_everyday = hit.source == Source::Everyday || owning.source == Source::Everyday;
        is_everyday || is_class(note) || self.share_a_plant(&note.glyphs, &owner.glyphs)
    }

    /// Whether unlisted words across a slash are the everyday name of a plant's product.
    pub fn translates(&self, side: &[Item], name: &Part) -> bool {
        let glyphs = extent(side);
        if self.share_a_plant(&glyphs, &name.glyphs) {
            return true;
        }
        let words = self.phrase(side);
        let end_alike = words.words().next_back() == Phrase::of(self.text, &name.glyphs).words().next_back();
        let is_another_plant = self.plants_of(&glyphs).next().is_some();
        let is_after = glyphs.start > name.glyphs.start;
        end_alike && is_after && self.is_botanical(&name.glyphs) && !is_another_plant
    }

    /// Of two names of one ingredient, keeps the one that says more exactly which it is.
    pub fn take_the_surer(&self, kept: &mut Hit, other: &Hit) {
        let names = &self.matcher.names;
        let vagueness = |hit: &Hit| {
            let is_loose = matches!(hit.source, Source::Everyday | Source::CommonName | Source::TypoRule);
            (!names.members(hit.entry).is_empty(), is_loose, hit.source == Source::Supplement, hit.alternatives.len())
        };
        kept.concentration = kept.concentration.or(other.concentration);
        if vagueness(other) < vagueness(kept) {
            *kept = Hit { concentration: kept.concentration, standing: kept.standing, ..other.clone() };
        }
    }
}
