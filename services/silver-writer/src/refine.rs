//! Turns a batch's listings into data files, with one row kept per product. Nothing here commits.
//!
//! Listings go to shards by their products, so memory holds a shard or two, however large the
//! batch. Only a product with a new id waits for the end, when its lineage is known.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::{Lake, Local, Row, Scan};
use seongbun_runtime::{Channel, Result, blocking};
use seongbun_spread::{
    Executors, Router, Shard, Shards, Shuffle, Side, rows_per_shard, rows_per_task,
};
use seongbun_tables::Descent;
use seongbun_tables::record::Published;

use crate::lineage::Lineages;
use crate::matching::Judge;
use crate::notes::{AllNotes, Enrolled};
use crate::output::{Output, Targets, Written};
use crate::product_rows::with_lineages;
use crate::renames::BaseRows;
use crate::request::{Input, Publication};
use crate::reuse::Shelf;
use crate::roll::{self, Distinct};
use crate::shard::{Plan, Refinery};
use crate::spool::{Spool, each_batch};
use crate::{judged, route, tasks};

/// One is loaded while the other is at work.
const SHARDS_AT_ONCE: usize = 2;

/// Whom a batch is refined by.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    pub lake: &'a Lake,
    pub normalizer: &'a Channel,
    /// Without them, this process does the shards itself.
    pub executors: Option<&'a Executors>,
}

/// What earlier batches have left.
pub struct Past {
    /// `None` before the first batch, and for a backfill.
    pub base: Option<BaseRows>,
    /// Those of earlier dates.
    pub descents: Vec<Descent>,
    pub readings: Reuse,
}

pub enum Reuse {
    /// It takes those of the last batch if they serve, and leaves its own.
    After(Option<Box<Published>>),
    Never,
}

pub struct Refined {
    pub written: Written,
    pub distinct: Distinct,
    pub descents: Vec<Descent>,
    pub readings: Option<Shelf>,
}

pub async fn refine(
    workers: Workers<'_>,
    batch: &Publication,
    past: Past,
    targets: Targets<'_>,
) -> Result<Refined> {
    let settings = &workers.lake.env().settings;
    let rows_each = match workers.executors {
        Some(_) => rows_per_task(settings),
        None => rows_per_shard(settings),
    };
    let shards = Shards::for_rows(batch.bronze_rows.into(), rows_each);
    let plan = past.plan(batch, shards);
    let judge = Judge::new(workers.lake, workers.normalizer, plan.job.clone()).await?;
    let output = Output::new(&targets, plan.has_past)?;

    let base = past.base.as_ref().map(|base| &base.products);
    let (mut written, notes) = match workers.executors {
        Some(executors) => {
            tasks::hand_out(workers.lake, executors, &plan, &batch.input, base, &targets).await?
        }
        None => {
            let refinery = Refinery {
                lake: workers.lake,
                plan: &plan,
                judge: judge.clone(),
                output: output.clone(),
            };
            let notes = refine_here(refinery, &batch.input, base).await?;
            (Written::default(), notes)
        }
    };

    let notes = Arc::new(notes);
    let lineages = Lineages::assign(&notes, past.base, past.descents, judge, &plan.job).await?;
    let writer = output.clone();
    let (roll, descents) = blocking(move || write_new_products(&notes, lineages, &writer)).await?;
    let rows = batch.bronze_rows;
    let counting = blocking(move || roll::distinct_in(&roll, rows));
    let (own, distinct) = futures::try_join!(output.close(), counting)?;
    written.add(own);
    Ok(Refined {
        written,
        distinct,
        descents,
        readings: plan.readings,
    })
}

impl Past {
    fn plan(&self, batch: &Publication, shards: Shards) -> Plan {
        let version = &batch.job.reference_version;
        let (earlier_readings, readings) = match &self.readings {
            Reuse::Never => (None, None),
            Reuse::After(last) => {
                let serves = last.as_deref().filter(|last| last.reference == *version);
                let own = Shelf::new(&batch.fingerprint, version, shards);
                (serves.and_then(Shelf::left_by), own)
            }
        };
        Plan {
            job: batch.job.clone(),
            shards,
            has_past: self.base.is_some() || !self.descents.is_empty(),
            earlier_readings,
            readings,
        }
    }
}

async fn refine_here(
    refinery: Refinery<'_>,
    input: &Input,
    base: Option<&Scan>,
) -> Result<AllNotes> {
    let Refinery {
        lake, plan, judge, ..
    } = &refinery;
    let shuffle = Arc::new(Shuffle::new()?);
    let router = |side| Router::new(shuffle.clone(), plan.shards, side, 0);
    let listings = match input {
        Input::Staged(files) => route::by_rules(lake, judge, files.clone()),
        Input::Judged(snapshot) => judged::listings(lake, &plan.job, *snapshot).await?,
    };
    let route_base = async {
        match base {
            Some(base) => route::base(base.open().await?, judge.clone(), router(Side::Base)).await,
            None => Ok(()),
        }
    };
    futures::try_join!(route::listings(listings, router(Side::Batch)), route_base)?;

    let refine = |number| {
        let shuffle = shuffle.clone();
        refinery.refine(number, blocking(move || Shard::of(shuffle.take(number))))
    };
    stream::iter(0..plan.shards.count())
        .map(refine)
        .buffer_unordered(SHARDS_AT_ONCE)
        .try_collect::<()>()
        .await?;

    let output = refinery.output;
    let mut notes = AllNotes::default();
    notes.add(blocking(move || output.notes.finish()).await?);
    Ok(notes)
}

/// Gives the roll, which now has every product, and the rows for the table of lineage.
fn write_new_products(
    notes: &AllNotes,
    mut lineages: Lineages,
    output: &Output,
) -> Result<(Vec<Local>, Vec<Descent>)> {
    let enrolled = Spool::new(Enrolled::schema())?;
    each_batch(&notes.new_products, |rows| {
        let rows = with_lineages(&rows, |id| lineages.of_new_product(id))?;
        enrolled.add(&rows)?;
        output.write_products(&rows)
    })?;
    let mut roll = notes.roll.clone();
    roll.push(enrolled.finish()?);
    Ok((roll, lineages.descents))
}
