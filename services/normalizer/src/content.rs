//! All reference data, in a canonical order, so that its hash is its version.

use std::collections::BTreeMap;

use seongbun_answers::built_in_version;
use seongbun_lake::{Lake, Row, Table, TableDef};
use seongbun_proto::normalizer::v1::BrandAlias;
use seongbun_reference::dictionaries::{Dictionaries, Replacement};
use seongbun_reference::files::place_in_list;
use seongbun_reference::{self as reference, List, built_in, matcher_version};
use seongbun_runtime::{Fingerprint, ReferenceVersion, Result, blocking};
use seongbun_tables::{self as tables, Allergen, AnnexEntry, Cosing, Ingredient, ListRow};
use serde::{Deserialize, Serialize};

use crate::dictionary_rows::DictionaryRows;
use crate::ingredient_rows::{annex_entry, cosing_name, listed_ingredient};
use crate::lists;

/// The lease under which reference tables are read and then rewritten, so that no change is lost.
pub const LEASE: &str = "reference";

pub fn reference_tables() -> [&'static TableDef; 8] {
    [
        &tables::INGREDIENTS,
        &tables::COSING,
        &tables::ANNEXES,
        &tables::ALLERGENS,
        &tables::LISTS,
        &tables::TYPO_MAP,
        &tables::GARBAGE,
        &tables::CUSTOM,
    ]
}

/// What users have imported. The built-in lists stand in for the rest.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// That of the release that read the tables. Empty in format version 1.
    #[serde(default)]
    pub matcher_version: String,
    /// No ingredient list was imported, and `ingredients` is empty.
    #[serde(alias = "starter")]
    pub built_in_list: bool,
    pub ingredients: Vec<Ingredient>,
    /// The imported CosIng names that the built-in CosIng lacks.
    #[serde(default)]
    pub cosing: Vec<Cosing>,
    pub annexes: Vec<AnnexEntry>,
    pub allergens: Vec<Allergen>,
    #[serde(default)]
    pub lists: Vec<ListRow>,
    pub dictionaries: Dictionaries,
}

/// The record on an ingredient list that we wrote.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The 178 ingredients that format version 1 stored in a new lake.
    Starter,
    /// The built-in list of this matcher version.
    BuiltIn(String),
    /// It came with its INCI names.
    Joined,
    /// KCIA's or MFDS's list, which we joined to CosIng.
    Kcia,
}

impl Origin {
    /// Whether the table has a list that no user chose.
    pub fn is_built_in(table: &Table) -> Result<bool> {
        Ok(table.head().is_none() || Self::is_ours(table.record()?))
    }

    /// The record of a table that was put back to before its first rows.
    pub fn never_written(def: &TableDef) -> Option<Self> {
        let is_a_list = [&tables::INGREDIENTS, &tables::INCI_MAPPING]
            .iter()
            .any(|list| list.name == def.name);
        is_a_list.then(|| Self::BuiltIn(String::new()))
    }

    fn is_ours(origin: Option<Self>) -> bool {
        matches!(origin, Some(Self::Starter | Self::BuiltIn(_)))
    }
}

impl Content {
    pub fn version(&self) -> Result<ReferenceVersion> {
        let nothing_imported = Self {
            matcher_version: matcher_version().to_owned(),
            built_in_list: true,
            ..Self::default()
        };
        if *self == nothing_imported {
            return ReferenceVersion::parse(&built_in_version());
        }
        let hash = Fingerprint::new("reference", 2).with("content", serde_json::to_vec(self)?);
        ReferenceVersion::parse(&hash.finish()[..ReferenceVersion::DIGITS])
    }

    pub fn brand_aliases(&self) -> Vec<BrandAlias> {
        let alias = |entry: &Replacement| BrandAlias {
            spelling: entry.raw.clone(),
            brand: entry.fix.clone(),
        };
        self.dictionaries.brand_aliases.iter().map(alias).collect()
    }

    pub fn sources(&self) -> Result<reference::Sources> {
        let ingredient = |row| listed_ingredient(row).into();
        let mut lists = lists::from_rows(&self.lists)?;
        let allergens = self
            .allergens
            .iter()
            .map(|row| [row.name_ko.clone(), row.inci_name.clone()]);
        lists.extend(List::of_allergens(allergens));
        Ok(reference::Sources {
            ingredients: (!self.built_in_list)
                .then(|| self.ingredients.iter().cloned().map(ingredient).collect()),
            cosing: self.cosing.iter().cloned().map(cosing_name).collect(),
            annexes: self.annexes.iter().cloned().map(annex_entry).collect(),
            lists,
            custom: self.dictionaries.custom_names(),
            described: self.dictionaries.described_ingredients(),
            typo_rules: self.dictionaries.typo_rules(),
        })
    }
}

/// The reference tables, as of one moment.
#[derive(Clone)]
pub struct Sources {
    tables: Vec<Option<Table>>,
    /// By table, the snapshot that is read in place of its head. `None` has no rows.
    earlier: BTreeMap<String, Option<i64>>,
}

impl Sources {
    /// Where there is no lake, none is made.
    pub async fn load(lake: &Lake) -> Result<Self> {
        let tables = if lake.exists() {
            lake.load_each(&reference_tables()).await?
        } else {
            reference_tables().map(|_| None).into()
        };
        Ok(Self {
            tables,
            earlier: BTreeMap::new(),
        })
    }

    pub fn at(self, earlier: BTreeMap<String, Option<i64>>) -> Self {
        Self { earlier, ..self }
    }

    pub fn snapshots(&self) -> Vec<Option<i64>> {
        self.tables
            .iter()
            .map(|table| table.as_ref()?.head())
            .collect()
    }

    pub fn table(&self, def: &TableDef) -> Option<&Table> {
        self.tables
            .iter()
            .flatten()
            .find(|table| table.def.name == def.name)
    }

    pub async fn rows<R: Row>(&self, def: &TableDef) -> Result<Vec<R>> {
        let Some(table) = self.table(def) else {
            return Ok(Vec::new());
        };
        let snapshot = self.earlier.get(&def.name).copied();
        table.scan_at(snapshot.unwrap_or(table.head())).rows().await
    }

    /// A list that was emptied is broken, or is being overwritten. Only one never written is absent.
    pub fn has_built_in_list(&self) -> Result<bool> {
        let Some(table) = self.table(&tables::INGREDIENTS) else {
            return Ok(true);
        };
        match self.earlier.get(&table.def.name) {
            None => Origin::is_built_in(table),
            Some(None) => Ok(true),
            Some(Some(snapshot)) => Ok(Origin::is_ours(table.record_of(*snapshot)?)),
        }
    }

    pub async fn dictionaries(&self) -> Result<Dictionaries> {
        let (typos, garbage, custom) = futures::try_join!(
            self.rows(&tables::TYPO_MAP),
            self.rows(&tables::GARBAGE),
            self.rows(&tables::CUSTOM)
        )?;
        DictionaryRows {
            typos,
            garbage,
            custom,
        }
        .into_dictionaries()
    }

    pub async fn read(&self) -> Result<Content> {
        let built_in_list = self.has_built_in_list()?;
        let own_list = async {
            if built_in_list {
                Ok(Vec::new())
            } else {
                self.rows(&tables::INGREDIENTS).await
            }
        };
        let (ingredients, cosing, annexes, allergens, lists, dictionaries) = futures::try_join!(
            own_list,
            self.rows(&tables::COSING),
            self.rows(&tables::ANNEXES),
            self.rows(&tables::ALLERGENS),
            self.rows(&tables::LISTS),
            self.dictionaries(),
        )?;
        let content = Content {
            matcher_version: matcher_version().to_owned(),
            built_in_list,
            ingredients,
            cosing,
            annexes,
            allergens,
            lists,
            dictionaries,
        };
        blocking(move || Ok(canonical(content))).await
    }
}

pub fn canonical(mut content: Content) -> Content {
    content.ingredients.retain(|row| {
        row.std_name_ko
            .as_ref()
            .is_some_and(|name| !name.trim().is_empty())
    });
    sort_by_code(&mut content.ingredients);
    content
        .cosing
        .retain(|row| built_in::cosing().find(&row.inci_name).is_none());
    content
        .annexes
        .sort_by(|one, other| one.annex.cmp(&other.annex));
    lists::sort(&mut content.lists);
    content
}

pub fn sort_by_code(ingredients: &mut [Ingredient]) {
    ingredients.sort_by_cached_key(|row| {
        place_in_list(
            &row.ingredient_code,
            &row.std_name_ko,
            &row.canonical_inci_name,
        )
    });
}
