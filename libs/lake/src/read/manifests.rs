//! Reads the manifests that list a snapshot's files.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use iceberg::spec::{Manifest, ManifestContentType, ManifestEntry, ManifestFile, ManifestList};
use seongbun_runtime::{Context, Kind, Result};

use super::table::Table;

/// How many files are fetched at once.
pub(crate) const PARALLEL_READS: usize = 32;

pub(crate) struct LiveManifests {
    pub data: Vec<ManifestFile>,
    pub deletes: Vec<ManifestFile>,
}

impl Table {
    /// Every manifest of a snapshot. `None` has none.
    pub(crate) async fn manifests(&self, snapshot: Option<i64>) -> Result<Vec<ManifestFile>> {
        let Some(id) = snapshot else {
            return Ok(Vec::new());
        };
        let Some(snapshot) = self.metadata().snapshot_by_id(id) else {
            return Err(Kind::NotFound.error(format!("snapshot {id} of {} has expired", self.def)));
        };
        let content = self
            .store
            .get_unchanging(snapshot.manifest_list())
            .await
            .context(&self.def)?;
        let list = ManifestList::parse_with_version(&content, self.metadata().format_version())
            .context(&self.def)?;
        Ok(list.consume_entries().into_iter().collect())
    }

    /// The manifests of a snapshot that hold any file.
    pub(crate) async fn live_manifests(&self, snapshot: Option<i64>) -> Result<LiveManifests> {
        let (data, deletes) = self
            .manifests(snapshot)
            .await?
            .into_iter()
            .filter(|manifest| manifest.has_added_files() || manifest.has_existing_files())
            .partition(|manifest| manifest.content == ManifestContentType::Data);
        Ok(LiveManifests { data, deletes })
    }

    /// The files that a manifest holds, with what they inherit from it.
    pub(crate) async fn live_entries(&self, manifest: &ManifestFile) -> Result<Vec<ManifestEntry>> {
        let content = self
            .store
            .get_unchanging(&manifest.manifest_path)
            .await
            .context(&self.def)?;
        let (entries, _) = Manifest::parse_avro(&content)
            .context(&self.def)?
            .into_parts();
        let inherit = |entry: ManifestEntry| ManifestEntry {
            snapshot_id: entry.snapshot_id.or(Some(manifest.added_snapshot_id)),
            sequence_number: entry.sequence_number.or(Some(manifest.sequence_number)),
            file_sequence_number: entry
                .file_sequence_number
                .or(Some(manifest.sequence_number)),
            ..entry
        };
        let live = entries.into_iter().filter(|entry| entry.is_alive());
        Ok(live.map(Arc::unwrap_or_clone).map(inherit).collect())
    }

    /// [`Self::live_entries`] of each manifest, in order.
    pub(crate) async fn live_entries_of_each(
        &self,
        manifests: &[ManifestFile],
    ) -> Result<Vec<Vec<ManifestEntry>>> {
        let reads: Vec<_> = manifests
            .iter()
            .map(|manifest| self.live_entries(manifest))
            .collect();
        stream::iter(reads)
            .buffered(PARALLEL_READS)
            .try_collect()
            .await
    }
}
