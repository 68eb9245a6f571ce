//! Rewrites data files: small ones, those with deleted rows, and those whose bounds may be false.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use iceberg::arrow::ArrowFileReader;
use iceberg::io::FileMetadata;
use iceberg::spec::{DataFile, DataFileFormat};
use itertools::Itertools;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::file::statistics::Statistics;
use seongbun_runtime::Result;

use crate::read::{Files, Filter, Part, Table};
use crate::write::{Change, Remove};

const SMALL_FILE_BYTES: u64 = 16 << 20;
/// A partition's small files are merged when it has this many.
const MIN_SMALL_FILES: usize = 4;

/// The writer of each holds a row group in memory.
const GROUPS_AT_ONCE: usize = 4;

pub struct Compaction {
    table: Table,
    /// For each partition that has any, the parts to rewrite.
    groups: Vec<Vec<Part>>,
}

impl Compaction {
    pub async fn plan(table: Table) -> Result<Self> {
        let parts = table.scan().parts().await?.into_iter();
        let by_partition =
            parts.into_group_map_by(|part| (part.spec_id, part.file.partition().clone()));
        let mut groups = Vec::new();
        for parts in by_partition.into_values() {
            let merges = parts.iter().filter(|part| is_small(part)).count() >= MIN_SMALL_FILES;
            let mut group = Vec::new();
            for part in parts {
                if (merges && is_small(&part))
                    || !part.deletes.is_empty()
                    || may_have_false_bounds(&table, &part.file).await?
                {
                    group.push(part);
                }
            }
            if !group.is_empty() {
                groups.push(group);
            }
        }
        Ok(Self { table, groups })
    }

    /// How many files it rewrites.
    pub fn files(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// Writes the new files, and gives the change that swaps them in, if there are any.
    pub async fn write(self) -> Result<Vec<Change>> {
        let replaced: HashSet<String> = self.groups.iter().flatten().map(Part::key).collect();
        let rewrites: Vec<_> = (self.groups.into_iter())
            .map(|group| rewrite(&self.table, group))
            .collect();
        let merged = stream::iter(rewrites)
            .buffered(GROUPS_AT_ONCE)
            .try_concat()
            .await?;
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

async fn rewrite(table: &Table, group: Vec<Part>) -> Result<Vec<DataFile>> {
    let rows = Files::fetch(table, group, Filter::default()).await?;
    table.write_scanned(rows).await
}

fn is_small(part: &Part) -> bool {
    part.file.file_size_in_bytes() < SMALL_FILE_BYTES
}

/// In format version 1, a file's bounds left out each row group whose own were cut short.
async fn may_have_false_bounds(table: &Table, file: &DataFile) -> Result<bool> {
    let row_groups = file.split_offsets().map_or(0, <[i64]>::len);
    if row_groups < 2 || file.file_format() != DataFileFormat::Parquet {
        return Ok(false);
    }
    let reader = table
        .store
        .file_io()
        .new_input(file.file_path())?
        .reader()
        .await?;
    let size = FileMetadata {
        size: file.file_size_in_bytes(),
    };
    let footer = ArrowFileReader::new(size, reader)
        .get_metadata(None)
        .await?;
    let writer = footer.file_metadata().created_by().unwrap_or_default();
    let columns = footer.row_groups().iter().flat_map(|group| group.columns());
    let is_cut_short = |bounds: &Statistics| {
        bounds.min_bytes_opt().is_some() && !(bounds.min_is_exact() && bounds.max_is_exact())
    };
    Ok(writer.starts_with("parquet-rs")
        && columns
            .filter_map(|column| column.statistics())
            .any(is_cut_short))
}
