//! Every table: its row type, name and partitioning. `docs/tables.md` says what the columns mean.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::datatypes::DataType;
use iceberg::spec::Transform::{self, Day, Identity};
use seongbun_runtime::Result;

use crate::column::nulls;
use crate::schema::{Column, Declared};
use crate::{Micros, Row, TableDef, row};

pub type Text = Option<String>;
pub type Names = Option<Vec<String>>;
/// Shares of answers, by topic and answer.
pub type ReviewStats = BTreeMap<String, Option<BTreeMap<String, Text>>>;

const fn table(
    name: &'static str,
    columns: Declared,
    partition: &'static [(&str, Transform)],
) -> TableDef {
    TableDef {
        namespace: "oliveyoung_db",
        name,
        columns,
        partition,
    }
}

const fn inci_table(name: &'static str, columns: Declared) -> TableDef {
    TableDef {
        namespace: "inci_db",
        name,
        columns,
        partition: &[],
    }
}

/// The tables that hold data, which is all but the lease and Spark's.
pub static ALL: [&TableDef; 22] = [
    &CURRENT,
    &HISTORY,
    &ERROR,
    &CATEGORY_MASTER,
    &MART,
    &FREQUENCY,
    &CHANGE_LOG,
    &TREND_MENTIONS,
    &TRENDS,
    &DQ_METRICS,
    &CHECKPOINT,
    &INGEST_LOG,
    &EXCLUSIONS,
    &TYPO_MAP,
    &GARBAGE,
    &CUSTOM,
    &INGREDIENTS,
    &INCI_MAPPING,
    &COSING,
    &ANNEXES,
    &ALLERGENS,
    &LISTS,
];

// Silver

row! {
    /// A Bronze record with typed values under Silver's names, as the gate stages it.
    pub struct StagedListing {
        goods_no: Text,
        product_brand: Text,
        product_name_raw: Text,
        main_category: Text,
        sub_category: Text,
        product_ingredients_raw: Text,
        product_url: Text,
        rating: Option<f32>,
        review_count: Option<i32>,
        review_stats: Option<ReviewStats>,
        crawled_at: Option<Micros>,
        source_run_id: String,
        source_key: String,
        /// Why the record could not be read, if it could not.
        malformed: Text,
        /// A hash, so that a tie between duplicates does not fall to the order of the input.
        content: i64,
    }
}

row! {
    /// What the rules and the matcher make of one listing.
    pub struct Verdict {
        category: Text,
        product_id: String,
        product_name: Text,
        product_ingredients: Option<Vec<Arc<str>>>,
        ingredient_concentrations: Option<Vec<Concentration>>,
        allergens: Option<Vec<Arc<str>>>,
        unknown_pieces: Names,
        /// It is the main formula of a bundle.
        recovered: bool,
        /// None for a listing that is accepted.
        error_type: Text,
        residual_text: Text,
        batch_job: Text,
        batch_date: Option<Micros>,
    }
}

/// Where Spark hands its work back. Only a batch that it runs makes this table.
pub static JUDGED: TableDef = table(
    "seongbun_judged",
    &|| [StagedListing::columns(), Verdict::columns()].concat(),
    &[],
);

pub static CURRENT: TableDef = table(
    "oliveyoung_silver_current",
    &Product::columns,
    &[("category", Identity)],
);
pub static HISTORY: TableDef = table(
    "oliveyoung_silver_history",
    &Product::columns,
    &[("category", Identity), ("batch_date", Day)],
);

row! {
    pub struct Product {
        category: Text,
        main_category: Text,
        sub_category: Text,
        product_id: String,
        product_brand: Text,
        product_name: Text,
        product_name_raw: Text,
        product_ingredients: Names,
        product_ingredients_raw: Text,
        rating: Option<f32>,
        review_count: Option<i32>,
        review_stats: Option<ReviewStats>,
        product_url: Text,
        crawled_at: Option<Micros>,
        batch_job: Text,
        batch_date: Option<Micros>,
        goods_no: Text,
        source_run_id: Text,
        source_key: Text,
        ingredient_concentrations: Option<Vec<Concentration>>,
        allergens: Names,
    }
}

row! {
    pub struct Concentration {
        ingredient: Text,
        value: Option<f64>,
        unit: Text,
    }
}

impl Column for Concentration {
    fn data_type() -> DataType {
        DataType::Struct(Self::columns().into())
    }

    fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
        let blank = Self::default();
        let arrays = Self::to_arrays(&Vec::from_iter(
            values.iter().map(|value| value.unwrap_or(&blank)),
        ))?;
        Ok(Arc::new(StructArray::try_new(
            Self::columns().into(),
            arrays,
            nulls(values),
        )?))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        let mut rows = vec![Self::default(); array.len()];
        Self::fill(&mut rows, array.as_struct().columns())?;
        Ok(rows
            .into_iter()
            .enumerate()
            .map(|(place, row)| array.is_valid(place).then_some(row))
            .collect())
    }
}

pub static ERROR: TableDef = table(
    "oliveyoung_silver_error",
    &Rejected::columns,
    &[("error_type", Identity)],
);

row! {
    pub struct Rejected {
        category: Text,
        main_category: Text,
        sub_category: Text,
        product_id: String,
        product_brand: Text,
        product_name_raw: Text,
        product_name: Text,
        product_ingredients_raw: Text,
        product_url: Text,
        crawled_at: Option<Micros>,
        error_type: Text,
        residual_text: Text,
        batch_job: Text,
        batch_date: Option<Micros>,
        goods_no: Text,
        source_run_id: Text,
        source_key: Text,
        unknown_pieces: Names,
    }
}

pub static CATEGORY_MASTER: TableDef = table("oliveyoung_category_master", &Category::columns, &[]);

row! {
    pub struct Category {
        category_id: String,
        main_category: Text,
        sub_category: Text,
    }
}

// Gold

pub static MART: TableDef = table("gold_product_ingredients", &IngredientUse::columns, &[]);

row! {
    pub struct IngredientUse {
        ingredient_name: Text,
        inci_name: Text,
        kor_name: Text,
        eng_name: Text,
        cosing_functions: Text,
        status: Text,
        cosmetic_restriction: Text,
        other_restrictions: Text,
        usage_count: Option<i64>,
        batch_job: Text,
        batch_date: Option<Micros>,
    }
}

pub static FREQUENCY: TableDef = table(
    "gold_ingredient_frequency",
    &Frequency::columns,
    &[("batch_date", Day)],
);

row! {
    pub struct Frequency {
        category_id: Text,
        ingredient_name: Text,
        usage_count: Option<i64>,
        rank: Option<i32>,
        batch_job: Text,
        batch_date: Option<Micros>,
    }
}

pub static CHANGE_LOG: TableDef = table(
    "gold_product_change_log",
    &ProductChange::columns,
    &[("batch_date", Day)],
);

row! {
    pub struct ProductChange {
        batch_date: Option<Micros>,
        product_id: String,
        category_id: Text,
        change_type: Text,
        product_name: Text,
        product_brand: Text,
        product_ingredients: Names,
        rating: Option<f32>,
        review_count: Option<i32>,
        review_stats: Option<ReviewStats>,
        batch_job: Text,
        goods_no: Text,
        changed_fields: Names,
        ingredients_added: Names,
        ingredients_removed: Names,
        ingredients_cause: Text,
        silver_snapshot_id: Option<i64>,
    }
}

// Trends

pub static TREND_MENTIONS: TableDef = table("trend_mentions", &Mention::columns, &[]);

row! {
    /// An ingredient that a collected keyword names.
    pub struct Mention {
        batch_date: Micros,
        ingredient_name: String,
        keyword: String,
        rank: i32,
        source: String,
        snapshot_id: String,
    }
}

pub static TRENDS: TableDef = table("gold_ingredient_trends", &Trend::columns, &[]);

row! {
    pub struct Trend {
        batch_date: Micros,
        ingredient_name: String,
        best_rank: i32,
        mentions: i64,
        keywords: Vec<String>,
        sources: Vec<String>,
        product_count: i64,
        product_ids: Vec<String>,
    }
}

// Bookkeeping

pub static DQ_METRICS: TableDef = table("dq_metrics", &Metric::columns, &[]);

row! {
    pub struct Metric {
        batch_date: String,
        run_id: Text,
        stage: Text,
        metric_name: Text,
        metric_value: Option<f64>,
        target_table: Text,
        created_at: Option<Micros>,
    }
}

pub static CHECKPOINT: TableDef = table("neo4j_sync_checkpoint", &Checkpoint::columns, &[]);

row! {
    pub struct Checkpoint {
        batch_job: String,
        synced_at: Option<Micros>,
        new_count: Option<i32>,
        removed_count: Option<i32>,
        changed_count: Option<i32>,
        silver_snapshot_id: Option<i64>,
        mapping_snapshot_id: Option<i64>,
    }
}

pub static INGEST_LOG: TableDef = table("ingest_log", &Ingested::columns, &[]);

row! {
    pub struct Ingested {
        table_name: String,
        batch_id: String,
        ingest_start_time: Micros,
        expected_record_count: i64,
        ingest_status: String,
        content_hash: String,
        /// None for a feed, which a rollback leaves alone.
        batch_date: Option<Micros>,
        /// The hash of each file, by name.
        parts: Option<BTreeMap<String, String>>,
    }
}

pub static EXCLUSIONS: TableDef = table("gate_exclusions", &Exclusion::columns, &[]);

row! {
    pub struct Exclusion {
        run_id: String,
        /// Empty for all.
        category: String,
        reason: String,
        created_at: Micros,
    }
}

/// It has no rows: the lease is in its properties.
pub static LEASE: TableDef = table("seongbun_lease", &|| vec![Text::field("unused")], &[]);

// Dictionaries

pub static TYPO_MAP: TableDef = table("typo_map", &Typo::columns, &[]);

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

pub static GARBAGE: TableDef = table("garbage_keywords", &GarbageKeyword::columns, &[]);

row! {
    pub struct GarbageKeyword {
        match_type: String,
        keyword: String,
        synced_at: Option<Micros>,
    }
}

pub static CUSTOM: TableDef = table("custom_ingredient_dict", &CustomName::columns, &[]);

row! {
    pub struct CustomName {
        raw: String,
        standard: Text,
        action: String,
        reason: Text,
        synced_at: Option<Micros>,
    }
}

// Ingredient lists

pub static INGREDIENTS: TableDef =
    inci_table("silver_kcia_cosing_graphrag_current", &Ingredient::columns);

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

pub static INCI_MAPPING: TableDef = inci_table(
    "gold_kcia_cosing_ingredients_current",
    &InciMapping::columns,
);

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

pub static COSING: TableDef = inci_table("cosing_ingredients", &Cosing::columns);

row! {
    pub struct Cosing {
        inci_name: String,
        functions: String,
    }
}

pub static ANNEXES: TableDef = inci_table("cosing_annex_entries", &AnnexEntry::columns);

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

pub static ALLERGENS: TableDef = inci_table("fragrance_allergens", &Allergen::columns);

row! {
    pub struct Allergen {
        name_ko: String,
        inci_name: String,
    }
}

pub static LISTS: TableDef = inci_table("ingredient_lists", &ListRow::columns);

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
