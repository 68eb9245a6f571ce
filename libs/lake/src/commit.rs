//! Commits: fenced, retried on a conflict, and never applied twice.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use iceberg::TableUpdate;
use iceberg::spec::{DataFile, MAIN_BRANCH, NestedField, SnapshotReference, SnapshotRetention};
use seongbun_runtime::{BatchDate, Context, Epoch, Kind, Result};
use serde::Serialize;

use crate::catalog::Step;
use crate::overwrite::Draft;
use crate::schema::iceberg_field;
use crate::table::EPOCH;
use crate::{Filter, Lake, Table, TableDef};

const CONFLICT_RETRIES: u32 = 40;
const ERROR_RETRIES: u32 = 2;

/// The rows that a new snapshot drops from the one before.
#[derive(Clone, Debug)]
pub enum Remove {
    Nothing,
    All,
    Where(Filter),
    /// Files whose rows the added files repeat: a compaction.
    Files(Vec<String>),
}

/// All that one commit does to one table.
pub struct Change {
    def: &'static TableDef,
    draft: Option<Draft>,
    head: Option<i64>,
    /// `None` drops the tag or the property.
    tags: Vec<(String, Option<i64>)>,
    properties: Vec<(String, Option<String>)>,
    expired: Vec<i64>,
    evolve: bool,
    fenced: bool,
    expected: Option<Expected>,
}

enum Expected {
    State(Option<i64>),
    Version(String),
}

impl Change {
    pub fn to(def: &'static TableDef) -> Self {
        let (tags, properties, expired) = Default::default();
        Self {
            def,
            draft: None,
            head: None,
            tags,
            properties,
            expired,
            evolve: false,
            fenced: true,
            expected: None,
        }
    }

    /// A new snapshot at the head.
    pub fn rows(def: &'static TableDef, remove: Remove, add: Vec<DataFile>) -> Self {
        let draft = Draft::new(remove, add);
        Self {
            head: Some(draft.id),
            draft: Some(draft),
            ..Self::to(def)
        }
    }

    /// Returns a table to its batch of that date, or empties it if it has none, and drops later tags.
    pub fn back_to(table: &Table, date: BatchDate) -> Result<Self> {
        let change = match table.tagged(&crate::record::batch_tag(date)) {
            Some(snapshot) => Self::to(table.def).restore(snapshot),
            None => Self::rows(table.def, Remove::All, Vec::new()),
        };
        Ok(change.untag(table.tags_after(date)?))
    }

    /// The id that the new snapshot will have.
    pub fn snapshot(&self) -> Option<i64> {
        self.draft.as_ref().map(|draft| draft.id)
    }

    /// Keeps the new snapshot off the main branch. Only a tag then holds it.
    pub fn aside(self) -> Self {
        Self { head: None, ..self }
    }

    /// Puts a note in the new snapshot's summary, for [`Table::note`].
    pub fn noting(mut self, note: &impl Serialize) -> Result<Self> {
        if let Some(draft) = &mut self.draft {
            draft.note = Some(serde_json::to_string(note)?);
        }
        Ok(self)
    }

    /// Tags the new snapshot.
    pub fn tagged(self, tag: String) -> Self {
        let snapshot = self.snapshot();
        self.tag(tag, snapshot)
    }

    pub fn tag(mut self, tag: String, snapshot: Option<i64>) -> Self {
        self.tags.push((tag, snapshot));
        self
    }

    pub fn untag(self, tags: impl IntoIterator<Item = String>) -> Self {
        tags.into_iter()
            .fold(self, |change, tag| change.tag(tag, None))
    }

    /// Makes an existing snapshot the head.
    pub fn restore(self, snapshot: i64) -> Self {
        Self {
            head: Some(snapshot),
            ..self
        }
    }

    pub fn property(mut self, name: &str, value: Option<String>) -> Self {
        self.properties.push((name.to_owned(), value));
        self
    }

    /// Fails with `Busy` if the table's rows have changed since it was loaded.
    pub fn if_same_rows(self, table: &Table) -> Self {
        Self {
            expected: Some(Expected::State(table.state())),
            ..self
        }
    }

    /// Fails with `Busy` if anything in the table has changed since it was loaded.
    pub fn if_unchanged(self, table: &Table) -> Self {
        Self {
            expected: Some(Expected::Version(table.entry.location.clone())),
            ..self
        }
    }

    /// For a table that another lease fences: the commit's epoch is neither compared with it nor stamped on it.
    pub fn unfenced(self) -> Self {
        Self {
            fenced: false,
            ..self
        }
    }

    pub(crate) fn evolving(self) -> Self {
        Self {
            evolve: true,
            ..self
        }
    }

    pub(crate) fn expiring(self, expired: Vec<i64>) -> Self {
        Self { expired, ..self }
    }

    /// The fence is read from the very metadata that the catalog then swaps on condition.
    fn check(&self, table: &Table, epoch: Option<Epoch>) -> Result<()> {
        if epoch.is_some_and(|epoch| self.fenced && epoch.get() < table.epoch()) {
            return Err(Kind::Busy.error(format!(
                "the lease was lost: a newer holder has claimed {}",
                self.def
            )));
        }
        let changed = match &self.expected {
            Some(Expected::State(state)) => *state != table.state(),
            Some(Expected::Version(location)) => *location != table.entry.location,
            None => false,
        };
        if changed {
            return Err(Kind::Busy.error(format!(
                "another writer changed {} meanwhile: run again",
                self.def
            )));
        }
        Ok(())
    }

    async fn updates(&self, table: &Table, epoch: Option<Epoch>) -> Result<Vec<TableUpdate>> {
        let mut updates = if self.evolve {
            added_columns(table)?
        } else {
            Vec::new()
        };
        if let Some(draft) = &self.draft {
            updates.push(TableUpdate::AddSnapshot {
                snapshot: draft.write(table).await?,
            });
        }
        if let Some(head) = self.head.filter(|head| Some(*head) != table.head()) {
            updates.push(set_ref(
                MAIN_BRANCH,
                head,
                SnapshotRetention::branch(None, None, None),
            ));
        }
        for (tag, snapshot) in self
            .tags
            .iter()
            .filter(|(tag, snapshot)| table.tagged(tag) != *snapshot)
        {
            updates.push(match snapshot {
                Some(snapshot) => set_ref(
                    tag,
                    *snapshot,
                    SnapshotRetention::Tag {
                        max_ref_age_ms: None,
                    },
                ),
                None => TableUpdate::RemoveSnapshotRef {
                    ref_name: tag.clone(),
                },
            });
        }
        if !self.expired.is_empty() {
            updates.push(TableUpdate::RemoveSnapshots {
                snapshot_ids: self.expired.clone(),
            });
        }
        let stamp = epoch
            .filter(|_| self.fenced)
            .map(|epoch| (EPOCH.to_owned(), Some(epoch.get().to_string())));
        let mut set = HashMap::new();
        let mut removals = Vec::new();
        for (name, value) in self.properties.iter().cloned().chain(stamp) {
            match value {
                _ if table.property(&name) == value.as_deref() => {}
                Some(value) => drop(set.insert(name, value)),
                None => removals.push(name),
            }
        }
        updates.extend((!set.is_empty()).then_some(TableUpdate::SetProperties { updates: set }));
        updates
            .extend((!removals.is_empty()).then_some(TableUpdate::RemoveProperties { removals }));
        Ok(updates)
    }
}

pub(crate) fn set_ref(name: &str, snapshot: i64, retention: SnapshotRetention) -> TableUpdate {
    TableUpdate::SetSnapshotRef {
        ref_name: name.to_owned(),
        reference: SnapshotReference::new(snapshot, retention),
    }
}

/// Schema evolution. Old rows have no value for a new column, so it is optional.
fn added_columns(table: &Table) -> Result<Vec<TableUpdate>> {
    let mut last_id = table.metadata().last_column_id();
    let optional = |column: &arrow::datatypes::FieldRef| {
        Ok(Arc::new(NestedField {
            required: false,
            ..iceberg_field(column, &mut last_id)?
        }))
    };
    let fields = table
        .missing_columns()
        .iter()
        .map(optional)
        .collect::<Result<Vec<_>>>()?;
    if fields.is_empty() {
        return Ok(Vec::new());
    }
    let id = table
        .metadata()
        .schemas_iter()
        .map(|schema| schema.schema_id())
        .max()
        .unwrap_or(0)
        + 1;
    let schema = table
        .metadata()
        .current_schema()
        .as_ref()
        .clone()
        .into_builder();
    let schema = schema.with_schema_id(id).with_fields(fields).build()?;
    Ok(vec![
        TableUpdate::AddSchema { schema },
        TableUpdate::SetCurrentSchema { schema_id: -1 },
    ])
}

impl Lake {
    /// Commits in one transaction where the catalog has them, and else table by table in this order.
    /// Under an epoch, it fails with `Busy` once a newer holder has claimed a table.
    pub async fn commit(&self, epoch: Option<Epoch>, changes: Vec<Change>) -> Result<()> {
        let together = if self.catalog().await?.is_atomic() {
            changes.len().max(1)
        } else {
            1
        };
        for changes in changes.chunks(together) {
            self.commit_together(epoch, changes).await?;
        }
        Ok(())
    }

    async fn commit_together(&self, epoch: Option<Epoch>, changes: &[Change]) -> Result<()> {
        let mut conflicts = 0;
        let mut errors = 0;
        loop {
            let Some(steps) = self.prepare(epoch, changes).await? else {
                return Ok(());
            };
            match self.catalog().await?.swap(&steps).await {
                Ok(true) => return Ok(()),
                Ok(false) if conflicts < CONFLICT_RETRIES => conflicts += 1,
                Ok(false) => {
                    return Err(
                        Kind::Busy.error(format!("other writers keep changing {}", changes[0].def))
                    );
                }
                // It may have landed all the same, which the next round finds out.
                Err(_) if errors < ERROR_RETRIES => errors += 1,
                Err(error) => {
                    return Err(error).context(format!("committing to {}", changes[0].def));
                }
            }
            let jitter = u64::from(uuid::Uuid::new_v4().as_bytes()[0] % 16);
            tokio::time::sleep(Duration::from_millis(
                u64::from(conflicts + errors) * (2 + jitter),
            ))
            .await;
        }
    }

    /// `None` when the changes are already in the tables.
    async fn prepare(&self, epoch: Option<Epoch>, changes: &[Change]) -> Result<Option<Vec<Step>>> {
        let defs: Vec<_> = changes.iter().map(|change| change.def).collect();
        let mut pending = Vec::new();
        for (change, table) in changes.iter().zip(self.load_each(&defs).await?) {
            let table = table
                .ok_or_else(|| Kind::NotFound.error(format!("{} does not exist", change.def)))?;
            if change
                .snapshot()
                .is_some_and(|snapshot| table.has_snapshot(snapshot))
            {
                return Ok(None);
            }
            pending.push((change, table));
        }
        pending
            .iter()
            .try_for_each(|(change, table)| change.check(table, epoch))?;
        let steps = pending.into_iter().map(|(change, table)| async move {
            Result::<_>::Ok(Step {
                updates: change.updates(&table, epoch).await?,
                table,
            })
        });
        let mut steps = futures::future::try_join_all(steps).await?;
        steps.retain(|step| !step.updates.is_empty());
        Ok((!steps.is_empty()).then_some(steps))
    }
}
