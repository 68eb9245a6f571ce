//! Compacts small files, expires snapshots, and deletes the files that nothing refers to.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use iceberg::spec::{DataFile, TableMetadata};
use seongbun_proto::common::v1::{MaintainRequest, MaintainResponse, Maintenance};
use seongbun_runtime::{Epoch, Kind, Result, blocking, count};

use crate::{Change, Files, Filter, Lake, Object, Remove, Store, Table, TableDef, record};

const SMALL_FILE_BYTES: u64 = 16 << 20;
/// A partition is compacted when it has this many small files.
const SMALL_FILES: usize = 4;
const MOST_FILES: usize = 24;

struct Policy {
    /// `None` for a dry run.
    epoch: Option<Epoch>,
    retain_from: DateTime<Utc>,
    grace_from: DateTime<Utc>,
    keep_from_snapshot: i64,
    keep_staged: HashSet<String>,
}

impl Lake {
    /// Maintains a service's tables and its folders in staging.
    pub async fn maintain(
        &self,
        defs: &[&'static TableDef],
        staging: &[&str],
        request: MaintainRequest,
    ) -> Result<MaintainResponse> {
        let ago = |hours: i64| {
            self.env
                .clock
                .now()
                .checked_sub_signed(TimeDelta::hours(hours))
                .unwrap_or_default()
        };
        let policy = Policy {
            epoch: Epoch::new(request.epoch),
            retain_from: ago(i64::from(request.retain_days) * 24),
            grace_from: ago(request.grace_hours.into()),
            keep_from_snapshot: request.keep_from_snapshot,
            keep_staged: request.keep_staged.into_iter().collect(),
        };
        let mut tables = Vec::new();
        for table in self.load_each(defs).await?.into_iter().flatten() {
            tables.push(self.maintain_table(table, &policy).await?);
        }
        for folder in staging {
            let mut files = self.store.list(&self.staged(folder)?).await?;
            files.retain(|file| {
                !policy
                    .keep_staged
                    .contains(&format!("{folder}/{}", file.key))
            });
            let mut report = Maintenance {
                name: format!("_seongbun/{folder}"),
                ..Maintenance::default()
            };
            self.delete_old(&self.staged(folder)?, files, &policy, &mut report)
                .await?;
            tables.push(report);
        }
        Ok(MaintainResponse { tables })
    }

    /// Maintains those of these tables that exist, each under its own lease.
    pub async fn maintain_apart(
        &self,
        defs: &[&'static TableDef],
        request: &MaintainRequest,
    ) -> Result<Vec<Maintenance>> {
        let mut reports = Vec::new();
        for def in self
            .load_each(defs)
            .await?
            .into_iter()
            .flatten()
            .map(|table| table.def)
        {
            let maintain = |epoch| async move {
                self.maintain(
                    &[def],
                    &[],
                    MaintainRequest {
                        epoch,
                        ..request.clone()
                    },
                )
                .await
            };
            let report = match request.epoch {
                0 => maintain(0).await?,
                _ => self.holding(def, |epoch| maintain(epoch.get())).await?,
            };
            reports.extend(report.tables);
        }
        Ok(reports)
    }

    /// For a small table that every run reads whole: merges its files before they grow many. It only warns.
    pub async fn tidy(&self, def: &'static TableDef) {
        let tidy = async {
            let table = self.require(def).await?;
            let summary = table
                .metadata()
                .current_snapshot()
                .map(|head| &head.summary().additional_properties);
            let files =
                summary.and_then(|summary| summary.get("total-data-files")?.parse::<usize>().ok());
            if files > Some(MOST_FILES) {
                self.compact(def, None, true).await
            } else {
                Ok(0)
            }
        };
        if let Err(error) = tidy.await {
            tracing::warn!(%error, "{def} was not compacted");
        }
    }

    async fn maintain_table(&self, table: Table, policy: &Policy) -> Result<Maintenance> {
        let mut report = Maintenance {
            name: table.def.name.into(),
            ..Maintenance::default()
        };
        match self
            .compact(table.def, policy.epoch, policy.epoch.is_some())
            .await
        {
            Ok(files) => report.files_compacted = count(files),
            Err(error) if error.kind == Kind::Refused => report.note = error.message,
            Err(error) => return Err(error),
        }
        let table = self.require(table.def).await?;
        let (tags, expired) = expirable(&table, policy)?;
        report.snapshots_expired = count(expired.len());
        if policy.epoch.is_some() {
            let change = Change::to(table.def).untag(tags).expiring(expired.clone());
            self.commit(policy.epoch, vec![change]).await?;
        }
        for folder in ["data", "metadata"]
            .map(|folder| format!("{}/{folder}", table.folder()))
            .iter()
            .rev()
        {
            // Listing comes first: a file that is committed after it is then seen to be in use.
            let mut files = self.store.list(folder).await?;
            let in_use = files_in_use(&self.require(table.def).await?, &expired).await?;
            files.retain(|file| {
                !in_use.contains(&Store::canonical(&format!("{folder}/{}", file.key)))
            });
            if self.has_other_table(&table, folder, &files).await {
                report.note = "another table shares its folder, so no file was deleted".into();
                break;
            }
            self.delete_old(folder, files, policy, &mut report).await?;
        }
        Ok(report)
    }

    /// Counts the small files that are worth merging, and with `apply` merges them.
    async fn compact(
        &self,
        def: &'static TableDef,
        epoch: Option<Epoch>,
        apply: bool,
    ) -> Result<usize> {
        let table = &self.require(def).await?;
        let mut partitions: HashMap<_, Vec<DataFile>> = HashMap::new();
        for file in table.scan().data_files().await? {
            if file.file_size_in_bytes() < SMALL_FILE_BYTES {
                partitions
                    .entry(file.partition().clone())
                    .or_default()
                    .push(file);
            }
        }
        partitions.retain(|_, files| files.len() >= SMALL_FILES);
        let paths: Vec<_> = partitions
            .values()
            .flatten()
            .map(|file| file.file_path().to_owned())
            .collect();
        let merged = paths.len();
        if !apply || merged == 0 {
            return Ok(merged);
        }
        let mut added = Vec::new();
        for files in partitions.into_values() {
            let files = Files::fetch(table, files, Filter::default()).await?;
            added.extend(blocking(move || files.copy_to(&files.table)).await?);
        }
        self.commit(
            epoch,
            vec![Change::rows(table.def, Remove::Files(paths), added)],
        )
        .await?;
        Ok(merged)
    }

    async fn has_other_table(&self, table: &Table, folder: &str, unused: &[Object]) -> bool {
        for file in unused
            .iter()
            .filter(|file| file.key.ends_with(".metadata.json"))
        {
            let other =
                TableMetadata::read_from(&self.metadata.io, format!("{folder}/{}", file.key)).await;
            if !other.is_ok_and(|other| other.uuid() == table.metadata().uuid()) {
                return true;
            }
        }
        false
    }

    async fn delete_old(
        &self,
        folder: &str,
        files: Vec<Object>,
        policy: &Policy,
        report: &mut Maintenance,
    ) -> Result<()> {
        for file in files
            .into_iter()
            .filter(|file| file.modified < policy.grace_from)
        {
            if policy.epoch.is_some() {
                self.store.delete(&format!("{folder}/{}", file.key)).await?;
            }
            report.files_deleted += 1;
            report.bytes_deleted += file.size;
        }
        Ok(())
    }
}

/// Our tags that are past retention, and the snapshots that nothing then holds.
fn expirable(table: &Table, policy: &Policy) -> Result<(Vec<String>, Vec<i64>)> {
    let time = |id: i64| {
        table
            .metadata()
            .snapshot_by_id(id)
            .map(|snapshot| snapshot.timestamp_ms())
    };
    let keep_from = time(policy.keep_from_snapshot)
        .unwrap_or(i64::MAX)
        .min(policy.retain_from.timestamp_millis());
    let recent = |id: i64| time(id).is_some_and(|time| time >= keep_from);
    let refs = table.refs()?;
    let newest = refs.keys().filter_map(|tag| record::tag_date(tag)).max();
    // A batch that stays keeps its base: after a rollback it is the newest again, and may be rerun.
    let stays =
        |date| Some(date) == newest || table.tagged(&record::batch_tag(date)).is_some_and(recent);
    let (kept, dropped): (Vec<_>, Vec<_>) = refs
        .into_iter()
        .partition(|(tag, _)| record::tag_date(tag).is_none_or(stays));
    let mut held: HashSet<_> = kept
        .iter()
        .map(|(_, reference)| reference.snapshot_id)
        .collect();
    held.extend(table.lineage().map(|snapshot| snapshot.snapshot_id()));
    let snapshots = table
        .metadata()
        .snapshots()
        .map(|snapshot| snapshot.snapshot_id());
    let expired = snapshots
        .filter(|id| !held.contains(id) && !recent(*id))
        .collect();
    Ok((dropped.into_iter().map(|(tag, _)| tag).collect(), expired))
}

async fn files_in_use(table: &Table, expired: &[i64]) -> Result<HashSet<String>> {
    let metadata = table.metadata();
    let mut in_use = HashSet::from([Store::canonical(&table.entry.location)]);
    in_use.extend(
        metadata
            .metadata_log()
            .iter()
            .map(|entry| Store::canonical(&entry.metadata_file)),
    );
    in_use.extend(
        metadata
            .statistics_iter()
            .map(|file| Store::canonical(&file.statistics_path)),
    );
    in_use.extend(
        metadata
            .partition_statistics_iter()
            .map(|file| Store::canonical(&file.statistics_path)),
    );
    for snapshot in metadata
        .snapshots()
        .filter(|snapshot| !expired.contains(&snapshot.snapshot_id()))
    {
        in_use.insert(Store::canonical(snapshot.manifest_list()));
        for file in table.manifests(Some(snapshot.snapshot_id())).await? {
            if in_use.insert(Store::canonical(&file.manifest_path)) {
                in_use.extend(
                    table
                        .live_entries(&file)
                        .await?
                        .iter()
                        .map(|entry| Store::canonical(entry.file_path())),
                );
            }
        }
    }
    Ok(in_use)
}
