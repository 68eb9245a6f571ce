//! dq-api's series, a large feed file, and the graph stage.

use std::io::{BufWriter, Write};

use chrono::{Days, TimeDelta, Utc};
use seongbun_cli::samples::write_crawl;
use seongbun_lake::{Change, Remove};
use seongbun_runtime::{Context, Result, thousands};
use seongbun_tables::{DQ_METRICS, Metric};

use crate::input::{Input, LISTINGS, invented};
use crate::process::Home;
use crate::{report, rpc};

/// Three years of daily batches, with 40 metrics each.
pub async fn series(_: &Input) -> Result<()> {
    let home = Home::new(None)?;
    let now = Utc::now();
    let row = |place: u64| Metric {
        batch_date: (now - Days::new(place / 40)).date_naive().to_string(),
        run_id: Some(format!("run_{}", place / 40)),
        stage: Some("bronze_to_silver".into()),
        metric_name: Some(format!("metric_{}", place % 40)),
        metric_value: Some(place as f64),
        target_table: Some("oliveyoung_silver_current".into()),
        created_at: Some((now - Days::new(place / 40) - TimeDelta::minutes(1)).into()),
    };
    let lake = home.lake()?;
    let files = lake
        .ensure(&DQ_METRICS)
        .await?
        .write_rows((0..1095 * 40).map(row).collect())
        .await?;
    lake.unfenced("it stands for another tool")
        .commit(vec![Change::rows(&DQ_METRICS, Remove::Nothing, files)])
        .await?;
    let server = home.serve("seongbun-dq-api")?;
    let client = reqwest::Client::builder().no_proxy().build()?;
    let url = format!(
        "http://{}/dq/series?stage=bronze_to_silver&metric=metric_7&from=0&to={}",
        server.http,
        now.timestamp_millis()
    );
    let points = client
        .get(&url)
        .send()
        .await?
        .json::<Vec<serde_json::Value>>()
        .await?
        .len();
    let get = |_| {
        let request = client.get(&url).send();
        async { Ok(request.await?.error_for_status()?.bytes().await.map(drop)?) }
    };
    let [middle, p99] = rpc::at_fixed_rate(50, 1000, get).await?;
    report(
        format!("/dq/series, {points} points, 50 a second"),
        format!("median {middle:.1} ms, p99 {p99:.1} ms"),
    );
    Ok(())
}

pub async fn feed(_: &Input) -> Result<()> {
    let home = Home::new(None)?;
    let name = "marine_observation_20261201_09.csv";
    let mut file = BufWriter::new(std::fs::File::create(home.path().join(name))?);
    let mut bytes = 0;
    let mut rows = 0_u32;
    writeln!(
        file,
        "station_id,observed_at,water_temp_c,salinity_psu,wave_height_m,wind_speed_ms"
    )?;
    while bytes < 1 << 30 {
        let [heat, salt, wave, wind] = [2999, 3989, 997, 1999]
            .map(|modulus| f64::from(rows.wrapping_mul(2_654_435_761) % modulus) / 100.0);
        let line = format!(
            "S{},2026-12-01T09:{:02}:00+09:00,{heat},{salt},{wave},{wind}\n",
            rows / 60,
            rows % 60
        );
        file.write_all(line.as_bytes())?;
        bytes += line.len();
        rows += 1;
    }
    file.flush()?;
    report(
        format!("A feed file of 1 GiB, {} rows", thousands(rows)),
        home.run(&["feeds", "ingest", "marine", name])?,
    );
    Ok(())
}

/// It replaces the products in that Neo4j.
pub async fn graph(input: &Input) -> Result<()> {
    let mut home = input.home(None)?;
    let mut listings = invented(LISTINGS * 4)?;
    home.variables.push((
        "SEONGBUN_NEO4J_URI",
        std::env::var("TEST_NEO4J").context("TEST_NEO4J")?,
    ));
    // The first sync fills the graph, and the second warms the server up.
    for (day, changes) in (1..).zip([0, 1000, 10, 100, 1000, 10_000]) {
        let added = ["멘톨", "레티놀", "우레아", "카페인", "탤크", "카올린"][day - 1];
        for listing in &mut listings[..changes] {
            listing["ingredients"] = format!(
                "{added}, {}",
                listing["ingredients"].as_str().unwrap_or_default()
            )
            .into();
        }
        write_crawl(&home.lake()?, &format!("2026010{day}"), &listings).await?;
        home.run(&[
            "--json",
            "run",
            "--batch-date",
            &format!("2026-01-0{day}"),
            "--confirm-removals",
        ])?;
        let summary = home.printed()?;
        if day > 2 {
            let seconds = summary["stages"][4]["seconds"].as_f64().unwrap_or(f64::NAN);
            report(
                format!(
                    "The graph stage, {} reformulated",
                    summary["graph"]["changed_count"]
                ),
                format!("{seconds:.3} s"),
            );
        }
    }
    Ok(())
}
