//! Finds every known name in a stretch of text, with no regard to what the text says.

use crate::atom::AtomKind;
use crate::fit::{CROSSED_COMMA, best_fit};
use crate::fold::{Glyphs, has_hangul, is_hangul};
use crate::part::{Hit, Part, Role};
use crate::resolve::Resolver;
use crate::words::Phrase;

/// A shorter name counts only as a whole word.
const SHORTEST_INSIDE_A_WORD: usize = 3;
/// What may follow a short Korean name in its word.
const PARTICLES: [char; 12] = [
    '이', '가', '은', '는', '을', '를', '과', '와', '의', '도', '에', '로',
];

impl Resolver<'_> {
    /// The names among these glyphs, in order, but for those that are a part of a longer one.
    pub fn names_in(&self, glyphs: &Glyphs) -> Vec<Part> {
        let names = &self.lexicon.names;
        let letters = self.text.letter_range(glyphs);
        let mut parts = Vec::new();
        let mut covered = letters.start;
        for start in letters.clone() {
            let ends = self
                .found
                .starting_at(start)
                .filter(|&(end, _)| end <= letters.end);
            for (end, pattern) in ends.take_while(|&(end, _)| end > covered) {
                let glyphs = self.text.glyph_of(start)..self.text.glyph_of(end - 1) + 1;
                if !self.stands_as_a_name(&glyphs, end - start) {
                    continue;
                }
                let pattern = &names.patterns[pattern as usize];
                let fit = best_fit(&self.text.glyphs[glyphs.clone()], pattern, || false);
                if let Some((_, meaning)) = fit.filter(|&(cost, _)| cost < CROSSED_COMMA) {
                    parts.push(Part {
                        glyphs,
                        role: names.role_of(pattern, meaning),
                    });
                    covered = end;
                    break;
                }
            }
        }
        parts
    }

    /// The same, and the allergens and UV filters that single words there misspell.
    /// It takes far longer.
    pub fn names_and_slips_in(&self, glyphs: &Glyphs) -> Vec<Part> {
        let mut parts = self.names_in(glyphs);
        let named = parts.len();
        let first = self
            .atoms
            .partition_point(|atom| atom.glyphs.start < glyphs.start);
        let atoms = self.atoms[first..]
            .iter()
            .take_while(|atom| atom.glyphs.end <= glyphs.end);
        for word in atoms.filter(|atom| {
            atom.kind == AtomKind::Word && atom.glyphs.len() >= SHORTEST_INSIDE_A_WORD
        }) {
            let next = parts[..named].partition_point(|name| name.glyphs.end <= word.glyphs.start);
            if parts[..named]
                .get(next)
                .is_none_or(|name| name.glyphs.start >= word.glyphs.end)
            {
                parts.extend(self.slip_of_concern(&word.glyphs));
            }
        }
        parts.sort_by_key(|part| part.glyphs.start);
        parts
    }

    fn slip_of_concern(&self, word: &Glyphs) -> Option<Part> {
        let without_particle = PARTICLES
            .contains(&self.text.before(word.end))
            .then(|| word.start..word.end - 1);
        without_particle
            .into_iter()
            .chain([word.clone()])
            .find_map(|glyphs| {
                let letters: String = self.text.letters_in(&glyphs).collect();
                let speller = self.lexicon.speller(&letters);
                let entry = if has_hangul(&letters) {
                    speller.correct_korean(&letters)
                } else {
                    speller.correct_latin(&Phrase::new(&letters))
                };
                let hit = Hit::corrected(entry.filter(|&entry| self.is_of_concern(entry))?);
                Some(Part {
                    glyphs,
                    role: Role::Ingredient(hit),
                })
            })
    }

    /// A Latin name is whole words. Korean glues particles and other words to its names.
    fn stands_as_a_name(&self, glyphs: &Glyphs, letters: usize) -> bool {
        let before = self.text.before(glyphs.start);
        let after = self.text.at(glyphs.end);
        let printed = &self.text.glyphs[glyphs.clone()];
        let runs_on = |inner: char, outer: char| {
            inner.is_ascii_alphanumeric() && outer.is_ascii_alphanumeric()
        };
        if runs_on(printed[0], before) || runs_on(printed[printed.len() - 1], after) {
            return false;
        }
        if !printed.iter().copied().any(is_hangul) {
            return letters >= SHORTEST_INSIDE_A_WORD;
        }
        let is_whole = !is_hangul(before) && (!is_hangul(after) || PARTICLES.contains(&after));
        is_whole
            || (letters >= SHORTEST_INSIDE_A_WORD
                && (!is_hangul(before) || !printed.contains(&' ')))
    }
}
