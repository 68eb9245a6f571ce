//! Corrects typos, and refuses to turn a new ingredient into a listed one.
//!
//! Distance alone cannot tell a slip from another name: 라임 and 타임 are one jamo apart. So a
//! piece is corrected only where it also has a sequence of letters that no listed name has.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::EntryId;
use crate::acids::Acids;
use crate::distance::{difference, edits, jamo, sounds};
use crate::fold::{is_hangul, is_letter};
use crate::names::{Names, Source};
use crate::rules::{PLANTS, SPELLING};
use crate::shelf::{Listed, Shelf, hash, is_latin, signature};
use crate::variants::respell;
use crate::words::Phrase;

/// Longer names are recipes of many plants, which differ from each other by little.
const LONGEST: usize = 64;
/// Stands before and after a name in its sequences of letters.
const EDGE: char = '$';
/// The most jamo that a syllable has. No slip changes more.
const SYLLABLE: usize = 3;
/// The letters that a Latin name, and the word in it, need for a slip to be mended.
const SHORTEST_LATIN: usize = 7;
const SHORTEST_LATIN_WORD: usize = 3;
/// The letters that a word needs for two.
const LONG_LATIN_WORD: usize = 9;

pub struct Speller {
    /// By script (Latin or not), then by length.
    shelves: [Vec<Shelf>; 2],
    /// How many names have each sequence of letters, by its hash.
    sequences: HashMap<u64, u32>,
    /// The hashes of the words of Latin names.
    vocabulary: HashSet<u64>,
    pub acids: Acids,
}

impl Speller {
    pub fn new(names: &Names) -> Self {
        let mut speller = Self {
            shelves: [(); 2].map(|()| (0..=LONGEST).map(|_| Default::default()).collect()),
            sequences: HashMap::default(),
            vocabulary: HashSet::default(),
            acids: Acids::new(names),
        };
        for pattern in names.patterns.iter().filter(|pattern| pattern.source != Source::TypoRule) {
            let meanings = if pattern.is_ambiguous() { pattern.meanings.len() } else { 1 };
            for meaning in &pattern.meanings[..meanings] {
                if meaning.spelling.is_ascii() {
                    speller.vocabulary.extend(meaning.spelling.split(|glyph| !is_letter(glyph)).map(hash_word));
                }
                let letters = respell(&meaning.spelling.replace(|glyph| !is_letter(glyph), ""));
                if letters.len() > LONGEST {
                    continue;
                }
                for sequence in sequences(&letters) {
                    *speller.sequences.entry(sequence).or_default() += 1;
                }
                speller.shelves[usize::from(is_latin(&letters))][letters.len()].add(Listed {
                    sounds: sounds(&letters),
                    letters: letters.into(),
                    entry: meaning.entry,
                    is_everyday: pattern.source == Source::CommonName,
                });
            }
        }
        speller.vocabulary.extend(PLANTS.common.values().flatten().flat_map(|name| name.split(' ')).map(hash_word));
        speller
    }

    /// The entry that has these folded letters in another transliteration.
    pub fn in_other_spelling(&self, folded: &str) -> Option<EntryId> {
        self.clearly_nearest(&respell(folded), 0, 0).map(|(_, listed)| listed.entry)
    }

    /// The entry that these folded letters clearly mean.
    pub fn correct_korean(&self, folded: &str) -> Option<EntryId> {
        let typed = respell(folded);
        let most_jamo = if typed.len() <= 3 { 1 } else { SYLLABLE };
        let nearest = self.clearly_nearest(&typed, 2, most_jamo);
        let slip =
            nearest.filter(|&(distance, listed)| distance == 0 || self.is_slip(&typed, &listed.letters, distance));
        let stuttered = || self.clearly_nearest(&without_stutter(&typed)?, 0, 0);
        slip.or_else(stuttered).map(|(_, listed)| listed.entry)
    }

    /// The entry that these words clearly mean. A word that some name has is taken as it stands.
    pub fn correct_latin(&self, words: &Phrase) -> Option<EntryId> {
        let typed = respell(&words.letters());
        let is_real = |word: &&str| self.vocabulary.contains(&hash_word(word));
        let slips_allowed = |word: &str| match word.len() {
            LONG_LATIN_WORD.. => 2,
            _ => usize::from(typed.len() >= SHORTEST_LATIN && word.len() >= SHORTEST_LATIN_WORD),
        };
        let most = words.words().filter(|word| !is_real(word)).map(slips_allowed).sum::<usize>().min(2);
        let (distance, listed) = self.clearly_nearest(&typed, most, most)?;
        if distance == 0 {
            return Some(listed.entry);
        }
        let name = String::from_iter(&listed.letters);
        let keeps_real_words =
            words.words().filter(is_real).all(|word| name.contains(&String::from_iter(respell(word))));
        let first_word = words.words().next().unwrap_or_default();
        // Yarrow is not marrow, and ethyl is not methyl.
        let keeps_start = typed.first() == listed.letters.first() || first_word.len() >= LONG_LATIN_WORD;
        let is_slip = !listed.is_everyday && self.is_slip(&typed, &listed.letters, distance);
        (keeps_real_words && keeps_start && is_slip).then_some(listed.entry)
    }

    /// The nearest name and its distance, unless a name of another entry is as near.
    fn clearly_nearest(&self, typed: &[char], letters: usize, most_jamo: usize) -> Option<(usize, &Listed)> {
        let near = self.within(typed, letters, most_jamo);
        let (distance, best) = *near.first()?;
        let rival = near.iter().find(|(_, other)| other.entry != best.entry);
        rival.is_none_or(|&(other, _)| other > distance).then_some((distance, best))
    }

    pub fn nearest(&self, folded: &str, limit: usize) -> Vec<EntryId> {
        let typed = respell(folded);
        let mut seen = HashSet::default();
        let near = self.within(&typed, (typed.len() / 3).clamp(1, 5), usize::MAX);
        near.iter().map(|(_, listed)| listed.entry).filter(|&entry| seen.insert(entry)).take(limit).collect()
    }

    /// The names at most so many letters and so many jamo away, nearest first, with their distances in jamo.
    fn within(&self, typed: &[char], letters: usize, most_jamo: usize) -> Vec<(usize, &Listed)> {
        let mut near = Vec::new();
        if typed.len() > LONGEST {
            return near;
        }
        let (latin, wanted) = (is_latin(typed), signature(typed));
        // An edit removes and adds one syllable, or in Latin up to three pairs of letters.
        let (removed, differing) = if latin { (3 * letters, 6 * letters) } else { (letters, 2 * letters) };
        let lengths = typed.len().saturating_sub(letters)..=LONGEST.min(typed.len() + letters);
        let alike = self.shelves[usize::from(latin)][lengths].iter().flat_map(|shelf| shelf.lacking(wanted, removed));
        let (heard, few) = (sounds(typed), |bits: u64| bits.count_ones() as usize <= most_jamo);
        let alike = alike.filter(|(_, listed)| few(listed.sounds & !heard) && few(heard & !listed.sounds));
        alike.filter(|(bits, _)| (bits ^ wanted).count_ones() as usize <= differing).for_each(|(_, listed)| {
            let (from, to) = difference(typed, &listed.letters);
            let distance = edits(from, to, letters).and_then(|_| edits(&jamo(from), &jamo(to), most_jamo));
            near.extend(distance.map(|distance| (distance, listed)));
        });
        near.sort_by_key(|(distance, listed)| (*distance, listed.entry));
        near
    }

    fn is_slip(&self, typed: &[char], listed: &[char], distance: usize) -> bool {
        let (from, to) = difference(typed, listed);
        let digits = |letters: &[char]| letters.iter().filter(|letter| letter.is_ascii_digit()).collect::<String>();
        if digits(typed) != digits(listed) || changes_meaning(typed, listed) {
            return false;
        }
        let (typed_sequences, listed_sequences): (Vec<u64>, Vec<u64>) =
            (sequences(typed).collect(), sequences(listed).collect());
        let counts = |own: &[u64], other: &[u64]| -> Vec<u32> {
            own.iter().filter(|sequence| !other.contains(sequence)).map(|&sequence| self.count(sequence)).collect()
        };
        let (broken, restored) =
            (counts(&typed_sequences, &listed_sequences), counts(&listed_sequences, &typed_sequences));
        if !broken.contains(&0) {
            return false;
        }
        if is_latin(typed) {
            // A short last word is a grade or a class, as in Ceramide NP.
            return typed.len() >= SHORTEST_LATIN && !ends_differ(typed, listed) && !changes_bond(typed, listed);
        }
        if !from.iter().chain(to).copied().all(is_hangul) {
            return false;
        }
        // What other names also have is a word of its own (멘틸 beside 메틸), unless it is far rarer.
        let start = typed.iter().zip(listed).take_while(|(a, b)| a == b).count();
        let around = typed_sequences[start.min(typed.len() - 1)..].iter().take(from.len().max(1));
        let heard_in = around.map(|&sequence| self.count(sequence)).max().unwrap_or(0);
        let heard_beside = broken.into_iter().max().unwrap_or(0);
        let shared_by = restored.into_iter().max().unwrap_or(0);
        if heard_in > 2 || shared_by < 8 * heard_in || shared_by < heard_beside {
            return false;
        }
        // One syllable is enough for an ingredient of a ferment (효모/쌀발효물), so an extra one is no slip there.
        if to.is_empty() && heard_beside > 0 {
            return false;
        }
        let one_syllable = from.len().max(to.len()) == 1;
        let dropped = one_syllable && from.is_empty();
        let at_start = typed.first() != listed.first();
        // A slip inside a stretch that many names share is surer than one in a plant's own name.
        match stem_length(listed) {
            0..=2 => distance == 1 && one_syllable && shared_by >= 8 && !at_start,
            3..=4 => distance == 1 && shared_by >= 2 + 4 * u32::from(at_start),
            5..=8 => distance == 1 || ((dropped || (one_syllable && distance == 2)) && shared_by >= 4 && !at_start),
            _ => distance == 1 || dropped || (distance == 2 && shared_by >= 4),
        }
    }

    /// Whether listed names have the letters around the joint of these two, as they have for 피이지-10 다이메티콘.
    pub fn joins_as_names_do(&self, left: &str, right: &str) -> bool {
        let (left, right) = (respell(left), respell(right));
        let reach = sequence_width(&left) - 1;
        let joint = [&left[left.len().saturating_sub(reach)..], &right[..reach.min(right.len())]].concat();
        joint.windows(reach + 1).all(|window| self.count(hash(window)) > 0)
    }

    /// Whether many longer names start with this one, as with 다이메티콘.
    pub fn starts_many_names(&self, folded: &str) -> bool {
        let start = respell(folded);
        let longer = self.shelves[usize::from(is_latin(&start))].iter().skip(start.len() + 1);
        let bits = signature(&start);
        let alike = longer.flat_map(|shelf| shelf.lacking(bits, 0));
        alike.filter(|(_, listed)| listed.letters.starts_with(&start)).nth(7).is_some()
    }

    fn count(&self, sequence: u64) -> u32 {
        self.sequences.get(&sequence).copied().unwrap_or(0)
    }
}

/// The name without the second copy of the first syllables that were typed twice in a row.
fn without_stutter(typed: &[char]) -> Option<Vec<char>> {
    // 연꽃꽃 is the flower of 연꽃, and 에틸에틸 two ethyl groups.
    let can_repeat = |part: &[char]| matches!(part, ['꽃'] | [_, '틸']);
    let stutters = (1..=4).flat_map(|width| (0..typed.len().saturating_sub(2 * width - 1)).map(move |at| (at, width)));
    let (at, width) = stutters.into_iter().find(|&(at, width)| {
        let first = &typed[at..at + width];
        first == &typed[at + width..at + 2 * width] && first.iter().copied().all(is_hangul) && !can_repeat(first)
    })?;
    Some([&typed[..at], &typed[at + width..]].concat())
}

fn sequence_width(letters: &[char]) -> usize {
    if is_latin(letters) { 5 } else { 3 }
}

/// Whether one has a plant part, a salt or a count that the other lacks.
fn changes_meaning(typed: &[char], listed: &[char]) -> bool {
    let (from, to) = difference(typed, listed);
    let (from, to): (String, String) = (from.iter().collect(), to.iter().collect());
    let (typed, listed): (String, String) = (typed.iter().collect(), listed.iter().collect());
    SPELLING.meaningful.iter().any(|word| {
        let inserted = from.is_empty() && to == *word;
        inserted || typed.matches(word.as_str()).count() > listed.matches(word.as_str()).count()
    })
}

/// Whether a letter among the last three was replaced by another, as in sulfate and sulfite.
fn ends_differ(typed: &[char], listed: &[char]) -> bool {
    let (from, to) = difference(typed, listed);
    from.len() == 1 && to.len() == 1 && !typed.iter().rev().take(3).eq(listed.iter().rev().take(3))
}

/// Whether one vowel tells the two apart as it does octanoate, octenoate and octynoate.
fn changes_bond(typed: &[char], listed: &[char]) -> bool {
    let start = typed.iter().zip(listed).take_while(|(a, b)| a == b).count();
    let is_vowel = |letters: &[char]| matches!(letters, ['a' | 'e' | 'y']);
    let (from, to) = difference(typed, listed);
    is_vowel(from) && is_vowel(to) && matches!(typed[start + 1..], ['n', 'o' | 'e' | 'y', ..] | ['n', 'a', 'l', ..])
}

fn hash_word(word: &str) -> u64 {
    FixedState::with_seed(0).hash_one(word)
}

/// The length of a Korean name without endings such as 잎추출물.
fn stem_length(name: &[char]) -> usize {
    let name: String = name.iter().collect();
    let mut stem = name.as_str();
    while let Some(rest) = SPELLING.generic_endings.iter().find_map(|ending| stem.strip_suffix(ending.as_str())) {
        stem = rest;
    }
    stem.chars().count()
}

/// Hashes of every three syllables or five Latin letters in a row.
fn sequences(letters: &[char]) -> impl Iterator<Item = u64> + use<> {
    let width = sequence_width(letters);
    let framed = [&[EDGE], letters, &[EDGE]].concat();
    (width..=framed.len()).map(move |end| hash(&framed[end - width..end]))
}
