//! What scanning and stray keys do to a name: O for 0, l for 1, and a digit in a Korean word.

use crate::fold::is_hangul;

/// Longer pieces are not tried.
const LONGEST: usize = 64;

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
        if glyph.is_ascii_digit() && before.is_some_and(is_hangul) && after.is_some_and(is_hangul) {
            readings.push(typed[..at].iter().chain(&typed[at + 1..]).collect());
        }
        let beside_digit = [before, after].into_iter().flatten().any(|glyph| glyph.is_ascii_digit());
        let alike: &[char] = match glyph {
            '0' => &['o'],
            '1' => &['l', 'i'],
            'o' if beside_digit => &['0'],
            'l' if beside_digit => &['1', 'i'],
            'i' if beside_digit => &['1'],
            _ => &[],
        };
        for &meant in alike {
            let run = typed[at..].iter().take_while(|&&next| next == glyph).count();
            let replaced = |length: usize| {
                let letters = typed.iter().enumerate();
                letters.map(move |(place, &letter)| if (at..at + length).contains(&place) { meant } else { letter })
            };
            readings.extend((1..=run).map(|length| replaced(length).collect()));
        }
    }
    if typed.iter().filter(|glyph| matches!(glyph, '0' | '1')).count() > 1 {
        readings.push(letters.replace('0', "o").replace('1', "l"));
    }
    readings.into_iter()
}
