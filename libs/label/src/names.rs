//! Every spelling of every entry, in one trie.

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashMapExt};
use smallvec::SmallVec;

use crate::dictionary::{Dictionary, DictionaryError, EntryId};
use crate::fold::{Text, fold_name, without_brackets};
use crate::reading::MatchKind;
use crate::rules::SYNONYMS;
use crate::trie::Trie;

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
    /// No meaning is spelled with punctuation or spaces.
    pub is_plain: bool,
    /// The plainest first. Nearly always there is one.
    pub meanings: SmallVec<[Meaning; 1]>,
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
    substring_rules: Vec<(String, String)>,
    raws: AhoCorasick,
    /// Its values are places in `patterns`.
    pub trie: Trie,
}

impl Names {
    pub fn new(dictionary: &Dictionary) -> Result<Self, DictionaryError> {
        if dictionary.entries.is_empty() {
            return Err(DictionaryError::Empty);
        }
        let mut table = Table { by_key: HashMap::with_capacity(3 * dictionary.entries.len()), ..Table::default() };
        table.add_entries(dictionary);
        table.add_custom_names(dictionary)?;
        let substring_rules = table.add_typo_rules(dictionary)?;
        let Table { standard, mut patterns, by_key } = table;
        for Pattern { letters, is_plain, meanings, .. } in &mut patterns {
            meanings.sort_by_key(|meaning| (standard[meaning.entry.index()].chars().count(), meaning.entry));
            *is_plain = meanings.iter().all(|meaning| meaning.spelling.chars().count() == *letters as usize);
        }
        let trie = Trie::new(by_key.iter().map(|(key, pattern)| (&**key, *pattern)).collect());
        let raws = AhoCorasick::new(substring_rules.iter().map(|(raw, _)| raw))?;
        Ok(Self { standard, patterns, substring_rules, raws, trie })
    }

    /// These folded letters after the longest substring rule that applies to them.
    pub fn fixed(&self, letters: &str) -> Option<String> {
        let (raw, fix) =
            &self.substring_rules[self.raws.find_overlapping_iter(letters).map(|found| found.pattern()).min()?];
        Some(letters.replace(raw, fix))
    }

    /// The pattern with exactly these folded letters.
    pub fn get(&self, letters: impl Iterator<Item = char>) -> Option<&Pattern> {
        self.trie.get(&Vec::from_iter(letters)).map(|pattern| &self.patterns[pattern as usize])
    }
}

#[derive(Default)]
struct Table {
    standard: Vec<String>,
    patterns: Vec<Pattern>,
    by_key: HashMap<Box<[char]>, u32>,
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
        let pattern = &self.patterns[*self.by_key.get(&Box::from_iter(fold_name(name).chars()))? as usize];
        (!pattern.is_ambiguous()).then(|| pattern.meanings[0].entry)
    }

    fn add(&mut self, name: &str, entry: EntryId, source: Source) {
        let Text { glyphs, letters: key, .. } = Text::fold(name.trim());
        if key.is_empty() {
            return;
        }
        let next = self.patterns.len() as u32;
        let index = *self.by_key.entry(key.as_slice().into()).or_insert(next);
        if index == next {
            self.patterns.push(Pattern {
                letters: key.len() as u32,
                source,
                is_plain: false,
                meanings: SmallVec::new(),
            });
        }
        let pattern = &mut self.patterns[index as usize];
        if source < pattern.source {
            pattern.source = source;
            pattern.meanings.clear();
        }
        if source == pattern.source && pattern.meanings.iter().all(|meaning| meaning.entry != entry) {
            pattern.meanings.push(Meaning { entry, spelling: String::from_iter(glyphs).into() });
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
