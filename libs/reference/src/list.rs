//! A regulatory list or an ingredient family, as a file of `data/lists` has it.

use regex::{Regex, RegexBuilder};
use seongbun_label::fold_name;
use serde::{Deserialize, Serialize};

/// The id of the list that Silver's `allergens` follows.
pub const KOREAN_ALLERGENS: &str = "kr-allergens";
/// The id of the list that a sheet of allergens makes.
pub const IMPORTED_ALLERGENS: &str = "imported-allergens";
/// The id that China's inventory gets when it is imported.
pub const CHINESE_INVENTORY: &str = "cn-inventory";

/// The most memory that one pattern may take. The built-in ones take under a tenth of it.
const MAX_PATTERN_BYTES: usize = 2 << 20;
const MAX_PATTERNS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Its file's name, without the ending.
    #[serde(default)]
    pub id: String,
    pub kind: ListKind,
    pub title: String,
    #[serde(default)]
    pub title_ko: String,
    /// What people call it in either language, besides its titles.
    #[serde(default)]
    pub also_called: Vec<String>,
    pub source: String,
    pub entries: Vec<ListEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListKind {
    /// A mention of one outside the formula raises a doubt, and replies name it.
    Allergens,
    Regulation,
    Family,
    /// A family. A mention of one outside the formula raises a doubt.
    UvFilters,
    /// The ingredients that a market knows.
    Inventory,
}

/// It has an ingredient that has one of its names or CAS numbers, or that fits its rule.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ListEntry {
    /// Its number or heading in the source.
    pub entry: String,
    pub names: Vec<String>,
    pub cas: Vec<String>,
    pub limit: String,
    /// It applies only under a condition, or to some grades: read the source.
    pub conditional: bool,
    /// A regular expression that one of the ingredient's names must match, in any letter case.
    pub matches: String,
    /// One that none of its names may match.
    pub unless: String,
    /// A CosIng function that it must have.
    pub function: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("{0}")]
    Toml(#[from] toml::de::Error),
    #[error("the kind {0:?} is none of allergens, regulation, family, uv_filters and inventory")]
    Kind(String),
    #[error("the list has no entry")]
    Empty,
    #[error("the list has over {MAX_PATTERNS} entries with a pattern")]
    TooManyPatterns,
    #[error("entry {0} has no name, CAS number, pattern or function")]
    Blank(usize),
    #[error("entry {0}: {1}")]
    Pattern(usize, regex::Error),
}

impl List {
    /// Its patterns are not compiled yet: [`Self::check`] does that.
    pub fn parse(id: &str, toml: &str) -> Result<Self, ListError> {
        Ok(Self {
            id: id.to_owned(),
            ..toml::from_str(toml)?
        })
    }

    /// The list that a sheet of allergens makes, from each row's Korean and INCI name.
    pub fn of_allergens(rows: impl IntoIterator<Item = [String; 2]>) -> Option<Self> {
        let entry = |names: [String; 2]| ListEntry {
            entry: names[0].clone(),
            names: names.into(),
            ..ListEntry::default()
        };
        let entries: Vec<ListEntry> = rows.into_iter().map(entry).collect();
        (!entries.is_empty()).then(|| Self {
            id: IMPORTED_ALLERGENS.to_owned(),
            kind: ListKind::Allergens,
            title: "Imported allergens".to_owned(),
            title_ko: "가져온 알레르기 유발성분".to_owned(),
            also_called: Vec::new(),
            source: "a sheet of allergens that was imported".to_owned(),
            entries,
        })
    }

    pub fn check(&self) -> Result<(), ListError> {
        if self.entries.is_empty() {
            return Err(ListError::Empty);
        }
        if self.entries.iter().filter(|entry| entry.is_rule()).count() > MAX_PATTERNS {
            return Err(ListError::TooManyPatterns);
        }
        for (entry, number) in self.entries.iter().zip(1..) {
            if !entry.is_rule()
                && entry.cas.is_empty()
                && entry.names.iter().all(|name| fold_name(name).is_empty())
            {
                return Err(ListError::Blank(number));
            }
            for pattern in [&entry.matches, &entry.unless] {
                compile(pattern).map_err(|error| ListError::Pattern(number, error))?;
            }
        }
        Ok(())
    }
}

impl ListKind {
    const ALL: [Self; 5] = [
        Self::Allergens,
        Self::Regulation,
        Self::Family,
        Self::UvFilters,
        Self::Inventory,
    ];

    /// As files write it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allergens => "allergens",
            Self::Regulation => "regulation",
            Self::Family => "family",
            Self::UvFilters => "uv_filters",
            Self::Inventory => "inventory",
        }
    }

    pub fn parse(text: &str) -> Result<Self, ListError> {
        let is_named = |kind: &Self| fold_name(kind.as_str()) == fold_name(text);
        Self::ALL
            .into_iter()
            .find(is_named)
            .ok_or_else(|| ListError::Kind(text.to_owned()))
    }
}

impl ListEntry {
    pub(crate) fn is_rule(&self) -> bool {
        !self.matches.is_empty() || !self.function.is_empty()
    }
}

/// None for an empty pattern. Line breaks and the spaces around them only lay a long pattern out.
pub(crate) fn compile(pattern: &str) -> Result<Option<Regex>, regex::Error> {
    let pattern: String = pattern.lines().map(str::trim).collect();
    let build = || {
        RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .size_limit(MAX_PATTERN_BYTES)
            .build()
    };
    (!pattern.is_empty()).then(build).transpose()
}
