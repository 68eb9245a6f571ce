//! `run --shadow`: a batch on a scratch copy of what it reads, compared with the live Silver.

use std::path::Path;

use seongbun_duck::Duck;
use seongbun_lake::{Change, Files, Lake, Remove, Scan, Store, TableDef};
use seongbun_proto::coordinator::v1::{Outcome, RunBatchRequest, Summary};
use seongbun_runtime::{BatchDate, Env, Kind, Result, Settings, blocking, thousands};
use seongbun_tables::{
    ALLERGENS, ANNEXES, COSING, CURRENT, CUSTOM, EXCLUSIONS, GARBAGE, HISTORY, INCI_MAPPING,
    INGREDIENTS, LISTS, TYPO_MAP, dates,
};
use serde::{Deserialize, Serialize};

use crate::app::{App, Exit};
use crate::args::Run;
use crate::host::Host;
use crate::output::Page;
use crate::{run, summary};

#[derive(Serialize)]
struct Report {
    summary: Summary,
    differences: Vec<Difference>,
}

/// A row of `shadow.sql`.
#[derive(Serialize, Deserialize)]
struct Difference {
    kind: String,
    products: u32,
    examples: Vec<String>,
}

pub async fn run(app: &App, options: Run) -> Result<Exit> {
    let live = &app.host.lake;
    let temporary = Store::scratch()?;
    let home = std::path::absolute(
        options
            .shadow
            .clone()
            .flatten()
            .unwrap_or_else(|| temporary.path().to_owned()),
    )?;
    if std::fs::read_dir(&home).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Kind::Refused.error(format!(
            "{} is not empty: give a new folder for the scratch lake",
            home.display()
        )));
    }
    let env = Env::new(scratch_settings(&live.env().settings, &home));
    let scratch = Host::new(&env)?;
    let request = RunBatchRequest {
        allow_shrink: true,
        ..options.request()
    };
    copy_input(
        live,
        &scratch.lake,
        BatchDate::parse("batch_date", &request.batch_date)?,
    )
    .await?;
    let summary = run::follow(&scratch, request).await;
    env.stop().await;

    let mut report = Report {
        summary: summary?,
        differences: Vec::new(),
    };
    if report.summary.outcome() == Outcome::Done {
        report.summary.message = "Shadow run: the live lake was only read.".into();
        report.differences = compare(live, &scratch.lake).await?;
    }
    app.out.show(&report, describe)?;
    run::exit(&report.summary)
}

/// Bronze is the live one. Everything that a batch writes or sends goes to `home`, or nowhere.
fn scratch_settings(live: &Settings, home: &Path) -> Settings {
    let mut settings = Settings {
        home: home.to_owned(),
        warehouse: format!("{}/warehouse", home.display()),
        exports: format!("{}/bucket", home.display()),
        catalog: None,
        catalog_name: "seongbun".into(),
        ledger: None,
        neo4j: None,
        discord_webhook: None,
        is_rehearsal: true,
        ..live.clone()
    };
    settings.network.peers.clear();
    settings
}

async fn copy_input(live: &Lake, scratch: &Lake, date: BatchDate) -> Result<()> {
    let defs: [&TableDef; _] = [
        &INGREDIENTS,
        &INCI_MAPPING,
        &ANNEXES,
        &ALLERGENS,
        &LISTS,
        &COSING,
        &TYPO_MAP,
        &GARBAGE,
        &CUSTOM,
        &EXCLUSIONS,
        &CURRENT,
    ];
    for table in live
        .load_each(&defs)
        .await?
        .into_iter()
        .flatten()
        .filter(|table| table.head().is_some())
    {
        copy(table.scan(), &table.def, scratch).await?;
    }
    // When the live Silver already has this date, the base is the date before it.
    if let Some(history) = live.load(&HISTORY).await?
        && let Some((_, rows)) = dates::last_batch_before(&history, date).await?
    {
        copy(rows, &HISTORY, scratch).await?;
    }
    Ok(())
}

async fn copy(rows: Scan, def: &TableDef, scratch: &Lake) -> Result<()> {
    let files = rows.open().await?;
    let target = scratch.ensure(def).await?;
    let written = target.write_scanned(files).await?;
    scratch
        .unfenced("nobody else has the scratch lake")
        .commit(vec![Change::rows(def, Remove::All, written)])
        .await
}

async fn compare(live: &Lake, scratch: &Lake) -> Result<Vec<Difference>> {
    let shadow = scratch.require(&CURRENT).await?.scan().open().await?;
    let settings = live.env().settings.clone();
    let live = Files::of(live.load(&CURRENT).await?).await?;
    blocking(move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("live", &CURRENT, live.as_ref())?;
        duck.view("shadow", &CURRENT, Some(&shadow))?;
        duck.rows(include_str!("shadow.sql"))
    })
    .await
}

fn describe(page: &mut Page, report: &Report) {
    summary::describe(page, &report.summary, false);
    if !report.differences.is_empty() {
        page.heading("Its Silver against the live one");
        let row = |found: &Difference| {
            [
                found.kind.clone(),
                thousands(found.products),
                found.examples.join("\n"),
            ]
        };
        page.table(
            &["", "products", "such as"],
            report.differences.iter().map(row),
        );
    }
}
