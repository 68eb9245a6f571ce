//! Two names with no comma between them: two ingredients, or the parts of one unlisted name.

use crate::EntryId;
use crate::correct::Speller;
use crate::resolve::Resolver;
use crate::rules::{WORDS, is_compound};

/// These count syllables. A Latin name needs twice as many letters.
/// A shorter name may be a part of any word.
pub const SURE_NAME: usize = 3;
const MIDDLE_NAME: usize = 4;
const WHOLE_NAME: usize = 5;
/// A name this long is no part of another, unless that is a polymer or a ferment.
const LONG_NAME: usize = 7;

/// With a number after them, these only ever start a name.
const PREFIXES: [&str; 4] = ["peg", "ppg", "피이지", "피피지"];
const PEPTIDE: [&str; 2] = ["peptide", "펩타이드"];

/// Both names are folded letters.
pub struct Joint<'a> {
    resolver: &'a Resolver<'a>,
    left: &'a str,
    right: &'a str,
    /// None for a name with a typo.
    entries: [Option<EntryId>; 2],
}

impl<'a> Joint<'a> {
    pub fn new(resolver: &'a Resolver<'a>, left: &'a str, right: &'a str) -> Self {
        Self {
            resolver,
            left,
            right,
            entries: [left, right].map(|name| resolver.lexicon.names.entry_named(name)),
        }
    }

    pub fn parts_two_names(&self, is_spaced: bool) -> bool {
        // `WaterAquaEau` has lost its slashes.
        if self.are_kin() || (is_spaced && self.has_concern()) {
            return true;
        }
        let is_chain = [self.left, self.right]
            .iter()
            .all(|name| PEPTIDE.iter().any(|word| name.contains(word)));
        if PREFIXES.contains(&self.left.trim_end_matches(char::is_numeric))
            || (is_chain && !is_spaced)
        {
            return false;
        }
        if is_compound(self.right) {
            return self.left_can_end() && !self.is_usual();
        }
        let are_whole = has_length(self.left, WHOLE_NAME) && has_length(self.right, MIDDLE_NAME);
        if are_whole && !self.left_starts_many() {
            return true;
        }
        if self.left.ends_with(char::is_numeric) {
            return !self.left_starts_many() || (self.left_can_end() && !self.is_usual());
        }
        if is_spaced {
            self.parts_at_space()
        } else {
            self.parts_in_word()
        }
    }

    fn parts_at_space(&self) -> bool {
        // Few Korean names have a space.
        let are_korean = [self.left, self.right]
            .iter()
            .all(|name| !name.is_ascii() && has_length(name, MIDDLE_NAME));
        are_korean
            || (self.left_has_ending() && has_length(self.right, SURE_NAME))
            || !self.is_usual()
    }

    fn parts_in_word(&self) -> bool {
        let is_right_long = has_length(self.right, LONG_NAME);
        if has_length(self.left, LONG_NAME) && is_right_long {
            return true;
        }
        let is_mixture = self.entries[1]
            .is_some_and(|entry| self.resolver.lexicon.names.mixtures.contains(&entry));
        if !has_length(self.left, SURE_NAME) || !(has_length(self.right, SURE_NAME) || is_mixture) {
            return false;
        }
        self.left_has_ending()
            || (!self.is_usual()
                && (self.has_concern() || is_right_long || !self.left_starts_many()))
    }

    fn are_kin(&self) -> bool {
        matches!(self.entries, [Some(one), Some(other)] if self.resolver.lexicon.names.are_kin(one, other))
    }

    fn has_concern(&self) -> bool {
        self.entries
            .iter()
            .flatten()
            .any(|&entry| self.resolver.is_of_concern(entry))
    }

    /// Whether listed names have the letters around this joint.
    fn is_usual(&self) -> bool {
        self.speller().joins_as_names_do(self.left, self.right)
    }

    fn left_starts_many(&self) -> bool {
        self.speller().starts_many_names(self.left)
    }

    fn left_has_ending(&self) -> bool {
        WORDS
            .name_endings
            .iter()
            .any(|ending| self.left.ends_with(ending))
            || self.left.ends_with("오일")
    }

    fn left_can_end(&self) -> bool {
        self.left_has_ending() || has_length(self.left, WHOLE_NAME) || !self.left_starts_many()
    }

    fn speller(&self) -> &Speller {
        self.resolver.lexicon.speller(self.left)
    }
}

fn has_length(name: &str, syllables: usize) -> bool {
    name.chars().count()
        >= if name.is_ascii() {
            2 * syllables
        } else {
            syllables
        }
}
