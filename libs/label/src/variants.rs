//! One spelling for the transliterations of a sound, such as 메칠 and 메틸.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::fold::{fold_name, is_hangul};
use crate::rules::SPELLING;

struct Variants {
    finder: AhoCorasick,
    /// For each of its patterns, the first form of the group.
    first_forms: Vec<&'static str>,
}

static VARIANTS: LazyLock<Variants> = LazyLock::new(|| {
    let forms = SPELLING
        .variants
        .iter()
        .flat_map(|group| group.iter().map(|form| (form, group[0].as_str())));
    let (forms, first_forms): (Vec<_>, Vec<_>) = forms.unzip();
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(forms);
    Variants {
        finder: finder.expect("a few dozen short words fit an automaton"),
        first_forms,
    }
});

/// Like [`fold_name`], and the same for older and newer transliterations too.
pub fn fold_variants(name: &str) -> String {
    String::from_iter(respell(&fold_name(name)))
}

/// Folded letters, with every variant in its first form.
pub fn respell(folded: &str) -> Vec<char> {
    VARIANTS
        .finder
        .replace_all(folded, &VARIANTS.first_forms)
        .chars()
        .map(with_one_e)
        .collect()
}

/// ㅐ and ㅔ sound alike, and are typed for each other.
fn with_one_e(letter: char) -> char {
    const FINALS: u32 = 28;
    let has_ae = is_hangul(letter) && (letter as u32 - '가' as u32) / FINALS % 21 == 1;
    char::from_u32(letter as u32 + 4 * FINALS)
        .filter(|_| has_ae)
        .unwrap_or(letter)
}
