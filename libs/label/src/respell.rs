//! Finds the listed name behind a piece that is printed another way.

use crate::fold::{fold_name, has_hangul, is_hangul, without_brackets};
use crate::part::{Hit, Role};
use crate::pieces::Item;
use crate::reading::MatchKind;
use crate::resolve::Resolver;
use crate::rules::{SPELLING, SYNONYMS, WORDS};
use crate::sound::with_letter_names;
use crate::source::Source;
use crate::words::Phrase;
use crate::{botany, misprints};

/// No name has more words, so a longer piece is not looked up whole.
pub const MOST_WORDS: usize = 24;

impl Resolver<'_> {
    /// A listed name with brackets inside it or qualifiers around it, or in a spelling that a rule
    /// knows.
    pub fn spelled_otherwise(&self, core: &[&Item]) -> Option<Role> {
        if core.is_empty() || core.len() > MOST_WORDS {
            return None;
        }
        if let [item] = core
            && self.is_name(item)
        {
            return Some(self.name_part(&self.atoms[item.atoms.start]).role);
        }
        // Names that fill a piece were parted for a reason, such as the slash of `알란토인/판테놀`.
        let are_names = core.iter().all(|item| self.is_name(item));
        let is_korean = |item: &Item| self.text.letters_in(&item.glyphs).any(is_hangul);
        let are_alike = |pair: &[&Item]| {
            pair[0].atoms.end == pair[1].atoms.start && is_korean(pair[0]) == is_korean(pair[1])
        };
        if are_names && core.windows(2).all(are_alike) {
            let are_glued = core
                .windows(2)
                .all(|pair| pair[0].glyphs.end == pair[1].glyphs.start);
            let letters = self.letters(core);
            let entry =
                are_glued.then(|| self.lexicon.speller(&letters).in_other_spelling(&letters))??;
            return Some(Role::Ingredient(Hit::corrected(entry)));
        }
        if let Some(role) = self.look_up(&self.letters(core)) {
            return Some(role);
        }
        let phrase = self.outside_brackets(core);
        let letters = self.without_qualifiers(&phrase);
        self.look_up(&letters).or_else(|| {
            self.by_rule(&phrase, &letters)?
                .reached_as(MatchKind::Synonym)
        })
    }

    pub fn misspelt(&self, core: &[&Item]) -> Option<Role> {
        if core.is_empty() || core.len() > MOST_WORDS {
            return None;
        }
        let letters = self.letters(core);
        let by_rule = self
            .lexicon
            .names
            .fixed(&letters)
            .and_then(|fixed| self.look_up(&fixed));
        let misprinted = || {
            // A digit after a dash is no stray one.
            let strays = misprints::without_stray_key(if core.len() == 1 { &letters } else { "" });
            strays
                .chain(misprints::readings(&letters))
                .find_map(|reading| self.look_up(&reading))
        };
        if let Some(role) = by_rule.or_else(misprinted) {
            return role.reached_as(MatchKind::Corrected);
        }
        let speller = self.lexicon.speller(&letters);
        // Two whole names are no third one with a typo.
        let entry = if core.iter().all(|item| self.is_name(item)) {
            speller.in_other_spelling(&letters)
        } else if has_hangul(&letters) {
            speller.correct_korean(&letters)
        } else {
            speller.correct_latin(&WORDS.qualifiers.removed_from(&self.outside_brackets(core)))
        };
        entry.map(|entry| Role::Ingredient(Hit::corrected(entry)))
    }

    pub fn respelt_or_misspelt(&self, items: &[Item]) -> Option<Role> {
        let core = self.core(items);
        self.spelled_otherwise(&core)
            .or_else(|| self.misspelt(&core))
    }

    /// A name that was found across a bracket hides that bracket from the items.
    fn outside_brackets(&self, core: &[&Item]) -> Phrase {
        let glyphs = &self.text.glyphs[core[0].glyphs.start..core[core.len() - 1].glyphs.end];
        let is_unclosed =
            glyphs.iter().rev().find(|glyph| matches!(glyph, '(' | ')')) == Some(&'(');
        if is_unclosed || !glyphs.contains(&'(') {
            return Phrase::of_each(self.text, core.iter().map(|item| &item.glyphs));
        }
        Phrase::new(&without_brackets(&String::from_iter(glyphs)))
    }

    /// The letters of a phrase without words such as "organic", and without the brand before it.
    fn without_qualifiers(&self, phrase: &Phrase) -> String {
        const SHORTEST_NAME: usize = 7;
        let letters = WORDS.qualifiers.removed_from(phrase).letters();
        letters
            .strip_prefix(&self.brand)
            .filter(|rest| rest.len() >= SHORTEST_NAME)
            .unwrap_or(&letters)
            .to_owned()
    }

    fn by_rule(&self, phrase: &Phrase, letters: &str) -> Option<Role> {
        let in_script = || {
            if phrase.is_korean() {
                self.in_korean(letters)
            } else {
                self.in_english(phrase, letters)
            }
        };
        self.without_isomer(phrase)
            .or_else(|| self.as_dye(phrase))
            .or_else(|| self.as_chain(phrase))
            .or_else(in_script)
            .or_else(|| self.by_ending(letters))
            .or_else(|| self.without_grade(letters))
    }

    /// `Carbomer 940`: a number after a name that the lists never number.
    fn without_grade(&self, letters: &str) -> Option<Role> {
        let name = letters.trim_end_matches(|glyph: char| glyph.is_ascii_digit());
        let is_grade = (2..=4).contains(&(letters.len() - name.len())) && name.chars().count() > 2;
        is_grade
            .then(|| self.look_up(name))?
            .filter(|_| !self.lexicon.speller(name).is_numbered(name))
    }

    /// `d-리모넨`, `L-Arginine`.
    fn without_isomer(&self, phrase: &Phrase) -> Option<Role> {
        let words: Vec<&str> = phrase.words().collect();
        let place = words
            .iter()
            .position(|word| SPELLING.isomer_prefixes.iter().any(|prefix| prefix == word))?;
        if place + 1 == words.len() {
            return None;
        }
        self.look_up(&[&words[..place], &words[place + 1..]].concat().concat())
    }

    /// `C12-C15 Alkyl Benzoate` and `씨12-15알킬벤조에이트`.
    fn as_chain(&self, phrase: &Phrase) -> Option<Role> {
        let is_length = |rest: &&str| rest.starts_with(|glyph: char| glyph.is_ascii_digit());
        let words: Vec<&str> = phrase.words().collect();
        let place = words.iter().position(|word| {
            word.strip_prefix(['c', '씨'])
                .is_some_and(|rest| is_length(&rest))
        })?;
        let shortest = words[place].trim_start_matches(['c', '씨']);
        let longest = words.get(place + 1)?.trim_start_matches(['c', '씨']);
        let letters = [
            &words[..place],
            &["c", shortest, longest],
            &words[place + 2..],
        ]
        .concat()
        .concat();
        let entry = self
            .lexicon
            .names
            .entry_named(&letters)
            .or_else(|| self.lexicon.speller(&letters).in_other_spelling(&letters))?;
        Some(Role::Ingredient(Hit::new(entry, Source::BuiltIn)))
    }

    /// With its Latin letters spelled out, as in `테트라소듐EDTA`, or an acid under its chemists' name.
    fn in_korean(&self, letters: &str) -> Option<Role> {
        let speller = self.lexicon.speller(letters);
        let has_latin = letters.contains(|glyph: char| glyph.is_ascii_alphabetic());
        let spelled_out = if has_latin {
            speller.in_other_spelling(&with_letter_names(letters))
        } else {
            None
        };
        // 액 is a solution of the same thing.
        let dissolved = || {
            self.lexicon.names.entry_named(
                letters
                    .strip_suffix('액')
                    .filter(|salt| salt.contains('산'))?,
            )
        };
        let entry = spelled_out
            .or_else(|| speller.acids.look_up(letters))
            .or_else(dissolved)?;
        Some(Role::Ingredient(Hit::new(entry, Source::BuiltIn)))
    }

    /// As a dye, under another name of its plant, or in the other number.
    fn in_english(&self, phrase: &Phrase, letters: &str) -> Option<Role> {
        let other_number = || {
            let other = letters
                .strip_suffix('s')
                .map_or_else(|| format!("{letters}s"), str::to_owned);
            // A short last word is a grade or a class, as in Ceramide NS.
            self.look_up(&other).filter(|_| {
                phrase
                    .words()
                    .next_back()
                    .is_some_and(|last| last.len() > 3)
            })
        };
        // `Capric/Caprylic Triglyceride`.
        let swapped = || {
            let mut words: Vec<&str> = phrase.words().collect();
            let are_acids = words.len() > 2 && words[..2].iter().all(|word| word.ends_with("ic"));
            are_acids.then(|| words.swap(0, 1))?;
            self.look_up(&words.concat())
        };
        botany::other_spellings(letters)
            .find_map(|other| self.look_up(&other))
            .or_else(other_number)
            .or_else(swapped)
    }

    /// `FD&C Yellow No. 5 Aluminum Lake` is Yellow 5, and `CI 42090:2` a lake of CI 42090:
    /// the lists have them as one.
    fn as_dye(&self, phrase: &Phrase) -> Option<Role> {
        let dye = WORDS.around_dyes.removed_from(phrase);
        dye.words()
            .next_back()
            .filter(|last| last.ends_with(|glyph: char| glyph.is_ascii_digit() || glyph == '호'))?;
        let letters = dye.letters();
        // `Blue 1 CI 42090` has two names, and no brackets between them.
        if let Some((name, number)) = letters
            .split_once("ci")
            .filter(|(_, number)| number.len() >= 5)
            && let Some(Role::Ingredient(named)) = self.look_up(name)
            && let Some(Role::Ingredient(numbered)) = self.look_up(number)
            && numbered.entries().any(|entry| entry == named.entry)
        {
            return Some(Role::Ingredient(named));
        }
        let is_lake = letters.starts_with("ci")
            && dye.words().next_back().is_some_and(|last| last.len() == 1);
        let of_lake = || is_lake.then(|| self.look_up(&letters[..letters.len() - 1]))?;
        self.look_up(&letters).or_else(of_lake)
    }

    /// `Avene Thermal Spring Water`:
    /// whatever stands before some endings only says where it is from.
    fn by_ending(&self, letters: &str) -> Option<Role> {
        const LONGEST_SOURCE: usize = 16;
        let source_of = |ending: &String| letters.strip_suffix(&fold_name(ending));
        let is_source = |source: &str| {
            source.chars().count()
                <= LONGEST_SOURCE / if source.contains(is_hangul) { 2 } else { 1 }
                && self.look_up(source).is_none()
        };
        let (name, _) = SYNONYMS
            .endings
            .iter()
            .find(|(_, endings)| endings.iter().filter_map(source_of).any(is_source))?;
        self.look_up(&fold_name(name))
    }
}
