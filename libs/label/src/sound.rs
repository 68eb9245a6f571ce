//! How Latin letters and English words are written in Hangul.

use crate::distance::jamo;
use crate::rules::SPELLING;

/// With each Latin letter as its Korean name.
/// The C of a chain such as `C12-15` stays, as it does in the lists.
pub fn with_letter_names(letters: &str) -> String {
    let mut spelled = String::new();
    for (at, letter) in letters.char_indices() {
        let starts_chain =
            letter == 'c' && letters[at + 1..].starts_with(|next: char| next.is_ascii_digit());
        match letter {
            'a'..='z' if !starts_chain => {
                spelled.push_str(&SPELLING.letter_names[letter as usize - 'a' as usize])
            }
            _ => spelled.push(letter),
        }
    }
    spelled
}

/// The consonants of a word in either script, with those that Korean hears alike as one.
/// Inside a word R and L are left out, since Korean drops the one and doubles the other.
pub fn consonants(word: &str) -> String {
    let word = word
        .replace("ph", "p")
        .replace("th", "s")
        .replace("sh", "s")
        .replace("tion", "sn")
        .replace("ght", "t");
    let word = word
        .replace("ch", "j")
        .replace("ture", "j")
        .replace('x', "ks")
        .replace("ge", "j")
        .replace("ng", "");
    let word = word
        .replace("ce", "s")
        .replace("ci", "s")
        .replace("cy", "s");
    let heard = jamo(&Vec::from_iter(word.chars()))
        .into_iter()
        .enumerate()
        .filter_map(|(at, sound)| match sound {
            'l' | 'r' | 'ᄅ' if at == 0 => Some('l'),
            'b' | 'v' | 'ᄇ' | 'ᄈ' | 'p' | 'f' | 'ᄑ' => Some('p'),
            'c' | 'k' | 'q' | 'g' | 'ᄏ' | 'ᄀ' | 'ᄁ' => Some('k'),
            'd' | 'ᄃ' | 't' | 'ᄐ' | 'ᄄ' => Some('t'),
            's' | 'ᄉ' | 'ᄊ' | 'j' | 'z' | 'ᄌ' | 'ᄎ' => Some('s'),
            'm' | 'ᄆ' => Some('m'),
            'n' | 'ᄂ' => Some('n'),
            'h' | 'ᄒ' => Some('h'),
            _ => None,
        });
    let mut consonants: Vec<char> = heard.collect();
    consonants.dedup();
    String::from_iter(consonants)
}
