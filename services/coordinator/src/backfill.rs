//! Reprocesses an old crawl into history and its metrics, and nothing else.

use std::collections::BTreeSet;

use seongbun_lake::lease::{BATCHES, Queue, Terms};
use seongbun_lake::record::BACKFILL;
use seongbun_lake::tables::HISTORY;
use seongbun_proto::coordinator::v1::{BackfillRequest, BackfillResponse, Existing};
use seongbun_proto::dq_api::v1::{ListRunsRequest, RecordRequest};
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_proto::ingest_gate::v1::{AdmitRequest, AdmitResponse, Verdict};
use seongbun_proto::silver_writer::v1::{CountHistoryRequest, PublishRequest};
use seongbun_runtime::{BatchDate, Error, Kind, Result, RunId, count, some_of};

use crate::Coordinator;
use crate::attempt::Attempt;
use crate::batch::staged;
use crate::peers::reply;
use crate::settle::{SILVER_STAGE, metrics_of};

const STAGE: &str = "bronze_to_silver_backfill";

impl Coordinator {
    pub(crate) async fn backfill(&self, request: BackfillRequest) -> Result<BackfillResponse> {
        let run = &request.source_run_id;
        RunId::parse(run).ok_or_else(|| {
            Error::field(
                "source_run_id",
                format!("{run:?} is not a crawl's id, such as 20260727"),
            )
        })?;
        if request.apply && request.confirm_source_run_id != *run {
            return Err(Error::field(
                "confirm_source_run_id",
                format!("to apply, confirm by giving {run} again"),
            ));
        }
        let date = self.date_of(&request).await?;
        let (plan, _) = self.plan(&request, &date, None).await?;
        if !request.apply {
            return Ok(plan);
        }
        refuse(&plan)?;

        let attempt = Attempt::new(self.lake.env(), "backfill", &date);
        let turn = self.begin(&attempt).await?;
        let applied = async {
            turn.claim().await?;
            // Only under the lease does what the plan finds stay true.
            let (plan, input) = self.plan(&request, &date, Some(&turn.lease.terms)).await?;
            refuse(&plan)?;
            let input = PublishRequest {
                reference_version: self.pin(false, false).await?,
                ..input
            };
            let mut metrics = reply(self.peers.silver().backfill(input)).await?.metrics;
            metrics.insert(
                "categories_missing".into(),
                count(plan.missing_subcategories.len()).into(),
            );
            let record = metrics_of(&date, STAGE, &plan.batch_job, &HISTORY, &metrics);
            reply(self.peers.dq().record(RecordRequest {
                epoch: turn.epoch(),
                always: true,
                ..record
            }))
            .await?;
            Ok(BackfillResponse {
                result: "verified".into(),
                metrics,
                ..plan
            })
        };
        let applied = applied.await;
        turn.end_with(applied, Queue::Keep, |_| {
            format!("The crawl {run} is in history.")
        })
        .await
    }

    /// The date on the crawl's metrics, or the one that was given where those do not settle it.
    async fn date_of(&self, request: &BackfillRequest) -> Result<String> {
        let run = &request.source_run_id;
        let runs = reply(self.peers.dq().list_runs(ListRunsRequest {
            run_id: run.clone(),
            ..ListRunsRequest::default()
        }))
        .await?
        .runs;
        let dates: BTreeSet<_> = runs
            .into_iter()
            .filter(|run| run.stage == "crawl")
            .map(|run| run.batch_date)
            .collect();
        let given = Some(&request.batch_date)
            .filter(|date| !date.is_empty())
            .map(|date| BatchDate::parse("batch_date", date));
        let problem = match (Vec::from_iter(dates).as_slice(), given.transpose()?) {
            ([only], Some(given)) if given.to_string() != *only => {
                format!("the metrics of the crawl {run} say {only}, not {given}")
            }
            (_, Some(given)) => return Ok(given.to_string()),
            ([only], None) => return Ok(BatchDate::parse("batch_date", only)?.to_string()),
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

    /// With the lease's terms, it also stages the input.
    async fn plan(
        &self,
        request: &BackfillRequest,
        date: &str,
        held: Option<&Terms>,
    ) -> Result<(BackfillResponse, PublishRequest)> {
        let run = &request.source_run_id;
        let epoch = held.map_or(0, |terms| terms.epoch);
        let job = format!("{BACKFILL}{run}");
        let admit = AdmitRequest {
            epoch,
            as_of_run: run.clone(),
            allow_incomplete: request.allow_incomplete,
            ..AdmitRequest::default()
        };
        let AdmitResponse {
            decision,
            decision_id,
            run_check,
        } = reply(self.peers.gate().admit(admit)).await?;
        let decision = decision.unwrap_or_default();
        let check = run_check.unwrap_or_default();
        let (staged, bronze_rows) = staged(&decision);
        let existing = self.existing(date, &job).await?;
        let (missing, chosen): (Vec<_>, Vec<_>) = decision
            .categories
            .iter()
            .partition(|category| category.verdict() == Verdict::Unresolved);
        let unchosen = decision
            .missing
            .iter()
            .filter(|folder| !chosen.iter().any(|category| category.folder == **folder));
        let missing: BTreeSet<_> = missing
            .iter()
            .map(|category| &category.folder)
            .chain(unchosen)
            .cloned()
            .collect();

        let faults: Vec<_> = check
            .rogue_parts
            .iter()
            .chain(&check.missing_parts)
            .chain(&check.count_mismatch)
            .collect();
        let others: Vec<_> = existing
            .history_other_jobs
            .iter()
            .chain(&existing.dq_other_runs)
            .chain(&existing.dq_normal_runs)
            .collect();
        let refusals = [
            (check.status == "in_progress").then(|| "the crawl is in progress".into()),
            (!chosen.iter().any(|category| category.run_id == *run && category.rows > 0))
                .then(|| "the crawl has no usable rows".into()),
            (!faults.is_empty() && !request.allow_incomplete).then(|| {
                format!(
                    "its files disagree with its manifest ({}), and --allow-incomplete is not given",
                    some_of(&faults, 3)
                )
            }),
            (!others.is_empty()).then(|| {
                format!("{date} already has rows of {}", some_of(&Vec::from_iter(BTreeSet::from_iter(others)), 3))
            }),
            self.batch_in_the_way(held).await?,
        ];
        let plan = BackfillResponse {
            mode: if request.apply { "apply" } else { "dry-run" }.into(),
            source_run_id: run.clone(),
            batch_date: date.into(),
            batch_job: job.clone(),
            manifest_integrity_ok: faults.is_empty() && !check.status.is_empty(),
            manifest_count_mismatch: !check.count_mismatch.is_empty(),
            manifest_status: check.status,
            manifest_total_products: check.total_products,
            manifest_missing_parts: check.missing_parts,
            manifest_rogue_parts: check.rogue_parts,
            input_sources: chosen
                .iter()
                .map(|category| (category.folder.clone(), category.run_id.clone()))
                .collect(),
            filled_subcategories: chosen
                .iter()
                .filter(|category| category.run_id != *run)
                .map(|category| category.folder.clone())
                .collect(),
            partial_subcategories: check.partial,
            missing_subcategories: missing.into_iter().collect(),
            part_count: chosen.iter().map(|category| category.part_count).sum(),
            bronze_rows,
            existing: Some(existing),
            refusals: refusals.into_iter().flatten().collect(),
            ..BackfillResponse::default()
        };
        Ok((
            plan,
            PublishRequest {
                epoch,
                batch_date: date.into(),
                batch_job: job,
                decision_id,
                staged,
                bronze_rows,
                ..PublishRequest::default()
            },
        ))
    }

    async fn existing(&self, date: &str, job: &str) -> Result<Existing> {
        let mut history = reply(self.peers.silver().count_history(CountHistoryRequest {
            batch_date: date.into(),
        }))
        .await?
        .rows;
        let mut existing = Existing {
            history_same_key: history.remove(job).unwrap_or(0),
            ..Existing::default()
        };
        for run in reply(self.peers.dq().list_runs(ListRunsRequest {
            batch_date: date.into(),
            ..ListRunsRequest::default()
        }))
        .await?
        .runs
        {
            match run.stage.as_str() {
                STAGE if run.run_id == job => existing.dq_same_key = count(run.metrics.len()),
                STAGE => existing.dq_other_runs.push(run.run_id),
                // A rollback leaves our metrics behind. Another tool's have no such metric, and always count.
                SILVER_STAGE
                    if run.metrics.contains_key("silver_rejected")
                        && !history.contains_key(&run.run_id) => {}
                SILVER_STAGE => existing.dq_normal_runs.push(run.run_id),
                _ => {}
            }
        }
        Ok(Existing {
            history_other_jobs: history.into_keys().collect(),
            ..existing
        })
    }

    async fn batch_in_the_way(&self, held: Option<&Terms>) -> Result<Option<String>> {
        let terms = Terms::read(&self.lake, BATCHES).await?;
        let now = self.lake.env().clock.now();
        // Another backfill's lease may be a dead process's, which taking the lease finds out.
        if let Some(running) = terms
            .running(now)
            .filter(|running| held.is_none() && running.starts_with("batch"))
        {
            return Ok(Some(format!("{running} is running")));
        }
        if let Some(date) = terms.queued(now) {
            return Ok(Some(format!("batch {date} has stages still to run")));
        }
        let gold = reply(self.peers.gold().build(BuildRequest {
            epoch: 0,
            keep_mapping: true,
        }))
        .await?;
        Ok(gold
            .had_work
            .then(|| "the published batch has stages still to run".into()))
    }
}

fn refuse(plan: &BackfillResponse) -> Result<()> {
    match plan.refusals.as_slice() {
        [] => Ok(()),
        refusals => {
            Err(Kind::Refused.error(format!("the backfill is refused: {}", refusals.join("; "))))
        }
    }
}
