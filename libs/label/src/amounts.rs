//! Numbers that are no part of a name: amounts, formula codes and numberings.

use crate::atom::AtomKind;
use crate::fold::{Text, is_letter};
use crate::reading::{Bound, Concentration};
use crate::rules::WORDS;

const LONGEST_NUMBER: usize = 20;

/// The amount or code that starts at this glyph, and the glyph after it.
pub fn amount_or_code(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    let first = text.at(start);
    if first.is_ascii_digit() {
        return numbering(text, start).or_else(|| amount(text, start));
    }
    formula_code(text, start).or_else(|| amount_after_bound(text, start))
}

/// `ILN39639`.
fn formula_code(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    const SHORTEST: usize = 7;
    let digits = after_word(text, start, "iln")?;
    let end = end_of_digits(text, after_space(text, digits));
    (end >= start + SHORTEST).then_some((end, AtomKind::Code))
}

/// `2)`, or `12.` in a label that numbers its ingredients.
fn numbering(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    let before = text.before(start);
    if before.is_ascii_digit() || matches!(before, '-' | '(' | '.' | '/') {
        return None;
    }
    let end = start + 1 + usize::from(text.at(start + 1).is_ascii_digit());
    let is_closed = text.at(start + 1) == ')';
    let is_counted =
        text.glyphs.starts_with(&['1', '.', ' ']) && text.at(end) == '.' && text.at(end + 1) == ' ';
    (is_closed || is_counted).then_some((end, AtomKind::Code))
}

/// `up to 2%`.
fn amount_after_bound(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    if is_letter(text.before(start)) {
        return None;
    }
    let (word_end, bound) = WORDS
        .bounds_before
        .iter()
        .find_map(|(word, bound)| Some((after_word(text, start, word)?, *bound)))?;
    let number = after_space(text, word_end + usize::from(text.at(word_end) == '.'));
    let (end, AtomKind::Amount(amount)) = amount(text, number)? else {
        return None;
    };
    Some((
        end,
        AtomKind::Amount(Concentration {
            bound: Some(bound),
            ..amount
        }),
    ))
}

fn amount(text: &Text, start: usize) -> Option<(usize, AtomKind)> {
    if !text.at(start).is_ascii_digit() || text.before(start).is_ascii_digit() {
        return None;
    }
    let mut bound = sign_before(text, start);
    let mut digits = start..end_of_number(text, start);
    // Of a range, as in `(1~5%)`, the upper end is kept.
    if text.before(start) == '('
        && text.at(digits.end) == '-'
        && text.at(digits.end + 1).is_ascii_digit()
    {
        digits = digits.end + 1..end_of_number(text, digits.end + 1);
        bound = Some(Bound::AtMost);
    }
    let unit_start = after_space(text, digits.end);
    let (unit, after_unit) = if text.at(unit_start) == '%' {
        ("%", unit_start + 1)
    } else {
        unit_at(text, unit_start)?
    };
    let mut end = if unit == "%" { digits.end } else { after_unit };
    let word_start = after_space(text, after_unit);
    for (word, stated) in &WORDS.bounds_after {
        if let Some(word_end) =
            after_word(text, word_start, word).filter(|&end| !is_letter(text.at(end)))
        {
            end = word_end;
            bound = Some(*stated);
        }
    }
    let value = number(&String::from_iter(&text.glyphs[digits]))?;
    Some((end, AtomKind::Amount(Concentration { value, unit, bound })))
}

fn sign_before(text: &Text, start: usize) -> Option<Bound> {
    let end = if start > 0 && text.before(start) == ' ' {
        start - 1
    } else {
        start
    };
    match text.glyphs[..end] {
        [.., '<', '='] | [.., '≤' | '≦'] => Some(Bound::AtMost),
        [.., '>', '='] | [.., '≥' | '≧'] => Some(Bound::AtLeast),
        [.., '<'] => Some(Bound::Below),
        [.., '>'] => Some(Bound::Above),
        _ => None,
    }
}

fn unit_at(text: &Text, start: usize) -> Option<(&'static str, usize)> {
    WORDS.concentration_units.iter().find_map(|unit| {
        let end = after_word(text, start, unit)?;
        (!text.at(end).is_ascii_alphabetic()).then_some((unit.as_str(), end))
    })
}

/// The glyph after a word, if the word starts at this one.
fn after_word(text: &Text, start: usize, word: &str) -> Option<usize> {
    word.chars().try_fold(start, |at, glyph| {
        (text.at(at) == glyph.to_ascii_lowercase()).then_some(at + 1)
    })
}

fn after_space(text: &Text, at: usize) -> usize {
    at + usize::from(text.at(at) == ' ')
}

fn end_of_digits(text: &Text, from: usize) -> usize {
    (from..)
        .find(|&glyph| !text.at(glyph).is_ascii_digit())
        .unwrap_or(from)
}

fn end_of_number(text: &Text, start: usize) -> usize {
    let mut end = end_of_digits(text, start);
    while matches!(text.at(end), ',' | '.' | '/')
        && text.at(end + 1).is_ascii_digit()
        && end - start < LONGEST_NUMBER
    {
        end = end_of_digits(text, end + 1);
    }
    end
}

/// `1,000` is a thousand, and so is `1/000` where a shop writes commas as slashes.
/// `0,5` and `7,34` are decimals.
fn number(printed: &str) -> Option<f64> {
    let whole = printed.split('.').next()?;
    let has_thousands = !whole.starts_with("0,")
        && whole
            .split([',', '/'])
            .skip(1)
            .all(|group| group.len() == 3);
    let plain = if has_thousands {
        printed.replace([',', '/'], "")
    } else {
        printed.replace(',', ".")
    };
    let value: f64 = plain.parse().ok()?;
    value.is_finite().then_some(value)
}
