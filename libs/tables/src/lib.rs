//! Every table: its name, partitions and row type. `docs/tables.md` says what the columns mean.
//!
//! It also has what batches keep in those tables' metadata, and what follows from that.

mod common;
pub mod dates;
mod gold;
mod listings;
pub mod maintenance;
mod ops;
pub mod record;
mod reference;
pub mod rollback;
mod silver;
pub mod stages;

pub use common::{Names, Text};
pub use gold::*;
pub use listings::*;
pub use ops::*;
pub use reference::*;
use seongbun_lake::TableDef;
pub use silver::*;

/// The tables that hold data, which is all but the leases' and Spark's.
pub fn all() -> Vec<&'static TableDef> {
    vec![
        &CURRENT,
        &HISTORY,
        &ERROR,
        &OFFERS,
        &FORMULAS,
        &LINEAGE,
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
        &REFERENCE_CHANGES,
        &DISMISSED,
        &INGREDIENTS,
        &INCI_MAPPING,
        &COSING,
        &ANNEXES,
        &ALLERGENS,
        &LISTS,
    ]
}
