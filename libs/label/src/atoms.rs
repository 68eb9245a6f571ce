//! Covers a label's letters with names, amounts, codes and leftover words, at the least cost.
//!
//! A leftover word runs from one word boundary to the next, so a name can end inside a word only
//! where the rest of that word is covered too. That keeps 락 out of 갈락토올리고사카라이즈.

use crate::fold::{Glyphs, Text, is_letter};
use crate::names::{Found, Names};
use crate::reading::Concentration;
use crate::rules::WORDS;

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
const CROSSED_COMMA: u32 = 25;
const MISSING_SLASH: u32 = 15;
/// Where spaces stand for commas, `알란토인 판테놀` is two names rather than 알란토인판테놀.
const SEPARATING_SPACE: u32 = 11;
const GLUED: u32 = 12;
const STRAY_PUNCTUATION: u32 = 1;
/// A word this long is a list with no separators, in which unknown text may lie between names.
const UNSEPARATED_LIST: usize = 48;
/// A shorter name beside unknown letters of such a list is more likely a part of them.
const SURE_NAME: usize = 4;

#[derive(Clone, Copy)]
struct Step {
    cost: u32,
    from: usize,
    kind: AtomKind,
}

pub fn tile(text: &Text, names: &Names) -> Vec<Atom> {
    let count = text.letters.len();
    let glyph_of = |letter: usize| text.letters[letter] as usize;
    let starts_word = |letter: usize| letter == 0 || letter == count || glyph_of(letter) != glyph_of(letter - 1) + 1;
    let mut best = vec![Step { cost: u32::MAX, from: 0, kind: AtomKind::Word }; count + 1];
    best[0].cost = 0;
    let offer = |best: &mut [Step], from: usize, to: usize, cost: u32, kind: AtomKind| {
        let glue = if starts_word(from) { 0 } else { GLUED };
        let cost = best[from].cost.saturating_add(cost + glue);
        if cost < best[to].cost {
            best[to] = Step { cost, from, kind };
        }
    };

    let occurrences = |wanted: char| text.glyphs.iter().filter(|&&glyph| glyph == wanted).count();
    let spaces_separate = occurrences(' ') > 4 * occurrences(',') + 4;
    let mut found = names.find_all(text).into_iter().peekable();
    let mut word = 0..0;
    for at in 0..count {
        if at == word.end {
            word = at..(at + 1..=count).find(|&letter| starts_word(letter)).unwrap_or(count);
            offer(&mut best, at, word.end, WORD + WORD_LETTER * word.len() as u32, AtomKind::Word);
        }
        if word.len() >= UNSEPARATED_LIST {
            let Step { from, kind, .. } = best[at];
            let cost = match kind {
                AtomKind::Word => WORD_LETTER,
                _ if at - from < SURE_NAME => WORD * 4,
                _ => WORD,
            };
            offer(&mut best, at, at + 1, cost, AtomKind::Word);
        }
        if let Some((end, kind)) = amount_or_code(text, glyph_of(at)) {
            offer(&mut best, at, at + text.letters_in(&(glyph_of(at)..end)).count(), ATOM, kind);
        }
        while let Some(Found { pattern, start, end }) = found.next_if(|found| found.end == at + 1) {
            let before = best[start];
            let inside_word = !starts_word(start) && before.kind == AtomKind::Word;
            if before.cost == u32::MAX || (inside_word && end - start < SURE_NAME) {
                continue;
            }
            let printed = &text.glyphs[glyph_of(start)..=glyph_of(at)];
            let meanings = names.patterns[pattern as usize].meanings.iter().zip(0..);
            let fits = meanings.filter_map(|(meaning, index)| {
                let differs = !printed.iter().copied().eq(meaning.spelling.chars());
                let cost = if differs { misfit(printed, &meaning.spelling, spaces_separate)? } else { 0 };
                Some((cost, differs, index))
            });
            if let Some((cost, _, meaning)) = fits.min() {
                offer(&mut best, start, end, ATOM + cost, AtomKind::Name { pattern, meaning });
            }
        }
    }

    let mut atoms: Vec<Atom> = Vec::new();
    let mut end = count;
    while end > 0 {
        let Step { from, kind, .. } = best[end];
        let glyphs = glyph_of(from)..glyph_of(end - 1) + 1;
        match atoms.last_mut() {
            Some(next) if kind == AtomKind::Word && next.kind == kind && !starts_word(end) => {
                next.glyphs.start = glyphs.start;
            }
            _ => atoms.push(Atom { glyphs, kind }),
        }
        end = from;
    }
    atoms.reverse();
    atoms
}

/// The cost of the punctuation in which a printed name differs from a spelling with the same letters.
/// None where the print has a break that no name runs across.
fn misfit(printed: &[char], spelling: &str, spaces_separate: bool) -> Option<u32> {
    /// More than a line break and its indentation.
    const WIDEST_GAP: usize = 16;
    let (mut cost, mut depth) = (0, 0_u32);
    let spelled_gaps = spelling.split(is_letter);
    for (gap, spelled) in printed.split(|&glyph| is_letter(glyph)).zip(spelled_gaps) {
        if gap.len() > WIDEST_GAP {
            return None;
        }
        for &glyph in gap.iter().filter(|&&glyph| glyph != ' ') {
            depth += u32::from(glyph == '(');
            cost += match glyph {
                _ if spelled.contains(glyph) => 0,
                ':' | '[' | ']' | '■' | '%' | '*' => return None,
                ')' if depth == 0 => return None,
                ',' => CROSSED_COMMA,
                _ => STRAY_PUNCTUATION,
            };
        }
        if gap.contains(&' ') && spelled.is_empty() && spaces_separate {
            cost += SEPARATING_SPACE;
        }
        if spelled.contains('/') && !gap.contains(&'/') {
            cost += if gap.is_empty() { STRAY_PUNCTUATION } else { MISSING_SLASH };
        }
    }
    Some(cost)
}

/// The amount or code that starts at this glyph, and the glyph after it.
fn amount_or_code(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    const LONGEST_NUMBER: usize = 20;
    let digits_from = |from: usize| (from..).find(|&glyph| !text.at(glyph).is_ascii_digit()).unwrap_or(from);
    let first = text.at(start);
    if first == 'i' && text.glyphs[start..].starts_with(&['i', 'l', 'n']) {
        let end = digits_from(start + 3 + usize::from(text.at(start + 3) == ' '));
        return (end >= start + 7).then_some((end, AtomKind::Code));
    }
    if !first.is_ascii_digit() || text.before(start).is_ascii_digit() {
        return None;
    }
    if text.at(start + 1) == ')' && !matches!(text.before(start), '-' | '(' | '.' | '/') {
        return Some((start + 1, AtomKind::Code));
    }

    let mut end = digits_from(start);
    while matches!(text.at(end), ',' | '.') && text.at(end + 1).is_ascii_digit() && end - start < LONGEST_NUMBER {
        end = digits_from(end + 1);
    }
    let unit_start = end + usize::from(text.at(end) == ' ');
    let (unit, unit_end) = if text.at(unit_start) == '%' { ("%", end) } else { unit_at(text, unit_start)? };
    let value = number(&text.glyphs[start..end].iter().collect::<String>())?;
    Some((unit_end, AtomKind::Amount(Concentration { value, unit })))
}

fn unit_at(text: &Text, start: usize) -> Option<(&'static str, usize)> {
    WORDS.concentration_units.iter().find_map(|unit| {
        let end = start + unit.chars().count();
        let fits = unit.chars().zip(start..).all(|(glyph, at)| text.at(at) == glyph.to_ascii_lowercase());
        (fits && !text.at(end).is_ascii_alphabetic()).then_some((unit.as_str(), end))
    })
}

/// `1,000` is a thousand; `0,5` and `7,34` have a decimal comma.
fn number(printed: &str) -> Option<f64> {
    let whole = printed.split('.').next()?;
    let thousands = !whole.starts_with("0,") && whole.split(',').skip(1).all(|group| group.len() == 3);
    let value: f64 = printed.replace(',', if thousands { "" } else { "." }).parse().ok()?;
    value.is_finite().then_some(value)
}
