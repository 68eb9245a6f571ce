//! One version of a table's metadata.

use std::collections::BTreeMap;
use std::sync::Arc;

use iceberg::spec::{
    FormatVersion, NestedFieldRef, Operation, SnapshotRef, SnapshotReference, TableMetadata,
};
use iceberg::writer::file_writer::location_generator::{
    DefaultLocationGenerator, LocationGenerator,
};
use seongbun_runtime::{Epoch, Kind, Result};
use serde::de::DeserializeOwned;

use crate::catalog::Version;
use crate::schema::{Columns, TableDef, iceberg_type};
use crate::storage::Store;

/// The property that holds the newest epoch to have claimed the table.
pub(crate) const EPOCH_PROPERTY: &str = "seongbun.epoch";

/// The key in a snapshot's summary of its record: what its writer says of it, as JSON.
pub(crate) const RECORD_KEY: &str = "seongbun.batch";

/// A table as it was when it was loaded. Later commits do not show in it.
#[derive(Clone)]
pub struct Table {
    pub def: Arc<TableDef>,
    pub(crate) store: Store,
    pub(crate) version: Arc<Version>,
}

impl Table {
    pub(crate) fn new(store: &Store, def: &TableDef, version: Version) -> Self {
        Self {
            def: Arc::new(def.clone()),
            store: store.clone(),
            version: Arc::new(version),
        }
    }

    pub fn metadata(&self) -> &TableMetadata {
        &self.version.metadata
    }

    /// The table's location, with no slash at the end.
    pub(crate) fn folder(&self) -> &str {
        self.metadata().location().trim_end_matches('/')
    }

    /// Where new data files go: `write.data.path`, or else under the table's location.
    pub(crate) fn data_folder(&self) -> Result<String> {
        let folder = DefaultLocationGenerator::new(self.metadata())?.generate_location(None, "");
        Ok(folder.trim_end_matches('/').to_owned())
    }

    /// Refuses a table that we could read, and not write.
    pub fn check_format(&self) -> Result<()> {
        match self.metadata().format_version() {
            FormatVersion::V2 => Ok(()),
            FormatVersion::V1 => Err(Kind::Refused.error(format!(
                "{} is in Iceberg's format version 1: set its property format-version to 2",
                self.def
            ))),
            _ => {
                Err(Kind::Refused
                    .error(format!("{} is not in Iceberg's format version 2", self.def)))
            }
        }
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.metadata().properties().get(name).map(String::as_str)
    }

    /// `None` for a table that no lease holder has claimed.
    pub fn epoch(&self) -> Option<Epoch> {
        Epoch::new(self.property(EPOCH_PROPERTY)?.parse().ok()?)
    }

    /// The newest snapshot of the main branch.
    pub fn head(&self) -> Option<i64> {
        self.metadata().current_snapshot_id()
    }

    /// The snapshot that gave the table its rows: the head, or what was compacted into the head.
    pub fn data_snapshot(&self) -> Option<i64> {
        self.same_rows().last()
    }

    /// The head, and its ancestors for as long as they hold the same rows.
    pub(crate) fn same_rows(&self) -> impl Iterator<Item = i64> {
        let compacted_from = |snapshot: &&SnapshotRef| match snapshot.summary().operation {
            Operation::Replace => self
                .metadata()
                .snapshot_by_id(snapshot.parent_snapshot_id()?),
            _ => None,
        };
        std::iter::successors(self.metadata().current_snapshot(), compacted_from)
            .map(|snapshot| snapshot.snapshot_id())
    }

    pub fn has_snapshot(&self, id: i64) -> bool {
        self.metadata().snapshot_by_id(id).is_some()
    }

    /// The record of the commit that gave the table its rows. `None` if another tool gave them.
    pub fn record<R: DeserializeOwned>(&self) -> Result<Option<R>> {
        self.same_rows()
            .find_map(|snapshot| self.record_of(snapshot).transpose())
            .transpose()
    }

    /// `None` for a snapshot that has expired or has no record.
    ///
    /// A record that cannot be read is an error. Taking it for another tool's commit would skip
    /// whatever its batch has left to do.
    pub fn record_of<R: DeserializeOwned>(&self, snapshot: i64) -> Result<Option<R>> {
        let json = self
            .metadata()
            .snapshot_by_id(snapshot)
            .and_then(|snapshot| snapshot.summary().additional_properties.get(RECORD_KEY));
        let Some(json) = json else {
            return Ok(None);
        };
        serde_json::from_str(json).map_err(|error| {
            Kind::Refused.error(format!(
                "snapshot {snapshot} of {} has a record, {RECORD_KEY}, that this release cannot \
                 read ({error}). If a newer release wrote it, run that one",
                self.def
            ))
        })
    }

    /// The record of the snapshot that has this tag.
    pub fn record_at<R: DeserializeOwned>(&self, tag: &str) -> Result<Option<R>> {
        match self.tagged(tag) {
            Some(snapshot) => self.record_of(snapshot),
            None => Ok(None),
        }
    }

    pub fn tagged(&self, tag: &str) -> Option<i64> {
        self.metadata()
            .snapshot_for_ref(tag)
            .map(|snapshot| snapshot.snapshot_id())
    }

    /// Tags and branches, by name. The iceberg crate lists them only in the metadata's JSON.
    pub fn refs(&self) -> Result<BTreeMap<String, SnapshotReference>> {
        let mut json = serde_json::to_value(self.metadata())?;
        let refs: Option<_> = serde_json::from_value(json["refs"].take())?;
        Ok(refs.unwrap_or_default())
    }

    /// The stored column that stands for a column of the definition.
    pub fn field(&self, name: &str) -> Option<&NestedFieldRef> {
        let schema = self.metadata().current_schema();
        schema
            .field_by_name(name)
            .or_else(|| schema.field_by_name(self.def.other_name(name)?))
    }

    /// Refuses a column whose declared type is not the stored one, since a cast could lose values.
    pub fn check_types(&self) -> Result<()> {
        for column in self.def.columns() {
            let declared = iceberg_type(column)?;
            if let Some(stored) = self.field(column.name())
                && *stored.field_type != declared
            {
                return Err(Kind::Refused.error(format!(
                    "{} has {} as {}, not {declared}: give the column or the table a new name",
                    self.def, stored.name, stored.field_type
                )));
            }
        }
        Ok(())
    }

    /// The definition's columns that the stored table lacks.
    pub(crate) fn missing_columns(&self) -> Columns {
        let columns = self.def.columns().iter();
        columns
            .filter(|column| self.field(column.name()).is_none())
            .cloned()
            .collect()
    }
}
