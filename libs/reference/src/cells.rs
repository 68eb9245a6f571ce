//! Cells of published lists that hold several values.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

pub fn cas_numbers(text: &str) -> Vec<String> {
    static CAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]{2,7}-[0-9]{2}-[0-9]"));
    CAS.find_iter(text)
        .map(|number| number.as_str().to_owned())
        .unique()
        .collect()
}

/// Splits at commas, but not at those of locants such as `1,2-`.
pub fn split_at_commas(text: &str) -> Vec<&str> {
    let is_locant = |word: Option<&str>| {
        let word = word.unwrap_or_default().trim_end_matches('\'');
        matches!(word, "N" | "엔")
            || ((1..=2).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let ends_word = |glyph: char| " -,([/".contains(glyph) || !glyph.is_ascii();
    let is_between_locants = |at: &usize| {
        let left = text[..*at].rsplit(ends_word).next();
        let right = text[at + 1..].trim_start().split(ends_word).next();
        // A number before an N ends a name, as in POLYPEPTIDE-47.
        let is_nitrogen = |word: Option<&str>| word.is_some_and(|word| word.starts_with('N'));
        is_locant(left) && is_locant(right) && (is_nitrogen(left) || !is_nitrogen(right))
    };
    let cuts = text
        .match_indices(',')
        .map(|(at, _)| at)
        .filter(|at| !is_between_locants(at));
    let starts = [0]
        .into_iter()
        .chain(cuts.map(|at| at + 1))
        .chain([text.len() + 1]);
    let names = starts
        .tuple_windows()
        .map(|(start, next)| text[start..next - 1].trim());
    names.filter(|name| !name.is_empty()).collect()
}

/// For a pattern in our own code.
pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub(crate) fn split(cell: &str, separator: char) -> Vec<String> {
    cell.split_terminator(separator)
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comma_between_locants_is_part_of_a_name() {
        let names = [
            "TOLUENE-2,5-DIAMINE",
            "POLYPEPTIDE-47",
            "N,N-DIETHYL HCl",
            "4,4'-BIS",
            "톨루엔2,5-디아민",
            "Aqua",
        ];
        assert_eq!(super::split_at_commas(&names.join(",")), names);
    }
}
