//! The comparison as the tasks of an engine: both the service's side and the executor's.
//!
//! Products go to shards by their lineages, so a product meets its old row even after a rename.

use futures::future::try_join_all;
use itertools::Itertools;
use seongbun_duck::{Duck, quoted};
use seongbun_lake::{DataFile, Files, Handover, Lake, Local, Row, Scan, Table, row};
use seongbun_runtime::{Channel, Result, blocking};
use seongbun_spread::{
    Assignment, Executors, Key, Phase, Shards, Share, Side, Work, rows_per_task,
};
use seongbun_tables::{CHANGE_LOG, CURRENT, Text};
use serde::{Deserialize, Serialize};

use crate::derive::{Derivation, Products};
use crate::sql;

#[derive(Serialize, Deserialize)]
struct MapTask {
    share: Share,
    side: Side,
    shards: Shards,
}

#[derive(Serialize, Deserialize)]
struct ComparedShard {
    change_log: Handover,
    /// In staging, a Parquet file for each of [`sql::COUNTS`].
    counts: Vec<String>,
}

/// For each of [`sql::COUNTS`], the files of all shards.
pub struct Counts([Vec<Local>; sql::COUNTS.len()]);

row! {
    struct Identity {
        product_id: String,
        lineage_id: Text,
    }
}

fn work() -> Work {
    Work {
        stage: "gold",
        version: sql::batch_version(),
    }
}

/// Gives the change log's files, and the counts.
pub async fn hand_out(
    lake: &Lake,
    executors: &Executors,
    derivation: &Derivation,
    [silver, base]: [Scan; 2],
    change_log: &Table,
) -> Result<(Vec<DataFile>, Counts)> {
    let rows_each = rows_per_task(&lake.env().settings);
    let (new, old) = futures::try_join!(
        Share::all_of(&silver, rows_each),
        Share::all_of(&base, rows_each)
    )?;
    let rows = new.iter().chain(&old).map(|share| share.rows).sum();
    let shards = Shards::for_rows(rows, rows_each);
    let tasks = |shares: Vec<Share>, side| {
        let task = move |share| MapTask {
            share,
            side,
            shards,
        };
        shares.into_iter().map(task)
    };
    let maps = Vec::from_iter(tasks(new, Side::Batch).chain(tasks(old, Side::Base)));
    let compared: Vec<ComparedShard> = executors
        .map_and_reduce(&work(), &maps, derivation, shards)
        .await?;

    let mut files = Vec::new();
    let mut counts = Counts(Default::default());
    for shard in compared {
        files.extend(change_log.take_over(&shard.change_log)?);
        for (all, name) in counts.0.iter_mut().zip(shard.counts) {
            all.push(lake.store().local(&lake.staged(&name)?).await?);
        }
    }
    Ok((files, counts))
}

impl Counts {
    /// As views, which read the files for as long as these live.
    pub fn add_to(&self, duck: &Duck) -> Result<()> {
        for (table, files) in sql::COUNTS.iter().zip(&self.0) {
            let paths = files.iter().map(|file| Duck::path(&file.path)).join(", ");
            duck.execute(&format!(
                "CREATE VIEW {table} AS FROM read_parquet([{paths}], hive_partitioning = false)"
            ))?;
        }
        Ok(())
    }
}

/// Does one task of the stage `gold`. `normalizer` should be in this process.
pub async fn run_task(assignment: &Assignment, normalizer: &Channel) -> Result<()> {
    match assignment.phase {
        Phase::Map => map(assignment).await,
        Phase::Reduce => reduce(assignment, normalizer.clone()).await,
    }
}

async fn map(assignment: &Assignment) -> Result<()> {
    let MapTask {
        share,
        side,
        shards,
    } = assignment.task(&work()).await?;
    let products = share
        .open(&assignment.lake().require(&CURRENT).await?)
        .await?;
    let mut router = assignment.router(shards, side);
    blocking(move || {
        let key = |row: Identity| Key::of(&[&row.lineage_id.unwrap_or(row.product_id)]);
        products.each_batch(&CURRENT.schema(), |rows| {
            let keys = Identity::from_batch(&rows)?.into_iter().map(key);
            router.add(rows, keys)
        })?;
        router.finish()
    })
    .await?;
    assignment.report(&()).await
}

async fn reduce(assignment: &Assignment, normalizer: Channel) -> Result<()> {
    let lake = assignment.lake();
    let derivation: Derivation = assignment.task(&work()).await?;
    let (shard, current, change_log) = futures::try_join!(
        assignment.shard(),
        lake.require(&CURRENT),
        lake.require(&CHANGE_LOG),
    )?;
    let settings = lake.env().settings.clone();
    let (change_log, counts) = blocking(move || {
        let products = Products {
            silver: Files::of_rows(&current, shard.batch)?,
            base: Files::of_rows(&current, shard.base)?,
        };
        let mut duck = derivation.open(&settings)?;
        let files = derivation.compare(&mut duck, &products, Some(normalizer), &change_log)?;
        let counts = sql::COUNTS.iter().map(|table| copy_out(&duck, table));
        Ok((
            change_log.hand_over(files)?,
            counts.collect::<Result<Vec<_>>>()?,
        ))
    })
    .await?;
    let counts = try_join_all(counts.iter().map(|file| assignment.hand_over(&file.path))).await?;
    assignment
        .report(&ComparedShard { change_log, counts })
        .await
}

fn copy_out(duck: &Duck, table: &str) -> Result<Local> {
    let (_, file) = Local::temporary()?;
    let path = quoted(&file.path.to_string_lossy());
    duck.execute(&format!("COPY {table} TO {path} (FORMAT parquet)"))?;
    Ok(file)
}
