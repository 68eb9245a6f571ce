//! The fields of `product_headers.toml` that have rules of their own.

pub const BRAND: &str = "brand";
pub const NAME: &str = "name";
pub const LABEL: &str = "ingredients";
pub const SHOP: &str = "shop";
pub const PRICE: &str = "price";
pub const GOODS_NO: &str = "goods_no";
pub const POSITION: &str = "position";
pub const SIZE: &str = "size";
