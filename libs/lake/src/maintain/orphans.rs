//! Finds and deletes the files that no snapshot refers to.

use std::collections::HashSet;

use futures::future::try_join_all;
use futures::{StreamExt, stream};
use itertools::Itertools;
use seongbun_runtime::{Mode, Result};

use super::policy::{Policy, Report};
use crate::catalog::read_metadata;
use crate::lake::Lake;
use crate::read::{PARALLEL_READS, Table};
use crate::storage::{Object, Store};

const PARALLEL_DELETES: usize = 32;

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
    let metadata_files = orphans.iter().filter(|orphan| is_metadata(orphan));
    let checks: Vec<_> = metadata_files
        .map(|orphan| is_metadata_of(&table, orphan))
        .collect();
    let are_its_own = stream::iter(checks).buffer_unordered(PARALLEL_READS);
    if !are_its_own.all(std::future::ready).await {
        return Ok(None);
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
    let listed = try_join_all(folders.iter().map(|folder| store.list_own(folder))).await?;
    let pairs = folders.iter().zip(listed);
    Ok(pairs
        .flat_map(|(folder, files)| located(folder, files))
        .collect())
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
    if mode.writes() {
        for some in orphans.chunks(PARALLEL_DELETES) {
            try_join_all(some.iter().map(|orphan| store.delete(&orphan.location))).await?;
        }
    }
    report.files_deleted += orphans.len();
    report.bytes_deleted += orphans.iter().map(|orphan| orphan.file.size).sum::<u64>();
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

    let staying: Vec<_> = metadata
        .snapshots()
        .filter(|snapshot| !expired.contains(&snapshot.snapshot_id()))
        .collect();
    in_use.extend(
        staying
            .iter()
            .map(|snapshot| Store::canonical(snapshot.manifest_list())),
    );
    let mut manifests = Vec::new();
    for some in staying.chunks(PARALLEL_READS) {
        let lists = some
            .iter()
            .map(|snapshot| table.manifests(Some(snapshot.snapshot_id())));
        let listed = try_join_all(lists).await?.into_iter().flatten();
        manifests.extend(
            listed.filter(|manifest| in_use.insert(Store::canonical(&manifest.manifest_path))),
        );
    }
    for some in manifests.chunks(PARALLEL_READS) {
        let entries = table
            .live_entries_of_each(some)
            .await?
            .into_iter()
            .flatten();
        in_use.extend(entries.map(|entry| Store::canonical(entry.file_path())));
    }
    Ok(in_use)
}
