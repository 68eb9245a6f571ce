//! Reads and writes metadata files, for the catalogs that only keep their locations.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use iceberg::MetadataLocation;
use iceberg::spec::TableMetadata;
use seongbun_runtime::{Context, Result};

use super::contract::TableUpdates;
use super::times;
use crate::schema::TableDef;
use crate::storage::Store;

/// A metadata file never changes, so each table's newest is kept in memory.
pub struct MetadataFiles {
    store: Store,
    /// By namespace and name.
    newest: Mutex<HashMap<String, Remembered>>,
}

struct Remembered {
    location: String,
    metadata: Arc<TableMetadata>,
}

impl MetadataFiles {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            newest: Mutex::default(),
        }
    }

    pub async fn read(&self, def: &TableDef, location: &str) -> Result<Arc<TableMetadata>> {
        if let Some(metadata) = self.recall(def, location) {
            return Ok(metadata);
        }
        let metadata = read_metadata(&self.store, location).await.context(def)?;
        Ok(self.remember(def, location, metadata))
    }

    /// Writes a new table's first version, and gives its location.
    pub async fn write_first(&self, def: &TableDef, metadata: TableMetadata) -> Result<String> {
        self.write(def, None, metadata).await
    }

    /// Writes the version that the updates make, with its manifests, and gives its location.
    pub async fn write_next(&self, table: &TableUpdates, next: TableMetadata) -> Result<String> {
        let (location, stored) = futures::join!(
            self.write(&table.def, Some(&table.loaded.location), next),
            table.manifests.store_in(&self.store),
        );
        stored.and(location)
    }

    async fn write(
        &self,
        def: &TableDef,
        previous: Option<&str>,
        metadata: TableMetadata,
    ) -> Result<String> {
        let previous = previous.and_then(|location| location.parse::<MetadataLocation>().ok());
        let location = match previous {
            Some(previous) => previous
                .with_next_version()
                .try_with_new_metadata(&metadata)?,
            None => MetadataLocation::try_new_with_metadata(&metadata)?,
        };
        metadata.write_to(&self.store.file_io(), &location).await?;
        self.remember(def, &location.to_string(), metadata);
        Ok(location.to_string())
    }

    fn recall(&self, def: &TableDef, location: &str) -> Option<Arc<TableMetadata>> {
        let newest = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        let known = newest
            .get(&def.to_string())
            .filter(|known| known.location == location)?;
        Some(known.metadata.clone())
    }

    fn remember(
        &self,
        def: &TableDef,
        location: &str,
        metadata: TableMetadata,
    ) -> Arc<TableMetadata> {
        let metadata = Arc::new(metadata);
        let remembered = Remembered {
            location: location.to_owned(),
            metadata: metadata.clone(),
        };
        let mut newest = self.newest.lock().unwrap_or_else(PoisonError::into_inner);
        newest.insert(def.to_string(), remembered);
        metadata
    }
}

pub(crate) async fn read_metadata(store: &Store, location: &str) -> Result<TableMetadata> {
    let mut content = store.get_unchanging(location).await?;
    if location.ends_with(".gz.metadata.json") || location.ends_with(".gz") {
        let mut unpacked = Vec::new();
        flate2::read::GzDecoder::new(content.as_ref()).read_to_end(&mut unpacked)?;
        content = unpacked.into();
    }
    serde_json::from_slice(&content)
        .or_else(|_| times::parse_in_order(serde_json::from_slice(&content)?))
}
