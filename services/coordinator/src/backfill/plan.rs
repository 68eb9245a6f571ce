//! What a backfill would take and replace, and every reason to refuse it.

use std::collections::BTreeSet;

use itertools::Itertools;
use seongbun_proto::coordinator::v1::{BackfillRequest, BackfillResponse, Existing};
use seongbun_proto::dq_api::v1::ListRunsRequest;
use seongbun_proto::ingest_gate::v1::{AdmitRequest, Category, Decision, RunCheck};
use seongbun_proto::silver_writer::v1::{CountHistoryRequest, PublishRequest};
use seongbun_runtime::{Kind, Mode, Result, count, some_of};
use seongbun_tables::stages::{BACKFILL, SILVER};

use super::crawl::Crawl;
use crate::attempt::Work;
use crate::coordinator::Coordinator;
use crate::peers::reply;

const EXAMPLES_SHOWN: usize = 3;

pub struct Plan {
    pub report: BackfillResponse,
    /// What the Silver writer is to be given, but for the reference version.
    pub input: PublishRequest,
}

impl Plan {
    /// Under the lease, in [`Mode::Write`], the gate also stages the input.
    pub async fn make(
        coordinator: &Coordinator,
        request: &BackfillRequest,
        crawl: &Crawl,
        mode: Mode,
    ) -> Result<Self> {
        let admit = AdmitRequest {
            epoch: mode.epoch(),
            as_of_run: crawl.run.to_string(),
            allow_incomplete: request.allow_incomplete,
            ..AdmitRequest::default()
        };
        let admitted = reply(coordinator.peers.gate().admit(admit)).await?;
        let decision = admitted.decision.unwrap_or_default();
        let check = admitted.run_check.unwrap_or_default();
        let existing = existing_rows(coordinator, crawl).await?;

        let mut refusals = faults_of_input(request, crawl, &decision, &check);
        refusals.extend(rows_in_the_way(crawl, &existing));
        refusals.extend(batch_in_the_way(coordinator, mode).await?);

        let report = BackfillResponse {
            mode: if request.apply { "apply" } else { "dry-run" }.into(),
            existing: Some(existing),
            refusals,
            ..describe_input(crawl, &decision, check)
        };
        let input = PublishRequest {
            epoch: mode.epoch(),
            batch_date: crawl.date.to_string(),
            batch_job: crawl.job(),
            decision_id: admitted.decision_id,
            staged: decision.staged_files(),
            bronze_rows: decision.staged_rows(),
            ..PublishRequest::default()
        };
        Ok(Self { report, input })
    }

    pub fn refuse_if_unsafe(&self) -> Result<()> {
        match self.report.refusals.as_slice() {
            [] => Ok(()),
            refusals => {
                Err(Kind::Refused
                    .error(format!("the backfill is refused: {}", refusals.join("; "))))
            }
        }
    }
}

fn describe_input(crawl: &Crawl, decision: &Decision, check: RunCheck) -> BackfillResponse {
    let source = |category: &Category| (category.folder.clone(), category.run_id.clone());
    let from_older_runs = decision
        .chosen()
        .filter(|category| category.run_id != crawl.run.as_str());
    BackfillResponse {
        source_run_id: crawl.run.to_string(),
        batch_date: crawl.date.to_string(),
        batch_job: crawl.job(),
        manifest_integrity_ok: disagreements(&check).is_empty() && !check.status.is_empty(),
        manifest_count_mismatch: !check.count_mismatch.is_empty(),
        manifest_status: check.status,
        manifest_total_products: check.total_products,
        manifest_missing_parts: check.missing_parts,
        manifest_rogue_parts: check.rogue_parts,
        input_sources: decision.chosen().map(source).collect(),
        filled_subcategories: from_older_runs
            .map(|category| category.folder.clone())
            .collect(),
        partial_subcategories: check.partial,
        missing_subcategories: folders_without_input(decision),
        part_count: decision.chosen().map(|category| category.part_count).sum(),
        bronze_rows: decision.staged_rows(),
        ..BackfillResponse::default()
    }
}

fn folders_without_input(decision: &Decision) -> Vec<String> {
    let chosen: BTreeSet<&String> = decision.chosen().map(|category| &category.folder).collect();
    let known = decision
        .categories
        .iter()
        .map(|category| &category.folder)
        .chain(&decision.missing);
    known
        .filter(|folder| !chosen.contains(folder))
        .sorted()
        .dedup()
        .cloned()
        .collect()
}

/// How the crawl's files differ from its manifest.
fn disagreements(check: &RunCheck) -> Vec<&String> {
    check
        .rogue_parts
        .iter()
        .chain(&check.missing_parts)
        .chain(&check.count_mismatch)
        .collect()
}

fn faults_of_input(
    request: &BackfillRequest,
    crawl: &Crawl,
    decision: &Decision,
    check: &RunCheck,
) -> Vec<String> {
    let mut faults = Vec::new();
    if check.status == "in_progress" {
        faults.push("the crawl is in progress".to_owned());
    }
    let has_own_rows = decision
        .chosen()
        .any(|category| category.run_id == crawl.run.as_str() && category.rows > 0);
    if !has_own_rows {
        faults.push("the crawl has no usable rows".to_owned());
    }
    let disagreements = disagreements(check);
    if !disagreements.is_empty() && !request.allow_incomplete {
        faults.push(format!(
            "its files disagree with its manifest ({}), and --allow-incomplete is not given",
            some_of(&disagreements, EXAMPLES_SHOWN)
        ));
    }
    faults
}

/// What history and the metrics already have for the crawl's date.
async fn existing_rows(coordinator: &Coordinator, crawl: &Crawl) -> Result<Existing> {
    let batch_date = crawl.date.to_string();
    let job = crawl.job();
    let request = CountHistoryRequest {
        batch_date: batch_date.clone(),
    };
    let mut rows_by_job = reply(coordinator.peers.silver().count_history(request))
        .await?
        .rows;
    let request = ListRunsRequest {
        batch_date,
        ..ListRunsRequest::default()
    };
    let runs = reply(coordinator.peers.dq().list_runs(request)).await?.runs;

    let mut existing = Existing {
        history_same_key: rows_by_job.remove(&job).unwrap_or(0),
        ..Existing::default()
    };
    for run in runs {
        // A rollback leaves our metrics behind. Another tool's lack this metric, and always count.
        let was_rolled_back =
            run.metrics.contains_key("silver_rejected") && !rows_by_job.contains_key(&run.run_id);
        match run.stage.as_str() {
            BACKFILL if run.run_id == job => existing.dq_same_key = count(run.metrics.len()),
            BACKFILL => existing.dq_other_runs.push(run.run_id),
            SILVER if !was_rolled_back => existing.dq_normal_runs.push(run.run_id),
            _ => {}
        }
    }
    existing.history_other_jobs = rows_by_job.into_keys().collect();
    Ok(existing)
}

fn rows_in_the_way(crawl: &Crawl, existing: &Existing) -> Option<String> {
    let others = [
        &existing.history_other_jobs,
        &existing.dq_other_runs,
        &existing.dq_normal_runs,
    ];
    let jobs: Vec<&String> = others.into_iter().flatten().sorted().dedup().collect();
    if jobs.is_empty() {
        return None;
    }
    Some(format!(
        "{} already has rows of {}",
        crawl.date,
        some_of(&jobs, EXAMPLES_SHOWN)
    ))
}

async fn batch_in_the_way(coordinator: &Coordinator, mode: Mode) -> Result<Option<String>> {
    let lease = coordinator.lease_record().await?;
    let now = coordinator.now();
    // Another backfill's lease may be a dead process's, which taking the lease finds out.
    if mode == Mode::Plan
        && let Some(running) = lease.running(now)
        && Work::is_purpose_of_a_batch(running)
    {
        return Ok(Some(format!("{running} is running")));
    }
    if let Some(date) = lease.queued(now) {
        return Ok(Some(format!("batch {date} has stages still to run")));
    }
    if coordinator.is_gold_pending().await? {
        return Ok(Some(
            "the published batch has stages still to run".to_owned(),
        ));
    }
    Ok(None)
}
