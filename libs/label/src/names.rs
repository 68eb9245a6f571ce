//! Every spelling of every entry, by its letters.

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::dictionary::EntryId;
use crate::fold::fold_name;
use crate::part::{Hit, Role};
use crate::reading::MatchKind;
use crate::source::Source;

impl Source {
    pub fn kind(self) -> MatchKind {
        match self {
            Self::Standard | Self::English | Self::Inci | Self::Supplement => MatchKind::Exact,
            Self::Override | Self::Added => MatchKind::Custom,
            Self::BuiltIn | Self::OtherName | Self::Everyday | Self::CommonName => {
                MatchKind::Synonym
            }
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
    /// A longer name has this one before or after a comma of its own.
    pub is_beside_comma: bool,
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

/// `table` builds it.
#[derive(Default)]
pub struct Names {
    pub standard: Vec<String>,
    pub patterns: Vec<Pattern>,
    /// Places in `patterns`, by their letters.
    pub by_letters: HashMap<Box<str>, u32>,
    /// The members of each entry that stands for several, such as iron oxides.
    pub groups: HashMap<EntryId, Vec<EntryId>>,
    /// Pairs of entries that some list calls by one name, the lesser first.
    pub kin: HashSet<(EntryId, EntryId)>,
    /// The entries of the lists of these names in the rules.
    pub actives: HashSet<EntryId>,
    pub bases: HashSet<EntryId>,
    pub mixtures: HashSet<EntryId>,
    pub substring_rules: Option<SubstringRules>,
}

pub struct SubstringRules {
    /// Folded `(raw, fix)` pairs to replace inside a piece, longest first.
    pub rules: Vec<(String, String)>,
    pub raws: AhoCorasick,
}

impl Names {
    /// The pattern with exactly these folded letters.
    pub fn get(&self, letters: &str) -> Option<&Pattern> {
        self.by_letters
            .get(letters)
            .map(|&pattern| &self.patterns[pattern as usize])
    }

    /// The letters of each pattern, and its place.
    pub fn keys(&self) -> impl Iterator<Item = (&str, u32)> {
        self.by_letters
            .iter()
            .map(|(letters, pattern)| (&**letters, *pattern))
    }

    /// The one entry that goes by this name.
    pub fn entry_named(&self, name: &str) -> Option<EntryId> {
        self.get(&fold_name(name))
            .filter(|pattern| !pattern.is_ambiguous())
            .map(|pattern| pattern.meanings[0].entry)
    }

    /// What a spelling means, with the meaning at this place preferred.
    pub fn role_of(&self, pattern: &Pattern, meaning: u32) -> Role {
        let entries = pattern.meanings.iter().map(|meaning| meaning.entry);
        if pattern.is_ambiguous() {
            return Role::Unknown(entries.collect());
        }
        let mut hit = Hit::new(pattern.meanings[meaning as usize].entry, pattern.source);
        if pattern.meanings.len() > 1 {
            hit.alternatives = entries.filter(|&entry| entry != hit.entry).collect();
        } else if pattern.source >= Source::BuiltIn {
            hit.alternatives = self.members(hit.entry).to_vec();
        }
        Role::Ingredient(hit)
    }

    pub fn members(&self, entry: EntryId) -> &[EntryId] {
        self.groups.get(&entry).map_or(&[], Vec::as_slice)
    }

    pub fn are_kin(&self, one: EntryId, other: EntryId) -> bool {
        one == other || self.kin.contains(&(one.min(other), one.max(other)))
    }

    /// These folded letters after the longest substring rule that applies to them.
    pub fn fixed(&self, letters: &str) -> Option<String> {
        let SubstringRules { rules, raws } = self.substring_rules.as_ref()?;
        let (raw, fix) = &rules[raws
            .find_overlapping_iter(letters)
            .map(|found| found.pattern())
            .min()?];
        Some(letters.replace(raw, fix))
    }
}
