//! What scanning and stray keys do to a name: O for 0, l for 1, and a digit in a Korean word.

use crate::fold::is_hangul;

/// Longer pieces are not tried.
const LONGEST: usize = 160;

/// A word without each digit that stands between two syllables, and without each lone jamo.
pub fn without_stray_key(word: &str) -> impl Iterator<Item = String> {
    let is_jamo = |glyph: char| ('\u{1100}'..='\u{11ff}').contains(&glyph);
    let keys = word
        .match_indices(move |glyph: char| glyph.is_ascii_digit() || is_jamo(glyph))
        .take(LONGEST);
    keys.filter_map(move |(at, key)| {
        let before = &word[..at];
        let after = &word[at + key.len()..];
        let is_inside = before.ends_with(is_hangul) && after.starts_with(is_hangul);
        (is_inside || key.starts_with(is_jamo)).then(|| [before, after].concat())
    })
}

/// What these folded letters may have been. No reading turns one number into another.
pub fn readings(letters: &str) -> impl Iterator<Item = String> + use<> {
    let mut typed: Vec<char> = letters.chars().collect();
    if typed.len() > LONGEST {
        typed.clear();
    }
    let mut readings = Vec::new();
    for (at, &glyph) in typed.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| typed[before]);
        let after = typed.get(at + 1).copied();
        let beside_digit = [before, after]
            .into_iter()
            .flatten()
            .any(|glyph| glyph.is_ascii_digit());
        let alike: &[char] = match glyph {
            '0' => &['o'],
            '1' => &['l', 'i'],
            'o' if beside_digit => &['0'],
            'l' if beside_digit => &['1', 'i'],
            'i' if beside_digit => &['1'],
            _ => &[],
        };
        for &meant in alike {
            let run = typed[at..]
                .iter()
                .take_while(|&&next| next == glyph)
                .count();
            let replaced = |length: usize| {
                let letters = typed.iter().enumerate();
                letters.map(move |(place, &letter)| {
                    if (at..at + length).contains(&place) {
                        meant
                    } else {
                        letter
                    }
                })
            };
            readings.extend((1..=run).map(|length| replaced(length).collect()));
        }
    }
    if typed
        .iter()
        .filter(|glyph| matches!(glyph, '0' | '1'))
        .count()
        > 1
    {
        readings.push(letters.replace('0', "o").replace('1', "l"));
    }
    readings.into_iter()
}
