//! The runs that an operator has barred.

use seongbun_lake::{Change, Lake, Remove};
use seongbun_proto::ingest_gate::v1::{AdmitRequest, ExcludeRequest, ExcludeResponse, Exclusion};
use seongbun_runtime::{BatchDate, Error, Kind, Result, RunId};
use seongbun_tables::{self as tables, EXCLUSIONS};

use crate::admit::admit_with;
use crate::bronze::Bronze;
use crate::keys::is_import;
use crate::manifest::folder_of;

pub async fn change(lake: &Lake, request: ExcludeRequest) -> Result<ExcludeResponse> {
    let Some(bar) = request.exclusion.filter(|bar| !bar.run_id.is_empty()) else {
        return Ok(listed(lake.rows(&EXCLUSIONS).await?));
    };
    if let Some(date) = BatchDate::parse_unless_empty("preview_for", &request.preview_for)? {
        let rows = changed(lake, lake.rows(&EXCLUSIONS).await?, bar, request.lift).await?;
        return preview(lake, rows, date).await;
    }
    let table = lake.ensure(&EXCLUSIONS).await?;
    let rows = changed(lake, table.scan().rows().await?, bar, request.lift).await?;
    let files = table.write_rows(rows.clone()).await?;
    let change = Change::rows(&EXCLUSIONS, Remove::All, files).if_same_rows(&table);
    lake.unfenced("no batch writes the bars, and each reads them once")
        .commit(vec![change])
        .await?;
    Ok(listed(rows))
}

/// The bars, with one added or lifted.
async fn changed(
    lake: &Lake,
    mut rows: Vec<tables::Exclusion>,
    bar: Exclusion,
    lift: bool,
) -> Result<Vec<tables::Exclusion>> {
    let category = if bar.category.is_empty() || is_import(&bar.category) {
        bar.category
    } else {
        folder_of(&bar.category)
    };
    let before = rows.len();
    rows.retain(|row| {
        row.run_id != bar.run_id || !(row.category == category || (lift && category.is_empty()))
    });
    if !lift {
        if bar.reason.trim().is_empty() {
            return Err(Error::field(
                "reason",
                "say why, for whoever finds the bar later",
            ));
        }
        check_exists(lake, &bar.run_id, &category).await?;
        rows.push(tables::Exclusion {
            run_id: bar.run_id,
            category,
            reason: bar.reason,
            created_at: lake.env().clock.now().into(),
        });
    } else if rows.len() == before {
        return Err(Kind::NotFound.error(format!("there is no such bar on {}", bar.run_id)));
    }
    Ok(rows)
}

async fn preview(
    lake: &Lake,
    rows: Vec<tables::Exclusion>,
    date: BatchDate,
) -> Result<ExcludeResponse> {
    let probe = AdmitRequest {
        batch_date: date.to_string(),
        ..AdmitRequest::default()
    };
    let mut response = listed(rows.clone());
    match admit_with(lake, probe, None, std::future::ready(Ok(rows))).await {
        Ok(admitted) => response.decision = admitted.decision,
        Err(error) if matches!(error.kind, Kind::Refused | Kind::NotFound) => {
            response.refusal = error.message;
        }
        Err(error) => return Err(error),
    }
    Ok(response)
}

/// A bar with a typo in it would bar nothing, and nobody would know.
async fn check_exists(lake: &Lake, run: &str, category: &str) -> Result<()> {
    let date = RunId::parse(run).map_or(BatchDate(lake.env().clock.now().date_naive()), |run| {
        run.date()
    });
    let bronze = Bronze::list(lake, date).await?;
    let folders: Vec<_> = bronze
        .folders
        .keys()
        .filter(|folder| !bronze.files(folder, run).is_empty())
        .cloned()
        .collect();
    match folders.as_slice() {
        [] => Err(Kind::NotFound.error(format!("Bronze has no run {run}"))),
        _ if category.is_empty() || folders.iter().any(|folder| folder == category) => Ok(()),
        _ => Err(Kind::NotFound.error(format!(
            "{run} has no {category}. It has {}",
            folders.join(", ")
        ))),
    }
}

fn listed(rows: Vec<tables::Exclusion>) -> ExcludeResponse {
    let exclusion = |row: tables::Exclusion| Exclusion {
        run_id: row.run_id,
        category: row.category,
        reason: row.reason,
    };
    ExcludeResponse {
        exclusions: rows.into_iter().map(exclusion).collect(),
        ..ExcludeResponse::default()
    }
}
