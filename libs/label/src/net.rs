//! Finds every known name in a stretch of text, with no regard to what the text says.

use crate::atoms::{CROSSED_COMMA, best_fit};
use crate::fold::{Glyphs, is_hangul};
use crate::part::Part;
use crate::resolve::Resolver;

/// A shorter name counts only as a whole word.
const SHORTEST_INSIDE_A_WORD: usize = 3;
/// What may follow a short Korean name in its word.
const PARTICLES: [char; 12] = ['이', '가', '은', '는', '을', '를', '과', '와', '의', '도', '에', '로'];

impl Resolver<'_> {
    /// The names among these glyphs, in order, but for those that are a part of a longer one.
    pub fn names_in(&self, glyphs: &Glyphs) -> Vec<Part> {
        let names = &self.matcher.names;
        let letters = self.text.letter_range(glyphs);
        let mut parts = Vec::new();
        let mut covered = letters.start;
        for start in letters.clone() {
            let ends = self.found.starting_at(start).filter(|&(end, _)| end <= letters.end);
            for (end, pattern) in ends.take_while(|&(end, _)| end > covered) {
                let glyphs = self.text.glyph_of(start)..self.text.glyph_of(end - 1) + 1;
                if !self.stands_as_a_name(&glyphs, end - start) {
                    continue;
                }
                let pattern = &names.patterns[pattern as usize];
                let fit = best_fit(&self.text.glyphs[glyphs.clone()], pattern, || false);
                if let Some((_, meaning)) = fit.filter(|&(cost, _)| cost < CROSSED_COMMA) {
                    parts.push(Part { glyphs, role: names.role_of(pattern, meaning) });
                    covered = end;
                    break;
                }
            }
        }
        parts
    }

    /// A Latin name is whole words. Korean glues particles and other words to its names.
    fn stands_as_a_name(&self, glyphs: &Glyphs, letters: usize) -> bool {
        let before = self.text.before(glyphs.start);
        let after = self.text.at(glyphs.end);
        let printed = &self.text.glyphs[glyphs.clone()];
        let runs_on = |inner: char, outer: char| inner.is_ascii_alphanumeric() && outer.is_ascii_alphanumeric();
        if runs_on(printed[0], before) || runs_on(printed[printed.len() - 1], after) {
            return false;
        }
        if !printed.iter().copied().any(is_hangul) {
            return letters >= SHORTEST_INSIDE_A_WORD;
        }
        let is_whole = !is_hangul(before) && (!is_hangul(after) || PARTICLES.contains(&after));
        is_whole || (letters >= SHORTEST_INSIDE_A_WORD && (!is_hangul(before) || !printed.contains(&' ')))
    }
}
