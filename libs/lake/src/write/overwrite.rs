//! Builds snapshots that remove rows. This can go when the iceberg crate learns to overwrite.

use std::collections::{BTreeMap, HashSet};

use arrow::compute::{filter_record_batch, not};
use futures::future::try_join_all;
use iceberg::TableUpdate;
use iceberg::spec::{
    DataFile, ManifestEntry, ManifestFile, ManifestWriter, ManifestWriterBuilder, Operation,
    Summary,
};
use seongbun_runtime::{Conflict, Kind, Result, blocking};
use uuid::Uuid;

use super::summary;
use super::writer::Writer;
use crate::catalog::{NewSnapshot, new_snapshot_id};
use crate::read::{DeleteIndex, Files, Filter, Overlap, Part, RECORD_KEY, Table};
use crate::storage::Unstored;

/// A manifest with fewer files than this is small.
const SMALL_MANIFEST_FILES: u32 = 200;
/// Small manifests are merged once there are this many, so that planning a scan stays quick.
const MAX_SMALL_MANIFESTS: usize = 8;
/// The sequence number of an added file, which then inherits its snapshot's.
const INHERITED: i64 = -1;

/// The rows that a new snapshot drops from the one before.
#[derive(Clone, Debug)]
pub enum Remove {
    Nothing,
    All,
    Where(Filter),
    /// The [keys](Part::key) of the parts whose rows the added files repeat: a compaction.
    Files(HashSet<String>),
}

/// A snapshot that is yet to be built on whatever the head is when it commits.
pub(super) struct Draft {
    /// Chosen once, so that a retry can see whether an earlier attempt landed.
    pub id: i64,
    pub record: Option<String>,
    remove: Remove,
    add: Vec<DataFile>,
}

/// The manifests of the new snapshot.
#[derive(Default)]
struct Manifests {
    reused: Vec<ManifestFile>,
    /// One to write for each partition spec.
    new: BTreeMap<i32, Entries>,
    /// The same for delete files.
    new_deletes: BTreeMap<i32, Entries>,
}

#[derive(Default)]
struct Entries {
    added: Vec<DataFile>,
    kept: Vec<ManifestEntry>,
    removed: Vec<ManifestEntry>,
}

/// What becomes of a data file.
enum Fate {
    Kept,
    Removed,
    /// It is removed, and these files have those of its rows that stay.
    Rewritten(Vec<DataFile>),
}

impl Draft {
    pub fn new(remove: Remove, add: Vec<DataFile>) -> Self {
        Self {
            id: new_snapshot_id(),
            record: None,
            remove,
            add,
        }
    }

    /// Maintenance takes the files of a writer that stands still past its grace period for orphans.
    pub async fn check_files_exist(&self, table: &Table) -> Result<()> {
        let paths = self.add.iter().map(DataFile::file_path);
        let sizes = try_join_all(paths.map(|path| table.store.size(path))).await?;
        if sizes.contains(&None) {
            let gone = format!(
                "maintenance deleted what was written for {}: run again",
                table.def
            );
            return Err(Conflict::TableChanged.error(gone));
        }
        Ok(())
    }

    /// Builds the snapshot's manifests, and gives the update that adds it to the table.
    pub async fn build(&self, table: &Table, files: &mut Unstored) -> Result<TableUpdate> {
        table.check_format()?;
        let planned = self.plan(table).await?;
        let summary = self.summary(table, &planned);
        let mut manifests = Vec::new();
        for (spec_id, entries) in planned.new {
            let writer = self.manifest(table, spec_id, files)?.build_v2_data();
            manifests.push(self.fill(writer, entries).await?);
        }
        for (spec_id, entries) in planned.new_deletes {
            let writer = self.manifest(table, spec_id, files)?.build_v2_deletes();
            manifests.push(self.fill(writer, entries).await?);
        }
        manifests.extend(planned.reused);
        let snapshot = NewSnapshot {
            id: self.id,
            parent: table.head(),
            time: table.version.next_time(),
            manifests,
            summary,
        };
        snapshot.build(files, table.metadata()).await
    }

    async fn plan(&self, table: &Table) -> Result<Manifests> {
        let live = table.live_manifests(table.head()).await?;
        let deletes = DeleteIndex::read(table, &live.deletes).await?;
        let existing = live.data;
        let merges_small =
            existing.iter().filter(|file| is_small(file)).count() >= MAX_SMALL_MANIFESTS;
        let is_merged = |manifest: &ManifestFile| merges_small && is_small(manifest);
        let (to_read, reused): (Vec<_>, Vec<_>) = existing
            .into_iter()
            .partition(|manifest| is_merged(manifest) || self.may_remove_from(table, manifest));
        let entries_of_each = table.live_entries_of_each(&to_read).await?;

        let mut planned = Manifests {
            reused,
            ..Manifests::default()
        };
        let mut added = self.add.clone();
        let mut deletes_in_use = HashSet::new();
        for (manifest, entries) in to_read.into_iter().zip(entries_of_each) {
            let part_of = |entry: &ManifestEntry| deletes.part(manifest.partition_spec_id, entry);
            let sorted = self.sort_entries(table, entries, part_of).await?;
            let applying = sorted.kept.iter().flat_map(|entry| part_of(entry).deletes);
            deletes_in_use.extend(applying.map(|file| file.file_path().to_owned()));
            if sorted.removed.is_empty() && !is_merged(&manifest) {
                planned.reused.push(manifest);
                continue;
            }
            let rewritten = planned.new.entry(manifest.partition_spec_id).or_default();
            rewritten.kept.extend(sorted.kept);
            rewritten.removed.extend(sorted.removed);
            added.extend(sorted.added);
        }
        self.check_compacted_files_were_there(table, &planned)?;
        match self.remove {
            // Every data file was seen, so a delete file that applies to none of them can go.
            Remove::All | Remove::Files(_) => {
                planned
                    .keep_deletes(table, live.deletes, &deletes_in_use)
                    .await?
            }
            Remove::Nothing | Remove::Where(_) => planned.reused.extend(live.deletes),
        }
        if !added.is_empty() {
            let spec_id = table.metadata().default_partition_spec_id();
            planned.new.entry(spec_id).or_default().added = added;
        }
        Ok(planned)
    }

    fn may_remove_from(&self, table: &Table, manifest: &ManifestFile) -> bool {
        match &self.remove {
            Remove::Nothing => false,
            Remove::Where(filter) => filter.may_touch(table, manifest),
            Remove::All | Remove::Files(_) => true,
        }
    }

    /// Sorts a manifest's entries into those that stay and those that go.
    async fn sort_entries(
        &self,
        table: &Table,
        entries: Vec<ManifestEntry>,
        part_of: impl Fn(&ManifestEntry) -> Part,
    ) -> Result<Entries> {
        let mut sorted = Entries::default();
        for entry in entries {
            match self.fate_of(table, part_of(&entry)).await? {
                Fate::Kept => sorted.kept.push(entry),
                Fate::Removed => sorted.removed.push(entry),
                Fate::Rewritten(remains) => {
                    sorted.removed.push(entry);
                    sorted.added.extend(remains);
                }
            }
        }
        Ok(sorted)
    }

    async fn fate_of(&self, table: &Table, part: Part) -> Result<Fate> {
        Ok(match &self.remove {
            Remove::All => Fate::Removed,
            Remove::Files(keys) if keys.contains(&part.key()) => Fate::Removed,
            Remove::Nothing | Remove::Files(_) => Fate::Kept,
            Remove::Where(filter) => match filter.overlap(table, &part.file) {
                Overlap::None => Fate::Kept,
                Overlap::All => Fate::Removed,
                Overlap::Unknown => {
                    let files = Files::fetch(table, vec![part], filter.clone()).await?;
                    blocking(move || rewrite_without_matches(files)).await?
                }
            },
        })
    }

    /// If another writer has removed one, or rows of one, the compaction would bring its rows back.
    fn check_compacted_files_were_there(&self, table: &Table, planned: &Manifests) -> Result<()> {
        let found: usize = planned
            .new
            .values()
            .map(|entries| entries.removed.len())
            .sum();
        match &self.remove {
            Remove::Files(keys) if keys.len() != found => Err(Conflict::TableChanged.error(
                format!("another writer replaced files of {} meanwhile", table.def),
            )),
            _ => Ok(()),
        }
    }

    fn manifest(
        &self,
        table: &Table,
        spec_id: i32,
        files: &mut Unstored,
    ) -> Result<ManifestWriterBuilder> {
        let Some(spec) = table.metadata().partition_spec_by_id(spec_id) else {
            return Err(
                Kind::Internal.error(format!("{} has no partition spec {spec_id}", table.def))
            );
        };
        let location = format!(
            "{}/{}-m0.avro",
            table.metadata().metadata_location()?,
            Uuid::new_v4()
        );
        let schema = table.metadata().current_schema().clone();
        Ok(ManifestWriterBuilder::new(
            files.add(&location)?,
            Some(self.id),
            schema,
            spec.as_ref().clone(),
        ))
    }

    async fn fill(&self, mut writer: ManifestWriter, entries: Entries) -> Result<ManifestFile> {
        for file in entries.added {
            writer.add_file(file, INHERITED)?;
        }
        for entry in entries.kept {
            let added_by = entry.snapshot_id().unwrap_or(self.id);
            let sequence = entry.sequence_number().unwrap_or(0);
            writer.add_existing_file(
                entry.data_file,
                added_by,
                sequence,
                entry.file_sequence_number,
            )?;
        }
        for entry in entries.removed {
            let sequence = entry.sequence_number().unwrap_or(0);
            writer.add_delete_file(entry.data_file, sequence, entry.file_sequence_number)?;
        }
        Ok(writer.write_manifest_file().await?)
    }

    fn summary(&self, table: &Table, planned: &Manifests) -> Summary {
        let new = || planned.new.values();
        let added: Vec<&DataFile> = new().flat_map(|entries| &entries.added).collect();
        let removed: Vec<&DataFile> = new()
            .chain(planned.new_deletes.values())
            .flat_map(|entries| &entries.removed)
            .map(ManifestEntry::data_file)
            .collect();
        let mut properties = summary::counts(table, &added, &removed);
        if let Some(record) = &self.record {
            properties.insert(RECORD_KEY.to_owned(), record.clone());
        }
        let operation = match self.remove {
            Remove::Files(_) => Operation::Replace,
            Remove::Nothing | Remove::Where(_) if removed.is_empty() => Operation::Append,
            _ => Operation::Overwrite,
        };
        Summary {
            operation,
            additional_properties: properties,
        }
    }
}

impl Manifests {
    /// Keeps the delete files at these locations, and removes the others.
    async fn keep_deletes(
        &mut self,
        table: &Table,
        manifests: Vec<ManifestFile>,
        in_use: &HashSet<String>,
    ) -> Result<()> {
        let entries_of_each = table.live_entries_of_each(&manifests).await?;
        for (manifest, entries) in manifests.into_iter().zip(entries_of_each) {
            let (kept, removed): (Vec<_>, Vec<_>) = entries
                .into_iter()
                .partition(|entry| in_use.contains(entry.file_path()));
            if removed.is_empty() {
                self.reused.push(manifest);
                continue;
            }
            let rewritten = self
                .new_deletes
                .entry(manifest.partition_spec_id)
                .or_default();
            rewritten.kept.extend(kept);
            rewritten.removed.extend(removed);
        }
        Ok(())
    }
}

fn is_small(manifest: &ManifestFile) -> bool {
    let added = manifest.added_files_count.unwrap_or(0);
    let existing = manifest.existing_files_count.unwrap_or(0);
    added + existing < SMALL_MANIFEST_FILES
}

fn rewrite_without_matches(matching: Files) -> Result<Fate> {
    if matching.count()? == 0 {
        return Ok(Fate::Kept);
    }
    let unwanted = matching.filter.clone();
    let all = Files {
        filter: Filter::default(),
        ..matching
    };
    let mut writer = Writer::new(&all.table)?;
    all.each_batch(&writer.schema(), |batch| {
        let stays = not(&unwanted.matches(&batch)?)?;
        writer.write(&filter_record_batch(&batch, &stays)?)
    })?;
    Ok(Fate::Rewritten(writer.close()?))
}
