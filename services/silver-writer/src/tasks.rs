//! A batch's shards as the tasks of an engine: both the service's side and the executor's.

use seongbun_lake::{Handover, Lake, Scan};
use seongbun_runtime::{Channel, Error, Result, blocking};
use seongbun_spread::{Assignment, Executors, Phase, Share, Side, Work, rows_per_task};
use seongbun_tables::CURRENT;
use serde::{Deserialize, Serialize};

use crate::audit::Tally;
use crate::matching::Judge;
use crate::notes::{AllNotes, Notes};
use crate::output::{Output, Targets, Written};
use crate::request::Input;
use crate::route;
use crate::shard::{Plan, Refinery};
use crate::state::{Silver, rules_version};

#[derive(Serialize, Deserialize)]
struct MapTask {
    plan: Plan,
    source: Source,
}

#[derive(Serialize, Deserialize)]
enum Source {
    /// A file in staging.
    Listings(String),
    /// Of current.
    Base(Share),
}

#[derive(Serialize, Deserialize)]
struct RefinedShard {
    tally: Tally,
    products: Handover,
    errors: Option<Handover>,
    offers: Handover,
    formulas: Handover,
    notes: Notes<String>,
}

fn work(lake: &Lake) -> Work {
    Work {
        stage: "silver",
        version: rules_version(&lake.env().settings),
    }
}

pub async fn hand_out(
    lake: &Lake,
    executors: &Executors,
    plan: &Plan,
    input: &Input,
    base: Option<&Scan>,
    targets: &Targets<'_>,
) -> Result<(Written, AllNotes)> {
    let Input::Staged(files) = input else {
        return Err(Error::field(
            "judged_snapshot",
            "executors judge the listings themselves",
        ));
    };
    let mut sources: Vec<Source> = files.iter().cloned().map(Source::Listings).collect();
    if let Some(base) = base {
        let shares = Share::all_of(base, rows_per_task(&lake.env().settings)).await?;
        sources.extend(shares.into_iter().map(Source::Base));
    }
    let task = |source| MapTask {
        plan: plan.clone(),
        source,
    };
    let maps: Vec<MapTask> = sources.into_iter().map(task).collect();
    let shards: Vec<RefinedShard> = executors
        .map_and_reduce(&work(lake), &maps, plan, plan.shards)
        .await?;

    let mut written = Written::default();
    let mut notes = AllNotes::default();
    for shard in shards {
        let errors = targets.errors.zip(shard.errors);
        let errors = errors.map(|(table, files)| table.take_over(&files));
        written.add(Written {
            tally: shard.tally,
            products: targets.products.take_over(&shard.products)?,
            errors: errors.transpose()?.unwrap_or_default(),
            offers: targets.offers.take_over(&shard.offers)?,
            formulas: targets.formulas.take_over(&shard.formulas)?,
        });
        notes.add(shard.notes.fetch(lake).await?);
    }
    Ok((written, notes))
}

/// Does one task of the stage `silver`. `normalizer` should be in this process.
pub async fn run_task(assignment: &Assignment, normalizer: &Channel) -> Result<()> {
    match assignment.phase {
        Phase::Map => map(assignment, normalizer).await,
        Phase::Reduce => reduce(assignment, normalizer).await,
    }
}

async fn map(assignment: &Assignment, normalizer: &Channel) -> Result<()> {
    let lake = assignment.lake();
    let MapTask { plan, source } = assignment.task(&work(lake)).await?;
    let judge = Judge::new(lake, normalizer, plan.job).await?;
    match source {
        Source::Listings(file) => {
            let listings = route::by_rules(lake, &judge, vec![file]);
            route::listings(listings, assignment.router(plan.shards, Side::Batch)).await?;
        }
        Source::Base(share) => {
            let products = share.open(&lake.require(&CURRENT).await?).await?;
            route::base(products, judge, assignment.router(plan.shards, Side::Base)).await?;
        }
    }
    assignment.report(&()).await
}

async fn reduce(assignment: &Assignment, normalizer: &Channel) -> Result<()> {
    let lake = assignment.lake();
    let plan: Plan = assignment.task(&work(lake)).await?;
    let silver = Silver::require(lake).await?;
    let targets = Targets::of_a_batch(&silver)?;
    let refinery = Refinery {
        lake,
        plan: &plan,
        judge: Judge::new(lake, normalizer, plan.job.clone()).await?,
        output: Output::new(&targets, plan.has_past)?,
    };
    refinery
        .refine(assignment.number, assignment.shard())
        .await?;

    let output = refinery.output;
    let (notes, output) = blocking(move || Ok((output.notes.finish()?, output))).await?;
    let (written, notes) = futures::try_join!(output.close(), notes.hand_over(assignment))?;
    let errors = targets.errors.map(|table| table.hand_over(written.errors));
    let refined = RefinedShard {
        tally: written.tally,
        products: targets.products.hand_over(written.products)?,
        errors: errors.transpose()?,
        offers: targets.offers.hand_over(written.offers)?,
        formulas: targets.formulas.hand_over(written.formulas)?,
        notes,
    };
    assignment.report(&refined).await
}
