//! All that one commit does to one table.

use std::collections::HashMap;
use std::sync::Arc;

use iceberg::TableUpdate;
use iceberg::spec::{DataFile, MAIN_BRANCH, NestedField, SnapshotRetention};
use seongbun_runtime::{Conflict, Epoch, Result};
use serde::Serialize;

use super::overwrite::{Draft, Remove};
use crate::catalog::set_reference;
use crate::read::{EPOCH_PROPERTY, Table};
use crate::schema::{TableDef, iceberg_field};
use crate::storage::Unstored;

/// In `SetCurrentSchema`, the schema that the same commit has just added.
const LAST_ADDED_SCHEMA: i32 = -1;

pub struct Change {
    pub(super) def: TableDef,
    draft: Option<Draft>,
    /// Where the main branch moves to. `None` leaves it.
    head: Option<i64>,
    /// `None` drops the tag.
    tags: Vec<(String, Option<i64>)>,
    /// `None` drops the property.
    properties: Vec<(String, Option<String>)>,
    expired: Vec<i64>,
    adds_missing_columns: bool,
    is_fenced: bool,
    expected: Expected,
}

/// What must still hold of the table when the change lands.
enum Expected {
    Anything,
    DataSnapshot(Option<i64>),
    MetadataFile(String),
}

impl Change {
    /// A change that does nothing yet.
    pub fn to(def: &TableDef) -> Self {
        Self {
            def: def.clone(),
            draft: None,
            head: None,
            tags: Vec::new(),
            properties: Vec::new(),
            expired: Vec::new(),
            adds_missing_columns: false,
            is_fenced: true,
            expected: Expected::Anything,
        }
    }

    /// A new snapshot at the head.
    pub fn rows(def: &TableDef, remove: Remove, add: Vec<DataFile>) -> Self {
        let draft = Draft::new(remove, add);
        Self {
            head: Some(draft.id),
            draft: Some(draft),
            ..Self::to(def)
        }
    }

    /// The id that the new snapshot will have.
    pub fn snapshot(&self) -> Option<i64> {
        self.draft.as_ref().map(|draft| draft.id)
    }

    /// Keeps the new snapshot off the main branch. Only a tag then holds it.
    pub fn off_main(self) -> Self {
        Self { head: None, ..self }
    }

    /// Puts a record in the new snapshot's summary, for [`Table::record`].
    pub fn with_record(mut self, record: &impl Serialize) -> Result<Self> {
        if let Some(draft) = &mut self.draft {
            draft.record = Some(serde_json::to_string(record)?);
        }
        Ok(self)
    }

    /// Tags the new snapshot.
    pub fn tagged(self, tag: String) -> Self {
        let snapshot = self.snapshot();
        self.tag(tag, snapshot)
    }

    /// Tags a snapshot, or with `None` drops the tag.
    pub fn tag(mut self, tag: String, snapshot: Option<i64>) -> Self {
        self.tags.push((tag, snapshot));
        self
    }

    pub fn untag(mut self, tags: impl IntoIterator<Item = String>) -> Self {
        self.tags.extend(tags.into_iter().map(|tag| (tag, None)));
        self
    }

    /// Makes an existing snapshot the head.
    pub fn restore(self, snapshot: i64) -> Self {
        Self {
            head: Some(snapshot),
            ..self
        }
    }

    /// Sets a property, or with `None` drops it.
    pub fn property(mut self, name: &str, value: Option<String>) -> Self {
        self.properties.push((name.to_owned(), value));
        self
    }

    /// Fails with [`Conflict::TableChanged`] if the rows have changed since the table was loaded.
    pub fn if_same_rows(self, table: &Table) -> Self {
        self.if_rows_of(table.data_snapshot())
    }

    /// The same, given the [`Table::data_snapshot`] that was read.
    pub fn if_rows_of(self, data_snapshot: Option<i64>) -> Self {
        Self {
            expected: Expected::DataSnapshot(data_snapshot),
            ..self
        }
    }

    /// Fails with [`Conflict::TableChanged`] if anything has changed since the table was loaded.
    pub fn if_unchanged(self, table: &Table) -> Self {
        Self {
            expected: Expected::MetadataFile(table.version.location.clone()),
            ..self
        }
    }

    /// For a table that belongs to another lease: the commit's epoch is not compared or stamped.
    pub fn outside_the_fence(self) -> Self {
        Self {
            is_fenced: false,
            ..self
        }
    }

    pub(crate) fn adding_missing_columns(self) -> Self {
        Self {
            adds_missing_columns: true,
            ..self
        }
    }

    pub(crate) fn expiring(self, expired: Vec<i64>) -> Self {
        Self { expired, ..self }
    }

    /// Checks the fence and the expectation against the metadata that the catalog will swap.
    pub(super) fn check(&self, table: &Table, epoch: Option<Epoch>) -> Result<()> {
        let def = &self.def;
        if let Some(epoch) = self.fence(epoch)
            && Some(epoch) < table.epoch()
        {
            let lost = format!("the lease was lost: a newer holder has claimed {def}");
            return Err(Conflict::LeaseLost.error(lost));
        }
        let is_as_expected = match &self.expected {
            Expected::Anything => true,
            Expected::DataSnapshot(snapshot) => *snapshot == table.data_snapshot(),
            Expected::MetadataFile(location) => *location == table.version.location,
        };
        if !is_as_expected {
            let changed = format!("another writer changed {def} meanwhile: run again");
            return Err(Conflict::TableChanged.error(changed));
        }
        Ok(())
    }

    /// Builds the new snapshot's manifests, and gives the updates that the table still lacks.
    pub(super) async fn updates(
        &self,
        table: &Table,
        epoch: Option<Epoch>,
        manifests: &mut Unstored,
    ) -> Result<Vec<TableUpdate>> {
        let mut updates = Vec::new();
        if self.adds_missing_columns {
            updates.extend(schema_updates(table)?);
        }
        if let Some(draft) = &self.draft {
            // A fenced writer that maintenance has overtaken has lost its lease.
            if self.fence(epoch).is_none() {
                draft.check_files_exist(table).await?;
            }
            updates.push(draft.build(table, manifests).await?);
        }
        updates.extend(self.reference_updates(table)?);
        updates.extend(self.expiry_updates(table)?);
        updates.extend(self.property_updates(table, epoch));
        Ok(updates)
    }

    fn fence(&self, epoch: Option<Epoch>) -> Option<Epoch> {
        epoch.filter(|_| self.is_fenced)
    }

    /// A branch or a tag that moves keeps its retention.
    fn reference_updates(&self, table: &Table) -> Result<Vec<TableUpdate>> {
        if self.head.is_none() && self.tags.is_empty() {
            return Ok(Vec::new());
        }
        let refs = table.refs()?;
        let moved = |name: &str, snapshot, when_new| {
            let retention = refs.get(name).map_or(when_new, |old| old.retention.clone());
            set_reference(name, snapshot, retention)
        };
        let mut updates = Vec::new();
        if let Some(head) = self.head
            && table.head() != Some(head)
        {
            updates.push(moved(
                MAIN_BRANCH,
                head,
                SnapshotRetention::branch(None, None, None),
            ));
        }
        for (tag, snapshot) in &self.tags {
            match *snapshot {
                wanted if wanted == table.tagged(tag) => {}
                Some(snapshot) => updates.push(moved(
                    tag,
                    snapshot,
                    SnapshotRetention::Tag {
                        max_ref_age_ms: None,
                    },
                )),
                None => updates.push(TableUpdate::RemoveSnapshotRef {
                    ref_name: tag.clone(),
                }),
            }
        }
        Ok(updates)
    }

    /// One update for each snapshot, since some REST servers take no more. Statistics go with it.
    fn expiry_updates(&self, table: &Table) -> Result<Vec<TableUpdate>> {
        if self.expired.is_empty() {
            return Ok(Vec::new());
        }
        // Another writer may have tagged a snapshot, or gone back to it, since it was chosen.
        let mut refs = table.refs()?;
        refs.retain(|name, _| !self.tags.contains(&(name.clone(), None)));
        let is_free = |id: &&i64| refs.values().all(|reference| reference.snapshot_id != **id);
        let metadata = table.metadata();
        let mut updates = Vec::new();
        for &snapshot_id in self
            .expired
            .iter()
            .filter(|id| table.has_snapshot(**id))
            .filter(is_free)
        {
            if metadata.statistics_for_snapshot(snapshot_id).is_some() {
                updates.push(TableUpdate::RemoveStatistics { snapshot_id });
            }
            if metadata
                .partition_statistics_for_snapshot(snapshot_id)
                .is_some()
            {
                updates.push(TableUpdate::RemovePartitionStatistics { snapshot_id });
            }
            updates.push(TableUpdate::RemoveSnapshots {
                snapshot_ids: vec![snapshot_id],
            });
        }
        Ok(updates)
    }

    fn property_updates(&self, table: &Table, epoch: Option<Epoch>) -> Vec<TableUpdate> {
        let mut wanted = self.properties.clone();
        if let Some(epoch) = self.fence(epoch) {
            wanted.push((EPOCH_PROPERTY.to_owned(), Some(epoch.to_string())));
        }
        wanted.retain(|(name, value)| table.property(name) != value.as_deref());

        let mut settings = HashMap::new();
        let mut removals = Vec::new();
        for (name, value) in wanted {
            if let Some(value) = value {
                settings.insert(name, value);
            } else {
                removals.push(name);
            }
        }
        let mut updates = Vec::new();
        if !settings.is_empty() {
            updates.push(TableUpdate::SetProperties { updates: settings });
        }
        if !removals.is_empty() {
            updates.push(TableUpdate::RemoveProperties { removals });
        }
        updates
    }
}

/// Adds the columns that the table lacks. Old rows have no value for them, so they are optional.
fn schema_updates(table: &Table) -> Result<Vec<TableUpdate>> {
    let metadata = table.metadata();
    let mut last_id = metadata.last_column_id();
    let mut added = Vec::new();
    for column in table.missing_columns() {
        let field = iceberg_field(&column, &mut last_id)?;
        added.push(Arc::new(NestedField {
            required: false,
            ..field
        }));
    }
    if added.is_empty() {
        return Ok(Vec::new());
    }
    let last_schema_id = metadata
        .schemas_iter()
        .map(|schema| schema.schema_id())
        .max();
    let schema = metadata
        .current_schema()
        .as_ref()
        .clone()
        .into_builder()
        .with_schema_id(last_schema_id.unwrap_or(0) + 1)
        .with_fields(added)
        .build()?;
    Ok(vec![
        TableUpdate::AddSchema { schema },
        TableUpdate::SetCurrentSchema {
            schema_id: LAST_ADDED_SCHEMA,
        },
    ])
}
