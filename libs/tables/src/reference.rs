//! What labels are read with: the dictionaries, and the lists of ingredients.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use seongbun_lake::schema::Columns;
use seongbun_lake::{Micros, Row, TableDef, row};

use crate::common::{Names, Text, table};

fn inci_table(name: &str, columns: Columns) -> TableDef {
    TableDef::new("inci_db", name, columns)
}

pub static TYPO_MAP: LazyLock<TableDef> = LazyLock::new(|| table("typo_map", Typo::columns()));

row! {
    pub struct Typo {
        raw: String,
        fix: String,
        match_type: String,
        synced_at: Option<Micros>,
        apply_to: Text,
        /// The place in its file. Name rules apply in this order.
        position: Option<i32>,
    }
}

pub static GARBAGE: LazyLock<TableDef> =
    LazyLock::new(|| table("garbage_keywords", GarbageKeyword::columns()));

row! {
    pub struct GarbageKeyword {
        match_type: String,
        keyword: String,
        synced_at: Option<Micros>,
    }
}

pub static CUSTOM: LazyLock<TableDef> =
    LazyLock::new(|| table("custom_ingredient_dict", CustomName::columns()));

row! {
    pub struct CustomName {
        raw: String,
        standard: Text,
        action: String,
        reason: Text,
        synced_at: Option<Micros>,
        inci_name: Text,
        cas_numbers: Names,
    }
}

/// Each import, sync and revert that changed a table.
pub static REFERENCE_CHANGES: LazyLock<TableDef> =
    LazyLock::new(|| table("reference_changes", ReferenceChange::columns()));

row! {
    pub struct ReferenceChange {
        /// From 1.
        number: i32,
        changed_at: Micros,
        author: String,
        action: String,
        effect: String,
        /// For each table that it wrote, the snapshot before that. Empty for one that had none.
        replaced: Option<BTreeMap<String, String>>,
    }
}

/// The unknown pieces and brands that keepers want no suggestion for.
pub static DISMISSED: LazyLock<TableDef> =
    LazyLock::new(|| table("dismissed_suggestions", Dismissed::columns()));

row! {
    pub struct Dismissed {
        text: String,
        author: String,
        dismissed_at: Micros,
    }
}

/// The ingredient list that the matcher reads.
pub static INGREDIENTS: LazyLock<TableDef> =
    LazyLock::new(|| inci_table("silver_kcia_cosing_graphrag_current", Ingredient::columns()));

row! {
    pub struct Ingredient {
        ingredient_code: Text,
        std_name_ko: Text,
        std_name_en: Text,
        old_name_ko: Text,
        old_name_en: Text,
        kcia_cas_no: Text,
        canonical_inci_name: Text,
        function_names: Text,
        cosmetic_restriction: Text,
        other_restrictions: Text,
        status: Text,
    }
}

/// The INCI names that Gold and the graph join to.
pub static INCI_MAPPING: LazyLock<TableDef> = LazyLock::new(|| {
    inci_table(
        "gold_kcia_cosing_ingredients_current",
        InciMapping::columns(),
    )
});

row! {
    pub struct InciMapping {
        inci_name: Text,
        kor_name: Text,
        eng_name: Text,
        ingredient_code: Text,
        kcia_cas_no: Text,
        cosing_functions: Text,
        status: Text,
        cosmetic_restriction: Text,
        other_restrictions: Text,
    }
}

/// One row of [`INCI_MAPPING`] per Korean name, over a view named `inci_mapping`.
pub const INCI_BY_NAME: &str = include_str!("inci_by_name.sql");

pub static COSING: LazyLock<TableDef> =
    LazyLock::new(|| inci_table("cosing_ingredients", Cosing::columns()));

row! {
    pub struct Cosing {
        inci_name: String,
        functions: String,
    }
}

pub static ANNEXES: LazyLock<TableDef> =
    LazyLock::new(|| inci_table("cosing_annex_entries", AnnexEntry::columns()));

row! {
    pub struct AnnexEntry {
        annex: String,
        reference_number: String,
        substance: String,
        /// The INCI names and Colour Index numbers that it lists.
        names: Vec<String>,
        cas_numbers: Vec<String>,
        product_types: String,
        maximum: String,
        conditions: String,
        source: String,
    }
}

pub static ALLERGENS: LazyLock<TableDef> =
    LazyLock::new(|| inci_table("fragrance_allergens", Allergen::columns()));

row! {
    pub struct Allergen {
        name_ko: String,
        inci_name: String,
    }
}

pub static LISTS: LazyLock<TableDef> =
    LazyLock::new(|| inci_table("ingredient_lists", ListRow::columns()));

row! {
    /// An entry of an imported list or family, with what its list says of itself.
    pub struct ListRow {
        list: String,
        kind: String,
        title: String,
        title_ko: String,
        also_called: Vec<String>,
        source: String,
        /// Its place in the list.
        position: i32,
        entry: String,
        names: Vec<String>,
        cas_numbers: Vec<String>,
        maximum: String,
        conditional: bool,
        name_pattern: String,
        unless_pattern: String,
        cosing_function: String,
    }
}
