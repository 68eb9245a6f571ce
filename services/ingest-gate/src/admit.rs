//! Admits a batch's input: decide, read, decide again if reading found a fault, guard, stage.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::{Lake, Store};
use seongbun_proto::GateStatus;
use seongbun_proto::ingest_gate::v1::{AdmitRequest, AdmitResponse, Category, Decision, Verdict};
use seongbun_runtime::{BatchDate, Error, Fingerprint, Kind, Mode, Result, RunId, digest};
use seongbun_tables::{EXCLUSIONS, Exclusion};

use crate::bronze::Bronze;
use crate::decide::{Findings, Gate, check_run};
use crate::earlier;
use crate::guard::{self, Log};
use crate::keys::CRAWLS;
use crate::staging::{self, Input};

const PARALLEL_UPLOADS: usize = 4;
/// A folder on S3 is mostly waited for.
const REMOTE_FOLDERS_PER_CORE: usize = 3;

/// A folder, and one of its runs.
type Source = (String, String);

pub async fn admit(lake: &Lake, request: AdmitRequest) -> Result<AdmitResponse> {
    admit_with(lake, request, lake.rows(&EXCLUSIONS)).await
}

/// With these bars, which need not be the stored ones.
pub async fn admit_with(
    lake: &Lake,
    request: AdmitRequest,
    exclusions: impl Future<Output = Result<Vec<Exclusion>>>,
) -> Result<AdmitResponse> {
    let backfill_run = Some(request.as_of_run.as_str()).filter(|run| !run.is_empty());
    let date = match backfill_run {
        Some(run) => date_of_run(run)?,
        None => BatchDate::parse("batch_date", &request.batch_date)?,
    };
    let (bronze, exclusions, log) =
        futures::try_join!(Bronze::list(lake, date), exclusions, Log::load(lake))?;
    let scratch = Store::scratch()?;
    let mut reader = Reader {
        lake,
        bronze: &bronze,
        log: &log,
        scratch: scratch.path(),
        inputs: BTreeMap::new(),
        findings: Findings::new(),
    };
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

fn source(category: &Category) -> Source {
    (category.folder.clone(), category.run_id.clone())
}

/// Reads each folder's run once.
struct Reader<'a> {
    lake: &'a Lake,
    bronze: &'a Bronze,
    log: &'a Log,
    scratch: &'a Path,
    inputs: BTreeMap<Source, Input>,
    findings: Findings,
}

impl Reader<'_> {
    /// Reads the runs that the gate chooses, and lets it choose again while that finds faults.
    async fn decide(&mut self, gate: Gate<'_>) -> Result<Decision> {
        loop {
            let mut decision = Gate {
                findings: &self.findings,
                ..gate
            }
            .decide();
            let unread: Vec<Source> = decision
                .chosen()
                .map(source)
                .filter(|source| !self.inputs.contains_key(source))
                .collect();
            if unread.is_empty() {
                self.describe(&mut decision);
                return Ok(decision);
            }
            self.read(unread).await?;
        }
    }

    async fn read(&mut self, mut sources: Vec<Source>) -> Result<()> {
        // The largest first, so that no core is left with one at the end.
        let bytes = |(folder, run): &Source| {
            self.bronze
                .files(folder, run)
                .values()
                .map(|file| file.size)
                .sum::<u64>()
        };
        sources.sort_by_cached_key(|source| Reverse(bytes(source)));
        let this = &*self;
        let reads = stream::iter(sources)
            .map(|source| async move { this.read_one(&source).await.map(|input| (source, input)) });
        let is_remote = Store::is_remote(&self.lake.env().settings.bucket);
        let per_core = if is_remote {
            REMOTE_FOLDERS_PER_CORE
        } else {
            1
        };
        let read: Vec<_> = reads
            .buffer_unordered(per_core * seongbun_runtime::cores())
            .try_collect()
            .await?;
        for (source, input) in read {
            if let Some(cause) = &input.unreadable {
                self.findings.insert(source.clone(), Err(cause.clone()));
            } else if !input.records.is_empty() {
                self.findings
                    .insert(source.clone(), Ok(input.records.clone()));
            }
            self.inputs.insert(source, input);
        }
        Ok(())
    }

    /// Input that was published and is still staged is only hashed: that is a Skip.
    async fn read_one(&self, source: &Source) -> Result<Input> {
        let (folder, run) = source;
        let files = self.bronze.files(&source.0, &source.1);
        if let Some(logged) = self.log.get(folder, run) {
            let listed = self
                .bronze
                .manifest(run)
                .and_then(|manifest| manifest.categories.get(folder)?.records());
            let logged_hash = guard::hash_of_run(logged);
            let staged = self
                .lake
                .staged(&staging::name(folder, run, &logged_hash))?;
            if listed.is_none_or(|listed| i64::from(listed) == logged.expected_record_count)
                && self.lake.store().size(&staged).await?.is_some()
            {
                let input = Input::read(self.lake, folder, run, files, None).await?;
                if input.hash() == logged_hash {
                    return Ok(input);
                }
            }
        }
        Input::read(self.lake, folder, run, files, Some(self.spool(source))).await
    }

    fn spool(&self, (folder, run): &Source) -> PathBuf {
        self.scratch
            .join(format!("{}.parquet", digest(format!("{folder}\n{run}"))))
    }

    /// Adds what reading found to the decision.
    fn describe(&self, decision: &mut Decision) {
        for category in &mut decision.categories {
            let Some(input) = self.inputs.get(&source(category)) else {
                continue;
            };
            category.content_hash = input.hash();
            category.parts = input.hashes.clone();
            category.seen_before = self.log.has(category);
            category.staged =
                staging::name(&category.folder, &category.run_id, &category.content_hash);
            category.rows = match self.log.get(&category.folder, &category.run_id) {
                Some(logged) if input.records.is_empty() => {
                    seongbun_runtime::count(logged.expected_record_count)
                }
                _ => input.records.values().sum(),
            };
        }
    }

    /// Runs that were passed over are guarded too: a change must not pass as a quiet substitution.
    async fn changed_input(&self, gate: &Gate<'_>, decision: &Decision) -> Result<Vec<String>> {
        let mut changes = Vec::new();
        for category in &decision.categories {
            let folder = &category.folder;
            let oldest = category
                .passed_over
                .last()
                .filter(|_| category.run_id.is_empty())
                .map_or(&category.run_id, |passed| &passed.run_id);
            for published in self.log.since(folder, oldest) {
                let run = &published.batch_id;
                if !gate.is_eligible(folder, run) || gate.exclusion(folder, run).is_some() {
                    continue;
                }
                let hashes = match self.inputs.get(&(folder.clone(), run.clone())) {
                    Some(input) => input.hashes.clone(),
                    None => {
                        Input::read(self.lake, folder, run, self.bronze.files(folder, run), None)
                            .await?
                            .hashes
                    }
                };
                let listed = self
                    .bronze
                    .manifest(run)
                    .and_then(|manifest| manifest.categories.get(folder));
                changes.extend(guard::changes(published, &hashes, listed));
            }
        }
        Ok(changes)
    }

    async fn stage(&self, decision: &Decision) -> Result<()> {
        let spools = decision
            .chosen()
            .filter(|category| category.verdict() != Verdict::Kept)
            .map(|category| (category.staged.clone(), self.spool(&source(category))));
        let upload = async |(name, spool): (String, PathBuf)| {
            self.lake
                .store()
                .upload(&self.lake.staged(&name)?, &spool)
                .await
        };
        stream::iter(
            spools
                .filter(|(_, spool)| spool.exists())
                .collect::<Vec<_>>(),
        )
        .map(upload)
        .buffer_unordered(PARALLEL_UPLOADS)
        .try_collect()
        .await
    }
}
