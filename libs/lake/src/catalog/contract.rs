//! What every catalog does.

use std::sync::Arc;

use async_trait::async_trait;
use iceberg::TableUpdate;
use iceberg::spec::TableMetadata;
use seongbun_runtime::{Context, Result};
use serde_json::Value;

use crate::schema::TableDef;

#[async_trait]
pub(crate) trait Catalog: Send + Sync {
    /// Whether one swap can cover several tables.
    fn is_atomic(&self) -> bool {
        false
    }

    /// The newest version of each table. `None` for one that does not exist.
    async fn load(&self, defs: &[&TableDef]) -> Result<Vec<Option<Version>>>;

    /// Does nothing when the table exists.
    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()>;

    /// Applies the updates, on condition that no table has changed since it was loaded.
    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap>;
}

/// One version of a table's metadata.
pub(crate) struct Version {
    /// Of the metadata file.
    pub location: String,
    pub metadata: Arc<TableMetadata>,
    /// Glue's own description of the table, which a swap must repeat. Null for other catalogs.
    pub glue_table: Value,
}

impl Version {
    pub fn new(location: String, metadata: Arc<TableMetadata>) -> Self {
        Self {
            location,
            metadata,
            glue_table: Value::Null,
        }
    }
}

/// Updates to the version of a table that was loaded.
pub(crate) struct TableUpdates {
    pub def: Arc<TableDef>,
    pub loaded: Arc<Version>,
    pub updates: Vec<TableUpdate>,
}

impl TableUpdates {
    pub fn next_metadata(&self) -> Result<TableMetadata> {
        let metadata = TableMetadata::clone(&self.loaded.metadata);
        let mut builder = metadata.into_builder(Some(self.loaded.location.clone()));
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
