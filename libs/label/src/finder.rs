//! Finds every spelling in a label's letters, in one overlapping Aho-Corasick pass.
//!
//! There is an automaton for each script. Each is built when a label first needs it, so that one
//! Korean label does not wait for the English names.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::fold::{Text, has_hangul, is_hangul};
use crate::names::Names;

/// Names have more letters than this, and so do Colour Index numbers.
const SHORTEST_LATIN: usize = 2;
const COLOUR_INDEX_DIGITS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Script {
    /// It has a Hangul syllable.
    Korean,
    Latin,
}

impl Script {
    pub fn of(text: &str) -> Self {
        if has_hangul(text) { Self::Korean } else { Self::Latin }
    }
}

#[derive(Default)]
pub struct Finder {
    automata: [OnceLock<Automaton>; 2],
}

struct Automaton {
    searcher: AhoCorasick,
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
        while let Some(link) = self.links.get(shorter as usize).filter(|link| link.end > letters.end) {
            longer = Some(shorter as usize);
            shorter = link.shorter;
        }
        match longer {
            Some(longer) => self.links[longer].shorter = place,
            None => self.longest[letters.start as usize] = place,
        }
        self.links.push(Link { end: letters.end, pattern, shorter });
    }
}

impl Finder {
    pub fn find(&self, names: &Names, text: &Text) -> Found {
        let mut found =
            Found { longest: vec![NO_LINK; text.letter_count()], links: Vec::with_capacity(text.letter_count() / 2) };
        let latin_runs = latin_runs(&text.letters);
        let is_korean = has_hangul(&text.letters);
        if is_korean && !latin_runs.is_empty() {
            self.warm_up(names);
        }
        if is_korean {
            self.automaton(names, Script::Korean).search(&text.letters, 0, &mut found);
        }
        for (first_letter, run) in latin_runs {
            self.automaton(names, Script::Latin).search(run, first_letter, &mut found);
        }
        found
    }

    /// Builds both automata, side by side.
    pub fn warm_up(&self, names: &Names) {
        if !self.is_warm() {
            std::thread::scope(|scope| {
                scope.spawn(|| self.automaton(names, Script::Latin));
                self.automaton(names, Script::Korean);
            });
        }
    }

    pub fn is_warm(&self) -> bool {
        self.automata.iter().all(|automaton| automaton.get().is_some())
    }

    fn automaton(&self, names: &Names, script: Script) -> &Automaton {
        self.automata[script as usize].get_or_init(|| Automaton::new(names, script))
    }
}

impl Automaton {
    fn new(names: &Names, script: Script) -> Self {
        let mut keys: Vec<(&str, u32)> = names.keys().filter(|(key, _)| Script::of(key) == script).collect();
        // Sorted keys share their prefixes with the key before, which builds faster.
        keys.sort_unstable();
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .prefilter(false)
            .dense_depth(4)
            .build(keys.iter().map(|(key, _)| key))
            .expect("`Names::new` has refused names that are too many for an automaton");
        let with_length = |&(_, pattern): &(&str, u32)| (pattern, names.patterns[pattern as usize].letters);
        Self { searcher, patterns: keys.iter().map(with_length).collect() }
    }

    fn search(&self, letters: &str, first_letter: u32, found: &mut Found) {
        let mut end = first_letter;
        let mut counted = 0;
        for hit in self.searcher.find_overlapping_iter(letters) {
            end += count_letters(&letters.as_bytes()[counted..hit.end()]);
            counted = hit.end();
            let (pattern, length) = self.patterns[hit.pattern()];
            found.add(end - length..end, pattern);
        }
    }
}

fn count_letters(utf8: &[u8]) -> u32 {
    const CONTINUATION: Range<u8> = 0x80..0xc0;
    utf8.iter().map(|byte| u32::from(!CONTINUATION.contains(byte))).sum()
}

/// The stretches without Hangul that could hold a name, each with the place of its first letter.
fn latin_runs(letters: &str) -> Vec<(u32, &str)> {
    let mut runs = Vec::new();
    let mut place = 0;
    for run in letters.split(is_hangul) {
        let is_number = run.bytes().all(|byte| byte.is_ascii_digit());
        if run.len() >= if is_number { COLOUR_INDEX_DIGITS } else { SHORTEST_LATIN } {
            runs.push((place, run));
        }
        place += count_letters(run.as_bytes()) + 1;
    }
    runs
}
