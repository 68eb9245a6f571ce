//! What is derived from Silver, and from collected keywords.

use std::sync::LazyLock;

use seongbun_lake::{Micros, Row, TableDef, row};

use crate::common::{Names, Text, table};
use crate::silver::ReviewStats;

/// Each ingredient of the published batch, with its INCI facts.
pub static MART: LazyLock<TableDef> =
    LazyLock::new(|| table("gold_product_ingredients", IngredientUse::columns()));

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

pub static FREQUENCY: LazyLock<TableDef> = LazyLock::new(|| {
    table("gold_ingredient_frequency", Frequency::columns()).partitioned_by_day("batch_date")
});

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

pub static CHANGE_LOG: LazyLock<TableDef> = LazyLock::new(|| {
    table("gold_product_change_log", ProductChange::columns()).partitioned_by_day("batch_date")
});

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
        lineage_id: Text,
        renamed_from: Text,
        renamed_to: Text,
        allergens_added: Names,
        label_complete: Option<bool>,
    }
}

pub static TREND_MENTIONS: LazyLock<TableDef> =
    LazyLock::new(|| table("trend_mentions", Mention::columns()));

row! {
    /// An ingredient that a collected keyword names.
    pub struct Mention {
        batch_date: Micros,
        ingredient_name: String,
        keyword: String,
        rank: i32,
        source: String,
        snapshot_id: String,
        /// The id of the family that it names, if it names no single ingredient.
        family: Text,
    }
}

pub static TRENDS: LazyLock<TableDef> =
    LazyLock::new(|| table("gold_ingredient_trends", Trend::columns()));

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
        family: Text,
    }
}
