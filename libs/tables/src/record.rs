//! The lake is the record: what a snapshot says of the batch that wrote it, and that batch's tags.
//!
//! Records are stored as JSON, so a new field needs a default and no field may be renamed.

use std::collections::BTreeMap;

use seongbun_lake::Table;
use seongbun_runtime::{BatchDate, Result};
use serde::{Deserialize, Serialize};

const BATCH_TAG: &str = "batch-";
const BASE_TAG: &str = "base-";

/// The record on the snapshots of Silver's tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Published {
    pub date: BatchDate,
    pub job: String,
    /// A hash of the input, the reference version and the rules.
    pub fingerprint: String,
    /// The reference version that its labels were read with.
    pub reference: String,
    /// The id of the gate's decision, which is kept in staging.
    pub decision: String,
    /// The snapshot of current that changes are relative to.
    pub base: Option<i64>,
    pub base_date: Option<BatchDate>,
    pub metrics: BTreeMap<String, f64>,
    /// It took the place of earlier rows of its date.
    pub replaced: bool,
    /// The id of current's snapshot, which tells two attempts apart.
    pub snapshot: i64,
    /// In how many files its labels' readings are kept in staging, for the next batch. 0 for none.
    #[serde(default)]
    pub files_of_readings: u32,
}

/// The record on the snapshots of Gold's three tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    pub date: BatchDate,
    pub job: String,
    /// The snapshot of current that it was built from.
    pub silver: i64,
    /// The snapshot of the INCI mapping that it was built from.
    pub mapping: Option<i64>,
    /// The version of the SQL that built it. Empty in format version 1.
    #[serde(default)]
    pub sql_version: String,
    /// The first few products that gained an allergen, in words, for the report.
    #[serde(default)]
    pub allergen_news: Vec<String>,
    pub metrics: BTreeMap<String, f64>,
}

impl Published {
    /// The batch that we published last, even if another tool has rewritten current since.
    ///
    /// `None` before the first, and after a rollback to a batch of another tool.
    pub fn last(current: &Table) -> Result<Option<Self>> {
        if let Some(published) = current.record()? {
            return Ok(Some(published));
        }
        match tagged_dates(current)?.pop() {
            Some(newest) => current.record_at(&batch_tag(newest)),
            None => Ok(None),
        }
    }
}

/// The tag of a batch's snapshot.
pub fn batch_tag(date: BatchDate) -> String {
    format!("{BATCH_TAG}{date}")
}

/// The tag that holds a batch's base.
pub fn base_tag(date: BatchDate) -> String {
    format!("{BASE_TAG}{date}")
}

/// The date of one of our tags. Other tags are not ours to touch.
pub fn tag_date(tag: &str) -> Option<BatchDate> {
    let text = tag
        .strip_prefix(BATCH_TAG)
        .or_else(|| tag.strip_prefix(BASE_TAG))?;
    BatchDate::parse("tag", text)
        .ok()
        .filter(|date| date.to_string() == text)
}

/// The dates of a table's batch tags, oldest first.
pub fn tagged_dates(table: &Table) -> Result<Vec<BatchDate>> {
    let batch_tags = table
        .refs()?
        .into_keys()
        .filter(|tag| tag.starts_with(BATCH_TAG));
    Ok(batch_tags.filter_map(|tag| tag_date(&tag)).collect())
}
