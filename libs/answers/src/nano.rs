//! Which names a label calls nanomaterials.

use std::sync::LazyLock;

use regex::Regex;
use seongbun_label::{Reading, Span};

/// What stands beside a name is looked at this far.
const MOST_BYTES_BESIDE: usize = 120;

/// The word by itself, and so not that of `Isononanoate`, with what may deny it.
static NANO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(non|not|no|논|넌|비)?[ -]?(?:nano(?:particles?|materials?)?|나노(?:입자|물질)?)\b( ?-? ?(?:free|프리))?")
        .expect("a valid pattern")
});

pub struct NanoMarks<'a> {
    label: &'a str,
    /// Where the label's names end, in order. A word before one name says nothing of the next.
    ends_of_names: Vec<usize>,
}

impl<'a> NanoMarks<'a> {
    pub fn new(label: &'a str, reading: &Reading) -> Self {
        let ingredients = reading
            .formulas
            .iter()
            .flat_map(|formula| &formula.ingredients);
        let mut ends_of_names: Vec<usize> = ingredients.map(|item| item.span.end).collect();
        ends_of_names.extend(reading.mentions.iter().map(|mention| mention.span.end));
        ends_of_names.sort_unstable();
        Self {
            label,
            ends_of_names,
        }
    }

    /// Whether the name at `span` has `(nano)` in it, behind it, or as a word before it.
    pub fn is_nano(&self, span: &Span) -> bool {
        let parts = [
            self.before(span.start),
            &self.label[span.clone()],
            behind(self.label, span.end),
        ];
        let is_affirmed = |found: regex::Captures| found.get(1).or(found.get(2)).is_none();
        parts
            .into_iter()
            .any(|part| NANO.captures_iter(part).any(is_affirmed))
    }

    /// The words that lead up to a name in its piece.
    fn before(&self, start: usize) -> &str {
        let earlier = self.ends_of_names.partition_point(|end| *end <= start);
        let last_end = self.ends_of_names[..earlier].last().copied().unwrap_or(0);
        let from = last_end.max(start.saturating_sub(MOST_BYTES_BESIDE));
        let text = &self.label[self.label.floor_char_boundary(from)..start];
        let is_of_words = |glyph: char| glyph.is_alphabetic() || matches!(glyph, ' ' | '-');
        &text[text.trim_end_matches(is_of_words).len()..]
    }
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
