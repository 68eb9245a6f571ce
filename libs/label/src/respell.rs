//! Finds the listed name behind a piece that is printed another way.

use std::cmp::Reverse;
use std::sync::LazyLock;

use crate::fold::{fold_name, without_brackets};
use crate::names::Source;
use crate::pieces::{Gap, Item};
use crate::reading::MatchKind;
use crate::resolve::{Hit, NAMES_IN_A_LIST, Resolver, Role, role_of};
use crate::rules::{Phrase, SYNONYMS, WORDS};

/// No name has more words, so a longer piece is not looked up whole.
const MOST_WORDS: usize = 24;

impl Resolver<'_> {
    /// A listed name with brackets inside it, qualifiers around it, or its translations beside it.
    pub fn spelled_otherwise(&self, core: &[&Item]) -> Option<Role> {
        if core.len() > MOST_WORDS {
            return None;
        }
        let letters = self.letters(core);
        if let Some(role) = self.look_up(&letters).or_else(|| self.look_up(&self.unqualified(core))) {
            return Some(role);
        }
        // Labels print the European name before the American one, which the list follows.
        let translations = self.translations(core);
        let listed = translations.iter().filter_map(|name| self.matcher.names.get(name.chars()));
        let best = listed.min_by_key(|pattern| (pattern.source, Reverse(pattern.letters)));
        best.map(|pattern| role_of(pattern, 0)).or_else(|| self.in_plain_form(core))
    }

    /// Without its brackets and a closing "etc", then as a dye, another name of its plant, or the other number.
    fn in_plain_form(&self, core: &[&Item]) -> Option<Role> {
        let (last, before) = core.split_last()?;
        let core =
            if !before.is_empty() && WORDS.and_so_on.has(self.text.letters_in(&last.glyphs)) { before } else { core };
        // A common name that was found across a bracket hides that bracket from the items.
        let printed: String = self.text.glyphs[core[0].glyphs.start..core[core.len() - 1].glyphs.end].iter().collect();
        let phrase = Phrase::new(&without_brackets(&printed));
        let letters = self.without_qualifiers(&phrase);
        if let found @ Some(_) = self.look_up(&letters) {
            return found;
        }
        let other_number = letters.strip_suffix('s').map_or_else(|| format!("{letters}s"), str::to_owned);
        let other_number = || self.look_up(&other_number).filter(|_| letters.is_ascii() && phrase.words().count() > 1);
        self.as_dye(&phrase)
            .or_else(|| self.under_other_plant_name(&letters))
            .or_else(other_number)
            .and_then(as_synonym)
    }

    /// `FD&C Yellow No. 5 Aluminum Lake` is Yellow 5: KCIA lists a dye and its lakes as one.
    fn as_dye(&self, phrase: &Phrase) -> Option<Role> {
        let dye = WORDS.around_dyes.removed_from(phrase);
        dye.words().next_back().filter(|last| last.ends_with(|glyph: char| glyph.is_ascii_digit()))?;
        self.matcher
            .names
            .get(dye.letters().chars())
            .filter(|pattern| pattern.source == Source::BuiltIn)
            .map(|pattern| role_of(pattern, 0))
    }

    fn under_other_plant_name(&self, letters: &str) -> Option<Role> {
        static PLANTS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
            SYNONYMS.plants.iter().map(|names| names.iter().map(|name| fold_name(name)).collect()).collect()
        });
        let (names, rest) = PLANTS
            .iter()
            .find_map(|names| names.iter().find_map(|name| letters.strip_prefix(name)).map(|rest| (names, rest)))?;
        names.iter().find_map(|name| self.look_up(&format!("{name}{rest}")))
    }

    fn unqualified(&self, core: &[&Item]) -> String {
        let words: Vec<String> = core.iter().map(|item| self.letters(&[item])).collect();
        self.without_qualifiers(&Phrase::new(&words.join(" ")))
    }

    /// The letters of a phrase without words such as "organic", and without the brand before it.
    pub fn without_qualifiers(&self, phrase: &Phrase) -> String {
        let letters = WORDS.qualifiers.removed_from(phrase).letters();
        letters.strip_prefix(&self.brand).filter(|rest| rest.len() > 6).unwrap_or(&letters).to_owned()
    }

    /// The sides of `Aqua/Water/Eau`. In `Prunus Persica/Peach Leaf Extract` the first borrows the last's end.
    fn translations(&self, core: &[&Item]) -> Vec<String> {
        /// These end one name that has slashes in it, such as `Dimethicone/Vinyl Dimethicone Crosspolymer`.
        const COMPOUNDS: [&str; 5] = ["polymer", "ferment", "esters", "glyceride", "filtrate"];
        let sides: Vec<&[&Item]> = core.chunk_by(|_, next| !next.gap.has(Gap::SLASH)).collect();
        let letters = self.letters(core);
        if sides.len() < 2 || !letters.is_ascii() || COMPOUNDS.iter().any(|word| letters.contains(word)) {
            return Vec::new();
        }
        let (first, last) = (self.letters(sides[0]), sides[sides.len() - 1]);
        let mut names: Vec<String> = sides.iter().map(|side| self.letters(side)).collect();
        let last = Phrase::of(self.text, &(last[0].glyphs.start..last[last.len() - 1].glyphs.end));
        let ending: Vec<&str> = last.words().collect();
        names.extend((1..ending.len()).map(|from| format!("{first}{}", ending[from..].concat())));
        names
    }

    pub fn misspelt(&self, core: &[&Item]) -> Option<Role> {
        if core.len() > MOST_WORDS {
            return None;
        }
        let corrected = |entry| Role::Ingredient(Hit::new(entry, MatchKind::Corrected));
        let mut letters = self.letters(core);
        if let Some(Role::Ingredient(hit)) = self.matcher.names.fixed(&letters).and_then(|fixed| self.look_up(&fixed)) {
            return Some(corrected(hit.entry));
        }
        if letters.is_ascii() {
            letters = self.unqualified(core);
        }
        let speller = self.matcher.speller();
        let mut spellings = std::iter::once(letters).chain(self.translations(core));
        spellings.find_map(|spelling| speller.correct(&spelling)).map(corrected)
    }

    /// `어성초추출물(약모밀추출물)`: an unlisted name that the listed one explains.
    pub fn named_in_brackets(&self, items: &[Item]) -> Option<Role> {
        let (last, before) = items.split_last()?;
        last.bracket?;
        let words: Vec<&Item> = before.iter().filter(|item| item.bracket.is_none()).collect();
        if words.is_empty() || words.len() > NAMES_IN_A_LIST || WORDS.prose.found_in(&self.phrase(before)) {
            return None;
        }
        let inner = self.without_qualifiers(&Phrase::of(self.text, &last.glyphs));
        // An abbreviation has many meanings, and 폴리(…) is a polymer of what is in the brackets.
        let is_telling = inner.len() > 4 && self.letters(&words).chars().count() > 3 && !last.gap.has(Gap::DASH);
        self.look_up(&inner).filter(|_| is_telling).and_then(as_synonym)
    }
}

fn as_synonym(role: Role) -> Option<Role> {
    match role {
        Role::Ingredient(hit) => Some(Role::Ingredient(Hit { kind: MatchKind::Synonym, ..hit })),
        _ => None,
    }
}
