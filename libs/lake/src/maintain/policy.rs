//! What maintenance is to keep, and what it did.

use chrono::{DateTime, Utc};

#[derive(Clone)]
pub struct Policy {
    /// Snapshots from this time on stay.
    pub keep_snapshots_since: DateTime<Utc>,
    /// This snapshot stays too, in the table that has it, with all later ones.
    pub keep_from_snapshot: Option<i64>,
    /// Unreferenced files from this time on stay: another writer may be about to commit them.
    pub keep_files_since: DateTime<Utc>,
    /// For a tag that may expire: the tag whose snapshot's age decides. `None` for any other tag.
    ///
    /// The tags that give the same answer expire together, and those with the greatest never do.
    pub tag_group: fn(&str) -> Option<String>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub snapshots_expired: usize,
    pub files_compacted: usize,
    pub files_deleted: usize,
    pub bytes_deleted: u64,
    /// Why a step was left out, if one was.
    pub note: String,
}
