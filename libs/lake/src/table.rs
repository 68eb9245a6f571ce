//! One version of a table's metadata.

use std::collections::BTreeMap;
use std::sync::Arc;

use iceberg::spec::{
    Manifest, ManifestEntry, ManifestFile, ManifestList, NestedFieldRef, Operation, SnapshotRef,
    SnapshotReference, TableMetadata,
};
use seongbun_runtime::{BatchDate, Context, Kind, Result};
use serde::de::DeserializeOwned;

use crate::catalog::Entry;
use crate::schema::{Columns, iceberg_field, other_name};
use crate::{Lake, Scan, TableDef, record};

/// The property that holds the newest epoch to have claimed the table.
pub(crate) const EPOCH: &str = "seongbun.epoch";

/// The summary key of a snapshot's note, which is JSON.
pub(crate) const NOTE: &str = "seongbun.batch";

#[derive(Clone)]
pub struct Table {
    pub def: &'static TableDef,
    pub(crate) lake: Lake,
    pub(crate) entry: Arc<Entry>,
}

impl Table {
    pub(crate) fn new(lake: &Lake, def: &'static TableDef, entry: Entry) -> Self {
        Self {
            def,
            lake: lake.clone(),
            entry: Arc::new(entry),
        }
    }

    pub fn metadata(&self) -> &TableMetadata {
        &self.entry.metadata
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.metadata().properties().get(name).map(String::as_str)
    }

    /// 0 for a table that no lease holder has claimed.
    pub fn epoch(&self) -> u64 {
        self.property(EPOCH)
            .and_then(|epoch| epoch.parse().ok())
            .unwrap_or(0)
    }

    pub fn head(&self) -> Option<i64> {
        self.metadata().current_snapshot_id()
    }

    /// The snapshot that gave the table its rows: the head, or what was compacted into it.
    pub fn state(&self) -> Option<i64> {
        self.lineage().last().map(|snapshot| snapshot.snapshot_id())
    }

    /// The head, and its ancestors for as long as they hold the same rows.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &SnapshotRef> {
        std::iter::successors(self.metadata().current_snapshot(), |snapshot| {
            let parent = snapshot
                .parent_snapshot_id()
                .filter(|_| snapshot.summary().operation == Operation::Replace);
            self.metadata().snapshot_by_id(parent?)
        })
    }

    pub fn has_snapshot(&self, id: i64) -> bool {
        self.metadata().snapshot_by_id(id).is_some()
    }

    /// The note of the commit that gave the table its rows. `None` if another tool did.
    pub fn note<T: DeserializeOwned>(&self) -> Option<T> {
        self.lineage()
            .find_map(|snapshot| self.note_of(snapshot.snapshot_id()))
    }

    pub fn note_of<T: DeserializeOwned>(&self, snapshot: i64) -> Option<T> {
        let summary = self.metadata().snapshot_by_id(snapshot)?.summary();
        serde_json::from_str(summary.additional_properties.get(NOTE)?).ok()
    }

    pub fn tagged(&self, tag: &str) -> Option<i64> {
        self.metadata()
            .snapshot_for_ref(tag)
            .map(|snapshot| snapshot.snapshot_id())
    }

    /// Tags and branches. The iceberg crate shows them only in its JSON.
    pub fn refs(&self) -> Result<BTreeMap<String, SnapshotReference>> {
        let refs = serde_json::to_value(self.metadata())?
            .get_mut("refs")
            .map(serde_json::Value::take);
        Ok(refs
            .map(serde_json::from_value)
            .transpose()?
            .unwrap_or_default())
    }

    /// Our tags for dates after this one.
    pub fn tags_after(&self, date: BatchDate) -> Result<Vec<String>> {
        Ok(self
            .refs()?
            .into_keys()
            .filter(|tag| record::tag_date(tag) > Some(date))
            .collect())
    }

    /// The date of a Silver table's rows, whoever wrote them.
    pub async fn batch_date(&self) -> Result<Option<BatchDate>> {
        match self.note::<record::Published>() {
            Some(published) => Ok(Some(published.date)),
            None => self.scan().newest_date().await,
        }
    }

    /// The rows of the head.
    pub fn scan(&self) -> Scan {
        Scan::new(self, self.head())
    }

    /// The rows of a snapshot. `None` has no rows.
    pub fn scan_at(&self, snapshot: Option<i64>) -> Scan {
        Scan::new(self, snapshot)
    }

    pub(crate) fn field(&self, name: &str) -> Option<&NestedFieldRef> {
        let schema = self.metadata().current_schema();
        schema
            .field_by_name(name)
            .or_else(|| schema.field_by_name(other_name(name)?))
    }

    /// Refuses a column whose declared type is not the stored one, since a cast could lose values.
    pub fn check_types(&self) -> Result<()> {
        for column in (self.def.columns)() {
            let declared = iceberg_field(&column, &mut 0)?.field_type;
            if let Some(stored) = self
                .field(column.name())
                .filter(|stored| stored.field_type != declared)
            {
                let def = self.def;
                let name = &stored.name;
                let stored = &stored.field_type;
                return Err(Kind::Refused.error(format!(
                    "{def} has {name} as {stored}, not {declared}: give the column or the table a new name"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn missing_columns(&self) -> Columns {
        (self.def.columns)()
            .into_iter()
            .filter(|column| self.field(column.name()).is_none())
            .collect()
    }

    pub(crate) async fn manifests(&self, snapshot: Option<i64>) -> Result<Vec<ManifestFile>> {
        let Some(id) = snapshot else {
            return Ok(Vec::new());
        };
        let Some(snapshot) = self.metadata().snapshot_by_id(id) else {
            return Err(Kind::NotFound.error(format!("snapshot {id} of {} has expired", self.def)));
        };
        let content = self
            .lake
            .store
            .get(snapshot.manifest_list())
            .await
            .context(self.def)?;
        let list = ManifestList::parse_with_version(&content, self.metadata().format_version())
            .context(self.def)?;
        Ok(list.consume_entries().into_iter().collect())
    }

    /// The files that a manifest holds, with what they inherit from it.
    pub(crate) async fn live_entries(&self, file: &ManifestFile) -> Result<Vec<ManifestEntry>> {
        let content = self
            .lake
            .store
            .get(&file.manifest_path)
            .await
            .context(self.def)?;
        let (entries, _) = Manifest::parse_avro(&content)
            .context(self.def)?
            .into_parts();
        let inherit = |entry: ManifestEntry| ManifestEntry {
            snapshot_id: entry.snapshot_id.or(Some(file.added_snapshot_id)),
            sequence_number: entry.sequence_number.or(Some(file.sequence_number)),
            file_sequence_number: entry.file_sequence_number.or(Some(file.sequence_number)),
            ..entry
        };
        Ok(entries
            .into_iter()
            .filter(|entry| entry.is_alive())
            .map(Arc::unwrap_or_clone)
            .map(inherit)
            .collect())
    }
}
