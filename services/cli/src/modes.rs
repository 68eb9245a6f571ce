//! The container's modes. Each runs in a new container, and takes its input from the environment.

use seongbun_proto::coordinator::v1::{
    CreateTablesRequest, GetStatusRequest, RunBatchRequest, Stage,
};
use seongbun_runtime::{Kind, Result};

use crate::app::{App, Exit};
use crate::args::Mode;
use crate::values::today;
use crate::{run, upkeep};

pub async fn run(app: &App, mode: Mode) -> Result<Exit> {
    require_durable(app)?;
    let stage = match mode {
        Mode::SyncReference => Stage::Reference,
        Mode::BronzeToSilver => Stage::Silver,
        Mode::SilverToGold => Stage::Gold,
        Mode::Neo4jIncremental => Stage::Graph,
        Mode::SilverToNeo4jCsv => return upkeep::export_graph(app).await.map(|()| Exit::Done),
        Mode::CreateReferenceTables => {
            let response = app
                .host
                .coordinator()?
                .create_tables(CreateTablesRequest {})
                .await?;
            return app
                .out
                .show(response.get_ref(), |page, _| {
                    page.line("Every table exists.")
                })
                .map(|()| Exit::Done);
        }
    };
    let batch_date = match variable("BATCH_DATE") {
        Some(date) => date,
        None if switch("REQUIRE_BATCH_DATE")? => {
            return Err(Kind::Invalid.error("BATCH_DATE is empty, and REQUIRE_BATCH_DATE is set"));
        }
        None if stage <= Stage::Silver => today(),
        None => published_date(app).await?,
    };
    run::run(
        app,
        RunBatchRequest {
            batch_date,
            stages: vec![stage.into()],
            ..RunBatchRequest::default()
        },
    )
    .await
}

async fn published_date(app: &App) -> Result<String> {
    let status = app
        .host
        .coordinator()?
        .get_status(GetStatusRequest::default())
        .await?
        .into_inner();
    let published = status.silver.and_then(|silver| silver.published);
    Ok(published
        .ok_or_else(|| {
            Kind::Refused.error("Silver holds no batch of ours: run bronze_to_silver first")
        })?
        .batch_date)
}

/// What is written under the home folder goes with the container.
pub fn require_durable(app: &App) -> Result<()> {
    let settings = &app.host.lake.env().settings;
    let in_home = |location: &String| std::path::Path::new(location).starts_with(&settings.home);
    if app.host.is_remote()
        || (settings.catalog.is_some()
            && ![&settings.bucket, &settings.warehouse]
                .into_iter()
                .any(in_home))
    {
        return Ok(());
    }
    Err(Kind::Refused
        .error("this mode needs storage that outlives its container: set SEONGBUN_BUCKET and SEONGBUN_CATALOG"))
}

/// Airflow passes an empty string for a value that is not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

pub fn switch(name: &str) -> Result<bool> {
    match variable(name).map(|value| value.to_lowercase()).as_deref() {
        Some("1" | "true" | "yes") => Ok(true),
        None | Some("0" | "false" | "no") => Ok(false),
        Some(other) => Err(Kind::Invalid.error(format!("{name}: expected 1 or 0, not {other:?}"))),
    }
}
