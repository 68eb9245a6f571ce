//! Finds and deletes the files that no snapshot refers to.

use std::collections::HashSet;

use itertools::Itertools;
use seongbun_runtime::{Mode, Result};

use super::policy::{Policy, Report};
use crate::catalog::read_metadata;
use crate::lake::Lake;
use crate::read::Table;
use crate::storage::{Object, Store};

pub struct Orphan {
    location: String,
    file: Object,
}

/// The table's files that only the `expired` snapshots refer to, or none. `before` has those still.
///
/// `None` when another table has files in its folder too, which would look just the same.
pub async fn find(lake: &Lake, before: &Table, expired: &[i64]) -> Result<Option<Vec<Orphan>>> {
    let own_folders = ["metadata", "data"].map(|name| format!("{}/{name}", before.folder()));
    let mut orphans = list(lake.store(), &own_folders).await?;
    let mut others = vec![
        before.metadata().metadata_location()?,
        before.data_folder()?,
    ];
    others.retain(|other| {
        own_folders
            .iter()
            .all(|own| Store::key_within(own, &format!("{other}/")).is_none())
    });
    others.dedup();
    let mut elsewhere = list(lake.store(), &others).await?;

    // Loaded after the listing, so that a file that was committed meanwhile is seen to be in use.
    let table = lake.require(&before.def).await?;
    let in_use = files_in_use(&table, expired).await?;
    let is_unused = |orphan: &Orphan| !in_use.contains(&Store::canonical(&orphan.location));
    orphans.retain(is_unused);
    for orphan in &orphans {
        if is_metadata(orphan) && !is_metadata_of(&table, orphan).await {
            return Ok(None);
        }
    }

    // Tables often share the folders that `write.data.path` and `write.metadata.path` name. So a
    // file there goes only if it is known to have been this table's.
    elsewhere.retain(is_unused);
    if !elsewhere.is_empty() {
        let was_in_use = files_in_use(before, &[]).await?;
        for file in elsewhere {
            if was_in_use.contains(&Store::canonical(&file.location))
                || (is_metadata(&file) && is_metadata_of(&table, &file).await)
            {
                orphans.push(file);
            }
        }
    }
    Ok(Some(
        orphans
            .into_iter()
            .unique_by(|orphan| Store::canonical(&orphan.location))
            .collect(),
    ))
}

async fn list(store: &Store, folders: &[String]) -> Result<Vec<Orphan>> {
    let mut files = Vec::new();
    for folder in folders {
        files.extend(located(folder, store.list_own(folder).await?));
    }
    Ok(files)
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

fn is_metadata(file: &Orphan) -> bool {
    file.location.ends_with(".metadata.json")
}

async fn is_metadata_of(table: &Table, file: &Orphan) -> bool {
    let metadata = read_metadata(&table.store, &file.location).await;
    metadata.is_ok_and(|metadata| metadata.uuid() == table.metadata().uuid())
}

/// Their canonical locations.
async fn files_in_use(table: &Table, expired: &[i64]) -> Result<HashSet<String>> {
    let metadata = table.metadata();
    let earlier_metadata = metadata
        .metadata_log()
        .iter()
        .map(|entry| &entry.metadata_file);
    let statistics = metadata
        .statistics_iter()
        .filter(|file| !expired.contains(&file.snapshot_id))
        .map(|file| &file.statistics_path);
    let partition_statistics = metadata
        .partition_statistics_iter()
        .filter(|file| !expired.contains(&file.snapshot_id))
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
