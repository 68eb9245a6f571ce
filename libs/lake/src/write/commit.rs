//! The commit loop: fenced, retried on a conflict, and never applied twice.
//!
//! No retry library serves here, since each round loads the tables and checks the fence again.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use seongbun_runtime::{Conflict, Context, Epoch, Kind, Result};

use super::change::Change;
use super::old_metadata;
use crate::catalog::{Catalog, Swap, TableUpdates};
use crate::read::Table;
use crate::storage::{Store, Unstored};

const CONFLICT_RETRIES: u32 = 40;
const ERROR_RETRIES: u32 = 2;
/// Each retry waits longer than the last, by a random step in this range.
const SHORTEST_STEP_MS: u8 = 2;
const STEP_JITTER_MS: u8 = 16;

pub(crate) struct Committer<'a> {
    pub catalog: &'a dyn Catalog,
    pub store: &'a Store,
    /// `None` for a commit that no lease covers.
    pub fence: Option<Epoch>,
}

impl Committer<'_> {
    /// Commits in one transaction where the catalog has them, and else table by table in order.
    pub async fn commit(&self, changes: &[Change]) -> Result<()> {
        let per_transaction = if self.catalog.is_atomic() {
            usize::MAX
        } else {
            1
        };
        for transaction in changes.chunks(per_transaction) {
            self.commit_together(transaction).await?;
        }
        Ok(())
    }

    /// [`Self::commit`], where the changes of a step need no order among themselves.
    pub async fn commit_in_steps(&self, steps: Vec<Vec<Change>>) -> Result<()> {
        if self.catalog.is_atomic() {
            return self
                .commit(&Vec::from_iter(steps.into_iter().flatten()))
                .await;
        }
        for step in steps {
            // Each runs to its end, so that none is still on its way when an error is returned.
            let commits = step.chunks(1).map(|change| self.commit_together(change));
            join_all(commits)
                .await
                .into_iter()
                .collect::<Result<()>>()?;
        }
        Ok(())
    }

    async fn commit_together(&self, changes: &[Change]) -> Result<()> {
        let def = &changes[0].def;
        let mut conflicts = 0;
        let mut errors = 0;
        loop {
            let updates = self.prepare(changes).await?;
            if updates.is_empty() {
                return Ok(());
            }
            match self.catalog.swap(&updates).await {
                Ok(Swap::Done) => {
                    self.delete_old_metadata(&updates).await;
                    return Ok(());
                }
                Ok(Swap::Outrun) if conflicts < CONFLICT_RETRIES => conflicts += 1,
                Ok(Swap::Outrun) => {
                    let contended = format!("other writers keep changing {def}");
                    return Err(Conflict::TableChanged.error(contended));
                }
                // It may have landed all the same, which the next round finds out.
                Err(_) if errors < ERROR_RETRIES => errors += 1,
                Err(error) => return Err(error).context(format!("committing to {def}")),
            }
            tokio::time::sleep(random_step() * (conflicts + errors)).await;
        }
    }

    async fn delete_old_metadata(&self, committed: &[TableUpdates]) {
        if self.catalog.leaves_metadata_files_to_us() {
            let tables = committed.iter().map(|table| &table.loaded.metadata);
            join_all(tables.map(|before| old_metadata::delete(self.store, before))).await;
        }
    }

    /// The updates that the tables still lack: none, once the changes have landed.
    async fn prepare(&self, changes: &[Change]) -> Result<Vec<TableUpdates>> {
        let tables = self.load(changes).await?;
        let pairs = || changes.iter().zip(&tables);
        let has_landed = pairs()
            .any(|(change, table)| change.snapshot().is_some_and(|id| table.has_snapshot(id)));
        if has_landed {
            return Ok(Vec::new());
        }
        for (change, table) in pairs() {
            change.check(table, self.fence)?;
        }
        let mut prepared =
            try_join_all(pairs().map(|(change, table)| self.updates(change, table))).await?;
        prepared.retain(|table| !table.updates.is_empty());
        Ok(prepared)
    }

    async fn load(&self, changes: &[Change]) -> Result<Vec<Table>> {
        let defs: Vec<_> = changes.iter().map(|change| &change.def).collect();
        let versions = self.catalog.load(&defs).await.context("the catalog")?;
        let mut tables = Vec::new();
        for (def, version) in defs.into_iter().zip(versions) {
            let version =
                version.ok_or_else(|| Kind::NotFound.error(format!("{def} does not exist")))?;
            tables.push(Table::new(self.store, def, version));
        }
        Ok(tables)
    }

    async fn updates(&self, change: &Change, table: &Table) -> Result<TableUpdates> {
        let mut manifests = Unstored::new();
        let updates = change.updates(table, self.fence, &mut manifests).await?;
        Ok(TableUpdates {
            def: table.def.clone(),
            loaded: table.version.clone(),
            updates,
            manifests,
        })
    }
}

fn random_step() -> Duration {
    let random_byte = uuid::Uuid::new_v4().as_bytes()[0];
    Duration::from_millis((SHORTEST_STEP_MS + random_byte % STEP_JITTER_MS).into())
}
