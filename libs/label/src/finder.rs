//! Finds the spellings in a label's letters with Aho-Corasick automata.
//!
//! One overlapping pass finds every name, whatever separates the names or stands around them. It
//! skips only the pieces that are one name between two commas, printed just so: looking those up
//! whole is quicker.
//!
//! There is an automaton for each script. Each is built when a label first needs it, so that one
//! Korean label does not wait for the English names.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton as _;
use aho_corasick::nfa::contiguous::NFA;

use crate::alphabet::{Alphabet, starts_letter};
use crate::fit::{best_fit, ends_at_comma};
use crate::fold::{Text, has_hangul, is_hangul, is_letter};
use crate::names::Names;

/// Names have more letters than this, and so do Colour Index numbers.
const SHORTEST_LATIN: usize = 2;
const COLOUR_INDEX_DIGITS: usize = 5;
/// As long as the `ppm`, `C12-15` or `CI 77891` of a Korean label, which should not wait for an
/// automaton.
const SHORT_RUN: usize = 24;
/// The states this near to the start get a table of all their transitions.
const DENSE_DEPTH: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// It has a Hangul syllable.
    Korean,
    Latin,
}

impl Script {
    pub const BOTH: [Self; 2] = [Self::Korean, Self::Latin];

    pub fn of(text: &str) -> Self {
        if has_hangul(text) {
            Self::Korean
        } else {
            Self::Latin
        }
    }
}

#[derive(Default)]
pub struct Finder {
    automata: [OnceLock<Automaton>; 2],
}

struct Automaton {
    alphabet: Alphabet,
    searcher: NFA,
    /// For each of its patterns, the place in [`Names::patterns`] and the number of letters.
    patterns: Vec<(u32, u32)>,
}

/// The spellings in a label, overlapping ones too, by the letter that they start at.
pub struct Found {
    /// For each letter, the place in `links` of the longest spelling that starts there.
    longest: Vec<u32>,
    links: Vec<Link>,
}

struct Link {
    end: u32,
    pattern: u32,
    /// The place of the next shorter spelling with the same start.
    shorter: u32,
}

const NO_LINK: u32 = u32::MAX;

impl Found {
    /// The end and the pattern of each spelling that starts at this letter, longest first.
    pub fn starting_at(&self, letter: usize) -> impl Iterator<Item = (usize, u32)> {
        let first = self.links.get(self.longest[letter] as usize);
        let links = std::iter::successors(first, |link| self.links.get(link.shorter as usize));
        links.map(|link| (link.end as usize, link.pattern))
    }

    /// Keeps the spellings of one start in order of length, whichever script was searched first.
    fn add(&mut self, letters: Range<u32>, pattern: u32) {
        let place = self.links.len() as u32;
        let mut longer = None;
        let mut shorter = self.longest[letters.start as usize];
        while let Some(link) = self
            .links
            .get(shorter as usize)
            .filter(|link| link.end > letters.end)
        {
            longer = Some(shorter as usize);
            shorter = link.shorter;
        }
        match longer {
            Some(longer) => self.links[longer].shorter = place,
            None => self.longest[letters.start as usize] = place,
        }
        self.links.push(Link {
            end: letters.end,
            pattern,
            shorter,
        });
    }
}

impl Finder {
    pub fn find(&self, names: &Names, text: &Text) -> Found {
        let mut found = Found {
            longest: vec![NO_LINK; text.letter_count()],
            links: Vec::with_capacity(64),
        };
        // The letters before this one are searched.
        let mut searched = 0;
        for (letters, pattern) in whole_names(names, text) {
            self.search(names, text, searched..letters.start, &mut found);
            found.add(letters.start as u32..letters.end as u32, pattern);
            searched = letters.end;
        }
        self.search(names, text, searched..text.letter_count(), &mut found);
        found
    }

    fn search(&self, names: &Names, text: &Text, letters: Range<usize>, found: &mut Found) {
        if letters.is_empty() {
            return;
        }
        let first = letters.start as u32;
        let letters: String = text
            .letters_in(&(text.glyph_of(letters.start)..text.glyph_of(letters.end - 1) + 1))
            .collect();
        if has_hangul(&letters) {
            self.automaton(names, Script::Korean)
                .search(&letters, first, found);
        }
        for (place, run) in latin_runs(&letters) {
            if run.len() <= SHORT_RUN && run.is_ascii() {
                look_up_each_stretch(names, run, first + place, found);
            } else {
                self.automaton(names, Script::Latin)
                    .search(run, first + place, found);
            }
        }
    }

    pub fn warm_up(&self, names: &Names, script: Script) {
        self.automaton(names, script);
    }

    pub fn is_warm(&self, script: Script) -> bool {
        self.automata[script as usize].get().is_some()
    }

    fn automaton(&self, names: &Names, script: Script) -> &Automaton {
        self.automata[script as usize].get_or_init(|| Automaton::new(names, script))
    }
}

impl Automaton {
    fn new(names: &Names, script: Script) -> Self {
        let mut keys: Vec<(&str, u32)> = names
            .keys()
            .filter(|(key, _)| Script::of(key) == script)
            .collect();
        // Sorted keys share their prefixes with the key before, which builds faster.
        keys.sort_unstable();
        let alphabet = Alphabet::of(keys.iter().map(|(key, _)| *key));
        let searcher = NFA::builder()
            .prefilter(false)
            .dense_depth(DENSE_DEPTH)
            .build(keys.iter().map(|(key, _)| alphabet.encode(key)))
            .expect("`Names::new` has refused names that are too many for an automaton");
        let with_length =
            |&(_, pattern): &(&str, u32)| (pattern, names.patterns[pattern as usize].letters);
        Self {
            alphabet,
            searcher,
            patterns: keys.iter().map(with_length).collect(),
        }
    }

    fn search(&self, letters: &str, first_letter: u32, found: &mut Found) {
        let nfa = &self.searcher;
        let mut state = nfa
            .start_state(Anchored::No)
            .expect("this kind of automaton has both starts");
        let mut end = first_letter;
        // Stepping it here spares its iterator's start and stop at each of a label's hundreds of
        // matches.
        for byte in self.alphabet.encode(letters) {
            state = nfa.next_state(Anchored::No, state, byte);
            end += u32::from(starts_letter(byte));
            if nfa.is_match(state) {
                for index in 0..nfa.match_len(state) {
                    let (pattern, length) = self.patterns[nfa.match_pattern(state, index)];
                    found.add(end - length..end, pattern);
                }
            }
        }
    }
}

/// The pieces that are one name up to a comma, by their letters, with the pattern of each.
fn whole_names(names: &Names, text: &Text) -> Vec<(Range<usize>, u32)> {
    let mut keys = String::with_capacity(3 * text.letter_count());
    let mut pieces: Vec<(Range<usize>, Range<usize>)> = Vec::with_capacity(64);
    let mut end = 0;
    // The comma of `1,2` parts no pieces.
    for piece in text
        .glyphs
        .chunk_by(|&last, next| last != ',' || next.is_ascii_digit())
    {
        let start = end;
        let key_start = keys.len();
        for &letter in piece.iter().filter(|&&glyph| is_letter(glyph)) {
            keys.push(letter);
            end += 1;
        }
        pieces.push((start..end, key_start..keys.len()));
    }
    // In a loop of their own, the look-ups wait for memory side by side.
    let look_up = |(letters, key): (Range<usize>, Range<usize>)| {
        Some((letters, *names.by_letters.get(&keys[key])?))
    };
    let mut listed = Vec::with_capacity(pieces.len());
    listed.extend(pieces.into_iter().filter_map(look_up));
    listed.retain(|(letters, pattern)| {
        let pattern = &names.patterns[*pattern as usize];
        let printed = &text.glyphs[text.glyph_of(letters.start)..=text.glyph_of(letters.end - 1)];
        let is_just_so = matches!(best_fit(printed, pattern, || false), Some((0, _)));
        is_just_so && ends_at_comma(text, letters.end) && !pattern.is_beside_comma
    });
    listed
}

fn look_up_each_stretch(names: &Names, run: &str, first_letter: u32, found: &mut Found) {
    for start in 0..run.len() {
        for end in start + 1..=run.len() {
            if let Some(&pattern) = names.by_letters.get(&run[start..end]) {
                found.add(
                    first_letter + start as u32..first_letter + end as u32,
                    pattern,
                );
            }
        }
    }
}

/// The stretches without Hangul that could hold a name, each with the place of its first letter.
fn latin_runs(letters: &str) -> Vec<(u32, &str)> {
    let mut runs = Vec::new();
    let mut place = 0;
    for run in letters.split(is_hangul) {
        let is_number = run.bytes().all(|byte| byte.is_ascii_digit());
        if run.len()
            >= if is_number {
                COLOUR_INDEX_DIGITS
            } else {
                SHORTEST_LATIN
            }
        {
            runs.push((place, run));
        }
        place += run.chars().count() as u32 + 1;
    }
    runs
}
