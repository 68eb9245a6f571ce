//! What a matcher is built from.

/// Thirty times the open lists, and well within what an automaton can hold.
pub const MAX_NAME_BYTES: usize = 64 << 20;

/// The position of an entry in [`Dictionary::entries`]. Those of the [`Supplement`] follow, and
/// then the names that the built-in rules and a custom dictionary add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId(pub(crate) u32);

impl EntryId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// In the order of their KCIA codes: of two equally plain entries, the earlier one is chosen.
    pub entries: Vec<Entry>,
    pub custom: Vec<CustomName>,
    pub typo_rules: Vec<TypoRule>,
}

/// What other lists know. It counts only where the [`Dictionary`] is silent.
#[derive(Clone, Debug, Default)]
pub struct Supplement {
    pub names: Vec<OtherName>,
    /// One that goes by a name of the dictionary is that ingredient, and is never given itself.
    pub entries: Vec<Entry>,
}

/// One more name for an entry of the dictionary.
#[derive(Clone, Debug)]
pub struct OtherName {
    /// A position in [`Dictionary::entries`].
    pub entry: usize,
    pub name: String,
}

/// Why an ingredient matters even where a label only speaks of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concern {
    None,
    Allergen,
    UvFilter,
    /// No list was asked, so it may be either.
    NotKnown,
}

/// One ingredient and its names. A name that it lacks is empty.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub name: String,
    pub english_name: String,
    pub inci_name: String,
    pub former_names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct CustomName {
    pub raw: String,
    pub standard: String,
    /// Whether it wins over the names of the list. Otherwise it counts only where they have none.
    pub overrides: bool,
}

#[derive(Clone, Debug)]
pub struct TypoRule {
    pub raw: String,
    pub fix: String,
    /// Whether `raw` must stand alone. Otherwise it is also replaced inside a longer piece.
    pub whole_word: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum DictionaryError {
    #[error("the dictionary has no ingredient")]
    Empty,
    #[error("the {kind} {raw:?} -> {target:?} has no letter or digit on one side")]
    Blank {
        kind: &'static str,
        raw: String,
        target: String,
    },
    #[error("the names have over {} MiB of letters in all", MAX_NAME_BYTES >> 20)]
    TooManyNames,
    #[error("the typo rules are too many: {0}")]
    TooLarge(#[from] aho_corasick::BuildError),
}
