//! A table as it was loaded, and scans of its snapshots.

mod files;
mod filter;
mod manifests;
mod scan;
mod table;

pub use files::Files;
pub(crate) use filter::Overlap;
pub use filter::{Condition, Filter, Test};
pub use scan::Scan;
pub use table::Table;
pub(crate) use table::{EPOCH_PROPERTY, RECORD_KEY};
