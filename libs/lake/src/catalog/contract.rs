//! What every catalog does.

use std::sync::Arc;

use async_trait::async_trait;
use chrono::{DateTime, Utc};
use iceberg::TableUpdate;
use iceberg::spec::TableMetadata;
use seongbun_runtime::{Context, Result};
use serde_json::Value;

use super::times;
use crate::schema::TableDef;
use crate::storage::Unstored;

#[async_trait]
pub(crate) trait Catalog: Send + Sync {
    /// Whether one swap can cover several tables.
    fn is_atomic(&self) -> bool {
        false
    }

    /// Whether it keeps only their locations.
    fn leaves_metadata_files_to_us(&self) -> bool {
        true
    }

    /// The newest version of each table. `None` for one that does not exist.
    async fn load(&self, defs: &[&TableDef]) -> Result<Vec<Option<Version>>>;

    /// Does nothing when the table exists.
    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()>;

    /// Applies the updates, on condition that no table has changed since it was loaded.
    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap>;

    /// The names of a namespace's Iceberg tables. One that does not exist has none.
    async fn list(&self, namespace: &str) -> Result<Vec<String>>;

    /// Adds a table whose metadata file is written.
    async fn register(&self, def: &TableDef, version: &Version) -> Result<()>;
}

/// One version of a table's metadata.
pub(crate) struct Version {
    /// Of the metadata file.
    pub location: String,
    pub metadata: Arc<TableMetadata>,
    /// When it was loaded, by the clock of whoever writes the next version.
    pub loaded_at: DateTime<Utc>,
    /// Glue's own description of the table, which a swap must repeat. Null for other catalogs.
    pub glue_table: Value,
}

impl Version {
    pub fn new(location: String, metadata: Arc<TableMetadata>, loaded_at: DateTime<Utc>) -> Self {
        Self {
            location,
            metadata,
            loaded_at,
            glue_table: Value::Null,
        }
    }

    /// The time of a commit on top of it, in milliseconds.
    pub fn next_time(&self) -> i64 {
        times::next(&self.metadata, self.loaded_at)
    }
}

/// Updates to the version of a table that was loaded.
pub(crate) struct TableUpdates {
    pub def: Arc<TableDef>,
    pub loaded: Arc<Version>,
    pub updates: Vec<TableUpdate>,
    /// What a new snapshot names. The catalog stores them before it swaps.
    pub manifests: Unstored,
}

impl TableUpdates {
    pub fn next_metadata(&self) -> Result<TableMetadata> {
        let metadata = TableMetadata::clone(&self.loaded.metadata);
        let mut builder = metadata.into_builder(Some(self.loaded.location.clone()));
        let time = self.loaded.next_time();
        if time > Utc::now().timestamp_millis() {
            builder = times::set(builder, &self.loaded.metadata, time).context(&self.def)?;
        }
        for update in &self.updates {
            builder = update.clone().apply(builder).context(&self.def)?;
        }
        Ok(builder.build().context(&self.def)?.metadata)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Swap {
    Done,
    /// Another writer came first, and nothing was changed.
    Outrun,
}
