//! What can be told of a label's text without reading it.

use std::sync::LazyLock;

use regex::Regex;

use crate::time::regex;

/// The words of the longest names.
const MOST_KOREAN_WORDS: usize = 3;
const MOST_LATIN_WORDS: usize = 8;
/// A cell with this many pieces looks like a label, whatever its header.
const PIECES_OF_A_LABEL: usize = 5;

/// Commas that are a part of a name or of its amount.
static INNER_COMMAS: LazyLock<Regex> = LazyLock::new(|| regex(r"\d, ?\d|\([^()]*\)"));
static WATER_FIRST: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?i)(정제수|water|aqua)\b"));

pub fn is_one_name(text: &str) -> bool {
    let bare = INNER_COMMAS.replace_all(text, "");
    let is_korean = bare.contains(|letter| ('가'..='힣').contains(&letter));
    let most_words = if is_korean {
        MOST_KOREAN_WORDS
    } else {
        MOST_LATIN_WORDS
    };
    !bare.contains([',', '，', ';', '\n'])
        && (1..=most_words).contains(&bare.split_whitespace().count())
}

pub fn looks_like_a_label(text: &str) -> bool {
    let has_water = |piece: &str| WATER_FIRST.is_match(piece.trim());
    let pieces = text.split(',').count();
    (pieces > 1 && starts_as_labels_do(text))
        || (pieces >= PIECES_OF_A_LABEL && text.split(',').any(has_water))
}

pub fn starts_as_labels_do(text: &str) -> bool {
    WATER_FIRST.is_match(text)
}

pub fn plainly_goes_on(text: &str, next: &str) -> bool {
    text.ends_with(',') || next.starts_with(',')
}

/// The parts of a label as one. Where a part may end within a name, a line break leaves that to
/// the matcher.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut label = String::new();
    let mut last = "";
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        label += match (last, part) {
            ("", _) => "",
            _ if part.starts_with(',') => "",
            _ if last.ends_with(',') => " ",
            _ if is_one_name(last) || is_one_name(part) => ", ",
            _ => "\n",
        };
        label += part;
        last = part;
    }
    label
}
