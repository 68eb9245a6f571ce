//! A lease as the catalog has it: JSON in a property of a table with no rows.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use seongbun_runtime::{BatchDate, Conflict, Context, Kind, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::home_lock::HomeLock;
use crate::catalog::Swap;
use crate::lake::Lake;
use crate::read::Table;
use crate::schema::{Column, TableDef, Text};
use crate::write::Change;

/// The name of the lease that batches, backfills, rollbacks and maintenance share.
pub const BATCHES: &str = "lease";

pub static LEASES: LazyLock<TableDef> = LazyLock::new(|| {
    TableDef::new(
        "oliveyoung_db",
        "seongbun_lease",
        vec![Text::field("unused")],
    )
});

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeaseRecord {
    /// That of the last holder. 0 before the first.
    pub epoch: u64,
    /// Tells two requests apart that chose the same epoch.
    pub(super) holder: String,
    /// What the holder does. Empty once the lease is handed back.
    pub(super) purpose: String,
    pub(super) expires: DateTime<Utc>,
    /// How long each renewal lasts, in milliseconds. `None` in format version 1.
    #[serde(default)]
    pub(super) duration_ms: Option<u64>,
    /// The id of the holder's home lock. Whoever gets that lock knows that the holder is dead.
    pub(super) home: Option<String>,
    /// A batch that runs stage by stage, and until when its next stage is expected.
    pub(super) queued: Option<(BatchDate, DateTime<Utc>)>,
}

impl LeaseRecord {
    pub async fn read(lake: &Lake, lease: &str) -> Result<Self> {
        match lake.load(&LEASES).await? {
            Some(table) => Self::of(&table, lease),
            None => Ok(Self::default()),
        }
    }

    /// What the holder does, while the lease is held.
    pub fn running(&self, now: DateTime<Utc>) -> Option<&str> {
        let is_held = !self.is_handed_back() && now < self.expires;
        is_held.then_some(&self.purpose)
    }

    /// [`Self::running`], which also knows at once when a holder of this home has died.
    pub fn running_and_alive(&self, lake: &Lake, lease: &str) -> Option<&str> {
        let env = lake.env();
        let purpose = self.running(env.clock.now())?;
        let lock = HomeLock::take(&env.settings.home, lease);
        let is_dead = lock.id().is_some() && lock.id() == self.home.as_deref();
        (!is_dead).then_some(purpose)
    }

    /// The date of a batch that has run some of its stages, and is expected to run the others.
    pub fn queued(&self, now: DateTime<Utc>) -> Option<BatchDate> {
        let (date, until) = self.queued?;
        (now < until).then_some(date)
    }

    /// Hands back every lease in the properties of a copy of the table, where nobody holds them.
    pub(crate) fn hand_back_all(properties: &mut serde_json::Map<String, Value>) -> Result<()> {
        for (name, json) in properties {
            if name.starts_with(&property_of(BATCHES)) {
                let mut record: Self = serde_json::from_str(json.as_str().unwrap_or_default())?;
                record.purpose.clear();
                *json = serde_json::to_string(&record)?.into();
            }
        }
        Ok(())
    }

    pub(super) fn is_handed_back(&self) -> bool {
        self.purpose.is_empty()
    }

    pub(super) fn of(table: &Table, lease: &str) -> Result<Self> {
        match table.property(&property_of(lease)) {
            Some(json) => serde_json::from_str(json).context(&table.def),
            None => Ok(Self::default()),
        }
    }

    /// Stores this record, unless the table has changed since it was loaded.
    pub(super) async fn store(&self, lake: &Lake, loaded: &Table, lease: &str) -> Result<Swap> {
        let change = Change::to(&LEASES)
            .property(&property_of(lease), Some(serde_json::to_string(self)?))
            .if_unchanged(loaded);
        let committed = lake
            .unfenced("epochs come from this table")
            .commit(vec![change])
            .await;
        let Err(error) = committed else {
            return Ok(Swap::Done);
        };
        // The commit may have landed although its reply was lost.
        if Self::read(lake, lease).await? == *self {
            return Ok(Swap::Done);
        }
        match error.kind {
            Kind::Busy(Conflict::TableChanged) => Ok(Swap::Outrun),
            _ => Err(error),
        }
    }

    /// Changes the stored record, unless the lease has passed to another holder.
    pub(super) async fn amend(
        lake: &Lake,
        lease: &str,
        holder: &str,
        change: impl Fn(&mut Self),
    ) -> Result<()> {
        loop {
            let table = lake.require(&LEASES).await?;
            let mut record = Self::of(&table, lease)?;
            if record.holder != holder {
                return Ok(());
            }
            change(&mut record);
            let swap = record.store(lake, &table, lease).await?;
            if swap == Swap::Done {
                return Ok(());
            }
        }
    }
}

fn property_of(lease: &str) -> String {
    format!("seongbun.{lease}")
}
