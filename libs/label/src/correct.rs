//! Corrects typos, and refuses to turn a new ingredient into a listed one.
//!
//! Distance alone cannot tell a slip from another name: 라임 and 타임 are one jamo apart. So a
//! piece is corrected only where it also has a sequence of letters that no listed name has.

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::{HashMap, HashSet};

use crate::EntryId;
use crate::distance::{difference, edits, jamo, sounds};
use crate::fold::{is_hangul, is_letter};
use crate::names::{Names, Source};
use crate::rules::SPELLING;
use crate::shelf::{Listed, Shelf, hash, is_latin, signature};

/// Longer names are recipes of many plants, which differ from each other by little.
const LONGEST: usize = 64;
/// Stands before and after a name in its sequences of letters.
const EDGE: char = '$';
/// The most jamo that a syllable has. No slip changes more.
const SYLLABLE: usize = 3;
/// The letters that a Latin name needs for one slip to be mended, and for two.
const SHORTEST_LATIN: usize = 7;
const LONG_LATIN: usize = 11;

pub struct Speller {
    variants: AhoCorasick,
    first_forms: Vec<&'static str>,
    /// By script (Latin or not), then by length.
    shelves: [Vec<Shelf>; 2],
    /// How many names have each sequence of letters, by its hash.
    sequences: HashMap<u64, u32>,
}

impl Speller {
    pub fn new(names: &Names) -> Self {
        let forms = SPELLING.variants.iter().flat_map(|group| group.iter().map(|form| (form, group[0].as_str())));
        let (forms, first_forms): (Vec<_>, Vec<_>) = forms.unzip();
        let variants = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(forms);
        let mut speller = Self {
            variants: variants.expect("a few dozen short words fit an automaton"),
            first_forms,
            shelves: [(); 2].map(|()| (0..=LONGEST).map(|_| Default::default()).collect()),
            sequences: HashMap::default(),
        };
        for pattern in names.patterns.iter().filter(|pattern| pattern.source != Source::TypoRule) {
            let meanings = if pattern.is_ambiguous() { pattern.meanings.len() } else { 1 };
            for meaning in &pattern.meanings[..meanings] {
                let letters = speller.respell(&meaning.spelling.replace(|glyph| !is_letter(glyph), ""));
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
        speller
    }

    /// The entry that these folded letters clearly mean.
    pub fn correct(&self, folded: &str) -> Option<EntryId> {
        let typed = self.respell(folded);
        let stuttered = || self.within(&without_stutter(&typed)?, 0, 0).first().map(|(_, listed)| listed.entry);
        self.clearly_nearest(&typed).or_else(stuttered)
    }

    fn clearly_nearest(&self, typed: &[char]) -> Option<EntryId> {
        // How far a slip can be from its name, in letters and in jamo.
        let (letters, jamo) = match (is_latin(typed), typed.len()) {
            (false, ..=3) => (2, 1),
            (false, _) => (2, SYLLABLE),
            (true, LONG_LATIN..) => (2, 2),
            (true, length) if length >= SHORTEST_LATIN || typed.contains(&'0') => (1, 1),
            (true, _) => (0, 0),
        };
        let near = self.within(typed, letters, jamo);
        let (distance, best) = *near.first()?;
        let rival = near.iter().find(|(_, other)| other.entry != best.entry);
        if distance == 0 {
            return rival.is_none_or(|&(other, _)| other > 0).then_some(best.entry);
        }
        let is_clear = rival.is_none_or(|&(other, _)| other > distance);
        (is_clear && !best.is_everyday && self.is_slip(typed, &best.letters, distance)).then_some(best.entry)
    }

    pub fn nearest(&self, folded: &str, limit: usize) -> Vec<EntryId> {
        let typed = self.respell(folded);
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
        // The locant of 3-O-에틸아스코빅애씨드 is often typed as a zero.
        if from == ['0'] && to == ['o'] {
            return true;
        }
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
            return typed.len() >= SHORTEST_LATIN && !ends_differ(typed, listed);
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
        let (left, right) = (self.respell(left), self.respell(right));
        let reach = sequence_width(&left) - 1;
        let joint = [&left[left.len().saturating_sub(reach)..], &right[..reach.min(right.len())]].concat();
        joint.windows(reach + 1).all(|window| self.count(hash(window)) > 0)
    }

    /// Whether many longer names start with this one, as with 다이메티콘.
    pub fn starts_many_names(&self, folded: &str) -> bool {
        let start = self.respell(folded);
        let longer = self.shelves[usize::from(is_latin(&start))].iter().skip(start.len() + 1);
        let bits = signature(&start);
        let alike = longer.flat_map(|shelf| shelf.lacking(bits, 0));
        alike.filter(|(_, listed)| listed.letters.starts_with(&start)).nth(7).is_some()
    }

    fn count(&self, sequence: u64) -> u32 {
        self.sequences.get(&sequence).copied().unwrap_or(0)
    }

    fn respell(&self, folded: &str) -> Vec<char> {
        self.variants.replace_all(folded, &self.first_forms).chars().map(with_one_e).collect()
    }
}

/// ㅐ and ㅔ sound alike, and are typed for each other.
fn with_one_e(letter: char) -> char {
    const FINALS: u32 = 28;
    let has_ae = is_hangul(letter) && (letter as u32 - '가' as u32) / FINALS % 21 == 1;
    char::from_u32(letter as u32 + 4 * FINALS).filter(|_| has_ae).unwrap_or(letter)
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
