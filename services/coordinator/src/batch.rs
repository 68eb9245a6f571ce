//! A batch: its stages in order, first as a probe that writes nothing, then under the lease.

use seongbun_lake::lease::{BATCHES, Queue, Terms};
use seongbun_lake::record::BACKFILL;
use seongbun_lake::tables::CURRENT;
use seongbun_proto::common::v1::File;
use seongbun_proto::coordinator::v1::{Outcome, RunBatchRequest, Stage};
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::graph_sync::v1::{Method, SyncRequest};
use seongbun_proto::ingest_gate::v1::{AdmitRequest, AdmitResponse, Decision};
use seongbun_proto::normalizer::v1::{self as normalizer, PinRequest};
use seongbun_proto::silver_writer::v1::{Batch, CountHistoryRequest, PublishRequest, State};
use seongbun_runtime::{Context, Fingerprint, Kind, Result, retried, some_of, thousands};

use crate::Coordinator;
use crate::attempt::{Attempt, Ending};
use crate::peers::reply;
use crate::settle::{GATE_STAGE, Settler, metrics_of};
use crate::spread::Engine;

const BLOCKED: u32 = 2;

struct Run<'a> {
    coordinator: &'a Coordinator,
    attempt: &'a Attempt,
    /// With its date in the plain spelling, and its stages in full and in order.
    request: &'a RunBatchRequest,
    engine: Option<&'a Engine>,
    /// 0 for a probe.
    epoch: u64,
    state: State,
    /// What the gate admitted.
    input: PublishRequest,
}

impl Coordinator {
    pub(crate) async fn run_batch(
        &self,
        attempt: &Attempt,
        request: &RunBatchRequest,
        engine: Option<&Engine>,
    ) -> Result<Ending> {
        let date = &request.batch_date;
        let state = self.peers.silver_state().await?;
        let run = |attempt, epoch, state| Run {
            coordinator: self,
            attempt,
            request,
            engine,
            epoch,
            state,
            input: PublishRequest::default(),
        };
        if request.dry_run {
            return run(attempt, 0, state).rehearse().await;
        }
        let probe = attempt.probe();
        let is_last = request.stages().any(|stage| stage == Stage::Graph);
        if state.rolling_back_to.is_empty() && !state.half_published {
            let mut run = run(&probe, 0, state);
            run.check_date().await?;
            let unqueues = is_last
                && Terms::read(&self.lake, BATCHES)
                    .await?
                    .queued(self.lake.env().clock.now())
                    .is_some();
            // A probe that fails has found work: the real run reports the cause.
            if run.published().is_ok()
                && !unqueues
                && let Ok(ending @ (Outcome::NothingToDo, _)) = run.stages().await
            {
                attempt.adopt(&probe);
                return Ok(ending);
            }
        }

        let turn = self.begin(attempt).await?;
        let result = async {
            run(attempt, turn.epoch(), turn.claim().await?)
                .stages()
                .await
        }
        .await;
        let queue = match &result {
            Ok((Outcome::Blocked, _)) => Queue::Clear,
            Ok(_) if is_last => Queue::Clear,
            Ok(_) => Queue::Batch(date.clone()),
            Err(_) => Queue::Keep,
        };
        turn.end(&result, queue).await;
        result
    }

    /// The reference version that a batch reads its labels with.
    pub(crate) async fn pin(&self, probe: bool, seed: bool) -> Result<String> {
        let pinned = retried(|| async move {
            reply(self.peers.reference().pin(PinRequest { probe, seed })).await
        });
        let reference = pinned
            .await
            .context("the reference data")?
            .reference
            .unwrap_or_default();
        Ok(reference.version)
    }
}

/// The files and the count of what the gate admitted.
pub fn staged(decision: &Decision) -> (Vec<String>, u32) {
    let chosen = || {
        decision
            .categories
            .iter()
            .filter(|category| !category.staged.is_empty())
    };
    (
        chosen().map(|category| category.staged.clone()).collect(),
        chosen().map(|category| category.rows).sum(),
    )
}

fn outcome(had_work: bool) -> Outcome {
    if had_work {
        Outcome::Done
    } else {
        Outcome::NothingToDo
    }
}

impl Run<'_> {
    async fn stages(&mut self) -> Result<Ending> {
        let attempt = self.attempt;
        let date = &self.request.batch_date;
        self.check_date().await?;
        let mut had_work = attempt.unless_cancelled(self.finish_earlier()).await?;
        for stage in self.request.stages() {
            if had_work && self.epoch == 0 {
                break;
            }
            let work = async {
                match stage {
                    Stage::Reference | Stage::Unspecified => self.reference().await,
                    Stage::Gate => self.gate().await,
                    Stage::Silver => self.silver().await,
                    Stage::Gold => self.gold().await,
                    Stage::Graph => self.graph().await,
                }
            };
            match attempt
                .stage(stage, work)
                .await
                .context(format!("the {} stage", stage.word()))?
            {
                Outcome::Blocked => {
                    return Ok((
                        Outcome::Blocked,
                        format!("The gate blocked {date}. Only its metrics were written."),
                    ));
                }
                outcome => had_work |= outcome == Outcome::Done,
            }
        }
        Ok(match had_work {
            true => (Outcome::Done, format!("Batch {date} is done.")),
            false => (
                Outcome::NothingToDo,
                format!("Nothing to do: {date} is up to date, and nothing was written."),
            ),
        })
    }

    fn wants(&self, stage: Stage) -> bool {
        self.request.stages().any(|wanted| wanted == stage)
    }

    fn settler(&self) -> Settler<'_> {
        Settler {
            peers: &self.coordinator.peers,
            attempt: self.attempt,
            epoch: self.epoch,
        }
    }

    /// This date's batch, which the stages after Silver need.
    fn published(&self) -> Result<&Batch> {
        let date = &self.request.batch_date;
        let batch = self
            .state
            .published
            .as_ref()
            .filter(|batch| batch.batch_date == *date);
        batch.ok_or_else(|| {
            Kind::Refused.error(format!(
                "Silver does not hold a batch of {date}: run its Silver stage first"
            ))
        })
    }

    async fn check_date(&self) -> Result<()> {
        let date = &self.request.batch_date;
        let newest = &self.state.newest_date;
        if date >= newest || self.request.stages().eq([Stage::Reference]) {
            return Ok(());
        }
        let history = reply(
            self.coordinator
                .peers
                .silver()
                .count_history(CountHistoryRequest {
                    batch_date: date.clone(),
                }),
        )
        .await?;
        let remedy = match history.rows.keys().any(|job| !job.starts_with(BACKFILL)) {
            true => {
                format!("It has run before. To return to it, use `seongbun rollback --to {date}`")
            }
            false => "It never ran. To add its crawl to history, use `seongbun backfill`".into(),
        };
        Err(Kind::Refused.error(format!(
            "{date} is older than the published batch, {newest}. {remedy}"
        )))
    }

    /// Does what a published batch left undone, and the stages of this run will not do.
    async fn finish_earlier(&self) -> Result<bool> {
        let (Some(batch), settler) = (&self.state.published, self.settler()) else {
            return Ok(false);
        };
        let is_ours = batch.batch_date == self.request.batch_date;
        let finish = async {
            if is_ours && self.wants(Stage::Silver) {
                // The guard must know this input before the gate compares with it.
                return settler.log_input(batch).await;
            }
            let settled = settler.export().await | settler.silver(batch, Vec::new()).await?;
            Ok(
                !(is_ours && self.wants(Stage::Gold)) && settler.gold(batch, true).await?.had_work
                    || settled,
            )
        };
        finish
            .await
            .context(format!("finishing the batch of {}", batch.batch_date))
    }

    async fn reference(&self) -> Result<Ending> {
        let lake = &self.coordinator.lake;
        let Some(folder) = &lake.env().settings.dictionaries else {
            return Ok((
                Outcome::Skipped,
                "skipped, no dictionary folder configured".into(),
            ));
        };
        let mut files = Vec::new();
        for name in seongbun_runtime::DICTIONARY_FILES {
            let content = lake.store().find(&format!("{folder}/{name}")).await?;
            files.extend(content.map(|content| File {
                name: name.into(),
                content: content.into(),
                encoding: String::new(),
            }));
        }
        if files.is_empty() {
            return Err(Kind::NotFound.error(format!("{folder} has none of the dictionary files")));
        }
        let request = normalizer::SyncRequest {
            files,
            accept_id_changes: false,
            dry_run: self.epoch == 0,
        };
        let synced = retried(|| async {
            reply(self.coordinator.peers.reference().sync(request.clone())).await
        })
        .await?;
        Ok(match synced.tables_written.as_slice() {
            [] => (
                Outcome::NothingToDo,
                "the dictionaries are unchanged".into(),
            ),
            tables => (Outcome::Done, format!("wrote {}", tables.join(", "))),
        })
    }

    async fn admit(&self) -> Result<(Decision, String)> {
        let request = AdmitRequest {
            epoch: self.epoch,
            batch_date: self.request.batch_date.clone(),
            skip_checks: self.request.skip_gate || self.coordinator.lake.env().settings.skip_gate,
            accept_changed_input: self.request.accept_changed_input,
            ..AdmitRequest::default()
        };
        let AdmitResponse {
            decision,
            decision_id,
            ..
        } = reply(self.coordinator.peers.gate().admit(request)).await?;
        self.attempt
            .update(|summary| summary.gate.clone_from(&decision));
        let decision = decision.unwrap_or_default();
        if !decision.changed_input.is_empty() && !self.request.accept_changed_input {
            return Err(Kind::Refused.error(format!(
                "input that was published has changed: {}. If that is right, pass --accept-changed-input",
                some_of(&decision.changed_input, 10)
            )));
        }
        Ok((decision, decision_id))
    }

    async fn rehearse(&self) -> Result<Ending> {
        self.check_date().await?;
        Ok(match self.admit().await?.0.status {
            BLOCKED => (
                Outcome::Blocked,
                "Dry run: the gate would block this batch.".into(),
            ),
            _ => (Outcome::NothingToDo, "Dry run: nothing was written.".into()),
        })
    }

    async fn gate(&mut self) -> Result<Ending> {
        // The matcher is built while the gate reads.
        let (admitted, reference) =
            futures::join!(self.admit(), self.coordinator.pin(self.epoch == 0, true));
        let (decision, decision_id) = admitted?;
        let reference_version = reference?;
        let fingerprint = Fingerprint::new("batch", 1)
            .with("input", &decision.input_hash)
            .with("reference", &reference_version)
            .with("rules", &self.state.rules_version)
            .finish();
        let same = self
            .published()
            .ok()
            .filter(|batch| batch.fingerprint == fingerprint);
        let is_new = same.is_none();
        let batch_job = same
            .map_or(&self.state.next_job, |batch| &batch.batch_job)
            .clone();

        let metrics = metrics_of(
            &self.request.batch_date,
            GATE_STAGE,
            &batch_job,
            &CURRENT,
            &decision.metrics,
        );
        let recorded = self
            .settler()
            .record(RecordRequest {
                reasons: decision.reasons.clone(),
                ..metrics
            })
            .await;
        if decision.status == BLOCKED {
            return Ok((Outcome::Blocked, some_of(&decision.reasons, 3)));
        }
        let (staged, bronze_rows) = staged(&decision);
        let folders = if staged.len() == 1 {
            "category"
        } else {
            "categories"
        };
        let detail = format!(
            "{} rows in {} {folders}",
            thousands(bronze_rows),
            staged.len()
        );
        let epoch = self.epoch;
        let batch_date = self.request.batch_date.clone();
        let allow_shrink = self.request.allow_shrink;
        self.input = PublishRequest {
            epoch,
            batch_date,
            batch_job,
            fingerprint,
            reference_version,
            decision_id,
            staged,
            bronze_rows,
            allow_shrink,
            judged_snapshot: 0,
        };
        Ok((outcome(is_new || recorded), detail))
    }

    async fn silver(&mut self) -> Result<Ending> {
        let is_new = !self
            .published()
            .is_ok_and(|batch| batch.fingerprint == self.input.fingerprint);
        if is_new {
            if let Some(engine) = self.engine {
                self.input.judged_snapshot = engine
                    .judge(&self.coordinator.lake, self.attempt, &self.input)
                    .await?;
            }
            self.state.published =
                Some(reply(self.coordinator.peers.silver().publish(self.input.clone())).await?);
        }
        let batch = self.published()?;
        let reasons = self.attempt.update(|summary| {
            summary.silver = Some(batch.clone());
            summary
                .gate
                .iter()
                .flat_map(|decision| decision.reasons.clone())
                .collect()
        });
        // Where Gold follows, the CSV files are written beside it.
        let exported = !self.wants(Stage::Gold) && self.settler().export().await;
        let settled = self.settler().silver(batch, reasons).await? || exported;
        let products = thousands(batch.metrics.get("silver_ok").copied().unwrap_or(0.0));
        let replacing = if is_new && batch.replaced {
            ", in place of this date's earlier rows"
        } else {
            ""
        };
        Ok((
            outcome(is_new || settled),
            format!("{products} products{replacing}"),
        ))
    }

    async fn gold(&self) -> Result<Ending> {
        let settler = self.settler();
        let (gold, exported) =
            futures::join!(settler.gold(self.published()?, false), settler.export());
        let gold = gold?;
        let ingredients = thousands(
            gold.metrics
                .get("ingredients_unique")
                .copied()
                .unwrap_or(0.0),
        );
        self.attempt.update(|summary| summary.gold = gold.metrics);
        Ok((
            outcome(gold.had_work || exported),
            format!("{ingredients} ingredients in use"),
        ))
    }

    async fn graph(&self) -> Result<Ending> {
        self.published()?;
        let request = SyncRequest {
            epoch: self.epoch,
            reconcile: false,
            confirm_removals: self.request.confirm_removals,
        };
        let sync = reply(self.coordinator.peers.graph().sync(request)).await?;
        self.attempt
            .update(|summary| summary.graph = Some(sync.clone()));
        let [new, removed, changed] =
            [sync.new_count, sync.removed_count, sync.changed_count].map(thousands);
        Ok(match sync.method() {
            Method::NotConfigured => (Outcome::Skipped, "skipped, no Neo4j configured".into()),
            Method::UpToDate | Method::Unspecified => {
                (outcome(sync.had_work), "the graph equals Silver".into())
            }
            method => (
                outcome(sync.had_work),
                format!(
                    "{}: {new} new, {removed} removed, {changed} changed",
                    method.word()
                ),
            ),
        })
    }
}
