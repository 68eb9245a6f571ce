//! What a table is made of: its definition, its columns' types, and structs as its rows.

mod batch;
mod column;
mod definition;
mod micros;
#[doc(hidden)]
pub mod row;

pub use batch::{beside, conform};
pub use column::{Column, Columns, Text};
pub(crate) use definition::iceberg_field;
pub(crate) use definition::{DELETE_AFTER_COMMIT, VERSIONS_KEPT};
pub use definition::{TableDef, iceberg_type};
pub use micros::Micros;
pub use row::Row;
