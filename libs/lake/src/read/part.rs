//! A data file, with the delete files that apply to it.

use std::collections::HashMap;
use std::sync::Arc;

use iceberg::spec::{DataContentType, DataFile, ManifestEntry, ManifestFile, Struct};
use itertools::Itertools;
use seongbun_runtime::Result;

use super::table::Table;

#[derive(Clone)]
pub struct Part {
    pub file: DataFile,
    pub(crate) spec_id: i32,
    pub(crate) deletes: Vec<Arc<DataFile>>,
}

impl Part {
    /// A file that was just written for a table, so that nothing is deleted from it.
    pub(crate) fn new(table: &Table, file: DataFile) -> Self {
        Self {
            file,
            spec_id: table.metadata().default_partition_spec_id(),
            deletes: Vec::new(),
        }
    }

    /// Two parts with the same key have the same rows.
    pub fn key(&self) -> String {
        let deletes = self.deletes.iter().map(|file| file.file_path()).sorted();
        std::iter::once(self.file.file_path())
            .chain(deletes)
            .join("\n")
    }
}

/// A snapshot's delete files.
#[derive(Default)]
pub(crate) struct DeleteIndex {
    /// By partition spec and partition.
    by_partition: HashMap<(i32, Struct), Vec<DeleteFile>>,
    /// Equality deletes with no partition apply to all partitions.
    global: Vec<DeleteFile>,
}

struct DeleteFile {
    file: Arc<DataFile>,
    sequence: i64,
}

impl DeleteIndex {
    pub async fn read(table: &Table, manifests: &[ManifestFile]) -> Result<Self> {
        let mut index = Self::default();
        for (manifest, entries) in manifests
            .iter()
            .zip(table.live_entries_of_each(manifests).await?)
        {
            let spec_id = manifest.partition_spec_id;
            let spec = table.metadata().partition_spec_by_id(spec_id);
            let is_unpartitioned = spec.is_some_and(|spec| spec.is_unpartitioned());
            for entry in entries {
                let files = if is_unpartitioned
                    && entry.content_type() == DataContentType::EqualityDeletes
                {
                    &mut index.global
                } else {
                    index
                        .by_partition
                        .entry((spec_id, entry.data_file.partition().clone()))
                        .or_default()
                };
                files.push(DeleteFile {
                    sequence: entry.sequence_number().unwrap_or(0),
                    file: Arc::new(entry.data_file),
                });
            }
        }
        Ok(index)
    }

    pub fn part(&self, spec_id: i32, entry: &ManifestEntry) -> Part {
        let in_partition = self
            .by_partition
            .get(&(spec_id, entry.data_file.partition().clone()));
        let candidates = in_partition.into_iter().flatten().chain(&self.global);
        let deletes = candidates.filter(|deletes| deletes.applies_to(entry));
        Part {
            file: entry.data_file.clone(),
            spec_id,
            deletes: deletes.map(|deletes| deletes.file.clone()).collect(),
        }
    }
}

impl DeleteFile {
    /// Position deletes also apply to files of their own commit, and equality deletes do not.
    fn applies_to(&self, data: &ManifestEntry) -> bool {
        let added_at = data.sequence_number().unwrap_or(0);
        if self.file.content_type() == DataContentType::EqualityDeletes {
            return added_at < self.sequence;
        }
        let is_for_it = self
            .file
            .referenced_data_file()
            .is_none_or(|path| path == data.file_path());
        added_at <= self.sequence && is_for_it
    }
}
