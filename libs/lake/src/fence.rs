//! The only ways to commit: under a lease's epoch, or with a stated reason why none is needed.

use futures::future::try_join_all;
use seongbun_runtime::{Epoch, Result};

use crate::lake::Lake;
use crate::schema::TableDef;
use crate::write::Change;

/// Commits for the holder of a lease.
///
/// Each commit stamps the epoch on its tables, and fails with
/// [`Conflict::LeaseLost`](seongbun_runtime::Conflict::LeaseLost) where a newer one is stamped.
#[derive(Clone)]
pub struct Fenced {
    lake: Lake,
    epoch: Epoch,
}

/// Commits for a writer that holds no lease. They neither check a table's epoch nor change it.
pub struct Unfenced<'a> {
    lake: &'a Lake,
    reason: &'static str,
}

impl Lake {
    pub fn fenced(&self, epoch: Epoch) -> Fenced {
        Fenced {
            lake: self.clone(),
            epoch,
        }
    }

    /// `reason` says why such a commit is safe beside whoever holds a lease.
    pub fn unfenced(&self, reason: &'static str) -> Unfenced<'_> {
        Unfenced { lake: self, reason }
    }
}

impl Fenced {
    pub fn lake(&self) -> &Lake {
        &self.lake
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Commits in one transaction where the catalog has them, and else table by table in order.
    pub async fn commit(&self, changes: Vec<Change>) -> Result<()> {
        self.lake
            .committer(Some(self.epoch))
            .await?
            .commit(&changes)
            .await
    }

    /// [`Self::commit`], where the changes of a step need no order among themselves.
    pub async fn commit_in_steps(&self, steps: Vec<Vec<Change>>) -> Result<()> {
        let committer = self.lake.committer(Some(self.epoch)).await?;
        committer.commit_in_steps(steps).await
    }

    /// Ensures the tables, and stamps the epoch on them: no earlier holder's commit lands after it.
    pub async fn claim(&self, defs: &[&TableDef]) -> Result<()> {
        let epoch = Some(self.epoch);
        let tables =
            try_join_all(defs.iter().map(|def| self.lake.load_or_create(def, epoch))).await?;
        let stamps = tables
            .iter()
            .filter(|table| table.epoch() != epoch || !table.missing_columns().is_empty())
            .map(|table| Change::to(&table.def).adding_missing_columns())
            .collect();
        self.commit_in_steps(vec![stamps]).await
    }
}

impl Unfenced<'_> {
    /// Commits in one transaction where the catalog has them, and else table by table in order.
    pub async fn commit(&self, changes: Vec<Change>) -> Result<()> {
        tracing::debug!(reason = self.reason, "committing without a lease");
        self.lake.committer(None).await?.commit(&changes).await
    }
}
