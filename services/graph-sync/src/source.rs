//! The tables that the graph follows.

use seongbun_lake::{Lake, Scan, Table};
use seongbun_runtime::{BatchDate, Kind, Result};
use seongbun_tables::record::{Derived, Published, batch_tag};
use seongbun_tables::{CURRENT, INCI_MAPPING, MART};

/// The snapshots that a graph equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub silver: i64,
    pub mapping: Option<i64>,
}

pub struct Source {
    pub current: Table,
    pub mart: Option<Table>,
    pub mapping: Option<Table>,
    pub position: Position,
    /// The snapshot of current that is read. It has the rows of the position's.
    snapshot: Option<i64>,
    /// The job of the change log, as the Python pipeline's checkpoints have it, or else Silver's.
    pub job: String,
}

impl Source {
    /// `None` while Silver has no snapshot.
    pub async fn load(lake: &Lake) -> Result<Option<Self>> {
        let [current, mapping, mart] = lake.load_all([&CURRENT, &INCI_MAPPING, &MART]).await?;
        let Some(current) = current else {
            return Ok(None);
        };
        let Some(silver) = current.data_snapshot() else {
            return Ok(None);
        };
        let gold: Option<Derived> = match &mart {
            Some(mart) => mart.record()?,
            None => None,
        };
        let job = match (gold, current.record::<Published>()?) {
            (Some(gold), _) if gold.silver == silver => gold.job,
            (_, Some(batch)) => batch.job,
            (_, None) => "reconcile".to_owned(),
        };
        let position = Position {
            silver,
            mapping: mapping.as_ref().and_then(Table::data_snapshot),
        };
        Ok(Some(Self {
            snapshot: current.head(),
            current,
            mart,
            mapping,
            position,
            job,
        }))
    }

    /// As a rollback to this date would leave it.
    pub fn rolled_back_to(mut self, date: BatchDate) -> Result<Self> {
        let tagged = self.current.tagged(&batch_tag(date));
        self.position.silver =
            tagged.ok_or_else(|| Kind::Refused.error(format!("no batch has the date {date}")))?;
        self.snapshot = tagged;
        Ok(self)
    }

    pub fn products(&self) -> Scan {
        self.current.scan_at(self.snapshot)
    }

    pub async fn require(lake: &Lake) -> Result<Self> {
        Self::load(lake)
            .await?
            .ok_or_else(|| Kind::Refused.error("Silver is empty: run a batch first"))
    }
}
