//! What a typo never changes, and the typos that repeat letters.

use crate::distance::difference;
use crate::fold::is_hangul;
use crate::rules::SPELLING;

/// Whether one has a plant part, a salt or a count that the other lacks.
fn changes_meaning(typed: &[char], listed: &[char]) -> bool {
    let (from, to) = difference(typed, listed);
    let from: String = from.iter().collect();
    let to: String = to.iter().collect();
    let typed: String = typed.iter().collect();
    let listed: String = listed.iter().collect();
    SPELLING.meaningful.iter().any(|word| {
        let inserted = from.is_empty() && to == *word;
        inserted || typed.matches(word.as_str()).count() > listed.matches(word.as_str()).count()
    })
}

pub fn keeps_meaning(typed: &[char], listed: &[char]) -> bool {
    let digits = |letters: &[char]| {
        letters
            .iter()
            .filter(|letter| letter.is_ascii_digit())
            .collect::<String>()
    };
    digits(typed) == digits(listed) && !changes_meaning(typed, listed)
}

/// Whether the difference is none that tells sulfate from sulfite, or octenoate from octynoate.
pub fn keeps_class(typed: &[char], listed: &[char]) -> bool {
    let (from, to) = difference(typed, listed);
    if from.len() != 1 || to.len() != 1 {
        return true;
    }
    let at = typed
        .iter()
        .zip(listed)
        .take_while(|(one, other)| one == other)
        .count();
    let name = String::from_iter(typed);
    let is_in_ending = |ending: &String| name.ends_with(ending) && at + ending.len() >= typed.len();
    let is_bond = |letters: &[char]| matches!(letters, ['a' | 'e' | 'y']);
    let changes_bond = is_bond(from)
        && is_bond(to)
        && matches!(
            typed[at + 1..],
            ['n', 'o' | 'e' | 'y', ..] | ['n', 'a', 'l', ..]
        );
    !changes_bond && !SPELLING.chemical_endings.iter().any(is_in_ending)
}

/// The length of a Korean name without endings such as 잎추출물.
pub fn stem_length(name: &[char]) -> usize {
    let name: String = name.iter().collect();
    let mut stem = name.as_str();
    while let Some(rest) = SPELLING
        .generic_endings
        .iter()
        .find_map(|ending| stem.strip_suffix(ending.as_str()))
    {
        stem = rest;
    }
    stem.chars().count()
}

/// The name without the second copy of the first syllables that were typed twice in a row.
pub fn without_stutter(typed: &[char]) -> Option<Vec<char>> {
    // 연꽃꽃 is the flower of 연꽃, and 에틸에틸 two ethyl groups.
    let can_repeat = |part: &[char]| matches!(part, ['꽃'] | [_, '틸']);
    let stutters = (1..=4).flat_map(|width| {
        (0..typed.len().saturating_sub(2 * width - 1)).map(move |at| (at, width))
    });
    let (at, width) = stutters.into_iter().find(|&(at, width)| {
        let first = &typed[at..at + width];
        first == &typed[at + width..at + 2 * width]
            && first.iter().copied().all(is_hangul)
            && !can_repeat(first)
    })?;
    Some([&typed[..at], &typed[at + width..]].concat())
}

/// The name with one letter for each three or more in a row, which a replacement that ran again
/// leaves.
pub fn without_echoes(typed: &[char]) -> Option<Vec<char>> {
    let runs = typed.chunk_by(|one, other| one == other);
    let has_echo = runs.clone().any(|run| run.len() > 2 && is_hangul(run[0]));
    has_echo.then(|| {
        runs.flat_map(|run| if run.len() > 2 { &run[..1] } else { run })
            .copied()
            .collect()
    })
}
