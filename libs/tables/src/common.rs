//! What the tables of `oliveyoung_db` share.

use seongbun_lake::TableDef;
use seongbun_lake::schema::Columns;
pub use seongbun_lake::schema::Text;

pub type Names = Option<Vec<String>>;

const MOSTLY_UNIQUE: [&str; 6] = [
    "product_id",
    "product_name",
    "product_name_raw",
    "product_ingredients_raw",
    "product_url",
    "goods_no",
];

pub fn table(name: &str, columns: Columns) -> TableDef {
    TableDef::new("oliveyoung_db", name, columns)
        // The Python pipeline's tables have either name, depending on when they were made.
        .with_same_column(["category", "category_id"])
        .with_mostly_unique(&MOSTLY_UNIQUE)
}
