//! The lake is the record: what a snapshot's summary says of the batch that wrote it.

use std::collections::BTreeMap;

use seongbun_runtime::BatchDate;
use serde::{Deserialize, Serialize};

/// Starts the `batch_job` of a backfill's rows.
pub const BACKFILL: &str = "backfill_";

/// The note on the snapshots of Silver's three tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    pub date: BatchDate,
    pub job: String,
    pub fingerprint: String,
    pub reference: String,
    pub decision: String,
    /// The snapshot of current that changes are relative to.
    pub base: Option<i64>,
    pub base_date: Option<BatchDate>,
    pub metrics: BTreeMap<String, f64>,
    pub replaced: bool,
    /// The id of current's snapshot, which tells two attempts apart.
    pub snapshot: i64,
}

/// The note on the snapshots of Gold's three tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    pub date: BatchDate,
    pub job: String,
    pub silver: i64,
    pub mapping: Option<i64>,
    pub metrics: BTreeMap<String, f64>,
}

/// The tag of a batch's snapshot.
pub fn batch_tag(date: BatchDate) -> String {
    format!("batch-{date}")
}

/// The tag that holds a batch's base.
pub fn base_tag(date: BatchDate) -> String {
    format!("base-{date}")
}

/// The date of one of our tags. Other tags are not ours to touch.
pub fn tag_date(tag: &str) -> Option<BatchDate> {
    let date = tag
        .strip_prefix("batch-")
        .or_else(|| tag.strip_prefix("base-"))?;
    BatchDate::parse("tag", date)
        .ok()
        .filter(|parsed| parsed.to_string() == date)
}
