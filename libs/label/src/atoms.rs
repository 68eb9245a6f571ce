//! Covers a label's letters with names, amounts, codes and leftover words, at the least cost.
//!
//! A leftover word runs from one word boundary to the next, so a name can end inside a word only
//! where the rest of that word is covered too. That keeps 락 out of 갈락토올리고사카라이즈.

use std::cell::LazyCell;

use crate::amounts::amount_or_code;
use crate::finder::Found;
use crate::fold::{Glyphs, Text, is_letter};
use crate::names::{Names, Pattern};
use crate::reading::Concentration;

#[derive(Clone, Debug)]
pub struct Atom {
    pub glyphs: Glyphs,
    pub kind: AtomKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomKind {
    /// Indexes of a pattern, and of the meaning whose punctuation fits best.
    Name {
        pattern: u32,
        meaning: u32,
    },
    Amount(Concentration),
    /// A formula code such as `ILN39639`, or a numbering such as `2)`.
    Code,
    Word,
}

const ATOM: u32 = 10;
const WORD: u32 = 40;
const WORD_LETTER: u32 = 10;
/// Dearer than a second name and cheaper than a word: a comma is ignored only to rescue a fragment.
pub const CROSSED_COMMA: u32 = 25;
const MISSING_SLASH: u32 = 15;
/// Where spaces stand for commas, `알란토인 판테놀` is two names rather than 알란토인판테놀.
const SEPARATING_SPACE: u32 = 11;
const GLUED: u32 = 12;
const STRAY_PUNCTUATION: u32 = 1;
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

/// Whether the last digits of a name start an amount, as in `Hexapeptide-7 (2%)`, which is no Hexapeptide-72.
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

/// Whether a comma follows the letter before this place, other than that of `1,2`.
pub fn ends_at_comma(text: &Text, end: usize) -> bool {
    let after = text.glyph_of(end - 1) + 1;
    let is_in_number = text.before(after).is_ascii_digit()
        && end < text.letter_count()
        && text.at(text.glyph_of(end)).is_ascii_digit();
    text.at(after) == ',' && !is_in_number
}

/// The meaning whose punctuation is nearest to the printed one, with the cost of the rest.
pub fn best_fit(
    printed: &[char],
    pattern: &Pattern,
    spaces_separate: impl Fn() -> bool,
) -> Option<(u32, u32)> {
    if pattern.is_plain && printed.len() == pattern.letters as usize {
        return Some((0, 0));
    }
    let fits = pattern
        .meanings
        .iter()
        .zip(0..)
        .filter_map(|(meaning, index)| {
            let differs = !printed.iter().copied().eq(meaning.spelling.chars());
            let cost = if differs {
                misfit(printed, &meaning.spelling, spaces_separate())?
            } else {
                0
            };
            Some((cost, differs, index))
        });
    fits.min().map(|(cost, _, meaning)| (cost, meaning))
}

/// The cost of the punctuation in which a printed name differs from a spelling with the same letters.
/// None where the print has a break that no name runs across.
fn misfit(printed: &[char], spelling: &str, spaces_separate: bool) -> Option<u32> {
    /// More than a line break and its indentation.
    const WIDEST_GAP: usize = 16;
    let mut cost = 0;
    let mut depth = 0_u32;
    let spelled_gaps = spelling.split(is_letter);
    let letters_before = [' ']
        .into_iter()
        .chain(printed.iter().copied().filter(|&glyph| is_letter(glyph)));
    for ((gap, spelled), before) in printed
        .split(|&glyph| is_letter(glyph))
        .zip(spelled_gaps)
        .zip(letters_before)
    {
        if gap.len() > WIDEST_GAP {
            return None;
        }
        for &glyph in gap.iter().filter(|&&glyph| glyph != ' ') {
            depth += u32::from(glyph == '(');
            cost += match glyph {
                _ if spelled.contains(glyph) => 0,
                // Some shops write each comma inside a name as a slash.
                '/' if spelled.contains(',') => 0,
                ':' | '[' | ']' | '■' | '%' | '*' | '<' | '>' | '≤' => return None,
                '(' if before.is_ascii_digit() && spelled.is_empty() => return None,
                ')' if depth == 0 => return None,
                ',' | '/' | '&' | '+' => CROSSED_COMMA,
                '\n' | '.' if spaces_separate => CROSSED_COMMA,
                _ => STRAY_PUNCTUATION,
            };
        }
        // Many print a space after the number of `피이지-60 하이드로제네이티드캐스터오일`.
        if gap.contains(&' ') && spelled.is_empty() && spaces_separate && !before.is_ascii_digit() {
            cost += SEPARATING_SPACE;
        }
        if spelled.contains('/') && !gap.contains(&'/') {
            cost += if gap.is_empty() {
                STRAY_PUNCTUATION
            } else {
                MISSING_SLASH
            };
        }
    }
    Some(cost)
}
