//! Compacts small files, expires snapshots, and deletes the files that nothing refers to.

mod compact;
mod expire;
mod orphans;
mod policy;

pub use expire::Retention;
pub use policy::{Policy, Report};
use seongbun_runtime::{Kind, Mode, Result};

use self::compact::Compaction;
use self::expire::is_gc_enabled;
use crate::lake::Lake;
use crate::schema::TableDef;
use crate::write::Change;

/// A small table is tidied once it has more data files than this.
const MAX_FILES_OF_SMALL_TABLE: u64 = 12;

impl Lake {
    /// Maintains a table that exists. In [`Mode::Plan`] it only reports what it would do.
    pub async fn maintain(&self, def: &TableDef, policy: &Policy, mode: Mode) -> Result<Report> {
        let mut report = Report::default();
        match self.compact(def, mode).await {
            Ok(files) => report.files_compacted = files,
            Err(error) if error.kind == Kind::Refused => report.notes.push(error.message),
            Err(error) => return Err(error),
        }
        let table = self.require(def).await?;
        if !is_gc_enabled(&table) {
            report
                .notes
                .push("gc.enabled is false, so nothing expired or was deleted".into());
            return Ok(report);
        }

        let expiry = Retention::of(&table, policy)?.plan()?;
        let unheld = Policy {
            keep_from_snapshot: None,
            ..policy.clone()
        };
        report.snapshots_expired = expiry.snapshots.len();
        report.snapshots_held =
            Retention::of(&table, &unheld)?.plan()?.snapshots.len() - expiry.snapshots.len();
        if let Mode::Write(epoch) = mode {
            // Its epoch changes the table even if nothing expires, so a stalled commit starts over.
            let change = Change::to(def)
                .untag(expiry.refs)
                .expiring(expiry.snapshots.clone());
            self.fenced(epoch).commit(vec![change]).await?;
        }

        match orphans::find(self, &table, &expiry.snapshots).await? {
            Some(files) => {
                orphans::delete_old(self.store(), files, policy, mode, &mut report).await?
            }
            None => report
                .notes
                .push("another table shares its folder, so no file was deleted".into()),
        }
        Ok(report)
    }

    /// Deletes the old files of a folder in staging, but for those whose names `keeps` accepts.
    pub async fn maintain_staging(
        &self,
        folder: &str,
        keeps: impl Fn(&str) -> bool,
        policy: &Policy,
        mode: Mode,
    ) -> Result<Report> {
        let location = self.staged(folder)?;
        let mut files = self.store().list_own(&location).await?;
        files.retain(|file| !keeps(&format!("{folder}/{}", file.key)));
        let mut report = Report::default();
        let unused = orphans::located(&location, files);
        orphans::delete_old(self.store(), unused, policy, mode, &mut report).await?;
        Ok(report)
    }

    /// For a small table that every run reads whole: merges its files before they grow many.
    /// A failure costs only a warning.
    pub async fn tidy(&self, def: &TableDef) {
        if let Err(error) = self.try_tidy(def).await {
            tracing::warn!(%error, "{def} was not compacted");
        }
    }

    async fn try_tidy(&self, def: &TableDef) -> Result<()> {
        let table = self.require(def).await?;
        if table.total("total-data-files") <= Some(MAX_FILES_OF_SMALL_TABLE) {
            return Ok(());
        }
        let changes = Compaction::plan(table).await?.write().await?;
        self.unfenced("a compaction changes no row")
            .commit(changes)
            .await
    }

    /// Gives the number of small files that are merged, or would be.
    async fn compact(&self, def: &TableDef, mode: Mode) -> Result<usize> {
        let compaction = Compaction::plan(self.require(def).await?).await?;
        let files = compaction.files();
        if let Mode::Write(epoch) = mode {
            let changes = compaction.write().await?;
            self.fenced(epoch).commit(changes).await?;
        }
        Ok(files)
    }
}
