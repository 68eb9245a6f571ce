//! Signs other than words that a label stops before its list does.

use crate::Span;
use crate::fold::Text;
use crate::reading::Formula;

const ELLIPSES: [&str; 3] = ["..", "…", "‥"];
/// An amount or a short note after the last name takes no more bytes.
const LONGEST_LAST_NOTE: usize = 24;

pub fn signs(text: &Text, label: &str, main: &Formula) -> Vec<Span> {
    let mut signs = Vec::new();
    if text.glyphs.iter().filter(|&&glyph| glyph == '.').count() > 1 && has_ellipsis(label) {
        let gaps = main
            .ingredients
            .iter()
            .map(|item| gap_after(label, item.span.end));
        signs.extend(gaps.filter(|gap| has_ellipsis(&label[gap.clone()])));
    }
    let last_letter = text.glyph_of(text.letter_count() - 1);
    let end = text.span(&(last_letter..last_letter + 1)).end;
    let ends_with_list = main
        .ingredients
        .last()
        .is_some_and(|last| end <= last.span.end + LONGEST_LAST_NOTE);
    let tail = &label[end..];
    let has_button = tail.to_ascii_lowercase().contains("[more]");
    if ends_with_list
        && signs.is_empty()
        && (has_ellipsis(tail) || has_button || ends_in_brackets(text))
    {
        signs.extend(
            main.ingredients
                .last()
                .map(|last| last.span.start..label.len()),
        );
    }
    signs
}

fn has_ellipsis(text: &str) -> bool {
    ELLIPSES.iter().any(|dots| text.contains(dots))
}

fn gap_after(label: &str, start: usize) -> Span {
    start
        ..label[start..]
            .find(char::is_alphanumeric)
            .map_or(label.len(), |length| start + length)
}

/// Whether the last bracket is one that opens.
fn ends_in_brackets(text: &Text) -> bool {
    let last = text
        .glyphs
        .iter()
        .rev()
        .find(|glyph| matches!(glyph, '(' | ')' | '[' | ']'));
    matches!(last, Some('(' | '['))
}
