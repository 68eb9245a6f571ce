//! A change of the reference tables: planned in memory, reviewed, and committed with its record.

use std::collections::BTreeMap;

use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};
use seongbun_lake::{Change, Lake, Remove, Row, Table, TableDef};
use seongbun_proto::normalizer::v1::Effect;
use seongbun_runtime::{Epoch, Kind, Result, count};
use seongbun_tables::{INCI_MAPPING, REFERENCE_CHANGES, ReferenceChange};

use crate::content::{Content, Origin, Sources};
use crate::effect;

/// Who wants a change, and on what terms.
pub struct Terms {
    pub author: String,
    /// Such as `import kcia.csv`.
    pub action: String,
    pub dry_run: bool,
    pub is_confirmed: bool,
    /// The epoch of the batch that wants it, if one does.
    pub batch: Option<Epoch>,
}

pub struct Edit<'a> {
    lake: &'a Lake,
    /// The tables before any was read. One that has changed since is not replaced.
    pub before: Sources,
    pub mapping: Option<Table>,
    /// Nothing is written until one is awaited.
    writes: Vec<(&'static TableDef, BoxFuture<'a, Result<Change>>)>,
}

impl<'a> Edit<'a> {
    pub async fn start(lake: &'a Lake) -> Result<Self> {
        let (before, mapping) = futures::try_join!(Sources::load(lake), lake.load(&INCI_MAPPING))?;
        Ok(Self {
            lake,
            before,
            mapping,
            writes: Vec::new(),
        })
    }

    pub fn table(&self, def: &TableDef) -> Option<&Table> {
        if def.name == INCI_MAPPING.name {
            return self.mapping.as_ref();
        }
        self.before.table(def)
    }

    pub fn tables_written(&self) -> Vec<String> {
        let defs = self.writes.iter().map(|(def, _)| def);
        defs.map(|def| def.name.clone()).collect()
    }

    pub fn replace<R: Row>(
        &mut self,
        def: &'static TableDef,
        rows: Vec<R>,
        origin: Option<Origin>,
    ) {
        let lake = self.lake;
        let write = async move {
            let files = lake.ensure(def).await?.write_rows(rows).await?;
            Change::rows(def, Remove::All, files).with_record(&origin)
        };
        self.writes.push((def, write.boxed()));
    }

    /// Leaves the table alone when it has these very rows.
    pub async fn replace_if_other<R: Row + PartialEq>(
        &mut self,
        def: &'static TableDef,
        rows: Vec<R>,
        origin: Option<Origin>,
    ) -> Result<()> {
        if let Some(table) = self.table(def).cloned()
            && table.record()? == origin
            && table.scan().rows::<R>().await? == rows
        {
            return Ok(());
        }
        self.replace(def, rows, origin);
        Ok(())
    }

    /// With no snapshot, the table is emptied, and an ingredient list counts as never written.
    pub fn restore(&mut self, def: &'static TableDef, snapshot: Option<i64>) {
        let change = match snapshot {
            Some(snapshot) => Ok(Change::to(def).restore(snapshot)),
            None => {
                Change::rows(def, Remove::All, Vec::new()).with_record(&Origin::never_written(def))
            }
        };
        self.writes.push((def, std::future::ready(change).boxed()));
    }

    /// Finds what the edit does, and commits it unless the terms forbid that.
    pub async fn conclude(self, after: Content, terms: Terms) -> Result<Effect> {
        if self.writes.is_empty() {
            return Ok(Effect::default());
        }
        let before = self.before.clone();
        let mut effect = effect::of(self.lake, &before, after).await?;
        if terms.dry_run {
            return Ok(effect);
        }
        if !effect.dangers.is_empty() && !terms.is_confirmed {
            let remedy = match terms.batch {
                Some(_) => "run `seongbun reference sync DIR --confirm`, and then the batch",
                None => "pass --confirm",
            };
            return Err(Kind::Refused.error(format!(
                "nothing was changed, since this needs confirmation:\n  {}\nIf that is right, {remedy}",
                effect.dangers.join("\n  ")
            )));
        }
        effect.change = count(self.commit(terms, effect::in_words(&effect)).await?);
        Ok(effect)
    }

    /// For the built-in list, which nobody chose.
    pub async fn commit_without_a_record(self) -> Result<()> {
        let lake = self.lake;
        let changes = self.changes(|change, _| change).await?;
        lake.unfenced(WHY_UNFENCED).commit(changes).await
    }

    /// Gives the change's number.
    async fn commit(self, terms: Terms, effect: String) -> Result<i32> {
        let lake = self.lake;
        let history = lake.ensure(&REFERENCE_CHANGES).await?;
        let earlier: Vec<ReferenceChange> = history.scan().rows().await?;
        let number = earlier.iter().map(|row| row.number).max().unwrap_or(0) + 1;
        let replaced: BTreeMap<String, String> = self
            .writes
            .iter()
            .map(|(def, _)| {
                let snapshot = self.table(def).and_then(Table::data_snapshot);
                (
                    def.name.clone(),
                    snapshot.map(|id| id.to_string()).unwrap_or_default(),
                )
            })
            .collect();
        let record = ReferenceChange {
            number,
            changed_at: lake.env().clock.now().into(),
            author: terms.author,
            action: terms.action,
            effect,
            replaced: Some(replaced),
        };
        // Where tables are committed one by one, the record goes first: no change is without it.
        let files = history.write_rows(vec![record]).await?;
        let mut changes =
            vec![Change::rows(&REFERENCE_CHANGES, Remove::Nothing, files).outside_the_fence()];
        // The tag keeps the replaced rows from expiring.
        let keep =
            |change: Change, replaced| change.tag(format!("before-change-{number}"), replaced);
        changes.extend(self.changes(keep).await?);
        match terms.batch {
            Some(epoch) => lake.fenced(epoch).commit(changes).await?,
            None => lake.unfenced(WHY_UNFENCED).commit(changes).await?,
        }
        Ok(number)
    }

    /// `finish` is also given the snapshot that a change replaces.
    async fn changes(
        mut self,
        finish: impl Fn(Change, Option<i64>) -> Change,
    ) -> Result<Vec<Change>> {
        let (defs, writes): (Vec<_>, Vec<_>) = std::mem::take(&mut self.writes).into_iter().unzip();
        let changes = try_join_all(writes).await?.into_iter().zip(defs);
        let expecting = changes.map(|(change, def)| {
            let replaced = self.table(def).and_then(Table::data_snapshot);
            finish(change.if_rows_of(replaced), replaced)
        });
        Ok(expecting.collect())
    }
}

const WHY_UNFENCED: &str = "each change expects the rows that it replaces, and a running batch reads the version that it pinned";
