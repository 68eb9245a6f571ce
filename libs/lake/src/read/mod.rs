//! A table as it was loaded, and scans of its snapshots.

mod deletes;
mod files;
mod filter;
mod manifests;
mod part;
mod plain;
mod projection;
mod scan;
mod table;

pub(crate) use deletes::Position;
pub use files::Files;
pub(crate) use filter::Overlap;
pub use filter::{Condition, Filter, Test};
pub(crate) use manifests::PARALLEL_READS;
pub(crate) use part::DeleteIndex;
pub use part::Part;
pub(crate) use projection::open;
pub use scan::Scan;
pub use table::Table;
pub(crate) use table::{EPOCH_PROPERTY, RECORD_KEY};
