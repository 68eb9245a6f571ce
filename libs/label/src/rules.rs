//! The files of `data/rules`, compiled in. They explain each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::reading::Bound;
use crate::words::WordList;

/// The rules as they are written, for whoever must tell one version of them from another.
pub const RULE_FILES: [&str; 4] = [
    include_str!("../../../data/rules/label_words.toml"),
    include_str!("../../../data/rules/spelling.toml"),
    include_str!("../../../data/rules/synonyms.toml"),
    include_str!("../../../data/rules/plants.toml"),
];

pub static WORDS: LazyLock<Words> = LazyLock::new(|| parse(RULE_FILES[0]));
pub static SPELLING: LazyLock<Spelling> = LazyLock::new(|| parse(RULE_FILES[1]));
pub static SYNONYMS: LazyLock<Synonyms> = LazyLock::new(|| parse(RULE_FILES[2]));
pub static PLANTS: LazyLock<Plants> = LazyLock::new(|| parse(RULE_FILES[3]));

fn parse<T: serde::de::DeserializeOwned>(source: &str) -> T {
    toml::from_str(source).expect("the rules in data/rules are valid")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    pub list_intro: WordList,
    pub active_intro: WordList,
    pub inactive_intro: WordList,
    pub key_intro: WordList,
    pub may_contain: WordList,
    pub declares: WordList,
    pub around_declarations: WordList,
    pub hedges: WordList,
    pub denies_what_follows: WordList,
    pub denies_what_precedes: WordList,
    pub denies_as_a_word: WordList,
    pub turns: WordList,
    pub joiners: WordList,
    pub french_starts: WordList,
    pub origins: WordList,
    pub prose: WordList,
    pub sentence_starts: WordList,
    pub product_forms: WordList,
    pub main: WordList,
    pub gift: WordList,
    pub parts: WordList,
    pub dissolved_parts: WordList,
    pub qualifiers: WordList,
    pub and_so_on: WordList,
    pub around_dyes: WordList,
    pub code_intro: WordList,
    pub descriptions: WordList,
    pub name_endings: Vec<String>,
    pub compound_endings: Vec<String>,
    pub mixtures: Vec<String>,
    pub bases: Vec<String>,
    pub actives: Vec<String>,
    pub concentration_units: Vec<String>,
    pub bounds_before: BTreeMap<String, Bound>,
    pub bounds_after: BTreeMap<String, Bound>,
    pub in_korean: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spelling {
    pub variants: Vec<Vec<String>>,
    pub meaningful: Vec<String>,
    pub generic_endings: Vec<String>,
    pub chemical_endings: Vec<String>,
    pub isomer_prefixes: Vec<String>,
    pub letter_names: Vec<String>,
    pub salts: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Synonyms {
    pub ingredients: BTreeMap<String, Vec<String>>,
    pub everyday: BTreeMap<String, Vec<String>>,
    pub endings: BTreeMap<String, Vec<String>>,
    pub groups: Vec<Group>,
    pub same_substances: Vec<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: String,
    pub members: Vec<String>,
    #[serde(default)]
    pub also_called: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plants {
    pub parts: WordList,
    pub forms: WordList,
    pub same_parts: BTreeMap<String, String>,
    pub botanical: Vec<Vec<String>>,
    pub common: BTreeMap<String, Vec<String>>,
}

/// Whether these letters end one name that is made of others, as a polymer's or a ferment's is.
pub fn is_compound(letters: &str) -> bool {
    WORDS
        .compound_endings
        .iter()
        .any(|ending| letters.contains(ending))
}
