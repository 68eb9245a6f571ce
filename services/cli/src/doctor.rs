//! `seongbun doctor`: tries each part of a deployment, and says what to fix.

use seongbun_lake::Lake;
use seongbun_proto::coordinator::v1::GetStatusRequest;
use seongbun_proto::normalizer::v1::LookUpRequest;
use seongbun_runtime::{Channel, Kind, Result, Settings};
use seongbun_tables as tables;
use serde::Serialize;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::app::{App, Exit};
use crate::output::Tone;

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    ok: bool,
    detail: String,
    /// Empty when it is ok.
    fix: &'static str,
}

pub async fn check(app: &App) -> Result<Exit> {
    let lake = &app.host.lake;
    let mut findings = Vec::new();
    let mut add = |check, result: Result<String>, fix| {
        findings.push(Finding {
            check,
            ok: result.is_ok(),
            fix: if result.is_ok() { "" } else { fix },
            detail: result.unwrap_or_else(|error| error.message),
        });
    };
    add("settings", Ok("all are valid".into()), "");
    if !app.host.is_remote() {
        add(
            "bucket",
            bronze(lake).await,
            "check SEONGBUN_BUCKET and, for S3, the AWS_* keys, region and endpoint",
        );
        add(
            "warehouse",
            warehouse(lake).await,
            "check SEONGBUN_WAREHOUSE, and that this user may write and delete there",
        );
        add(
            "catalog",
            catalog(lake).await,
            "check SEONGBUN_CATALOG: glue, or a postgres://, sqlite:// or http(s):// URL",
        );
        add(
            "Neo4j",
            seongbun_graph_sync::ping(lake.env()).await,
            "check SEONGBUN_NEO4J_URI, SEONGBUN_NEO4J_USER and SEONGBUN_NEO4J_PASSWORD",
        );
    }
    add(
        "reference data",
        reference(app).await,
        "run `seongbun reference sync` or `seongbun reference import` with sound files",
    );
    add(
        "coordinator",
        coordinator(app).await,
        "check SEONGBUN_LEDGER and, for a remote one, its address and SEONGBUN_TOKEN",
    );

    app.out.show(&findings, |page, findings| {
        page.toned_table(
            &[],
            findings.iter().map(|found| {
                if found.ok {
                    (
                        Tone::Plain,
                        ["ok".into(), found.check.into(), found.detail.clone()],
                    )
                } else {
                    (
                        Tone::Alarm,
                        [
                            "FAILED".into(),
                            found.check.into(),
                            format!("{}\nFix: {}", found.detail, found.fix),
                        ],
                    )
                }
            }),
        );
    })?;
    Ok(if findings.iter().all(|found| found.ok) {
        Exit::Done
    } else {
        Exit::Failed
    })
}

async fn bronze(lake: &Lake) -> Result<String> {
    let settings = &lake.env().settings;
    let bucket = &settings.bucket;
    let folder = std::path::Path::new(&settings.bucket);
    if folder.is_absolute() && !folder.starts_with(&settings.home) && !folder.is_dir() {
        return Err(Kind::NotFound.error(format!("{bucket} is not a folder")));
    }
    Ok(format!(
        "{bucket} has the manifests of {} crawls",
        lake.store()
            .list(&format!("{bucket}/oliveyoung/_manifests"))
            .await?
            .len()
    ))
}

async fn warehouse(lake: &Lake) -> Result<String> {
    let location = lake.staged(&format!("doctor-{}", uuid::Uuid::new_v4()))?;
    lake.store().put(&location, "probe").await?;
    lake.store().get(&location).await?;
    lake.store().delete(&location).await?;
    Ok(format!(
        "{} can be written, read and deleted from",
        lake.env().settings.warehouse
    ))
}

/// Planning a scan finds a table whose manifests are gone.
async fn catalog(lake: &Lake) -> Result<String> {
    let found: Vec<_> = lake
        .load_each(&tables::all())
        .await?
        .into_iter()
        .flatten()
        .collect();
    for table in &found {
        // The two ingredient lists may be another pipeline's, which we then only read.
        if ![&tables::INGREDIENTS.name, &tables::INCI_MAPPING.name].contains(&&table.def.name) {
            table.check_format()?;
        }
        table.scan().parts().await?;
    }
    Ok(format!(
        "{} tables can be read. Others are created on first use",
        found.len()
    ))
}

async fn reference(app: &App) -> Result<String> {
    let request = LookUpRequest {
        query: "정제수".into(),
    };
    let response = app.host.normalizer()?.look_up(request).await?.into_inner();
    let reference = response.reference.unwrap_or_default();
    let list = if reference.built_in_list {
        "the built-in"
    } else {
        "an imported"
    };
    Ok(format!(
        "version {}, with {list} ingredient list and the matcher {}",
        reference.version, reference.matcher_version
    ))
}

async fn coordinator(app: &App) -> Result<String> {
    let status = app
        .host
        .coordinator()?
        .get_status(GetStatusRequest::default())
        .await?
        .into_inner();
    match status.warnings.as_slice() {
        [] => Ok("it reaches its ledger and its stages".into()),
        warnings => Err(Kind::Unavailable.error(warnings.join("\n"))),
    }
}

/// Asks this machine's own gRPC port for its health.
pub async fn probe(app: &App) -> Result<()> {
    let mut settings = Settings::clone(&app.host.lake.env().settings);
    let scheme = if settings.network.tls.is_some() {
        "https"
    } else {
        "http"
    };
    settings.network.peers.insert(
        "service",
        format!("{scheme}://localhost:{}", settings.network.grpc.port()),
    );
    match HealthClient::new(Channel::to_peer("service", &settings)?)
        .check(HealthCheckRequest::default())
        .await?
        .get_ref()
        .status()
    {
        ServingStatus::Serving => Ok(()),
        status => Err(Kind::Unavailable.error(status.as_str_name())),
    }
}
