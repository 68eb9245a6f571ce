//! Corrects typos, and refuses to turn a new ingredient into a listed one.
//!
//! Distance alone cannot tell a slip from another name: 라임 and 타임 are one jamo apart. So a
//! piece is corrected only where it also has a sequence of letters that no listed name has.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::EntryId;
use crate::acids::Acids;
use crate::candidates::{Listed, TypoCandidates, hash, is_latin, signature};
use crate::distance::{difference, edits, jamo, sounds};
use crate::finder::Script;
use crate::fold::{is_hangul, is_letter};
use crate::names::{Names, Pattern};
use crate::rules::PLANTS;
use crate::slips::{keeps_class, keeps_meaning, stem_length, without_echoes, without_stutter};
use crate::source::Source;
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
const LONG_LATIN_WORD: usize = 9;
/// The letters that a word needs for two.
const TWO_SLIPS: usize = 11;

/// The syllables, besides its ending, of a Korean name that is long.
const LONG_KOREAN: usize = 6;
/// The syllables of one in which two of them may be wrong.
const VERY_LONG_KOREAN: usize = 12;
/// How many times rarer than the listed letters a slip is.
const RARER: u32 = 30;

/// It knows the names of one script.
pub struct Speller {
    /// By length.
    shelves: Vec<TypoCandidates>,
    /// How many names have each sequence of letters, by its hash.
    sequences: HashMap<u64, u32>,
    /// How many Latin names have each word, by its hash.
    vocabulary: HashMap<u64, u32>,
    /// By the hash of its respelled letters. None where two entries have the same.
    respelled: HashMap<u64, Option<EntryId>>,
    pub acids: Acids,
}

impl Speller {
    pub fn new(names: &Names, script: Script) -> Self {
        let mut speller = Self {
            shelves: (0..=LONGEST).map(|_| TypoCandidates::default()).collect(),
            sequences: HashMap::default(),
            vocabulary: HashMap::default(),
            respelled: HashMap::default(),
            acids: if script == Script::Korean {
                Acids::new(names)
            } else {
                Acids::default()
            },
        };
        let is_own = |pattern: &&Pattern| {
            pattern.source != Source::TypoRule
                && Script::of(&pattern.meanings[0].spelling) == script
        };
        for pattern in names.patterns.iter().filter(is_own) {
            let meanings = if pattern.is_ambiguous() {
                pattern.meanings.len()
            } else {
                1
            };
            for meaning in &pattern.meanings[..meanings] {
                if meaning.spelling.is_ascii() {
                    for word in meaning.spelling.split(|glyph| !is_letter(glyph)) {
                        speller.learn(word);
                    }
                }
                let letters = respell(&meaning.spelling.replace(|glyph| !is_letter(glyph), ""));
                let entry = speller
                    .respelled
                    .entry(hash(&letters))
                    .or_insert(Some(meaning.entry));
                entry.take_if(|earlier| *earlier != meaning.entry);
                if letters.len() > LONGEST {
                    continue;
                }
                for sequence in sequences(&letters) {
                    *speller.sequences.entry(sequence).or_default() += 1;
                }
                speller.shelves[letters.len()].add(Listed {
                    sounds: sounds(&letters),
                    letters: letters.into(),
                    entry: meaning.entry,
                    is_everyday: pattern.source == Source::CommonName,
                });
            }
        }
        for word in PLANTS
            .common
            .values()
            .flatten()
            .flat_map(|name| name.split(' '))
        {
            speller.learn(word);
        }
        speller
    }

    fn learn(&mut self, word: &str) {
        *self.vocabulary.entry(hash_word(word)).or_default() += 1;
    }

    /// The lists have slips of their own, so a long word that few names have may be one, where
    /// others back that up.
    fn is_real(&self, word: &str, is_alone: bool) -> bool {
        const RARE: u32 = 3;
        let names = self.vocabulary.get(&hash_word(word)).copied().unwrap_or(0);
        names
            > if word.len() >= LONG_LATIN_WORD && !is_alone {
                RARE
            } else {
                0
            }
    }

    /// The entry that has these folded letters in another transliteration.
    pub fn in_other_spelling(&self, folded: &str) -> Option<EntryId> {
        self.spelled(&respell(folded))
    }

    fn spelled(&self, letters: &[char]) -> Option<EntryId> {
        *self.respelled.get(&hash(letters))?
    }

    /// The entry that these folded letters clearly mean.
    pub fn correct_korean(&self, folded: &str) -> Option<EntryId> {
        let typed = respell(folded);
        if let Some(&entry) = self.respelled.get(&hash(&typed)) {
            return entry;
        }
        let most_jamo = if typed.len() <= 3 { 1 } else { SYLLABLE };
        // A wrong syllable spoils three sequences at most, so most words that are no names need no
        // search.
        let unheard = sequences(&typed)
            .filter(|&sequence| self.count(sequence) == 0)
            .count();
        let in_one_syllable = || {
            (unheard <= SYLLABLE && typed.len() > 1)
                .then(|| self.clearly_nearest(&typed, 1, most_jamo))?
        };
        let may_have_two = typed.len() > SYLLABLE + 1
            && (1..=2 * SYLLABLE).contains(&unheard)
            && unheard + 2 <= typed.len();
        let nearest = in_one_syllable()
            .or_else(|| may_have_two.then(|| self.clearly_nearest(&typed, 2, most_jamo))?);
        let slip = nearest.filter(|&(distance, listed)| {
            distance == 0 || self.is_slip(&typed, &listed.letters, distance)
        });
        let stuttered = || self.spelled(&without_stutter(&typed)?);
        let echoed = || self.spelled(&without_echoes(&typed)?);
        slip.map(|(_, listed)| listed.entry)
            .or_else(stuttered)
            .or_else(echoed)
    }

    /// The entry that these words clearly mean. A word that some name has is taken as it stands.
    pub fn correct_latin(&self, words: &Phrase) -> Option<EntryId> {
        let typed = respell(&words.letters());
        let is_alone = words.words().count() == 1;
        let is_real = |word: &&str| self.is_real(word, is_alone);
        let slips_allowed = |word: &str| match word.len() {
            TWO_SLIPS.. => 2,
            // The name's other words show which one is meant.
            SHORTEST_LATIN.. if words.words().any(|other| is_real(&other)) => 2,
            _ => usize::from(typed.len() >= SHORTEST_LATIN && word.len() >= SHORTEST_LATIN_WORD),
        };
        let most = words
            .words()
            .filter(|word| !is_real(word))
            .map(slips_allowed)
            .sum::<usize>()
            .min(2);
        if most == 0 || self.respelled.contains_key(&hash(&typed)) {
            return self.spelled(&typed);
        }
        let (distance, listed) = self.clearly_nearest(&typed, most, most)?;
        let name = String::from_iter(&listed.letters);
        let keeps_real_words = words
            .words()
            .filter(is_real)
            .all(|word| name.contains(&String::from_iter(respell(word))));
        let first_word = words.words().next().unwrap_or_default();
        // Yarrow is not marrow, and ethyl is not methyl.
        let (from, to) = difference(&typed, &listed.letters);
        let is_one_slip_in_long_word =
            distance == 1 && first_word.len() >= LONG_LATIN_WORD && to != ['m'] && from != ['m'];
        let keeps_start = typed.first() == listed.letters.first() || is_one_slip_in_long_word;
        // Two letters in a row are a part of a word, such as the do of dodecyl.
        if distance == 2
            && ((from.len(), to.len()) == (0, 2)
                || (from.len(), to.len()) == (2, 0)
                || sequences(&typed).all(|sequence| self.count(sequence) > 0))
        {
            return None;
        }
        let is_slip = !listed.is_everyday
            && keeps_meaning(&typed, &listed.letters)
            && keeps_class(&typed, &listed.letters);
        (keeps_real_words && keeps_start && is_slip).then_some(listed.entry)
    }

    /// The nearest name and its distance, unless a name of another entry is as near.
    fn clearly_nearest(
        &self,
        typed: &[char],
        letters: usize,
        most_jamo: usize,
    ) -> Option<(usize, &Listed)> {
        let near = self.within(typed, letters, most_jamo);
        let (distance, best) = *near.first()?;
        let rival = near.iter().find(|(_, other)| other.entry != best.entry);
        rival
            .is_none_or(|&(other, _)| other > distance)
            .then_some((distance, best))
    }

    pub fn nearest(&self, folded: &str, limit: usize) -> Vec<EntryId> {
        let typed = respell(folded);
        let mut seen = HashSet::default();
        let near = self.within(&typed, (typed.len() / 3).clamp(1, 5), usize::MAX);
        near.iter()
            .map(|(_, listed)| listed.entry)
            .filter(|&entry| seen.insert(entry))
            .take(limit)
            .collect()
    }

    /// The names at most so many letters and so many jamo away, nearest first, with their distances
    /// in jamo.
    fn within(&self, typed: &[char], letters: usize, most_jamo: usize) -> Vec<(usize, &Listed)> {
        let mut near = Vec::new();
        if typed.len() > LONGEST {
            return near;
        }
        let latin = is_latin(typed);
        let wanted = signature(typed);
        // An edit removes and adds one syllable, or in Latin up to three pairs of letters.
        let (removed, differing) = if latin {
            (3 * letters, 6 * letters)
        } else {
            (letters, 2 * letters)
        };
        let lengths = typed.len().saturating_sub(letters)..=LONGEST.min(typed.len() + letters);
        let alike = self.shelves[lengths]
            .iter()
            .flat_map(|shelf| shelf.lacking(wanted, removed));
        let heard = sounds(typed);
        let few = |bits: u64| bits.count_ones() as usize <= most_jamo;
        let alike =
            alike.filter(|(_, listed)| few(listed.sounds & !heard) && few(heard & !listed.sounds));
        for (_, listed) in
            alike.filter(|(bits, _)| (bits ^ wanted).count_ones() as usize <= differing)
        {
            let (from, to) = difference(typed, &listed.letters);
            let distance =
                edits(from, to, letters).and_then(|_| edits(&jamo(from), &jamo(to), most_jamo));
            near.extend(distance.map(|distance| (distance, listed)));
        }
        near.sort_by_key(|(distance, listed)| (*distance, listed.entry));
        near
    }

    fn is_slip(&self, typed: &[char], listed: &[char], distance: usize) -> bool {
        let (from, to) = difference(typed, listed);
        let latin = |letters: &[char]| {
            String::from_iter(letters.iter().filter(|&&letter| !is_hangul(letter)))
        };
        if !keeps_meaning(typed, listed) || latin(from) != latin(to) {
            return false;
        }
        let typed_sequences: Vec<u64> = sequences(typed).collect();
        let listed_sequences: Vec<u64> = sequences(listed).collect();
        let counts = |own: &[u64], other: &[u64]| -> Vec<u32> {
            own.iter()
                .filter(|sequence| !other.contains(sequence))
                .map(|&sequence| self.count(sequence))
                .collect()
        };
        let broken = counts(&typed_sequences, &listed_sequences);
        let restored = counts(&listed_sequences, &typed_sequences);
        // ㅡ only carries a consonant: 바쿠치오르 is 바쿠치올.
        let voiced = |letters: &[char]| {
            Vec::from_iter(jamo(letters).into_iter().filter(|&sound| sound != 'ᅳ'))
        };
        if stem_length(listed) > SYLLABLE && voiced(typed) == voiced(listed) {
            return true;
        }
        // In a long name, one sound that is far rarer there than the listed one is a slip.
        let rarest = |counts: &[u32]| counts.iter().copied().min().unwrap_or(0);
        let is_inside = typed.first() == listed.first();
        let is_long = stem_length(listed) >= LONG_KOREAN;
        let is_far_rarer = rarest(&broken) * RARER <= rarest(&restored)
            || broken.iter().filter(|&&count| count == 0).count() > 1;
        let is_shared =
            restored.iter().any(|&count| count > 2) || broken.iter().all(|&count| count == 0);
        if is_long && is_inside && distance == 1 && is_far_rarer && is_shared {
            return true;
        }
        // Chemical names are made of a few hundred words, so one that no name has is a slip.
        // Plants' names are not.
        let is_chemical = stem_length(listed) == listed.len() && listed.len() >= LONG_KOREAN;
        let is_one_syllable = distance <= 2 || from.is_empty() || to.is_empty();
        // What many names have is a word of its own, as 멘틸 is beside 메틸.
        let commonest = |counts: &[u32]| counts.iter().copied().max().unwrap_or(0);
        let is_no_word = (commonest(&broken) * 4).max(3) <= commonest(&restored)
            || commonest(&broken) == 0 && distance == 1;
        let unheard = broken.iter().filter(|&&count| count == 0).count();
        if is_chemical
            && is_one_syllable
            && is_no_word
            && (unheard > 1
                || (unheard == 1 && (distance == 1 || listed.len() >= VERY_LONG_KOREAN)))
        {
            return true;
        }
        if !broken.contains(&0) {
            return false;
        }
        // What other names also have is a word of its own (멘틸 beside 메틸), unless it is far rarer.
        let start = typed.iter().zip(listed).take_while(|(a, b)| a == b).count();
        let around = typed_sequences[start.min(typed.len() - 1)..]
            .iter()
            .take(from.len().max(1));
        let heard_in = around
            .map(|&sequence| self.count(sequence))
            .max()
            .unwrap_or(0);
        let heard_beside = broken.into_iter().max().unwrap_or(0);
        let shared_by = restored.into_iter().max().unwrap_or(0);
        if heard_in > 2 || shared_by < 8 * heard_in || shared_by < heard_beside {
            return false;
        }
        // One syllable is enough for an ingredient of a ferment (효모/쌀발효물), so an extra one is no
        // slip there.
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
            5..=8 => {
                distance == 1
                    || ((dropped || (one_syllable && distance == 2)) && shared_by >= 4 && !at_start)
            }
            _ => distance == 1 || dropped || (distance == 2 && shared_by >= 4),
        }
    }

    /// Whether listed names have the letters around the joint of these two, as they have for 피이지-10
    /// 다이메티콘.
    pub fn joins_as_names_do(&self, left: &str, right: &str) -> bool {
        let left = respell(left);
        let right = respell(right);
        let reach = sequence_width(&left) - 1;
        let joint = [
            &left[left.len().saturating_sub(reach)..],
            &right[..reach.min(right.len())],
        ]
        .concat();
        joint
            .windows(reach + 1)
            .all(|window| self.count(hash(window)) > 0)
    }

    /// Whether many longer names start with this one, as with 다이메티콘.
    pub fn starts_many_names(&self, folded: &str) -> bool {
        let start = respell(folded);
        self.longer_than(&start)
            .filter(|listed| listed.letters.starts_with(&start))
            .nth(7)
            .is_some()
    }

    /// Whether some name is this one with a number after it, as Ceramide 3 is.
    pub fn is_numbered(&self, folded: &str) -> bool {
        let start = respell(folded);
        let is_numbered = |listed: &Listed| {
            listed
                .letters
                .strip_prefix(start.as_slice())
                .is_some_and(|rest| rest[0].is_ascii_digit())
        };
        self.longer_than(&start).any(is_numbered)
    }

    /// The longer names that may start with these letters.
    fn longer_than(&self, start: &[char]) -> impl Iterator<Item = &Listed> + use<'_> {
        let shelves = self.shelves.iter().skip(start.len() + 1);
        let bits = signature(start);
        shelves
            .flat_map(move |shelf| shelf.lacking(bits, 0))
            .map(|(_, listed)| listed)
    }

    fn count(&self, sequence: u64) -> u32 {
        self.sequences.get(&sequence).copied().unwrap_or(0)
    }
}

fn sequence_width(letters: &[char]) -> usize {
    if is_latin(letters) { 5 } else { 3 }
}

fn hash_word(word: &str) -> u64 {
    FixedState::with_seed(0).hash_one(word)
}

/// Hashes of every three syllables or five Latin letters in a row.
fn sequences(letters: &[char]) -> impl Iterator<Item = u64> + use<> {
    let width = sequence_width(letters);
    let framed = [&[EDGE], letters, &[EDGE]].concat();
    (width..=framed.len()).map(move |end| hash(&framed[end - width..end]))
}
