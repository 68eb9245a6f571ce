//! One service's part of a rollback: the changes to its tables, and the rows that they remove.

use seongbun_lake::{Change, Filter, Lake, Remove, Table, TableDef};
use seongbun_proto::common::v1::RollbackResponse;
use seongbun_runtime::{BatchDate, Mode, Result, count};

use crate::record::{batch_tag, tag_date};

/// Gathers changes, which are committed in the order in which they were added.
pub struct Rollback<'a> {
    lake: &'a Lake,
    /// The newest date that stays.
    to: BatchDate,
    changes: Vec<Change>,
    response: RollbackResponse,
}

impl<'a> Rollback<'a> {
    pub fn new(lake: &'a Lake, to: BatchDate) -> Self {
        Self {
            lake,
            to,
            changes: Vec::new(),
            response: RollbackResponse::default(),
        }
    }

    /// For a table that keeps the rows of every date: removes those that match, and the later tags.
    pub async fn remove(&mut self, def: &TableDef, later_rows: Filter) -> Result<()> {
        let rows = self.count(def, later_rows.clone()).await?;
        let tags = match self.lake.load(def).await? {
            Some(table) => later_tags(&table, self.to)?,
            None => Vec::new(),
        };
        if rows > 0 {
            let change = Change::rows(def, Remove::Where(later_rows), Vec::new());
            self.changes.push(change.untag(tags));
        } else if !tags.is_empty() {
            self.changes.push(Change::to(def).untag(tags));
        }
        Ok(())
    }

    /// For a table that holds one batch: returns it to that date's snapshot, or empties it if it
    /// has none, and drops the later tags.
    pub async fn restore(&mut self, def: &TableDef) -> Result<()> {
        self.restore_with(def, |change| change).await
    }

    /// [`Self::restore`], with whatever `amend` adds to the same commit.
    pub async fn restore_with(
        &mut self,
        def: &TableDef,
        amend: impl FnOnce(Change) -> Change,
    ) -> Result<()> {
        self.count(def, Filter::after(self.to)).await?;
        if let Some(table) = self.lake.load(def).await? {
            self.changes.push(amend(back_to(&table, self.to)?));
        }
        Ok(())
    }

    /// Commits the changes, unless this is a plan.
    pub async fn finish(self, mode: Mode) -> Result<RollbackResponse> {
        if let Mode::Write(epoch) = mode {
            self.lake.fenced(epoch).commit(self.changes).await?;
        }
        Ok(self.response)
    }

    async fn count(&mut self, def: &TableDef, removed: Filter) -> Result<u64> {
        let rows = self.lake.count(def, removed).await?;
        self.response
            .rows_removed
            .insert(def.name.clone(), count(rows));
        Ok(rows)
    }
}

fn back_to(table: &Table, date: BatchDate) -> Result<Change> {
    let change = match table.tagged(&batch_tag(date)) {
        Some(snapshot) => Change::to(&table.def).restore(snapshot),
        None => Change::rows(&table.def, Remove::All, Vec::new()),
    };
    Ok(change.untag(later_tags(table, date)?))
}

fn later_tags(table: &Table, date: BatchDate) -> Result<Vec<String>> {
    let tags = table.refs()?.into_keys();
    Ok(tags.filter(|tag| tag_date(tag) > Some(date)).collect())
}
