//! How far two spellings are apart, in letters and in sounds.

use std::borrow::Cow;

use unicode_normalization::char::decompose_canonical;

use crate::candidates::is_latin;

const SILENT: char = 'ᄋ';

/// What is left of two names without the start and the end that they share.
pub fn difference<'a>(left: &'a [char], right: &'a [char]) -> (&'a [char], &'a [char]) {
    let start = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let left = &left[start..];
    let right = &right[start..];
    let end = left
        .iter()
        .rev()
        .zip(right.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    (&left[..left.len() - end], &right[..right.len() - end])
}

/// The Damerau-Levenshtein distance of two texts of under 256 letters, if it is at most `most`.
pub fn edits(left: &[char], right: &[char], most: usize) -> Option<usize> {
    // Each letter of the longer side that pairs with none of the other takes an edit, which rules
    // out most pairs at little cost.
    let mut spare = [0_u8; 256];
    let bucket = |letter: &char| *letter as usize % 256;
    for letter in left.iter() {
        spare[bucket(letter)] = spare[bucket(letter)].saturating_add(1);
    }
    let paired = right.iter().filter(|letter| {
        let count = spare[bucket(letter)];
        spare[bucket(letter)] = count.saturating_sub(1);
        count > 0
    });
    let least = left.len().max(right.len()) - paired.count();
    if least > most {
        return None;
    }
    if least == left.len().max(right.len()) {
        return Some(least);
    }
    let distance = strsim::damerau_levenshtein(&String::from_iter(left), &String::from_iter(right));
    (distance <= most).then_some(distance)
}

/// The sounds of Hangul: a consonant is the same at either end of a syllable, so 데칸온 equals 데카논.
pub fn jamo(letters: &[char]) -> Vec<char> {
    const FINALS: [char; 15] = ['ᆨ', 'ᆩ', 'ᆫ', 'ᆮ', 'ᆯ', 'ᆷ', 'ᆸ', 'ᆺ', 'ᆻ', 'ᆽ', 'ᆾ', 'ᆿ', 'ᇀ', 'ᇁ', 'ᇂ'];
    const INITIALS: [char; 15] = [
        'ᄀ', 'ᄁ', 'ᄂ', 'ᄃ', 'ᄅ', 'ᄆ', 'ᄇ', 'ᄉ', 'ᄊ', 'ᄌ', 'ᄎ', 'ᄏ', 'ᄐ', 'ᄑ', 'ᄒ',
    ];
    let mut jamo = Vec::with_capacity(letters.len() * 3);
    for &letter in letters {
        decompose_canonical(letter, |part| {
            if part != SILENT || !jamo.last().is_some_and(|last| INITIALS.contains(last)) {
                jamo.push(
                    FINALS
                        .binary_search(&part)
                        .map_or(part, |place| INITIALS[place]),
                );
            }
        });
    }
    jamo
}

/// A bit for each sound. An edit of [`jamo`] sets at most one, and clears at most one.
pub fn sounds(letters: &[char]) -> u64 {
    let heard = if is_latin(letters) {
        Cow::Borrowed(letters)
    } else {
        jamo(letters).into()
    };
    heard
        .iter()
        .filter(|&&sound| sound != SILENT)
        .fold(0, |bits, &sound| bits | 1 << (u32::from(sound) % 64))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(512) })]

        #[test]
        fn the_shortcuts_never_change_a_distance(left in "[ab가관각]{0,6}", right in "[ab가관각]{0,6}", most in 0..7_usize) {
            let distance = Some(strsim::damerau_levenshtein(&left, &right)).filter(|distance| *distance <= most);
            prop_assert_eq!(edits(&Vec::from_iter(left.chars()), &Vec::from_iter(right.chars()), most), distance);
        }
    }
}
