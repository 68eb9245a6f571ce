//! Shows that two names side by side are one ingredient. Where it cannot, they are two.

use crate::part::{Hit, Part};
use crate::pieces::{Item, extent};
use crate::reading::MatchKind;
use crate::resolve::Resolver;
use crate::rules::WORDS;
use crate::source::Source;
use crate::words::Phrase;

impl Resolver<'_> {
    /// Whether both are ingredients, and the lists have them as one.
    pub fn are_kin(&self, one: &Part, other: &Part) -> bool {
        let (Some(first), Some(second)) = (one.hit(), other.hit()) else {
            return false;
        };
        // Two standard names are two ingredients, even where they share an English one.
        let are_standard = first.source == Source::Standard && second.source == Source::Standard;
        first.entry == second.entry || (!are_standard && self.share_a_name(first, second))
    }

    fn share_a_name(&self, one: &Hit, other: &Hit) -> bool {
        one.entries().any(|left| {
            other
                .entries()
                .any(|right| self.lexicon.names.are_kin(left, right))
        })
    }

    /// Whether both are ingredients, and the same one.
    pub fn are_one(&self, one: &Part, other: &Part) -> bool {
        if one.hit().is_none() || other.hit().is_none() {
            return false;
        }
        // A plant's everyday name says less than its botanical one, and may be listed for another
        // species.
        // So does the older name of a plant's product, which has no part.
        let is_translation = || {
            self.is_botanical(&one.glyphs) != self.is_botanical(&other.glyphs)
                || self.differ_only_in_having_a_part(&one.glyphs, &other.glyphs)
        };
        self.are_kin(one, other)
            || (is_translation() && self.share_a_plant(&one.glyphs, &other.glyphs))
    }

    /// Whether a name in brackets only says what the name before them is.
    pub fn describes(&self, note: &Part, owner: &Part) -> bool {
        let (Some(hit), Some(owning)) = (note.hit(), owner.hit()) else {
            return false;
        };
        if self.share_a_name(hit, owning) || self.are_one(note, owner) {
            return true;
        }
        if self.is_of_concern(hit.entry) || self.lexicon.names.mixtures.contains(&owning.entry) {
            return false;
        }
        let is_class = |part: &Part| {
            WORDS
                .descriptions
                .covers(&Phrase::of(self.text, &part.glyphs))
        };
        let is_everyday = hit.source == Source::Everyday || owning.source == Source::Everyday;
        is_everyday
            || is_class(note)
            || self.lexicon.botany().share_a_genus(hit.entry, owning.entry)
            || self.share_a_plant(&note.glyphs, &owner.glyphs)
    }

    /// Whether unlisted words across a slash are the everyday name of a plant's product.
    pub fn translates(&self, side: &[Item], name: &Part) -> bool {
        let glyphs = extent(side);
        if self.share_a_plant(&glyphs, &name.glyphs) {
            return true;
        }
        let words = self.phrase(side);
        let end_alike =
            words.words().next_back() == Phrase::of(self.text, &name.glyphs).words().next_back();
        let is_another_plant = self.plants_of(&glyphs).next().is_some();
        let is_after = glyphs.start > name.glyphs.start;
        end_alike && is_after && self.is_botanical(&name.glyphs) && !is_another_plant
    }

    /// Of two names of one ingredient, keeps the one that says more exactly which it is.
    pub fn take_the_surer(&self, kept: &mut Hit, other: &Hit) {
        let names = &self.lexicon.names;
        let vagueness = |hit: &Hit| {
            let is_loose = matches!(
                hit.source,
                Source::Everyday | Source::CommonName | Source::TypoRule
            );
            let members = names.members(hit.entry).len();
            let others = hit.alternatives.len().saturating_sub(members);
            (
                members > 1,
                is_loose,
                hit.source == Source::Supplement,
                others,
                hit.kind != MatchKind::Exact,
            )
        };
        kept.concentration = kept.concentration.or(other.concentration);
        let mut passed_over = other.clone();
        if vagueness(other) < vagueness(kept) {
            passed_over = kept.clone();
            *kept = Hit {
                concentration: kept.concentration,
                standing: kept.standing,
                ..other.clone()
            };
        }
        // The everyday name may be the right one, and that of an allergen.
        let is_new = !kept.entries().any(|entry| entry == passed_over.entry);
        if passed_over.source == Source::CommonName
            && is_new
            && self.is_of_concern(passed_over.entry)
        {
            kept.alternatives.push(passed_over.entry);
        }
    }
}
