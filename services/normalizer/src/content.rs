//! All reference data, in a canonical order, so that its hash is its version.

use seongbun_lake::tables::{self, Allergen, AnnexEntry, Ingredient};
use seongbun_lake::{Lake, Row, Table, TableDef};
use seongbun_runtime::{ReferenceVersion, Result};
use serde::{Deserialize, Serialize};

use crate::dictionaries::Dictionaries;
use crate::import;

static TABLES: [&TableDef; 6] =
    [&tables::INGREDIENTS, &tables::ANNEXES, &tables::ALLERGENS, &tables::TYPO_MAP, &tables::GARBAGE, &tables::CUSTOM];

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Content {
    pub starter: bool,
    pub ingredients: Vec<Ingredient>,
    pub annexes: Vec<AnnexEntry>,
    pub allergens: Vec<Allergen>,
    pub dictionaries: Dictionaries,
}

/// The note on an ingredient list that we wrote.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    Starter,
    /// It came with its INCI names.
    Joined,
    /// KCIA's list, which we joined to CosIng.
    Kcia,
}

/// The reference tables, as of one moment.
pub struct Sources(Vec<Option<Table>>);

impl Sources {
    pub async fn load(lake: &Lake) -> Result<Self> {
        lake.load_each(&TABLES).await.map(Self)
    }

    pub fn snapshots(&self) -> Vec<Option<i64>> {
        self.0.iter().map(|table| table.as_ref()?.head()).collect()
    }

    fn table(&self, def: &TableDef) -> Option<&Table> {
        self.0.iter().flatten().find(|table| table.def.name == def.name)
    }

    async fn rows<R: Row>(&self, def: &TableDef) -> Result<Vec<R>> {
        match self.table(def) {
            Some(table) => table.scan().rows().await,
            None => Ok(Vec::new()),
        }
    }

    pub async fn dictionaries(&self) -> Result<Dictionaries> {
        let (typos, garbage, custom) =
            futures::try_join!(self.rows(&tables::TYPO_MAP), self.rows(&tables::GARBAGE), self.rows(&tables::CUSTOM))?;
        Dictionaries::from_rows(typos, garbage, custom)
    }

    pub async fn read(&self) -> Result<Content> {
        let (mut ingredients, mut annexes, allergens, dictionaries) = futures::try_join!(
            self.rows::<Ingredient>(&tables::INGREDIENTS),
            self.rows::<AnnexEntry>(&tables::ANNEXES),
            self.rows(&tables::ALLERGENS),
            self.dictionaries(),
        )?;
        // A list that was emptied is broken, or is being overwritten. Only one never written is absent.
        let list = self.table(&tables::INGREDIENTS).filter(|table| table.head().is_some());
        if list.is_none() {
            ingredients = import::starter_list()?;
        }
        ingredients.retain(|ingredient| ingredient.std_name_ko.as_ref().is_some_and(|name| !name.trim().is_empty()));
        sort_by_code(&mut ingredients);
        annexes.sort_by(|a, b| a.annex.cmp(&b.annex));
        let starter = list.is_none_or(|list| list.note() == Some(Origin::Starter));
        Ok(Content { starter, ingredients, annexes, allergens, dictionaries })
    }
}

pub fn sort_by_code(ingredients: &mut [Ingredient]) {
    let code = |ingredient: &Ingredient| ingredient.ingredient_code.as_ref()?.trim().parse::<u64>().ok();
    ingredients.sort_by(|a, b| {
        let by_code = code(a).unwrap_or(u64::MAX).cmp(&code(b).unwrap_or(u64::MAX));
        by_code.then_with(|| (&a.std_name_ko, &a.canonical_inci_name).cmp(&(&b.std_name_ko, &b.canonical_inci_name)))
    });
}

pub fn version_of(json: &[u8]) -> Result<ReferenceVersion> {
    ReferenceVersion::parse(&blake3::hash(json).to_hex()[..ReferenceVersion::DIGITS])
}

/// The names in a cell that may hold several.
pub fn names(cell: &Option<String>) -> impl Iterator<Item = &str> {
    cell.iter().flat_map(|cell| cell.split(['|', '^'])).map(str::trim).filter(|name| !name.is_empty())
}
