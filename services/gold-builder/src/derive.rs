//! Runs the SQL files over a batch and its base. Nothing here commits, and all of it blocks.
//!
//! There are two steps. The first reads the products, and can run on each shard of them by itself.
//! The second adds up what the first has counted.

use std::collections::BTreeMap;

use seongbun_duck::Duck;
use seongbun_lake::{DataFile, Files, Lake, Table};
use seongbun_runtime::{BatchDate, Channel, Context, Result, Settings};
use seongbun_tables::{CHANGE_LOG, CURRENT, FREQUENCY, INCI_BY_NAME, INCI_MAPPING, MART};
use serde::{Deserialize, Serialize};

use crate::reread::Rereader;
use crate::sql;

/// Each join hashes its right side, which the SQL keeps narrow. Left to choose, DuckDB copies
/// Silver's lists there.
const KEEP_JOINS_AS_WRITTEN: &str = "
    SET disabled_optimizers = 'join_order,build_side_probe_side';
    SET preserve_insertion_order = false";

#[derive(Clone, Serialize, Deserialize)]
pub struct Derivation {
    pub job: String,
    pub date: BatchDate,
    pub silver_snapshot: i64,
    /// Another tool's review statistics may have their keys in another order, and nulls.
    pub base_is_ours: bool,
    /// The batch's reference version, if the base was read with another and a normalizer is set.
    pub reread_with: Option<String>,
}

/// All of them, or those of one shard.
pub struct Products {
    pub silver: Files,
    pub base: Files,
}

pub struct Targets {
    pub change_log: Table,
    frequency: Table,
    pub mart: Table,
}

pub struct Sums {
    pub frequency: Vec<DataFile>,
    pub mart: Vec<DataFile>,
    pub metrics: BTreeMap<String, f64>,
    pub allergen_news: Vec<String>,
}

#[derive(Deserialize)]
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
    /// A database with the variables and the view that the queries share.
    pub fn open(&self, settings: &Settings) -> Result<Duck> {
        let duck = Duck::open(settings)?;
        duck.execute(KEEP_JOINS_AS_WRITTEN)?;
        duck.set("base_is_ours", self.base_is_ours)?;
        duck.set("batch_job", &self.job)?;
        duck.set("batch_micros", self.date.micros())?;
        duck.set("silver_snapshot", self.silver_snapshot)?;
        duck.execute(sql::PREPARE)?;
        Ok(duck)
    }

    /// Gives the change log's files, and leaves the tables of [`sql::COUNTS`] in the database.
    pub fn compare(
        &self,
        duck: &mut Duck,
        products: &Products,
        normalizer: Option<Channel>,
        change_log: &Table,
    ) -> Result<Vec<DataFile>> {
        duck.view("silver", &CURRENT, Some(&products.silver))?;
        duck.view("base", &CURRENT, Some(&products.base))?;
        duck.execute(sql::PLAIN_STATS)?;
        duck.execute(sql::COMPARE)?;
        if let Some((normalizer, reference_version)) = normalizer.zip(self.reread_with.clone()) {
            let rereader = Rereader {
                normalizer,
                reference_version,
            };
            rereader.correct_causes(duck)?;
        }
        duck.execute(sql::COUNT)?;
        duck.write(sql::CHANGE_LOG, change_log)
            .context("the change log")
    }
}

/// The database has [`sql::COUNTS`], with the rows of every shard.
pub fn sum(duck: &mut Duck, mapping: Option<&Files>, targets: &Targets) -> Result<Sums> {
    duck.view("whole_mapping", &INCI_MAPPING, mapping)?;
    duck.execute(sql::SUM)?;
    duck.execute(&format!("CREATE TABLE inci AS {INCI_BY_NAME}"))?;
    let news: Vec<News> = duck.rows(sql::ALLERGEN_NEWS)?;
    Ok(Sums {
        frequency: duck
            .write(sql::FREQUENCY, &targets.frequency)
            .context("the frequency table")?,
        mart: duck.write(sql::MART, &targets.mart).context("the mart")?,
        metrics: duck.rows(sql::METRICS)?.pop().unwrap_or_default(),
        allergen_news: news.into_iter().map(|news| news.line).collect(),
    })
}
