//! The dictionaries, which keepers edit as JSON files.

use std::collections::BTreeMap;

use seongbun_label::TypoRule;
use seongbun_product::{BrandAlias, NameRule, Rules, composed};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{FileError, UserFile};
use crate::ingredient::Ingredient;

pub const TYPOS: &str = "typo_map.json";
pub const WORD_TYPOS: &str = "typo_map_regex.json";
pub const NAME_RULES: &str = "product_name_norm_map.json";
pub const GARBAGE: &str = "garbage_keywords.json";
pub const CUSTOM: &str = "custom_ingredient_dict.json";
pub const BRAND_ALIASES: &str = "brand_aliases.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dictionaries {
    pub typos: Vec<Replacement>,
    pub word_typos: Vec<Replacement>,
    pub name_rules: Vec<Replacement>,
    pub garbage: Garbage,
    pub custom: Vec<Custom>,
    /// Format version 1 has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brand_aliases: Vec<Replacement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub raw: String,
    pub fix: String,
    /// Only name rules have one: `regex` or `simple`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_type: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Garbage {
    pub exact: Vec<String>,
    pub contains: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Custom {
    pub raw: String,
    pub standard: Option<String>,
    pub action: String,
    pub reason: Option<String>,
    #[serde(default, alias = "inci", skip_serializing_if = "Option::is_none")]
    pub inci_name: Option<String>,
    #[serde(
        default,
        alias = "cas",
        deserialize_with = "one_or_several",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub cas_numbers: Vec<String>,
}

impl Custom {
    pub fn standard_name(&self) -> &str {
        let given = self.standard.as_deref();
        given
            .filter(|name| !name.trim().is_empty())
            .unwrap_or(&self.raw)
    }

    /// Whether it gives an INCI name or CAS numbers.
    pub fn describes(&self) -> bool {
        self.inci_name.is_some() || !self.cas_numbers.is_empty()
    }
}

/// A list, or one text with commas in it.
fn one_or_several<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Vec<String>, D::Error> {
    let text = seongbun_sheet::cell(&serde_json::Value::deserialize(json)?);
    let items = text.split([',', ';', ' ']).filter(|item| !item.is_empty());
    Ok(items.map(str::to_owned).collect())
}

impl Dictionaries {
    /// These dictionaries with some files replaced. Reports every file that cannot be read.
    pub fn with_files<'a>(
        &self,
        files: impl IntoIterator<Item = UserFile<'a>>,
    ) -> Result<Self, FileError> {
        let mut next = self.clone();
        let mut failures = Vec::new();
        for file in files {
            if let Err(error) = next.replace(file) {
                failures.push(format!("{}: {error}", file.name));
            }
        }
        if !failures.is_empty() {
            return Err(FileError::new(failures.join("\n")));
        }
        Ok(next)
    }

    fn replace(&mut self, file: UserFile) -> Result<(), FileError> {
        match file.name.to_lowercase().as_str() {
            TYPOS => self.typos = read_typos(file)?,
            WORD_TYPOS => self.word_typos = read_typos(file)?,
            NAME_RULES => self.name_rules = read_name_rules(file)?,
            GARBAGE => self.garbage = read_garbage(file)?,
            CUSTOM => self.custom = read_custom(file)?,
            BRAND_ALIASES => self.brand_aliases = read_typos(file)?,
            _ => return Err(FileError::new("it is none of the dictionaries")),
        }
        Ok(())
    }

    /// Each file's name and text. That of the brands' aliases is left out while it is empty.
    pub fn to_files(&self) -> serde_json::Result<Vec<(&'static str, String)>> {
        let mut files = vec![
            (TYPOS, to_text(&self.typos)?),
            (WORD_TYPOS, to_text(&self.word_typos)?),
            (NAME_RULES, to_text(&self.name_rules)?),
            (GARBAGE, to_text(&self.garbage)?),
            (CUSTOM, to_text(&self.custom)?),
        ];
        if !self.brand_aliases.is_empty() {
            files.push((BRAND_ALIASES, to_text(&self.brand_aliases)?));
        }
        Ok(files)
    }

    pub fn name_rules(&self) -> Vec<NameRule> {
        let rule = |rule: &Replacement| NameRule {
            raw: rule.raw.clone(),
            fix: rule.fix.clone(),
            is_regex: rule.match_type.as_deref() == Some("regex"),
        };
        self.name_rules.iter().map(rule).collect()
    }

    pub fn brand_aliases(&self) -> Vec<BrandAlias> {
        let alias = |entry: &Replacement| BrandAlias {
            spelling: entry.raw.clone(),
            brand: entry.fix.clone(),
        };
        self.brand_aliases.iter().map(alias).collect()
    }

    pub fn listing_rules(&self) -> Result<Rules, FileError> {
        let Garbage { exact, contains } = self.garbage.clone();
        Rules::new(
            &self.name_rules(),
            seongbun_product::Garbage { exact, contains },
        )
        .map_err(|error| FileError::new(format!("{NAME_RULES}: {error}")))
    }

    pub fn custom_names(&self) -> Vec<seongbun_label::CustomName> {
        let custom = |entry: &Custom| seongbun_label::CustomName {
            raw: entry.raw.clone(),
            standard: entry.standard_name().to_owned(),
            overrides: entry.action == "override",
        };
        self.custom.iter().map(custom).collect()
    }

    /// The ingredients that custom entries give an INCI name or CAS numbers.
    pub fn described_ingredients(&self) -> Vec<Ingredient> {
        let ingredient = |entry: &Custom| Ingredient {
            name: entry.standard_name().to_owned(),
            inci_name: entry.inci_name.clone().unwrap_or_default(),
            cas_numbers: entry.cas_numbers.clone(),
            ..Ingredient::default()
        };
        let described = self.custom.iter().filter(|entry| entry.describes());
        described.map(ingredient).collect()
    }

    pub fn typo_rules(&self) -> Vec<TypoRule> {
        let rule = |rule: &Replacement, whole_word| TypoRule {
            raw: rule.raw.clone(),
            fix: rule.fix.clone(),
            whole_word,
        };
        let whole_words = self.word_typos.iter().map(|typo| rule(typo, true));
        whole_words
            .chain(self.typos.iter().map(|typo| rule(typo, false)))
            .collect()
    }
}

/// The keys in a file's entries that mean nothing, each with the first entry that has it.
/// One that starts with `_` is a comment.
pub fn unknown_keys(file: UserFile) -> BTreeMap<String, usize> {
    let known = match file.name.to_lowercase().as_str() {
        CUSTOM => "raw standard action reason inci_name inci cas_numbers cas",
        NAME_RULES => "raw fix match_type",
        _ => "raw fix",
    };
    let is_known = |key: &str| key.starts_with('_') || known.split(' ').any(|known| known == key);
    let entries: Vec<serde_json::Map<_, _>> = parse(file).unwrap_or_default();
    let mut unknown = BTreeMap::new();
    for (entry, number) in entries.iter().zip(1..) {
        for key in entry.keys().filter(|key| !is_known(key)) {
            unknown.entry(key.clone()).or_insert(number);
        }
    }
    unknown
}

fn to_text(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

fn parse<T: DeserializeOwned>(file: UserFile) -> Result<T, FileError> {
    serde_json::from_str(&composed(&file.text()?)).map_err(FileError::new)
}

fn read_typos(file: UserFile) -> Result<Vec<Replacement>, FileError> {
    let mut typos: Vec<Replacement> = parse(file)?;
    for typo in &mut typos {
        typo.match_type = None;
    }
    Ok(typos)
}

fn read_name_rules(file: UserFile) -> Result<Vec<Replacement>, FileError> {
    let mut rules: Vec<Replacement> = parse(file)?;
    for rule in &mut rules {
        let match_type = rule.match_type.as_deref().unwrap_or("simple");
        rule.match_type = Some(match_type.trim().to_lowercase());
    }
    Ok(rules)
}

/// A key that starts with `_` is a comment.
fn read_garbage(file: UserFile) -> Result<Garbage, FileError> {
    let keys: serde_json::Map<_, _> = parse(file)?;
    let is_known = |key: &str| key.starts_with('_') || ["exact", "contains"].contains(&key);
    match keys.keys().find(|key| !is_known(key)) {
        Some(key) => Err(FileError::new(format!(
            "the key {key:?} is neither \"exact\" nor \"contains\""
        ))),
        None => parse(file),
    }
}

fn read_custom(file: UserFile) -> Result<Vec<Custom>, FileError> {
    let mut entries: Vec<Custom> = parse(file)?;
    for entry in &mut entries {
        entry.action = entry.action.trim().to_lowercase();
        let inci_name = entry
            .inci_name
            .take()
            .map(|name| name.trim().to_uppercase());
        entry.inci_name = inci_name.filter(|name| !name.is_empty());
    }
    Ok(entries)
}
