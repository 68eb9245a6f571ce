//! What maintenance is to keep, and what it did.

use std::collections::HashSet;

use chrono::{DateTime, Utc};

/// A table's own settings can keep more than this, and never less.
#[derive(Clone)]
pub struct Policy {
    pub now: DateTime<Utc>,
    /// Snapshots from this time on stay.
    pub keep_snapshots_since: DateTime<Utc>,
    /// This snapshot stays too, in the table that has it, with all later ones.
    pub keep_from_snapshot: Option<i64>,
    /// Unreferenced files from this time on stay: another writer may be about to commit them.
    pub keep_files_since: DateTime<Utc>,
    /// Tells the caller's tags from those of other people, which only their own retention expires.
    pub is_own_tag: fn(&str) -> bool,
    /// Those of the caller's tags that stay.
    pub keep_tags: HashSet<String>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub snapshots_expired: usize,
    /// How many more would have expired without [`Policy::keep_from_snapshot`].
    pub snapshots_held: usize,
    pub files_compacted: usize,
    pub files_deleted: usize,
    pub bytes_deleted: u64,
    /// Why steps were left out.
    pub notes: Vec<String>,
}
