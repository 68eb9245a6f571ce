//! A listing's way from the gate to Silver.
//!
//! Columns pass from row to row by their names: a [`Product`] is filled from its [`StagedListing`]
//! and its [`Verdict`], and so are a [`Rejected`] row and an [`Offer`](crate::Offer).

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use seongbun_lake::{Micros, Row, TableDef, row};

use crate::common::{Names, Text, table};

/// Shares of answers, by topic and answer.
pub type ReviewStats = BTreeMap<String, Option<BTreeMap<String, Text>>>;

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
        shop: Text,
        price: Option<f64>,
        currency: Text,
        /// What a column of its own says of the size.
        size_cell: Text,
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
        label_complete: Option<bool>,
        inci_ingredients: Option<Vec<Option<Arc<str>>>>,
        families: Option<Vec<Arc<str>>>,
        formula_id: Text,
        formulas: Option<Vec<LabelFormula>>,
        size: Option<f64>,
        size_unit: Text,
        quantity: Option<f64>,
        unit_price: Option<f64>,
        /// With `name_key`, equal for two listings of one product.
        brand_key: Text,
        name_key: Text,
        /// It is the main formula of a bundle.
        recovered: bool,
        /// None for a listing that is accepted.
        error_type: Text,
        residual_text: Text,
        batch_job: Text,
        batch_date: Option<Micros>,
    }
}

row! {
    /// A formula as a verdict has it. Its other columns in [`FORMULAS`] are its listing's.
    pub struct LabelFormula {
        formula_number: Option<i32>,
        formula_id: Text,
        header: Text,
        role: Text,
        ingredients: Option<Vec<Arc<str>>>,
        possible_ingredients: Option<Vec<Arc<str>>>,
        allergens: Option<Vec<Arc<str>>>,
        unknown_pieces: Names,
        complete: Option<bool>,
    }
}

/// Where Spark hands its work back. Only a batch that it runs makes this table.
pub static JUDGED: LazyLock<TableDef> = LazyLock::new(|| {
    table(
        "seongbun_judged",
        [StagedListing::columns(), Verdict::columns()].concat(),
    )
});

/// The products of the published batch.
pub static CURRENT: LazyLock<TableDef> = LazyLock::new(|| {
    table("oliveyoung_silver_current", Product::columns()).partitioned_by("category")
});

/// The products of every batch and backfill.
pub static HISTORY: LazyLock<TableDef> = LazyLock::new(|| {
    table("oliveyoung_silver_history", Product::columns())
        .partitioned_by("category")
        .partitioned_by_day("batch_date")
});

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
        shop: Text,
        label_complete: Option<bool>,
        unknown_pieces: Names,
        inci_ingredients: Option<Vec<Text>>,
        families: Names,
        formula_id: Text,
        lineage_id: Text,
        has_variants: Option<bool>,
        variant_allergens: Names,
        lowest_price: Option<f64>,
        lowest_price_currency: Text,
    }
}

row! {
    pub struct Concentration {
        ingredient: Text,
        value: Option<f64>,
        unit: Text,
    }
}

/// The published batch's rejected listings, and its products that have unknown pieces.
pub static ERROR: LazyLock<TableDef> = LazyLock::new(|| {
    table("oliveyoung_silver_error", Rejected::columns()).partitioned_by("error_type")
});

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

pub static CATEGORY_MASTER: LazyLock<TableDef> =
    LazyLock::new(|| table("oliveyoung_category_master", Category::columns()));

row! {
    pub struct Category {
        category_id: String,
        main_category: Text,
        sub_category: Text,
    }
}
