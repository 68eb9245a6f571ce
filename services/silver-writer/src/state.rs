//! What the three Silver tables hold.

use seongbun_lake::{Lake, Table};
use seongbun_proto::silver_writer::v1::{Batch, State};
use seongbun_runtime::{BatchDate, Fingerprint, Kind, Result, Settings, Stamp};
use seongbun_tables::record::{Published, batch_tag, tagged_dates};
use seongbun_tables::{CURRENT, ERROR, HISTORY, dates};

/// The property of current that names the target of an unfinished rollback.
pub const ROLLING_BACK: &str = "seongbun.rolling-back-to";
/// The property of current that has the stamp of its CSV files. It only grows.
pub const EXPORT_STAMP: &str = "seongbun.export-stamp";

/// Raise it with each change of code, here or in `libs/product`, that changes Silver's values.
const RULES_REVISION: u32 = 3;

pub struct Silver {
    pub current: Table,
    pub history: Table,
    pub error: Table,
}

impl Silver {
    /// `None` until all three exist.
    pub async fn load(lake: &Lake) -> Result<Option<Self>> {
        Ok(match lake.load_all([&CURRENT, &HISTORY, &ERROR]).await? {
            [Some(current), Some(history), Some(error)] => Some(Self {
                current,
                history,
                error,
            }),
            _ => None,
        })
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

    /// The batch at the head of history or error, if it never reached current.
    /// A crash leaves one on Glue and REST, which commit the tables one by one.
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
    let half_published = silver.half_published_in(&silver.history)?.is_some()
        || silver.half_published_in(&silver.error)?.is_some();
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

/// Changes when the same input and reference data would give other rows.
fn rules_version(settings: &Settings) -> String {
    let mut version = Fingerprint::new("silver rules", RULES_REVISION)
        .with("recover_bundles", settings.recover_bundles.to_string())
        .with(
            "categories",
            include_str!("../../../data/rules/categories.toml"),
        )
        .with(
            "listing_words",
            include_str!("../../../data/rules/listing_words.toml"),
        );
    for def in [&CURRENT, &ERROR] {
        for column in def.columns() {
            version = version.with(&def.name, column.name());
        }
    }
    version.finish()
}

/// The gate's decisions and the reference versions of the batches that can be rolled back to.
fn staged_in_use(current: &Table, tagged: &[BatchDate]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for date in tagged {
        if let Some(batch) = current.record_at::<Published>(&batch_tag(*date))? {
            names.push(format!("decisions/{}.json", batch.decision));
            names.push(format!("reference/{}.json", batch.reference));
        }
    }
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
