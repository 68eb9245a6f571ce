//! Finds and deletes the files that no snapshot refers to.

use std::collections::HashSet;

use iceberg::spec::TableMetadata;
use seongbun_runtime::{Mode, Result};

use super::policy::{Policy, Report};
use crate::lake::Lake;
use crate::read::Table;
use crate::schema::TableDef;
use crate::storage::{Object, Store};

pub struct Orphan {
    location: String,
    file: Object,
}

/// The files in the table's folder that only the `expired` snapshots refer to, or none.
///
/// `None` when another table has files there too, which would look just the same.
pub async fn find(lake: &Lake, def: &TableDef, expired: &[i64]) -> Result<Option<Vec<Orphan>>> {
    let root = lake.require(def).await?.folder().to_owned();
    let mut orphans = Vec::new();
    for folder in [format!("{root}/metadata"), format!("{root}/data")] {
        orphans.extend(located(&folder, lake.store().list(&folder).await?));
    }
    // Loaded after the listing, so that a file that was committed meanwhile is seen to be in use.
    let table = lake.require(def).await?;
    let in_use = files_in_use(&table, expired).await?;
    orphans.retain(|orphan| !in_use.contains(&Store::canonical(&orphan.location)));
    if includes_other_table(&table, &orphans).await {
        return Ok(None);
    }
    Ok(Some(orphans))
}

/// The files of a folder's listing, with their locations.
pub fn located(folder: &str, files: Vec<Object>) -> Vec<Orphan> {
    let locate = |file: Object| Orphan {
        location: format!("{folder}/{}", file.key),
        file,
    };
    files.into_iter().map(locate).collect()
}

/// Deletes those that are past the grace period. In [`Mode::Plan`] it only counts them.
pub async fn delete_old(
    store: &Store,
    mut orphans: Vec<Orphan>,
    policy: &Policy,
    mode: Mode,
    report: &mut Report,
) -> Result<()> {
    orphans.retain(|orphan| orphan.file.modified < policy.keep_files_since);
    for orphan in orphans {
        if mode.writes() {
            store.delete(&orphan.location).await?;
        }
        report.files_deleted += 1;
        report.bytes_deleted += orphan.file.size;
    }
    Ok(())
}

async fn includes_other_table(table: &Table, orphans: &[Orphan]) -> bool {
    let io = table.store.file_io();
    for orphan in orphans
        .iter()
        .filter(|orphan| orphan.location.ends_with(".metadata.json"))
    {
        let metadata = TableMetadata::read_from(&io, &orphan.location).await;
        let is_own = metadata.is_ok_and(|metadata| metadata.uuid() == table.metadata().uuid());
        if !is_own {
            return true;
        }
    }
    false
}

/// Their canonical locations.
async fn files_in_use(table: &Table, expired: &[i64]) -> Result<HashSet<String>> {
    let metadata = table.metadata();
    let earlier_metadata = metadata
        .metadata_log()
        .iter()
        .map(|entry| &entry.metadata_file);
    let statistics = metadata.statistics_iter().map(|file| &file.statistics_path);
    let partition_statistics = metadata
        .partition_statistics_iter()
        .map(|file| &file.statistics_path);
    let mut in_use: HashSet<String> = std::iter::once(&table.version.location)
        .chain(earlier_metadata)
        .chain(statistics)
        .chain(partition_statistics)
        .map(|location| Store::canonical(location))
        .collect();

    for snapshot in metadata.snapshots() {
        if expired.contains(&snapshot.snapshot_id()) {
            continue;
        }
        in_use.insert(Store::canonical(snapshot.manifest_list()));
        for manifest in table.manifests(Some(snapshot.snapshot_id())).await? {
            let is_new = in_use.insert(Store::canonical(&manifest.manifest_path));
            if is_new {
                let entries = table.live_entries(&manifest).await?;
                in_use.extend(
                    entries
                        .iter()
                        .map(|entry| Store::canonical(entry.file_path())),
                );
            }
        }
    }
    Ok(in_use)
}
