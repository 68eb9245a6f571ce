//! Chooses the references that are past retention, and the snapshots that nothing then holds.

use std::collections::HashSet;

use iceberg::spec::{MAIN_BRANCH, SnapshotRef, SnapshotReference, SnapshotRetention};
use seongbun_runtime::{Context, Kind, Result};

use super::policy::Policy;
use crate::catalog::GUARD_BRANCH;
use crate::read::Table;

pub struct Expiry {
    /// Tags and branches.
    pub refs: Vec<String>,
    pub snapshots: Vec<i64>,
}

/// A policy and a table's own settings, together. Times are in milliseconds.
pub struct Retention<'a> {
    table: &'a Table,
    policy: &'a Policy,
    keep_since: i64,
    min_snapshots: i64,
    max_ref_age: Option<i64>,
}

/// False for a table whose files other tables may use, such as a snapshot of a Hive table.
pub fn is_gc_enabled(table: &Table) -> bool {
    table
        .property("gc.enabled")
        .is_none_or(|value| value.eq_ignore_ascii_case("true"))
}

impl<'a> Retention<'a> {
    pub fn of(table: &'a Table, policy: &'a Policy) -> Result<Self> {
        let number = |name: &str| {
            let parsed = table.property(name).map(|text| text.trim().parse::<i64>());
            parsed
                .transpose()
                .or_kind(Kind::Refused, format!("{}: {name}", table.def))
        };
        let max_age = number("history.expire.max-snapshot-age-ms")?;
        let by_table = max_age.map(|age| policy.now.timestamp_millis().saturating_sub(age));
        let held = policy
            .keep_from_snapshot
            .and_then(|id| table.metadata().snapshot_by_id(id));
        let by_snapshot = held.map(|snapshot| snapshot.timestamp_ms());
        let by_policy = policy.keep_snapshots_since.timestamp_millis();
        Ok(Self {
            table,
            policy,
            keep_since: by_table
                .into_iter()
                .chain(by_snapshot)
                .fold(by_policy, i64::min),
            min_snapshots: number("history.expire.min-snapshots-to-keep")?.unwrap_or(1),
            max_ref_age: number("history.expire.max-ref-age-ms")?,
        })
    }

    /// Whether a tag's snapshot would stay for its age, or its retention asks for that.
    pub fn is_due_to_stay(&self, tag: &SnapshotReference) -> bool {
        !is_gc_enabled(self.table)
            || self.is_recent(tag.snapshot_id)
            || self.is_within_its_age(tag) == Some(true)
    }

    pub(super) fn plan(&self) -> Result<Expiry> {
        let mut held: HashSet<i64> = self.table.same_rows().collect();
        let mut refs = Vec::new();
        for (name, reference) in self.table.refs()? {
            if self.stays(&name, &reference) {
                held.insert(reference.snapshot_id);
                held.extend(self.history_of(&reference));
            } else {
                refs.push(name);
            }
        }
        let ids = self
            .table
            .metadata()
            .snapshots()
            .map(|snapshot| snapshot.snapshot_id());
        let snapshots = ids
            .filter(|id| !held.contains(id) && !self.is_recent(*id))
            .collect();
        Ok(Expiry { refs, snapshots })
    }

    fn stays(&self, name: &str, reference: &SnapshotReference) -> bool {
        let is_within_its_age = self.is_within_its_age(reference);
        if (self.policy.is_own_tag)(name) {
            return self.policy.keep_tags.contains(name) || is_within_its_age == Some(true);
        }
        [MAIN_BRANCH, GUARD_BRANCH].contains(&name) || is_within_its_age != Some(false)
    }

    /// `None` when neither the reference nor the table gives it a greatest age.
    fn is_within_its_age(&self, reference: &SnapshotReference) -> Option<bool> {
        let (SnapshotRetention::Tag { max_ref_age_ms }
        | SnapshotRetention::Branch { max_ref_age_ms, .. }) = reference.retention;
        let max_age = max_ref_age_ms.or(self.max_ref_age)?;
        Some(
            self.snapshot(reference.snapshot_id)
                .is_some_and(|snapshot| self.age_of(snapshot) <= max_age),
        )
    }

    /// The ancestors that a branch's retention keeps.
    fn history_of(&self, reference: &SnapshotReference) -> Vec<i64> {
        let SnapshotRetention::Branch {
            min_snapshots_to_keep,
            max_snapshot_age_ms,
            ..
        } = reference.retention
        else {
            return Vec::new();
        };
        let at_least = min_snapshots_to_keep.map_or(self.min_snapshots, i64::from);
        let is_young =
            |snapshot| max_snapshot_age_ms.is_some_and(|age| self.age_of(snapshot) <= age);
        let parent = |child: &&SnapshotRef| self.snapshot(child.parent_snapshot_id()?);
        std::iter::successors(self.snapshot(reference.snapshot_id), parent)
            .zip(0..)
            .take_while(|(snapshot, kept)| *kept < at_least || is_young(snapshot))
            .map(|(snapshot, _)| snapshot.snapshot_id())
            .collect()
    }

    fn is_recent(&self, id: i64) -> bool {
        self.snapshot(id)
            .is_some_and(|snapshot| snapshot.timestamp_ms() >= self.keep_since)
    }

    fn age_of(&self, snapshot: &SnapshotRef) -> i64 {
        self.policy.now.timestamp_millis() - snapshot.timestamp_ms()
    }

    fn snapshot(&self, id: i64) -> Option<&'a SnapshotRef> {
        self.table.metadata().snapshot_by_id(id)
    }
}
