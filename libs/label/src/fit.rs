//! How well a name's punctuation fits what is printed, as a cost.

use crate::fold::{Text, is_letter};
use crate::names::Pattern;

/// Dearer than a second name and cheaper than a word: a comma is ignored only to rescue a fragment.
pub const CROSSED_COMMA: u32 = 25;
const MISSING_SLASH: u32 = 15;
/// Where spaces stand for commas, `알란토인 판테놀` is two names rather than 알란토인판테놀.
const SEPARATING_SPACE: u32 = 11;
const STRAY_PUNCTUATION: u32 = 1;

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

/// The cost of the punctuation in which a printed name differs from a spelling with the same
/// letters.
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
