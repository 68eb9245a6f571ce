//! Gathers the spellings of a dictionary, its supplement and the built-in rules into [`Names`].

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashMapExt, HashSet};
use smallvec::SmallVec;

use crate::botany;
use crate::dictionary::{Dictionary, DictionaryError, Entry, EntryId, MAX_NAME_BYTES, Supplement};
use crate::fold::{fold_name, fold_spelling, is_letter, without_brackets};
use crate::names::{Meaning, Names, Pattern, SubstringRules};
use crate::rules::{SYNONYMS, WORDS};
use crate::source::Source;

pub fn build(dictionary: &Dictionary, supplement: &Supplement) -> Result<Names, DictionaryError> {
    if dictionary.entries.is_empty() {
        return Err(DictionaryError::Empty);
    }
    let mut names = Names::default();
    let expected = 3 * dictionary.entries.len() + supplement.entries.len();
    names.by_letters.reserve(expected);
    names.patterns.reserve(expected);
    names.standard.extend(
        dictionary
            .entries
            .iter()
            .chain(&supplement.entries)
            .map(|entry| entry.name.clone()),
    );

    let ids = names.add_entries(&dictionary.entries);
    for other in &supplement.names {
        if let Some(&id) = ids.get(other.entry) {
            names.add_english(&other.name, id, Source::OtherName);
        }
    }
    // Once so that the supplement gives way to them, and once for the entries that only it has.
    names.add_synonyms();
    for (entry, id) in supplement.entries.iter().zip(ids.len() as u32..) {
        names.add_supplementary(entry, EntryId(id));
    }
    names.add_synonyms();
    names.add_groups();
    names.add_kin();
    names.add_custom_names(dictionary)?;
    names.add_typo_rules(dictionary)?;
    names.finish()?;
    Ok(names)
}

impl Names {
    /// Gives each entry's id. Two rows with one standard name are one ingredient.
    fn add_entries(&mut self, entries: &[Entry]) -> Vec<EntryId> {
        let mut by_name = HashMap::with_capacity(entries.len());
        let mut ids = Vec::with_capacity(entries.len());
        for (entry, index) in entries.iter().zip(0..) {
            let id = *by_name.entry(entry.name.as_str()).or_insert(EntryId(index));
            ids.push(id);
            self.add(&entry.name, id, Source::Standard);
            // The law still writes 에칠 and 메칠, and labels no longer do.
            if entry.name.contains('칠') {
                self.add(
                    &entry.name.replace("에칠", "에틸").replace("메칠", "메틸"),
                    id,
                    Source::OtherName,
                );
            }
            self.add_english(&entry.english_name, id, Source::English);
            if !entry.inci_name.eq_ignore_ascii_case(&entry.english_name) {
                self.add(&entry.inci_name, id, Source::Inci);
            }
            for former in &entry.former_names {
                self.add_english(former, id, Source::Former);
            }
        }
        ids
    }

    /// `Persea Gratissima (Avocado) Oil` is also printed without its brackets, or as `Avocado Oil`.
    fn add_english(&mut self, name: &str, id: EntryId, source: Source) {
        self.add(name, id, source);
        if has_common_name(name) {
            self.add(&without_brackets(name), id, source.max(Source::Inci));
            self.add(&common_name(name).replace(')', ""), id, Source::CommonName);
        }
    }

    fn add_supplementary(&mut self, entry: &Entry, id: EntryId) {
        let letters = fold_name(&entry.name);
        // Unlike colourants share American names, such as Iron Oxides.
        let american = if is_colour_index(&letters) {
            ""
        } else {
            &entry.english_name
        };
        let is_listed = |pattern: &&Pattern| pattern.source <= Source::Supplement;
        let listed = self.get(&letters).filter(is_listed);
        if listed.is_some() && american.is_empty() {
            return;
        }
        let under_other_plant_name = || {
            let patterns = botany::other_spellings(&letters).filter_map(|other| self.get(&other));
            patterns
                .into_iter()
                .find(|pattern| pattern.source < Source::Supplement)
        };
        let listed = listed
            .or_else(|| self.get(&fold_name(american)).filter(is_listed))
            .or_else(under_other_plant_name);
        let (id, source) = match listed {
            Some(pattern) if pattern.is_ambiguous() => return,
            Some(pattern) => (pattern.meanings[0].entry, Source::OtherName),
            None => (id, Source::Supplement),
        };
        self.add(&entry.name, id, source);
        self.add_english(american, id, source);
    }

    fn add_synonyms(&mut self) {
        for (table, source) in [
            (&SYNONYMS.ingredients, Source::BuiltIn),
            (&SYNONYMS.everyday, Source::Everyday),
        ] {
            for (standard, synonyms) in table {
                let Some(id) = self.entry_named(standard) else {
                    continue;
                };
                for synonym in synonyms {
                    self.add(synonym, id, source);
                }
            }
        }
    }

    fn add_groups(&mut self) {
        for group in &SYNONYMS.groups {
            let members: Vec<EntryId> = group
                .members
                .iter()
                .filter_map(|name| self.entry_named(name))
                .collect();
            if members.is_empty() {
                continue;
            }
            let id = match self.get(&fold_name(&group.name)) {
                Some(pattern) if pattern.source == Source::Supplement => pattern.meanings[0].entry,
                Some(pattern) if pattern.source <= Source::English => continue,
                _ => self.new_entry(&group.name),
            };
            for name in group.also_called.iter().chain([&group.name]) {
                self.add(name, id, Source::BuiltIn);
            }
            self.groups.insert(id, members);
        }
    }

    fn add_kin(&mut self) {
        for names in &SYNONYMS.same_substances {
            let entries = self.entries_named(names);
            let pairs = entries
                .iter()
                .flat_map(|&one| entries.iter().map(move |&other| (one, other)));
            self.kin.extend(pairs.filter(|(one, other)| one < other));
        }
    }

    fn add_custom_names(&mut self, dictionary: &Dictionary) -> Result<(), DictionaryError> {
        if dictionary.custom.is_empty() {
            return Ok(());
        }
        let places = dictionary.entries.iter().enumerate().rev();
        let listed: HashMap<&str, usize> = places
            .map(|(place, entry)| (entry.name.as_str(), place))
            .collect();
        for custom in &dictionary.custom {
            check_not_blank("custom name", &custom.raw, &custom.standard)?;
            let known = listed
                .get(custom.standard.as_str())
                .map(|&place| EntryId(place as u32));
            let id = match known.or_else(|| self.entry_named(&custom.standard)) {
                Some(id) => id,
                None => {
                    let id = self.new_entry(&custom.standard);
                    self.add(&custom.standard, id, Source::Added);
                    id
                }
            };
            self.add(
                &custom.raw,
                id,
                if custom.overrides {
                    Source::Override
                } else {
                    Source::Added
                },
            );
        }
        Ok(())
    }

    /// A rule whose fix is a name becomes a spelling of the lowest rank, so it cannot touch a valid
    /// name.
    fn add_typo_rules(&mut self, dictionary: &Dictionary) -> Result<(), DictionaryError> {
        let mut rules = Vec::new();
        for rule in &dictionary.typo_rules {
            check_not_blank("typo rule", &rule.raw, &rule.raw)?;
            if let Some(id) = self.entry_named(&rule.fix) {
                self.add(&rule.raw, id, Source::TypoRule);
            }
            let raw = fold_name(&rule.raw);
            let fix = fold_name(&rule.fix);
            if !rule.whole_word && raw != fix {
                rules.push((raw, fix));
            }
        }
        rules.sort_by_key(|(raw, _)| std::cmp::Reverse(raw.chars().count()));
        let raws = AhoCorasick::new(rules.iter().map(|(raw, _)| raw))?;
        self.substring_rules = Some(SubstringRules { rules, raws });
        Ok(())
    }

    fn finish(&mut self) -> Result<(), DictionaryError> {
        if self.keys().map(|(letters, _)| letters.len()).sum::<usize>() > MAX_NAME_BYTES {
            return Err(DictionaryError::TooManyNames);
        }
        for Pattern {
            letters,
            is_plain,
            meanings,
            ..
        } in &mut self.patterns
        {
            meanings.sort_by_key(|meaning| {
                (
                    self.standard[meaning.entry.index()].chars().count(),
                    meaning.entry,
                )
            });
            *is_plain = meanings
                .iter()
                .all(|meaning| meaning.spelling.chars().count() == *letters as usize);
        }
        let meanings = self.patterns.iter().flat_map(|pattern| &pattern.meanings);
        let with_commas = meanings.filter(|meaning| meaning.spelling.contains(','));
        let stretches = with_commas.flat_map(|meaning| meaning.spelling.split(','));
        let places: Vec<u32> = stretches
            .filter_map(|part| self.by_letters.get(fold_name(part).as_str()))
            .copied()
            .collect();
        for place in places {
            self.patterns[place as usize].is_beside_comma = true;
        }
        self.actives = self.entries_named(&WORDS.actives);
        self.bases = self.entries_named(&WORDS.bases);
        self.mixtures = self.entries_named(&WORDS.mixtures);
        Ok(())
    }

    fn entries_named(&self, names: &[String]) -> HashSet<EntryId> {
        names
            .iter()
            .filter_map(|name| self.entry_named(name))
            .collect()
    }

    fn new_entry(&mut self, name: &str) -> EntryId {
        self.standard.push(name.to_owned());
        EntryId(self.standard.len() as u32 - 1)
    }

    fn add(&mut self, name: &str, entry: EntryId, source: Source) {
        let spelling = fold_spelling(name.trim());
        let mut letters = spelling.clone();
        letters.retain(is_letter);
        if letters.is_empty() {
            return;
        }
        // In `CI 77491, 77492` the second number stands alone.
        if is_colour_index(&letters) {
            self.add(
                spelling.trim_start_matches(|glyph: char| !glyph.is_ascii_digit()),
                entry,
                source,
            );
        }
        let count = letters.chars().count() as u32;
        let next = self.patterns.len() as u32;
        let index = *self.by_letters.entry(letters.into()).or_insert(next);
        if index == next {
            self.patterns.push(Pattern {
                letters: count,
                source,
                is_plain: false,
                is_beside_comma: false,
                meanings: SmallVec::new(),
            });
        }
        let pattern = &mut self.patterns[index as usize];
        // A former name of two entries was split because they differ.
        let was_split = source == Source::Former && pattern.source == Source::Former;
        if source.max(pattern.source) <= Source::Supplement && !was_split {
            let others = pattern
                .meanings
                .iter()
                .map(|meaning| meaning.entry)
                .filter(|&other| other != entry);
            self.kin
                .extend(others.map(|other| (other.min(entry), other.max(entry))));
        }
        if source < pattern.source {
            pattern.source = source;
            pattern.meanings.clear();
        }
        if source == pattern.source
            && pattern
                .meanings
                .iter()
                .all(|meaning| meaning.entry != entry)
        {
            pattern.meanings.push(Meaning {
                entry,
                spelling: spelling.into(),
            });
        }
    }
}

/// Whether these folded letters are such as those of `CI 77491` or `CI 15850:1`.
fn is_colour_index(letters: &str) -> bool {
    let number = letters.strip_prefix("ci").unwrap_or_default();
    number.len() >= 5 && number.bytes().all(|byte| byte.is_ascii_digit())
}

fn check_not_blank(kind: &'static str, raw: &str, target: &str) -> Result<(), DictionaryError> {
    if fold_name(raw).is_empty() || fold_name(target).is_empty() {
        return Err(DictionaryError::Blank {
            kind,
            raw: raw.into(),
            target: target.into(),
        });
    }
    Ok(())
}

/// Whether its brackets hold another name, as in `Zea Mays (Corn) Starch`, and no part of a
/// formula.
fn has_common_name(english: &str) -> bool {
    let Some((before, rest)) = english.split_once(" (") else {
        return false;
    };
    let inside = rest.split(')').next().unwrap_or_default();
    let is_words =
        |text: &str| !text.contains(|glyph: char| glyph.is_ascii_digit() || glyph == '(');
    english.is_ascii() && !before.contains('(') && is_words(inside) && !inside.contains('/')
}

/// `Avocado) Oil` of `Persea Gratissima (Avocado) Oil`; empty for a name of another shape.
fn common_name(english: &str) -> &str {
    match english.split_once(" (") {
        Some((binomial, rest))
            if binomial.split(' ').count() <= 3
                && !english.contains('/')
                && rest.contains(") ") =>
        {
            rest
        }
        _ => "",
    }
}
