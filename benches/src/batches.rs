//! Whole `seongbun run` processes, against the floor.

use chrono::{Days, NaiveDate};
use seongbun_runtime::{Result, thousands};
use tempfile::TempDir;

use crate::input::{Input, LISTINGS};
use crate::process::{Cost, Home};
use crate::report;

fn listings(scale: usize) -> String {
    thousands((LISTINGS * scale) as f64)
}

/// Gives the bucket, the lakes and the cost of a first batch on each, and the floor.
async fn first(input: &Input, scale: usize, runs: usize) -> Result<(TempDir, Vec<Home>, Cost, f64)> {
    let bucket = TempDir::new()?;
    input.crawl(bucket.path(), "20260727", scale).await?;
    let (floor, homes) =
        (input.floor(bucket.path())?, (0..runs).map(|_| input.home(Some(bucket.path()))).collect::<Result<Vec<_>>>()?);
    let cost = Cost::of(
        &homes.iter().map(|home| home.run(&["run", "--batch-date", "2026-07-27"])).collect::<Result<Vec<_>>>()?,
    );
    report(
        format!("A first batch of {}", listings(scale)),
        format!("{cost}: {:.1} floors of {floor:.3} s", cost.seconds / floor),
    );
    Ok((bucket, homes, cost, floor))
}

pub async fn first_and_next(input: &Input) -> Result<()> {
    first(input, 2, input.runs).await?;
    let (bucket, homes, _, floor) = first(input, 20, input.runs).await?;
    input.crawl(bucket.path(), "20260730", 20).await?;
    let cost = Cost::of(
        &homes.iter().map(|home| home.run(&["run", "--batch-date", "2026-07-30"])).collect::<Result<Vec<_>>>()?,
    );
    report(format!("The next batch of {}", listings(20)), format!("{cost}: {:.1} floors", cost.seconds / floor));
    Ok(())
}

pub async fn large(input: &Input) -> Result<()> {
    let ((.., tenth, _), (.., whole, _)) =
        (first(input, 20, input.runs).await?, first(input, 200, input.runs.min(3)).await?);
    report("Ten times the listings", format!("{:.1} times the time", whole.seconds / tenth.seconds));
    Ok(())
}

/// One lake gives one 2nd and one 100th batch, so each stands for the median of its neighbours.
pub async fn history(input: &Input) -> Result<()> {
    let (home, mut costs) = (input.home(None)?, Vec::new());
    for day in 0..102 {
        let date = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap_or_default() + Days::new(day * 3);
        input.crawl(&home.bucket, &date.format("%Y%m%d").to_string(), 2).await?;
        costs.push(home.run(&["run", "--batch-date", &date.to_string()])?);
    }
    let (early, late) = (Cost::of(&costs[1..6]), Cost::of(&costs[97..]));
    report("Batches 2 to 6 on a lake", early);
    report("Batches 98 to 102", format!("{late}: {:.2} times as long", late.seconds / early.seconds));
    Ok(())
}
