//! Runs the SQL files over a batch and its base. Nothing here commits.

use std::collections::BTreeMap;

use seongbun_duck::Duck;
use seongbun_lake::{DataFile, Files, Lake, Table};
use seongbun_runtime::{BatchDate, Context, Result, Settings};
use seongbun_tables::{CHANGE_LOG, CURRENT, FREQUENCY, INCI_BY_NAME, INCI_MAPPING, MART};

use crate::reread::Rereader;
use crate::sql;

/// Each join hashes its right side, which the SQL keeps narrow. Left to choose, DuckDB copies
/// Silver's lists there.
const KEEP_JOINS_AS_WRITTEN: &str = "
    SET disabled_optimizers = 'join_order,build_side_probe_side';
    SET preserve_insertion_order = false";

pub struct Derivation {
    pub job: String,
    pub date: BatchDate,
    pub silver_snapshot: i64,
    pub silver: Files,
    pub base: Files,
    /// Another tool's review statistics may have their keys in another order, and nulls.
    pub base_is_ours: bool,
    pub mapping: Option<Files>,
    /// `None` when the base was read with the batch's reference data, or no normalizer is set.
    pub rereader: Option<Rereader>,
}

pub struct Targets {
    change_log: Table,
    frequency: Table,
    pub mart: Table,
}

pub struct DerivedFiles {
    pub change_log: Vec<DataFile>,
    pub frequency: Vec<DataFile>,
    pub mart: Vec<DataFile>,
    pub metrics: BTreeMap<String, f64>,
    pub allergen_news: Vec<String>,
}

#[derive(serde::Deserialize)]
struct News {
    line: String,
}

impl Targets {
    pub async fn load(lake: &Lake) -> Result<Self> {
        let (change_log, frequency, mart) = futures::try_join!(
            lake.require(&CHANGE_LOG),
            lake.require(&FREQUENCY),
            lake.require(&MART)
        )?;
        Ok(Self {
            change_log,
            frequency,
            mart,
        })
    }
}

impl Derivation {
    /// It blocks.
    pub fn run(&self, settings: &Settings, targets: &Targets) -> Result<DerivedFiles> {
        let duck = self.prepare(settings)?;
        let news: Vec<News> = duck.rows(sql::ALLERGEN_NEWS)?;
        Ok(DerivedFiles {
            change_log: duck
                .write(sql::CHANGE_LOG, &targets.change_log)
                .context("the change log")?,
            frequency: duck
                .write(sql::FREQUENCY, &targets.frequency)
                .context("the frequency table")?,
            mart: duck.write(sql::MART, &targets.mart).context("the mart")?,
            metrics: duck.rows(sql::METRICS)?.pop().unwrap_or_default(),
            allergen_news: news.into_iter().map(|news| news.line).collect(),
        })
    }

    /// A database with the views, variables and tables that the queries share.
    fn prepare(&self, settings: &Settings) -> Result<Duck> {
        let mut duck = Duck::open(settings)?;
        duck.view("silver", &CURRENT, Some(&self.silver))?;
        duck.view("base", &CURRENT, Some(&self.base))?;
        duck.view("whole_mapping", &INCI_MAPPING, self.mapping.as_ref())?;
        duck.execute(KEEP_JOINS_AS_WRITTEN)?;
        duck.set("base_is_ours", self.base_is_ours)?;
        duck.set("batch_job", &self.job)?;
        duck.set("batch_micros", self.date.micros())?;
        duck.set("silver_snapshot", self.silver_snapshot)?;
        duck.execute(sql::PLAIN_STATS)?;
        duck.execute(sql::PREPARE)?;
        duck.execute(sql::COMPARE)?;
        if let Some(rereader) = &self.rereader {
            rereader.correct_causes(&duck)?;
        }
        duck.execute(&format!("CREATE TABLE inci AS {INCI_BY_NAME}"))?;
        Ok(duck)
    }
}
