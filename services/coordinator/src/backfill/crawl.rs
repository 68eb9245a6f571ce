//! The crawl to backfill, and the date that its rows get.

use std::collections::BTreeSet;

use seongbun_proto::dq_api::v1::ListRunsRequest;
use seongbun_runtime::{BatchDate, Error, Result, RunId};
use seongbun_tables::dates::BACKFILL_JOB;
use seongbun_tables::stages::CRAWL;

use crate::coordinator::Coordinator;
use crate::peers::reply;

pub struct Crawl {
    pub run: RunId,
    pub date: BatchDate,
}

pub fn parse_run(text: &str) -> Result<RunId> {
    RunId::parse(text).ok_or_else(|| {
        Error::field(
            "source_run_id",
            format!("{text:?} is not a crawl's id, such as 20260727"),
        )
    })
}

impl Crawl {
    /// Takes the date on the crawl's metrics, or the given one where those do not settle it.
    pub async fn dated(coordinator: &Coordinator, run: RunId, given: &str) -> Result<Self> {
        let recorded = recorded_dates(coordinator, &run).await?;
        let given = BatchDate::parse_unless_empty("batch_date", given)?;
        let problem = match (recorded.as_slice(), given) {
            ([only], Some(given)) if given.to_string() != *only => {
                format!("the metrics of the crawl {run} say {only}, not {given}")
            }
            (_, Some(date)) => return Ok(Self { run, date }),
            ([only], None) => {
                return Ok(Self {
                    run,
                    date: BatchDate::parse("batch_date", only)?,
                });
            }
            ([], None) => format!("the crawl {run} has no metrics to take it from, so give it"),
            (several, None) => {
                format!(
                    "the metrics of the crawl {run} have several ({}), so give one",
                    several.join(", ")
                )
            }
        };
        Err(Error::field("batch_date", problem))
    }

    /// The `batch_job` of its rows.
    pub fn job(&self) -> String {
        format!("{BACKFILL_JOB}{}", self.run)
    }
}

/// The distinct dates in the metrics that the crawler wrote for this run.
async fn recorded_dates(coordinator: &Coordinator, run: &RunId) -> Result<Vec<String>> {
    let request = ListRunsRequest {
        run_id: run.to_string(),
        ..ListRunsRequest::default()
    };
    let runs = reply(coordinator.peers.dq().list_runs(request)).await?.runs;
    let crawls = runs.into_iter().filter(|run| run.stage == CRAWL);
    let dates: BTreeSet<String> = crawls.map(|run| run.batch_date).collect();
    Ok(dates.into_iter().collect())
}
