//! Admits a batch's input: decide, read, decide again if reading found a fault, guard, stage.

use seongbun_lake::Lake;
use seongbun_proto::GateStatus;
use seongbun_proto::ingest_gate::v1::{AdmitRequest, AdmitResponse, Decision};
use seongbun_runtime::{BatchDate, Error, Fingerprint, Kind, Mode, Result, RunId};
use seongbun_spread::Executors;
use seongbun_tables::{EXCLUSIONS, Exclusion};

use crate::bronze::Bronze;
use crate::decide::{Findings, Gate, check_run};
use crate::guard::Log;
use crate::keys::CRAWLS;
use crate::reader::Reader;
use crate::{earlier, staging};

pub async fn admit(
    lake: &Lake,
    request: AdmitRequest,
    executors: Option<&Executors>,
) -> Result<AdmitResponse> {
    admit_with(lake, request, executors, lake.rows(&EXCLUSIONS)).await
}

/// With these bars, which need not be the stored ones.
pub async fn admit_with(
    lake: &Lake,
    request: AdmitRequest,
    executors: Option<&Executors>,
    exclusions: impl Future<Output = Result<Vec<Exclusion>>>,
) -> Result<AdmitResponse> {
    let backfill_run = Some(request.as_of_run.as_str()).filter(|run| !run.is_empty());
    let date = match backfill_run {
        Some(run) => date_of_run(run)?,
        None => BatchDate::parse("batch_date", &request.batch_date)?,
    };
    let (bronze, exclusions, log) =
        futures::try_join!(Bronze::list(lake, date), exclusions, Log::load(lake))?;
    // Executors write, which a probe may not.
    let executors = executors.filter(|_| Mode::of(request.epoch).writes());
    let mut reader = Reader::new(lake, &bronze, &log, executors);
    let gate = Gate {
        bronze: &bronze,
        exclusions: &exclusions,
        findings: &Findings::new(),
        date,
        skip_checks: request.skip_checks,
        as_of: backfill_run,
        allow_incomplete: request.allow_incomplete,
    };

    let mut decision = reader.decide(gate).await?;
    let gate = Gate {
        findings: &reader.findings,
        ..gate
    };
    // A backfill has refusals of its own, which the coordinator takes from the run's check.
    let mut is_admitted = true;
    if backfill_run.is_none() {
        if decision.categories.is_empty() {
            let bucket = &lake.env().settings.bucket;
            return Err(Kind::NotFound.error(format!(
                "{bucket}/{CRAWLS} has no finished crawl up to {date}, and nothing was imported"
            )));
        }
        decision.changed_input = reader.changed_input(&gate, &decision).await?;
        earlier::keep_listings(lake, &gate, &mut decision).await?;
        let passes_the_guard = decision.changed_input.is_empty() || request.accept_changed_input;
        let is_blocked = decision.gate_status() == GateStatus::Blocked;
        if !is_blocked && decision.chosen().next().is_none() {
            return Err(Kind::Refused.error(
                "every category is left out: crawl again, or lift a bar of `seongbun gate list`",
            ));
        }
        is_admitted = passes_the_guard && !is_blocked;
    }

    decision.input_hash = input_hash(&decision);
    let mut decision_id = String::new();
    if is_admitted && Mode::of(request.epoch).writes() {
        ((), decision_id) =
            futures::try_join!(reader.stage(&decision), staging::keep(lake, &decision))?;
    }
    // The files' hashes are many, and only the kept decision needs them.
    for category in &mut decision.categories {
        category.parts.clear();
    }
    Ok(AdmitResponse {
        decision: Some(decision),
        decision_id,
        run_check: backfill_run.map(|run| check_run(&gate, run)),
    })
}

fn input_hash(decision: &Decision) -> String {
    let staged = decision.chosen().map(|category| &category.staged);
    let add = |input: Fingerprint, name| input.with("staged", name);
    staged.fold(Fingerprint::new("input", 1), add).finish()
}

fn date_of_run(run: &str) -> Result<BatchDate> {
    let id = RunId::parse(run).ok_or_else(|| {
        Error::field(
            "source_run_id",
            format!("{run:?} is not a crawl's id, such as 20260727"),
        )
    })?;
    Ok(id.date())
}
