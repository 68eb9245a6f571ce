//! Builds snapshots that remove rows. This can go when the iceberg crate learns to overwrite.

use std::collections::{BTreeMap, HashMap};

use arrow::compute::{filter_record_batch, not};
use futures::{StreamExt, TryStreamExt, stream};
use iceberg::spec::{
    DataFile, FormatVersion, ManifestEntry, ManifestFile, ManifestListWriter,
    ManifestWriterBuilder, Operation, Snapshot, Summary,
};
use seongbun_runtime::{Kind, Result, blocking};
use uuid::Uuid;

use crate::filter::Overlap;
use crate::scan::{PARALLEL_READS, is_live, refuse_delete_files};
use crate::table::NOTE;
use crate::{Files, Filter, Remove, Table, Writer};

/// Manifests with few entries are merged once there are this many, so that planning stays quick.
const SMALL_MANIFESTS: usize = 16;
const SMALL_MANIFEST_ENTRIES: u32 = 200;

/// A snapshot that is yet to be built on whatever the head is when it commits.
pub(crate) struct Draft {
    /// Chosen once, so that a retry can see whether an earlier attempt landed.
    pub id: i64,
    pub note: Option<String>,
    remove: Remove,
    add: Vec<DataFile>,
}

/// The entries of one new manifest.
#[derive(Default)]
struct Entries {
    added: Vec<DataFile>,
    kept: Vec<ManifestEntry>,
    removed: Vec<ManifestEntry>,
}

#[derive(Default)]
struct Plan {
    reused: Vec<ManifestFile>,
    by_spec: BTreeMap<i32, Entries>,
}

impl Draft {
    pub fn new(remove: Remove, add: Vec<DataFile>) -> Self {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        Self {
            id: ((high ^ low) >> 1).max(1).cast_signed(),
            note: None,
            remove,
            add,
        }
    }

    pub async fn write(&self, table: &Table) -> Result<Snapshot> {
        if table.metadata().format_version() != FormatVersion::V2 {
            return Err(Kind::Refused.error(format!(
                "{} is not in Iceberg's format version 2",
                table.def
            )));
        }
        let plan = self.plan(table).await?;
        let summary = self.summary(table, &plan);
        let mut manifests = Vec::new();
        for (spec, entries) in plan.by_spec {
            manifests.extend(self.write_manifest(table, spec, entries).await?);
        }
        manifests.extend(plan.reused);
        write_snapshot(
            table,
            self.id,
            table.head(),
            table.metadata().next_sequence_number(),
            manifests,
            summary,
        )
        .await
    }

    async fn plan(&self, table: &Table) -> Result<Plan> {
        let mut manifests = table.manifests(table.head()).await?;
        refuse_delete_files(table, &manifests)?;
        manifests.retain(is_live);
        let small = |manifest: &ManifestFile| live_files(manifest) < SMALL_MANIFEST_ENTRIES;
        let merging =
            manifests.iter().filter(|manifest| small(manifest)).count() >= SMALL_MANIFESTS;
        let merged = |manifest: &ManifestFile| merging && small(manifest);
        let (affected, reused): (Vec<_>, Vec<_>) =
            manifests
                .into_iter()
                .partition(|manifest| match &self.remove {
                    _ if merged(manifest) => true,
                    Remove::Nothing => false,
                    Remove::Where(filter) => filter.may_touch(table, manifest),
                    Remove::All | Remove::Files(_) => true,
                });
        let read = stream::iter(affected)
            .map(|file| async move { table.live_entries(&file).await.map(|read| (file, read)) });
        let read: Vec<_> = read.buffered(PARALLEL_READS).try_collect().await?;

        let mut plan = Plan {
            reused,
            ..Plan::default()
        };
        let mut added = self.add.clone();
        for (file, entries) in read {
            let mut kept = Vec::new();
            let mut removed = Vec::new();
            for entry in entries {
                let goes = self.removes(table, entry.data_file(), &mut added).await?;
                if goes { &mut removed } else { &mut kept }.push(entry);
            }
            if removed.is_empty() && !merged(&file) {
                plan.reused.push(file);
                continue;
            }
            let entries = plan.by_spec.entry(file.partition_spec_id).or_default();
            entries.kept.append(&mut kept);
            entries.removed.append(&mut removed);
        }
        let removed: usize = plan
            .by_spec
            .values()
            .map(|entries| entries.removed.len())
            .sum();
        if matches!(&self.remove, Remove::Files(paths) if paths.len() != removed) {
            return Err(Kind::Busy.error(format!(
                "another writer replaced files of {} meanwhile",
                table.def
            )));
        }
        plan.by_spec
            .entry(table.metadata().default_partition_spec_id())
            .or_default()
            .added = added;
        Ok(plan)
    }

    /// Whether a file goes. If only some of its rows do, the others are written again, to `added`.
    async fn removes(
        &self,
        table: &Table,
        file: &DataFile,
        added: &mut Vec<DataFile>,
    ) -> Result<bool> {
        let filter = match &self.remove {
            Remove::Nothing => return Ok(false),
            Remove::All => return Ok(true),
            Remove::Files(paths) => return Ok(paths.iter().any(|path| path == file.file_path())),
            Remove::Where(filter) => filter.clone(),
        };
        match filter.overlap(table, file) {
            Overlap::None => return Ok(false),
            Overlap::All => return Ok(true),
            Overlap::Unknown => {}
        }
        let files = Files::fetch(table, vec![file.clone()], filter).await?;
        let rest = blocking(move || rewrite_without_matches(files)).await?;
        Ok(rest.map(|rest| added.extend(rest)).is_some())
    }

    async fn write_manifest(
        &self,
        table: &Table,
        spec: i32,
        entries: Entries,
    ) -> Result<Option<ManifestFile>> {
        if entries.added.len() + entries.kept.len() + entries.removed.len() == 0 {
            return Ok(None);
        }
        let metadata = table.metadata();
        let Some(spec) = metadata.partition_spec_by_id(spec) else {
            return Err(Kind::Internal.error(format!("{} has no partition spec {spec}", table.def)));
        };
        let output = table.lake.metadata.io.new_output(format!(
            "{}/metadata/{}-m0.avro",
            table.folder(),
            Uuid::new_v4()
        ))?;
        let schema = metadata.current_schema().clone();
        let mut writer =
            ManifestWriterBuilder::new(output, Some(self.id), schema, spec.as_ref().clone())
                .build_v2_data();
        for file in entries.added {
            // The manifest list gives it the snapshot's sequence number.
            writer.add_file(file, -1)?;
        }
        for entry in entries.kept {
            let snapshot = entry.snapshot_id().unwrap_or(self.id);
            let sequence = entry.sequence_number().unwrap_or(0);
            writer.add_existing_file(
                entry.data_file,
                snapshot,
                sequence,
                entry.file_sequence_number,
            )?;
        }
        for entry in entries.removed {
            let sequence = entry.sequence_number().unwrap_or(0);
            writer.add_delete_file(entry.data_file, sequence, entry.file_sequence_number)?;
        }
        Ok(Some(writer.write_manifest_file().await?))
    }

    fn summary(&self, table: &Table, plan: &Plan) -> Summary {
        let added: Vec<_> = plan
            .by_spec
            .values()
            .flat_map(|entries| &entries.added)
            .collect();
        let removed = plan.by_spec.values().flat_map(|entries| &entries.removed);
        let removed: Vec<_> = removed.map(|entry| entry.data_file()).collect();
        let before = table
            .metadata()
            .current_snapshot()
            .map(|head| &head.summary().additional_properties);
        let mut properties =
            HashMap::from_iter(self.note.clone().map(|note| (NOTE.to_owned(), note)));
        let mut tally = |name: &str, gone: &str, measure: fn(&DataFile) -> u64| {
            let [added, removed] =
                [&added, &removed].map(|files| files.iter().copied().map(measure).sum::<u64>());
            let total = format!("total-{name}");
            let earlier = before.map_or(Some(0), |before| before.get(&total)?.parse::<u64>().ok());
            properties.extend(
                earlier
                    .map(|earlier| (total, (earlier + added).saturating_sub(removed).to_string())),
            );
            properties.insert(format!("added-{name}"), added.to_string());
            properties.insert(format!("{gone}-{name}"), removed.to_string());
        };
        tally("data-files", "deleted", |_| 1);
        tally("records", "deleted", DataFile::record_count);
        tally("files-size", "removed", DataFile::file_size_in_bytes);
        for name in [
            "total-delete-files",
            "total-position-deletes",
            "total-equality-deletes",
        ] {
            properties.insert(name.to_owned(), "0".to_owned());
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

fn live_files(manifest: &ManifestFile) -> u32 {
    manifest.added_files_count.unwrap_or(0) + manifest.existing_files_count.unwrap_or(0)
}

/// `None` when no row matches, so that the files can stay.
fn rewrite_without_matches(mut files: Files) -> Result<Option<Vec<DataFile>>> {
    if files.count()? == 0 {
        return Ok(None);
    }
    let filter: Filter = std::mem::take(&mut files.filter);
    let mut writer = Writer::new(&files.table)?;
    files.each_batch(&writer.schema(), |batch| {
        writer.write(&filter_record_batch(
            &batch,
            &not(&filter.matches(&batch)?)?,
        )?)
    })?;
    writer.close().map(Some)
}

pub(crate) async fn write_snapshot(
    table: &Table,
    id: i64,
    parent: Option<i64>,
    sequence: i64,
    manifests: Vec<ManifestFile>,
    summary: Summary,
) -> Result<Snapshot> {
    let location = format!(
        "{}/metadata/snap-{id}-0-{}.avro",
        table.folder(),
        Uuid::new_v4()
    );
    let output = table
        .lake
        .metadata
        .io
        .new_output(&location)?
        .writer()
        .await?;
    let mut list = ManifestListWriter::v2(output, id, parent, sequence);
    list.add_manifests(manifests.into_iter())?;
    list.close().await?;
    // Iceberg refuses a snapshot that is older than the metadata, and writers' clocks differ.
    let now = chrono::Utc::now()
        .timestamp_millis()
        .max(table.metadata().last_updated_ms());
    Ok(Snapshot::builder()
        .with_snapshot_id(id)
        .with_parent_snapshot_id(parent)
        .with_sequence_number(sequence)
        .with_timestamp_ms(now)
        .with_manifest_list(location)
        .with_summary(summary)
        .with_schema_id(table.metadata().current_schema_id())
        .build())
}
