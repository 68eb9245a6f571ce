//! What the Silver tables hold.

use seongbun_lake::{Filter, Lake, Table, TableDef};
use seongbun_proto::silver_writer::v1::{Batch, ListDatesResponse, State};
use seongbun_runtime::{BatchDate, Fingerprint, Kind, Result, Settings, Stamp};
use seongbun_tables::dates::InHistory;
use seongbun_tables::record::{Published, batch_tag, tagged_dates};
use seongbun_tables::{CATEGORY_MASTER, CURRENT, ERROR, FORMULAS, HISTORY, LINEAGE, OFFERS, dates};

use crate::reuse::Shelf;

/// The property of current that names the target of an unfinished rollback.
pub const ROLLING_BACK: &str = "seongbun.rolling-back-to";
/// The property of current that has the stamp of its CSV files. It only grows.
pub const EXPORT_STAMP: &str = "seongbun.export-stamp";

/// Raise it with each change of code, here or in `libs/product`, that changes Silver's values.
const RULES_REVISION: u32 = 5;

/// The tables beside history that keep the rows of every date. Format version 1 has none of them.
pub fn listing_tables() -> [&'static TableDef; 3] {
    [&OFFERS, &FORMULAS, &LINEAGE]
}

/// Current comes first: it fences off a publication, and the other tables' tags expire with its
/// own.
pub fn own_tables() -> Vec<&'static TableDef> {
    let first: [&TableDef; 4] = [&CURRENT, &HISTORY, &ERROR, &CATEGORY_MASTER];
    first.into_iter().chain(listing_tables()).collect()
}

pub struct Silver {
    pub current: Table,
    pub history: Table,
    pub error: Table,
    /// Those of [`listing_tables`] that exist.
    listing_tables: Vec<Table>,
}

impl Silver {
    /// `None` until current, history and error exist.
    pub async fn load(lake: &Lake) -> Result<Option<Self>> {
        let defs = listing_tables();
        let (first, others) = futures::try_join!(
            lake.load_all([&CURRENT, &HISTORY, &ERROR]),
            lake.load_each(&defs)
        )?;
        let [Some(current), Some(history), Some(error)] = first else {
            return Ok(None);
        };
        Ok(Some(Self {
            current,
            history,
            error,
            listing_tables: others.into_iter().flatten().collect(),
        }))
    }

    pub async fn require(lake: &Lake) -> Result<Self> {
        let silver = Self::load(lake).await?;
        silver.ok_or_else(|| {
            Kind::NotFound.error("the Silver tables do not exist: run a batch first")
        })
    }

    pub fn export_stamp(&self) -> Option<Stamp> {
        Stamp::parse(self.current.property(EXPORT_STAMP)?)
    }

    /// The tables that a batch commits before current.
    pub fn before_current(&self) -> impl Iterator<Item = &Table> {
        [&self.error, &self.history]
            .into_iter()
            .chain(&self.listing_tables)
    }

    /// One of [`listing_tables`], which a holder's claim has made.
    pub fn table(&self, def: &TableDef) -> Result<&Table> {
        let table = self
            .listing_tables
            .iter()
            .find(|table| table.def.name == def.name);
        table.ok_or_else(|| {
            Kind::NotFound.error(format!("{def} does not exist: run the batch again"))
        })
    }

    /// The batch at the head of one of those tables, if it never reached current.
    /// A crash leaves one on Glue and REST, which commit each table by itself.
    pub fn half_published_in(&self, table: &Table) -> Result<Option<Published>> {
        let Some(head) = table.head() else {
            return Ok(None);
        };
        let batch = table.record_of::<Published>(head)?;
        // Another engine may have expired the snapshot of one that did. The stamp outlasts that.
        let has_reached_current = |batch: &Published| {
            self.current.has_snapshot(batch.snapshot)
                || Stamp::of_job(&batch.job) <= self.export_stamp()
        };
        Ok(batch.filter(|batch| !has_reached_current(batch)))
    }
}

pub async fn describe(lake: &Lake) -> Result<State> {
    let silver = Silver::load(lake).await?;
    let last_stamp = silver.as_ref().and_then(Silver::export_stamp);
    let of_any_lake = State {
        rules_version: rules_version(&lake.env().settings),
        next_job: format!(
            "bronze_to_silver_{}",
            Stamp::after(last_stamp, lake.env().clock.now())
        ),
        ..State::default()
    };
    let Some(silver) = silver else {
        return Ok(of_any_lake);
    };

    let current = &silver.current;
    let published = current.record::<Published>()?;
    let rewritten = match published {
        Some(_) => None,
        None => Published::last(current)?,
    };
    let newest_date = dates::of_current(current).await?;
    let tagged = tagged_dates(current)?;
    let mut half_published = false;
    for table in silver.before_current() {
        half_published |= silver.half_published_in(table)?.is_some();
    }
    Ok(State {
        published: published.map(to_proto),
        rewritten: rewritten.map(to_proto),
        newest_date: newest_date.map(|date| date.to_string()).unwrap_or_default(),
        staged_in_use: staged_in_use(current, &tagged)?,
        tagged_dates: tagged.iter().map(BatchDate::to_string).collect(),
        rolling_back_to: current
            .property(ROLLING_BACK)
            .unwrap_or_default()
            .to_owned(),
        half_published,
        ..of_any_lake
    })
}

pub async fn dates_in_history(lake: &Lake, only: Option<BatchDate>) -> Result<ListDatesResponse> {
    let Some(history) = lake.load(&HISTORY).await? else {
        return Ok(ListDatesResponse::default());
    };
    let filter = only.map(Filter::on).unwrap_or_default();
    let InHistory { batches, backfills } = InHistory::read(&history, filter).await?;
    Ok(ListDatesResponse {
        backfills: backfills.iter().map(BatchDate::to_string).collect(),
        batches: batches.iter().map(BatchDate::to_string).collect(),
    })
}

/// Changes when the same input and reference data would give other rows.
pub fn rules_version(settings: &Settings) -> String {
    let mut version = Fingerprint::new("silver rules", RULES_REVISION)
        .with("recover_bundles", settings.recover_bundles.to_string())
        .with(
            "categories",
            include_str!("../../../data/rules/categories.toml"),
        )
        .with(
            "listing_words",
            include_str!("../../../data/rules/listing_words.toml"),
        )
        .with("brands", include_str!("../../../data/rules/brands.toml"));
    for def in [&*CURRENT, &*ERROR].into_iter().chain(listing_tables()) {
        for column in def.columns() {
            version = version.with(&def.name, column.name());
        }
    }
    version.finish()
}

/// The gate's decisions and the reference versions of the batches that can be rolled back to, and
/// the readings of the last.
fn staged_in_use(current: &Table, tagged: &[BatchDate]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for date in tagged {
        if let Some(batch) = current.record_at::<Published>(&batch_tag(*date))? {
            names.push(format!("decisions/{}.json", batch.decision));
            names.push(format!("reference/{}.json", batch.reference));
        }
    }
    let readings = Published::last(current)?.as_ref().and_then(Shelf::left_by);
    names.extend(readings.iter().flat_map(Shelf::names));
    Ok(names)
}

pub fn to_proto(record: Published) -> Batch {
    Batch {
        batch_date: record.date.to_string(),
        batch_job: record.job,
        fingerprint: record.fingerprint,
        reference_version: record.reference,
        decision_id: record.decision,
        metrics: record.metrics,
        replaced: record.replaced,
        snapshot: record.snapshot,
    }
}
