//! Which names a label calls nanomaterials.

use std::sync::LazyLock;

use regex::Regex;
use seongbun_label::Span;

/// What stands beside a name is looked at this far.
const MOST_BYTES_BESIDE: usize = 120;

/// The word by itself, and so not that of `Isononanoate`, with what may deny it.
static NANO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(non|not|no|논|넌|비)?[ -]?(?:nano(?:particles?|materials?)?|나노(?:입자|물질)?)\b( ?-? ?(?:free|프리))?")
        .expect("a valid pattern")
});

/// Whether the name at `span` has `(nano)` in it, behind it, or as a word before it.
pub fn is_nano(label: &str, span: &Span) -> bool {
    let parts = [
        before(label, span.start),
        &label[span.clone()],
        behind(label, span.end),
    ];
    let is_affirmed = |found: regex::Captures| found.get(1).or(found.get(2)).is_none();
    parts
        .into_iter()
        .any(|part| NANO.captures_iter(part).any(is_affirmed))
}

/// The words that lead up to a name in its piece.
fn before(label: &str, start: usize) -> &str {
    let text = &label[label.floor_char_boundary(start.saturating_sub(MOST_BYTES_BESIDE))..start];
    let is_of_words = |glyph: char| glyph.is_alphabetic() || matches!(glyph, ' ' | '-');
    &text[text.trim_end_matches(is_of_words).len()..]
}

/// Its notes: what follows in brackets, or behind a slash, up to the next piece.
fn behind(label: &str, end: usize) -> &str {
    let text = &label[end..label.floor_char_boundary(end + MOST_BYTES_BESIDE)];
    let mut depth = 0_u32;
    let mut is_synonym = false;
    let ends_notes = |glyph: char| {
        match glyph {
            '(' | '[' | '（' => depth += 1,
            ')' | ']' | '）' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '/' => is_synonym = true,
            ',' | '，' | ';' | '\n' | '•' | '·' => return true,
            _ => return glyph.is_alphabetic() && !is_synonym,
        }
        false
    };
    let (notes, rest) = text.split_at(text.find(ends_notes).unwrap_or(text.len()));
    // The word may also follow bare, as in `Zinc Oxide nano, …`.
    let piece = rest
        .split([',', '\n'])
        .next()
        .unwrap_or_default()
        .trim_end_matches([' ', '.']);
    let is_bare = NANO
        .find(piece)
        .is_some_and(|found| found.len() == piece.len());
    if is_bare {
        &text[..notes.len() + piece.len()]
    } else {
        notes
    }
}
