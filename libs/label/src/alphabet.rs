//! A short code for each letter of some names.
//!
//! UTF-8 takes three bytes for a syllable, and an automaton a step for each byte. With one byte for
//! each common letter, it has a third of the states and takes a third of the steps.

use foldhash::HashMap;

/// Stands for a letter that no name has. The codes of one byte follow it.
const UNUSED: u8 = 0;
/// From here on, a byte starts a code of two.
const FIRST_LEAD: u8 = 176;
/// Starts a code of five, for alphabets that are larger still.
const LONG_LEAD: u8 = 215;
/// From here on, a byte goes on with a code, so that no match starts inside one.
const FIRST_TRAIL: u8 = 216;
const TRAILS: usize = 256 - FIRST_TRAIL as usize;
const SHORT_CODES: usize = FIRST_LEAD as usize;
const MIDDLE_CODES: usize = (LONG_LEAD - FIRST_LEAD) as usize * TRAILS;
const LAST_SYLLABLE: usize = '힣' as usize;

/// Each letter's rank by frequency, from 1.
pub struct Alphabet {
    /// By code point, up to the last Hangul syllable.
    ranks: Vec<u32>,
    other_ranks: HashMap<char, u32>,
}

impl Alphabet {
    pub fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut alphabet = Self {
            ranks: vec![0; LAST_SYLLABLE + 1],
            other_ranks: HashMap::default(),
        };
        let mut letters = Vec::new();
        // The ranks are counts at first.
        for letter in names.flat_map(str::chars) {
            let count = alphabet.rank_mut(letter);
            *count += 1;
            letters.extend((*count == 1).then_some(letter));
        }
        letters.sort_by_key(|&letter| (std::cmp::Reverse(alphabet.rank(letter)), letter));
        for (letter, rank) in letters.into_iter().zip(1..) {
            *alphabet.rank_mut(letter) = rank;
        }
        alphabet
    }

    pub fn encode(&self, letters: &str) -> Vec<u8> {
        let trail = |number: usize| FIRST_TRAIL + (number % TRAILS) as u8;
        let mut codes = Vec::with_capacity(letters.len());
        for letter in letters.chars() {
            let rank = self.rank(letter) as usize;
            match rank.checked_sub(SHORT_CODES) {
                None => codes.push(UNUSED + rank as u8),
                Some(number @ ..MIDDLE_CODES) => {
                    codes.extend([FIRST_LEAD + (number / TRAILS) as u8, trail(number)])
                }
                Some(number) => {
                    codes.push(LONG_LEAD);
                    codes.extend([0, 1, 2, 3].map(|place| trail(number / TRAILS.pow(place))));
                }
            }
        }
        codes
    }

    fn rank(&self, letter: char) -> u32 {
        self.ranks
            .get(letter as usize)
            .or_else(|| self.other_ranks.get(&letter))
            .copied()
            .unwrap_or(0)
    }

    fn rank_mut(&mut self, letter: char) -> &mut u32 {
        match self.ranks.get_mut(letter as usize) {
            Some(rank) => rank,
            None => self.other_ranks.entry(letter).or_default(),
        }
    }
}

pub fn starts_letter(byte: u8) -> bool {
    byte < FIRST_TRAIL
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_code_is_found_inside_another() {
        let letters: String = ('가'..='힣').step_by(5).chain(['𠀀']).collect();
        let alphabet = Alphabet::of([letters.as_str()].into_iter());
        let all = alphabet.encode(&letters);
        assert_eq!(
            all.iter().filter(|&&byte| starts_letter(byte)).count(),
            letters.chars().count()
        );
        for letter in letters.chars() {
            let code = alphabet.encode(&letter.to_string());
            assert_eq!(
                all.windows(code.len())
                    .filter(|window| *window == code)
                    .count(),
                1,
                "{letter}"
            );
        }
    }
}
