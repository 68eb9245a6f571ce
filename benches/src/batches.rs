//! Whole `seongbun run` processes, against the floor.

use chrono::{Days, NaiveDate};
use seongbun_runtime::{Result, median, thousands};
use serde_json::Value;
use tempfile::TempDir;

use crate::input::{Input, LISTINGS, floor};
use crate::process::{Cost, Home};
use crate::report;

pub fn listings(scale: usize) -> String {
    thousands((LISTINGS * scale) as f64)
}

/// A crawl in a bucket of its own.
pub async fn crawled(input: &Input, run_id: &str, scale: usize) -> Result<TempDir> {
    let bucket = TempDir::new()?;
    input.crawl(bucket.path(), run_id, scale).await?;
    Ok(bucket)
}

/// Runs a batch on each lake, and a floor before each:
/// a shared machine's speed changes by the minute.
fn against_floor(what: &str, scale: usize, homes: &[Home], date: &str) -> Result<()> {
    let pair = |home: &Home| {
        Ok((
            floor(&home.bucket, &date.replace('-', ""))?,
            home.run(&["run", "--batch-date", date])?,
        ))
    };
    let (floors, costs): (Vec<_>, Vec<_>) = homes.iter().map(pair).collect::<Result<_>>()?;
    let floor = median(floors);
    let cost = Cost::of(&costs);
    report(
        format!("{what} of {}", listings(scale)),
        format!("{cost}: {:.1} floors of {floor:.3} s", cost.seconds / floor),
    );
    Ok(())
}

pub async fn first_and_next(input: &Input) -> Result<()> {
    for scale in [2, 20] {
        let bucket = crawled(input, "20260727", scale).await?;
        let homes = (0..input.runs)
            .map(|_| input.home(Some(bucket.path())))
            .collect::<Result<Vec<_>>>()?;
        against_floor("A first batch", scale, &homes, "2026-07-27")?;
        if scale == 20 {
            input.crawl(bucket.path(), "20260730", scale).await?;
            change_labels(&homes[0], "20260730").await?;
            against_floor("The next batch", scale, &homes, "2026-07-30")?;
        }
    }
    Ok(())
}

/// Gives one listing in 20 another ingredient.
async fn change_labels(home: &Home, run_id: &str) -> Result<()> {
    let lake = home.lake()?;
    let files = lake.store().list(&home.bucket.to_string_lossy()).await?;
    let of_run = format!("run_id={run_id}/part_");
    let mut listings = 0;
    for file in files.iter().filter(|file| file.key.contains(&of_run)) {
        let path = home.bucket.join(&file.key);
        let mut records: Vec<Value> = serde_json::from_slice(&std::fs::read(&path)?)?;
        for record in &mut records {
            listings += 1;
            if listings % 20 == 0 {
                let label = record["ingredients"].as_str().unwrap_or_default();
                record["ingredients"] = format!("{label}, 파네솔").into();
            }
        }
        std::fs::write(path, serde_json::to_vec_pretty(&records)?)?;
    }
    Ok(())
}

pub async fn large(input: &Input) -> Result<()> {
    let buckets = [
        crawled(input, "20260727", 20).await?,
        crawled(input, "20260727", 200).await?,
    ];
    let first = |bucket: &TempDir| {
        input
            .home(Some(bucket.path()))?
            .run(&["run", "--batch-date", "2026-07-27"])
    };
    let pairs = (0..input.runs.min(3)).map(|_| Ok((first(&buckets[0])?, first(&buckets[1])?)));
    let (tenths, wholes): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
    let tenth = Cost::of(&tenths).seconds;
    let whole = Cost::of(&wholes);
    report(
        format!("A first batch of {}", listings(200)),
        format!(
            "{whole}: {:.1} times the {tenth:.3} s of a tenth",
            whole.seconds / tenth
        ),
    );
    Ok(())
}

/// One lake has one 120th batch, so batches 118 to 122 stand for it.
/// After each comes the 2nd batch of a new lake.
pub async fn history(input: &Input) -> Result<()> {
    let batch = async |home: &Home, place: u64| {
        let date = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap_or_default() + Days::new(place * 3);
        input
            .crawl(&home.bucket, &date.format("%Y%m%d").to_string(), 2)
            .await?;
        home.run(&["run", "--batch-date", &date.to_string()])
    };
    let old = input.home(None)?;
    let mut early = Vec::new();
    let mut late = Vec::new();
    for place in 1..=122 {
        let cost = batch(&old, place).await?;
        if place >= 118 {
            let new = input.home(None)?;
            batch(&new, 1).await?;
            early.push(batch(&new, 2).await?);
            late.push(cost);
        }
    }
    let early = Cost::of(&early);
    let late = Cost::of(&late);
    report("The 2nd batch on a lake", early);
    report(
        "The 120th",
        format!("{late}: {:.2} times as long", late.seconds / early.seconds),
    );
    Ok(())
}
