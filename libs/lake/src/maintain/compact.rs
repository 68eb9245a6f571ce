//! Merges a partition's small files.

use iceberg::spec::DataFile;
use itertools::Itertools;
use seongbun_runtime::Result;

use crate::read::{Files, Filter, Table};
use crate::write::{Change, Remove};

const SMALL_FILE_BYTES: u64 = 16 << 20;
/// A partition is compacted when it has this many small files.
const MIN_SMALL_FILES: usize = 4;

pub struct Compaction {
    table: Table,
    /// The small files of each partition that has enough of them.
    groups: Vec<Vec<DataFile>>,
}

impl Compaction {
    pub async fn plan(table: Table) -> Result<Self> {
        let files = table.scan().data_files().await?;
        let groups = files
            .into_iter()
            .filter(|file| file.file_size_in_bytes() < SMALL_FILE_BYTES)
            .into_group_map_by(|file| file.partition().clone())
            .into_values()
            .filter(|files| files.len() >= MIN_SMALL_FILES)
            .collect();
        Ok(Self { table, groups })
    }

    /// How many files it merges.
    pub fn files(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// Writes the merged files, and gives the change that swaps them in, if there are any.
    pub async fn write(self) -> Result<Vec<Change>> {
        let mut replaced = Vec::new();
        let mut merged = Vec::new();
        for group in self.groups {
            replaced.extend(group.iter().map(|file| file.file_path().to_owned()));
            let rows = Files::fetch(&self.table, group, Filter::default()).await?;
            merged.extend(self.table.write_scanned(rows).await?);
        }
        if replaced.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![Change::rows(
            &self.table.def,
            Remove::Files(replaced),
            merged,
        )])
    }
}
