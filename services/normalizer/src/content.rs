//! All reference data, in a canonical order, so that its hash is its version.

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

fn reference_tables() -> [&'static TableDef; 8] {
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
        let origin = table.record()?;
        Ok(table.head().is_none() || matches!(origin, Some(Self::Starter | Self::BuiltIn(_))))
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
            typo_rules: self.dictionaries.typo_rules(),
        })
    }
}

/// The reference tables, as of one moment.
pub struct Sources(Vec<Option<Table>>);

impl Sources {
    /// Where there is no lake, none is made.
    pub async fn load(lake: &Lake) -> Result<Self> {
        if !lake.exists() {
            return Ok(Self(reference_tables().map(|_| None).into()));
        }
        lake.load_each(&reference_tables()).await.map(Self)
    }

    pub fn snapshots(&self) -> Vec<Option<i64>> {
        self.0.iter().map(|table| table.as_ref()?.head()).collect()
    }

    pub fn table(&self, def: &TableDef) -> Option<&Table> {
        self.0
            .iter()
            .flatten()
            .find(|table| table.def.name == def.name)
    }

    async fn rows<R: Row>(&self, def: &TableDef) -> Result<Vec<R>> {
        match self.table(def) {
            Some(table) => table.scan().rows().await,
            None => Ok(Vec::new()),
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
        // A list that was emptied is broken, or is being overwritten.
        // Only one never written is absent.
        let built_in_list = self
            .table(&tables::INGREDIENTS)
            .map_or(Ok(true), Origin::is_built_in)?;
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

fn canonical(mut content: Content) -> Content {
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
