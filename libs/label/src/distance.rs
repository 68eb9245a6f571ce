//! How far two spellings are apart, in letters and in sounds.

use std::borrow::Cow;

use unicode_normalization::char::decompose_canonical;

use crate::shelf::is_latin;

const SILENT: char = 'ᄋ';

/// What is left of two names without the start and the end that they share.
pub fn difference<'a>(left: &'a [char], right: &'a [char]) -> (&'a [char], &'a [char]) {
    let start = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let (left, right) = (&left[start..], &right[start..]);
    let end = left.iter().rev().zip(right.iter().rev()).take_while(|(a, b)| a == b).count();
    (&left[..left.len() - end], &right[..right.len() - end])
}

/// The Damerau-Levenshtein distance, if it is at most `most`.
pub fn edits(left: &[char], right: &[char], most: usize) -> Option<usize> {
    // Each letter that the other side lacks takes an edit, which rules out most pairs at little cost.
    let lacked = |one: &[char], other: &[char]| one.iter().filter(|letter| !other.contains(letter)).count();
    let least = left.len().abs_diff(right.len()).max(lacked(left, right));
    if least > most || lacked(right, left) > most {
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
    const INITIALS: [char; 15] =
        ['ᄀ', 'ᄁ', 'ᄂ', 'ᄃ', 'ᄅ', 'ᄆ', 'ᄇ', 'ᄉ', 'ᄊ', 'ᄌ', 'ᄎ', 'ᄏ', 'ᄐ', 'ᄑ', 'ᄒ'];
    let mut jamo = Vec::with_capacity(letters.len() * 3);
    for &letter in letters {
        decompose_canonical(letter, |part| {
            if part != SILENT || !jamo.last().is_some_and(|last| INITIALS.contains(last)) {
                jamo.push(FINALS.binary_search(&part).map_or(part, |place| INITIALS[place]));
            }
        });
    }
    jamo
}

/// A bit for each sound. An edit of [`jamo`] sets at most one, and clears at most one.
pub fn sounds(letters: &[char]) -> u64 {
    let heard = if is_latin(letters) { Cow::Borrowed(letters) } else { jamo(letters).into() };
    heard.iter().filter(|&&sound| sound != SILENT).fold(0, |bits, &sound| bits | 1 << (u32::from(sound) % 64))
}
