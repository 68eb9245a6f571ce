//! Pages of the rows behind the metrics.

mod batch;
mod changes;
mod dates;
mod lineage_files;
mod query;
mod timeline;
mod trends;
mod typed_name;

pub use query::Drill;
