//! What Silver keeps of every listing and of every rename, for each date.

use std::sync::LazyLock;

use seongbun_lake::{Micros, Row, TableDef, row};

use crate::common::{Names, Text, table};

/// The shop that the crawler visits.
pub const CRAWLED_SHOP: &str = "oliveyoung";

/// Starts the Bronze keys of imported files.
pub const IMPORTED_KEYS: &str = "imports/";

/// The shop of a Bronze key. A row that has no key is the crawler's.
pub fn shop_of(source_key: Option<&str>) -> &str {
    let imported = source_key.and_then(|key| key.strip_prefix(IMPORTED_KEYS)?.split('/').next());
    imported.unwrap_or(CRAWLED_SHOP)
}

/// A row for each listing of every batch and backfill.
pub static OFFERS: LazyLock<TableDef> =
    LazyLock::new(|| table("silver_offers", Offer::columns()).partitioned_by_day("batch_date"));

row! {
    pub struct Offer {
        batch_date: Option<Micros>,
        product_id: String,
        shop: Text,
        goods_no: Text,
        product_brand: Text,
        product_name: Text,
        product_name_raw: Text,
        category: Text,
        product_url: Text,
        price: Option<f64>,
        currency: Text,
        size: Option<f64>,
        size_unit: Text,
        quantity: Option<f64>,
        unit_price: Option<f64>,
        formula_id: Text,
        label_complete: Option<bool>,
        error_type: Text,
        crawled_at: Option<Micros>,
        batch_job: Text,
        source_key: Text,
    }
}

/// A row for each formula of those listings.
pub static FORMULAS: LazyLock<TableDef> =
    LazyLock::new(|| table("silver_formulas", Formula::columns()).partitioned_by_day("batch_date"));

row! {
    pub struct Formula {
        batch_date: Option<Micros>,
        product_id: String,
        shop: Text,
        goods_no: Text,
        product_name_raw: Text,
        formula_number: Option<i32>,
        formula_id: Text,
        header: Text,
        role: Text,
        ingredients: Names,
        possible_ingredients: Names,
        allergens: Names,
        unknown_pieces: Names,
        complete: Option<bool>,
        batch_job: Text,
    }
}

/// A row each time that a product comes to a lineage that is not its own id.
///
/// It is small, so that a product that returns finds its lineage without a scan of history.
pub static LINEAGE: LazyLock<TableDef> =
    LazyLock::new(|| table("silver_lineage", Descent::columns()));

row! {
    pub struct Descent {
        batch_date: Option<Micros>,
        product_id: String,
        lineage_id: String,
        renamed_from: Text,
        name_likeness: Option<f64>,
        formula_likeness: Option<f64>,
        batch_job: Text,
    }
}
