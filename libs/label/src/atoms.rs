//! Covers a label's letters with names, amounts, codes and leftover words, at the least cost.
//!
//! A leftover word runs from one word boundary to the next, so a name can end inside a word only
//! where the rest of that word is covered too. That keeps 락 out of 갈락토올리고사카라이즈.

use std::cell::LazyCell;

use crate::amounts::amount_or_code;
use crate::atom::{Atom, AtomKind};
use crate::finder::Found;
use crate::fit::{best_fit, ends_at_comma};
use crate::fold::Text;
use crate::names::Names;

const ATOM: u32 = 10;
const WORD: u32 = 40;
const WORD_LETTER: u32 = 10;
const GLUED: u32 = 12;
/// A word this long is a list with no separators, in which unknown text may lie between names.
const UNSEPARATED_LIST: usize = 48;
/// A shorter name beside unknown letters of such a list is more likely a part of them.
const SURE_NAME: usize = 4;

/// The cheapest cover of the letters up to a place: its cost, and its last atom.
#[derive(Clone, Copy)]
struct Step {
    cost: u32,
    from: u32,
    last: Last,
}

/// An [`AtomKind`] in less room, since there is a step for every letter.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Name { pattern: u32, meaning: u32 },
    AmountOrCode,
    Word,
}

const UNREACHED: Step = Step {
    cost: u32::MAX,
    from: 0,
    last: Last::Word,
};

pub fn tile(text: &Text, names: &Names, found: &Found) -> Vec<Atom> {
    let best = cheapest(text, names, found);
    let mut end = text.letter_count();
    let mut atoms: Vec<Atom> = Vec::with_capacity(end / 6);
    while end > 0 {
        let from = best[end].from as usize;
        let glyphs = text.glyph_of(from)..text.glyph_of(end - 1) + 1;
        let kind = match best[end].last {
            Last::Name { pattern, meaning } => AtomKind::Name { pattern, meaning },
            Last::AmountOrCode => {
                amount_or_code(text, glyphs.start).map_or(AtomKind::Word, |(_, kind)| kind)
            }
            Last::Word => AtomKind::Word,
        };
        match atoms.last_mut() {
            Some(next) if kind == AtomKind::Word && next.kind == kind && !text.starts_word(end) => {
                next.glyphs.start = glyphs.start;
            }
            _ => atoms.push(Atom { glyphs, kind }),
        }
        end = from;
    }
    atoms.reverse();
    atoms
}

/// A step for each place between two letters.
fn cheapest(text: &Text, names: &Names, found: &Found) -> Vec<Step> {
    let count = text.letter_count();
    let mut best = vec![UNREACHED; count + 1];
    best[0].cost = 0;
    let occurrences = |wanted: char| text.glyphs.iter().filter(|&&glyph| glyph == wanted).count();
    let commas = || {
        text.glyphs
            .windows(2)
            .filter(|pair| pair[0] == ',' && !pair[1].is_ascii_digit())
            .count()
    };
    let spaces_separate = LazyCell::new(|| occurrences(' ') + occurrences('\n') > 4 * commas() + 4);
    let mut word = 0..0;
    let mut next = 0;
    'places: while next < count {
        let at = next;
        let before = best[next];
        next += 1;
        if before.cost == UNREACHED.cost {
            continue;
        }
        let starts_word = at >= word.end;
        let mut offer = |to: usize, cost: u32, last: Last| {
            let cost = before.cost + cost + if starts_word { 0 } else { GLUED };
            let rival = best[to];
            // At equal cost the longer atom wins, but a name yields to any other kind.
            let is_name = |last| matches!(last, Last::Name { .. });
            if cost < rival.cost || (cost == rival.cost && is_name(rival.last) && !is_name(last)) {
                best[to] = Step {
                    cost,
                    from: at as u32,
                    last,
                };
            }
        };

        let shortest = if !starts_word && before.last == Last::Word {
            SURE_NAME
        } else {
            1
        };
        for (end, pattern) in found
            .starting_at(at)
            .take_while(|(end, _)| end - at >= shortest)
        {
            let printed = &text.glyphs[text.glyph_of(at)..=text.glyph_of(end - 1)];
            let Some((cost, meaning)) =
                best_fit(printed, &names.patterns[pattern as usize], || {
                    *spaces_separate
                })
            else {
                continue;
            };
            let has_own_amount = || {
                names.patterns[pattern as usize].meanings[meaning as usize]
                    .spelling
                    .contains('%')
            };
            if ends_in_amount(text, printed, text.glyph_of(end - 1) + 1) && !has_own_amount() {
                continue;
            }
            offer(end, ATOM + cost, Last::Name { pattern, meaning });
            // A name that is printed just so, up to a comma, is not taken apart.
            if starts_word && cost == 0 && ends_at_comma(text, end) {
                next = end;
                continue 'places;
            }
        }
        if starts_word {
            word = at..(at + 1..count)
                .find(|&letter| text.starts_word(letter))
                .unwrap_or(count);
            offer(word.end, WORD + WORD_LETTER * word.len() as u32, Last::Word);
        }
        if word.len() >= UNSEPARATED_LIST {
            let cost = match before.last {
                Last::Word => WORD_LETTER,
                _ if at - (before.from as usize) < SURE_NAME => WORD * 4,
                _ => WORD,
            };
            offer(at + 1, cost, Last::Word);
        }
        if let Some((end, _)) = amount_or_code(text, text.glyph_of(at)) {
            offer(
                at + text.letters_in(&(text.glyph_of(at)..end)).count(),
                ATOM,
                Last::AmountOrCode,
            );
        }
    }
    best
}

/// Whether the last digits of a name start an amount, as in `Hexapeptide-7 (2%)`, which is no
/// Hexapeptide-72.
fn ends_in_amount(text: &Text, printed: &[char], end: usize) -> bool {
    let digits = printed
        .iter()
        .rev()
        .take_while(|glyph| glyph.is_ascii_digit())
        .count();
    let stand_apart = digits > 0 && matches!(text.before(end - digits), ' ' | '(' | '<');
    stand_apart
        && matches!(
            amount_or_code(text, end - digits),
            Some((_, AtomKind::Amount(_)))
        )
}
