//! Every spelling of every entry, in one automaton.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind as Search};
use foldhash::{HashMap, HashMapExt};

use crate::dictionary::{Dictionary, DictionaryError, EntryId};
use crate::fold::{Text, fold_each, fold_name, is_hangul, is_letter, without_brackets};
use crate::reading::MatchKind;
use crate::rules::SYNONYMS;

/// Where a spelling comes from. Where two fold to the same letters, the earlier source wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Override,
    Standard,
    English,
    /// Before INCI names, which are wrong for a few colourants.
    BuiltIn,
    Inci,
    Former,
    Added,
    CommonName,
    TypoRule,
}

impl Source {
    pub fn kind(self) -> MatchKind {
        match self {
            Self::Standard | Self::English | Self::Inci => MatchKind::Exact,
            Self::Override | Self::Added => MatchKind::Custom,
            Self::BuiltIn | Self::CommonName => MatchKind::Synonym,
            Self::Former => MatchKind::FormerName,
            Self::TypoRule => MatchKind::Corrected,
        }
    }
}

/// A sequence of letters, and what it can mean.
pub struct Pattern {
    pub letters: u32,
    pub source: Source,
    /// The plainest first.
    pub meanings: Vec<Meaning>,
}

pub struct Meaning {
    pub entry: EntryId,
    /// Folded, with its punctuation.
    pub spelling: Box<str>,
}

impl Pattern {
    /// Whether choosing among the meanings would be a guess.
    pub fn is_ambiguous(&self) -> bool {
        self.meanings.len() > 1 && matches!(self.source, Source::Former | Source::CommonName)
    }
}

pub struct Names {
    pub standard: Vec<String>,
    pub patterns: Vec<Pattern>,
    /// Folded `(raw, fix)` pairs to replace inside a piece, longest first.
    pub substring_rules: Vec<(String, String)>,
    by_key: HashMap<Box<[u8]>, u32>,
    automaton: AhoCorasick,
}

/// A pattern that was found, between two positions of [`Text::letters`].
#[derive(Clone, Copy)]
pub struct Found {
    pub pattern: u32,
    pub start: usize,
    pub end: usize,
}

impl Names {
    pub fn new(dictionary: &Dictionary) -> Result<Self, DictionaryError> {
        if dictionary.entries.is_empty() {
            return Err(DictionaryError::Empty);
        }
        let mut table = Table::default();
        table.add_entries(dictionary);
        table.add_custom_names(dictionary)?;
        let substring_rules = table.add_typo_rules(dictionary)?;
        let Table { standard, mut patterns, by_key } = table;
        for pattern in patterns.iter_mut().filter(|pattern| pattern.meanings.len() > 1) {
            pattern.meanings.sort_by_key(|meaning| (standard[meaning.entry.index()].chars().count(), meaning.entry));
        }

        let mut keys: Vec<&[u8]> = vec![&[]; patterns.len()];
        for (key, &pattern) in &by_key {
            keys[pattern as usize] = key;
        }
        let automaton = AhoCorasick::builder()
            .match_kind(Search::Standard)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .prefilter(false)
            .build(keys)?;
        Ok(Self { standard, patterns, substring_rules, by_key, automaton })
    }

    /// The pattern with exactly these folded letters.
    pub fn get(&self, letters: impl Iterator<Item = char>) -> Option<&Pattern> {
        self.by_key.get(key_of(letters).as_slice()).map(|&pattern| &self.patterns[pattern as usize])
    }

    /// Every occurrence of every pattern, in the order of their ends.
    pub fn find_all(&self, text: &Text) -> Vec<Found> {
        let mut haystack = Vec::with_capacity(text.letters.len() * 2);
        let mut letters_through = Vec::with_capacity(text.letters.len() * 2);
        for (index, &glyph) in text.letters.iter().enumerate() {
            encode(text.glyphs[glyph as usize], &mut haystack);
            letters_through.resize(haystack.len(), index as u32 + 1);
        }
        let found = self.automaton.find_overlapping_iter(&haystack).map(|found| {
            let pattern = found.pattern().as_u32();
            let end = letters_through[found.end() - 1] as usize;
            Found { pattern, start: end - self.patterns[pattern as usize].letters as usize, end }
        });
        found.collect()
    }
}

#[derive(Default)]
struct Table {
    standard: Vec<String>,
    patterns: Vec<Pattern>,
    by_key: HashMap<Box<[u8]>, u32>,
}

impl Table {
    fn add_entries(&mut self, dictionary: &Dictionary) {
        let mut by_name = HashMap::with_capacity(dictionary.entries.len());
        for (index, entry) in dictionary.entries.iter().enumerate() {
            self.standard.push(entry.name.clone());
            // Two rows with one standard name are one ingredient.
            let id = *by_name.entry(entry.name.as_str()).or_insert(EntryId(index as u32));
            self.add(&entry.name, id, Source::Standard);
            self.add(&entry.english_name, id, Source::English);
            if entry.english_name.contains('(') {
                self.add(&without_brackets(&entry.english_name), id, Source::Inci);
                self.add(&common_name(&entry.english_name).replace(')', ""), id, Source::CommonName);
            }
            if !entry.inci_name.eq_ignore_ascii_case(&entry.english_name) {
                self.add(&entry.inci_name, id, Source::Inci);
            }
            for former in &entry.former_names {
                self.add(former, id, Source::Former);
                if former.is_ascii() && former.contains('(') {
                    self.add(&without_brackets(former), id, Source::Former);
                }
            }
        }
        for (standard, synonyms) in &SYNONYMS.ingredients {
            if let Some(id) = self.entry_named(standard) {
                for synonym in synonyms {
                    self.add(synonym, id, Source::BuiltIn);
                }
            }
        }
    }

    fn add_custom_names(&mut self, dictionary: &Dictionary) -> Result<(), DictionaryError> {
        for custom in &dictionary.custom {
            check_not_blank("custom name", &custom.raw, &custom.standard)?;
            let listed = self.standard.iter().position(|name| *name == custom.standard);
            let known = listed.map(|index| EntryId(index as u32));
            let id = known.or_else(|| self.entry_named(&custom.standard)).unwrap_or_else(|| {
                let id = EntryId(self.standard.len() as u32);
                self.standard.push(custom.standard.clone());
                self.add(&custom.standard, id, Source::Added);
                id
            });
            self.add(&custom.raw, id, if custom.overrides { Source::Override } else { Source::Added });
        }
        Ok(())
    }

    /// A rule whose fix is a name becomes a spelling of the lowest rank, so it cannot touch a valid name.
    fn add_typo_rules(&mut self, dictionary: &Dictionary) -> Result<Vec<(String, String)>, DictionaryError> {
        let mut substring_rules = Vec::new();
        for rule in &dictionary.typo_rules {
            check_not_blank("typo rule", &rule.raw, &rule.raw)?;
            if let Some(id) = self.entry_named(&rule.fix) {
                self.add(&rule.raw, id, Source::TypoRule);
            }
            let (raw, fix) = (fold_name(&rule.raw), fold_name(&rule.fix));
            if !rule.whole_word && raw != fix {
                substring_rules.push((raw, fix));
            }
        }
        substring_rules.sort_by_key(|(raw, _)| std::cmp::Reverse(raw.chars().count()));
        Ok(substring_rules)
    }

    fn entry_named(&self, name: &str) -> Option<EntryId> {
        let pattern = &self.patterns[*self.by_key.get(key_of(fold_name(name).chars()).as_slice())? as usize];
        (!pattern.is_ambiguous()).then(|| pattern.meanings[0].entry)
    }

    fn add(&mut self, name: &str, entry: EntryId, source: Source) {
        let mut spelling = String::with_capacity(name.len());
        fold_each(name.trim(), |glyph, _| spelling.push(glyph));
        let letters = spelling.chars().filter(|&glyph| is_letter(glyph));
        let (count, key) = (letters.clone().count() as u32, key_of(letters));
        if key.is_empty() {
            return;
        }
        let next = self.patterns.len() as u32;
        let index = *self.by_key.entry(key.into()).or_insert(next);
        if index == next {
            self.patterns.push(Pattern { letters: count, source, meanings: Vec::with_capacity(1) });
        }
        let pattern = &mut self.patterns[index as usize];
        if source < pattern.source {
            pattern.source = source;
            pattern.meanings.clear();
        }
        if source == pattern.source && pattern.meanings.iter().all(|meaning| meaning.entry != entry) {
            pattern.meanings.push(Meaning { entry, spelling: spelling.into() });
        }
    }
}

fn check_not_blank(kind: &'static str, raw: &str, target: &str) -> Result<(), DictionaryError> {
    if fold_name(raw).is_empty() || fold_name(target).is_empty() {
        return Err(DictionaryError::Blank { kind, raw: raw.into(), target: target.into() });
    }
    Ok(())
}

/// `Avocado) Oil` of `Persea Gratissima (Avocado) Oil`; empty for a name of another shape.
fn common_name(english: &str) -> &str {
    match english.split_once(" (") {
        Some((binomial, rest)) if binomial.split(' ').count() <= 3 && !english.contains('/') && rest.contains(") ") => {
            rest
        }
        _ => "",
    }
}

fn key_of(letters: impl Iterator<Item = char>) -> Vec<u8> {
    let mut key = Vec::with_capacity(32);
    letters.for_each(|letter| encode(letter, &mut key));
    key
}

/// Two bytes for a Hangul syllable where UTF-8 has three, which makes the automaton a third smaller.
/// First and later bytes differ, so a match never starts inside a letter.
fn encode(letter: char, bytes: &mut Vec<u8>) {
    const BASE: u32 = 106;
    const FIRST: u32 = 36;
    const LATER: u32 = FIRST + BASE;
    let code = letter as u32;
    if is_hangul(letter) {
        let syllable = code - '가' as u32;
        bytes.extend([(FIRST + syllable / BASE) as u8, (LATER + syllable % BASE) as u8]);
    } else if let Some(digit) = letter.to_digit(36) {
        bytes.push(digit as u8);
    } else {
        bytes.push(u8::MAX);
        bytes.extend([code / (BASE * BASE), code / BASE % BASE, code % BASE].map(|digit| (LATER + digit) as u8));
    }
}
