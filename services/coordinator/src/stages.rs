//! The stages of a batch, each a few calls to the service that does its work.
//!
//! Every stage is safe to repeat. In [`Mode::Plan`] it reports its work and writes nothing.

use seongbun_proto::GateStatus;
use seongbun_proto::common::v1::File;
use seongbun_proto::coordinator::v1::{Outcome, Stage};
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::graph_sync::v1::{self as graph, Method};
use seongbun_proto::ingest_gate::v1::{AdmitRequest, Decision};
use seongbun_proto::normalizer::v1::{self as normalizer, PinRequest};
use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{
    Context, DICTIONARY_FILES, Fingerprint, Kind, Mode, Result, retried, some_of, thousands,
};
use seongbun_tables::CURRENT;
use seongbun_tables::stages::GATE;

use crate::attempt::{Attempt, Ending};
use crate::bulk::Bulk;
use crate::coordinator::Coordinator;
use crate::peers::{Peers, reply};
use crate::post_publish::{BuiltGold, PostPublish, metrics_request};
use crate::request::BatchRequest;
use crate::silver_state::{PublishedBatch, SilverState};
use crate::spark::SparkDriver;

const REASONS_SHOWN: usize = 3;
const CHANGED_FILES_SHOWN: usize = 10;

pub struct Stages<'a> {
    coordinator: &'a Coordinator,
    peers: &'a Peers,
    request: &'a BatchRequest,
    attempt: &'a Attempt,
    mode: Mode,
    bulk: Bulk<'a>,
    post_publish: PostPublish<'a>,
}

pub enum Admission {
    Admitted(Box<Input>),
    Blocked,
}

/// What the gate hands to the Silver stage.
pub struct Input {
    to_publish: PublishRequest,
    /// The batch that Silver holds, if it was made from this very input, reference and rules.
    already_published: Option<PublishedBatch>,
    /// Why the gate warned, for the report.
    reasons: Vec<String>,
}

impl<'a> Stages<'a> {
    pub fn new(
        coordinator: &'a Coordinator,
        request: &'a BatchRequest,
        attempt: &'a Attempt,
        mode: Mode,
        spark: Option<&'a SparkDriver>,
    ) -> Self {
        let peers = &coordinator.peers;
        let bulk = Bulk {
            peers,
            attempt,
            spark,
        };
        let post_publish = PostPublish {
            peers,
            attempt,
            mode,
            spark,
        };
        Self {
            coordinator,
            peers,
            request,
            attempt,
            mode,
            bulk,
            post_publish,
        }
    }

    /// For a plan. The answer holds only if every earlier stage is up to date.
    pub async fn is_up_to_date(
        &self,
        stage: Stage,
        silver: &SilverState,
        batch: &PublishedBatch,
    ) -> Result<bool> {
        match stage {
            Stage::Reference | Stage::Unspecified => self.sync_dictionaries().await?,
            Stage::Gate => drop(self.admit_input(silver).await?),
            Stage::Silver => {
                self.attempt
                    .stage(stage, self.settle_silver(batch, Vec::new()))
                    .await?
            }
            Stage::Gold => self.build_gold(Ok(batch)).await?,
            Stage::Graph => self.sync_graph(Ok(batch)).await?,
        }
        Ok(matches!(
            self.attempt.outcome_of(stage),
            Some(Outcome::NothingToDo | Outcome::Skipped)
        ))
    }

    /// Does what a published batch left undone, and the stages of this run will not do.
    /// Says whether there was any.
    pub async fn finish_leftovers(&self, batch: &PublishedBatch) -> Result<bool> {
        let finished = self.attempt.unless_cancelled(self.leftovers(batch)).await;
        finished.context(format!("finishing the batch of {}", batch.date))
    }

    async fn leftovers(&self, batch: &PublishedBatch) -> Result<bool> {
        let will_run = |stage| batch.date == self.request.date && self.request.wants(stage);
        if will_run(Stage::Silver) {
            // The guard must know this input before the gate compares with it.
            return self.post_publish.log_input(batch).await;
        }
        let finish_tables = async {
            let recorded = self.post_publish.record_silver(batch, Vec::new()).await?;
            if will_run(Stage::Gold) {
                return Ok(recorded);
            }
            let gold = self.post_publish.build_gold(batch, BuiltGold::Keep).await?;
            Result::<_>::Ok(recorded || gold.had_work)
        };
        let (finished, exported) = futures::join!(finish_tables, self.post_publish.export_csv());
        Ok(finished? || exported)
    }

    pub async fn sync_dictionaries(&self) -> Result<()> {
        self.attempt.stage(Stage::Reference, self.reference()).await
    }

    async fn reference(&self) -> Result<Ending> {
        let Some(folder) = &self.coordinator.lake.env().settings.dictionaries else {
            return Ok(Ending::new(
                Outcome::Skipped,
                "skipped, no dictionary folder configured",
            ));
        };
        let request = normalizer::SyncRequest {
            files: self.dictionary_files(folder).await?,
            dry_run: !self.mode.writes(),
            epoch: self.mode.epoch(),
            author: format!("the batch of {}", self.request.date),
            unattended: true,
            ..normalizer::SyncRequest::default()
        };
        let synced =
            retried(|| async { reply(self.peers.reference().sync(request.clone())).await }).await?;
        Ok(match synced.tables_written.as_slice() {
            [] => Ending::new(Outcome::NothingToDo, "the dictionaries are unchanged"),
            tables => Ending::new(Outcome::Done, format!("wrote {}", tables.join(", "))),
        })
    }

    async fn dictionary_files(&self, folder: &str) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for name in DICTIONARY_FILES {
            if let Some(content) = self
                .coordinator
                .lake
                .store()
                .find(&format!("{folder}/{name}"))
                .await?
            {
                files.push(File {
                    name: name.into(),
                    content: content.into(),
                    ..File::default()
                });
            }
        }
        if files.is_empty() {
            return Err(Kind::NotFound.error(format!("{folder} has none of the dictionary files")));
        }
        Ok(files)
    }

    /// Has the gate choose and stage the input, pins the reference data, and records the verdict.
    pub async fn admit_input(&self, silver: &SilverState) -> Result<Admission> {
        self.attempt
            .stage_with_result(Stage::Gate, self.gate(silver))
            .await
    }

    async fn gate(&self, silver: &SilverState) -> Result<(Ending, Admission)> {
        let date = self.request.date;
        // The matcher is built while the gate reads.
        let pin = PinRequest {
            probe: !self.mode.writes(),
            seed: true,
        };
        let (decided, pinned) =
            futures::join!(self.ask_the_gate(), self.coordinator.pin_reference(pin));
        let (decision, decision_id) = decided?;
        let reference_version = pinned?.to_string();

        let fingerprint = Fingerprint::new("batch", 1)
            .with("input", &decision.input_hash)
            .with("reference", &reference_version)
            .with("rules", &silver.rules_version)
            .finish();
        let already_published = silver
            .batch_of(date)
            .filter(|batch| silver.holds_last_batch && batch.details.fingerprint == fingerprint);
        let job = already_published.map_or(&silver.next_job, |batch| &batch.details.batch_job);

        let verdict = RecordRequest {
            reasons: decision.reasons.clone(),
            ..metrics_request(date, GATE, job, &CURRENT, &decision.metrics)
        };
        let recorded = self.post_publish.record_metrics(verdict).await;
        if decision.gate_status() == GateStatus::Blocked {
            let ending = Ending::new(Outcome::Blocked, some_of(&decision.reasons, REASONS_SHOWN));
            return Ok((ending, Admission::Blocked));
        }

        let ending = Ending::of_work(
            already_published.is_none() || recorded,
            describe_input(&decision),
        );
        let to_publish = PublishRequest {
            epoch: self.mode.epoch(),
            batch_date: date.to_string(),
            batch_job: job.clone(),
            fingerprint,
            reference_version,
            decision_id,
            staged: decision.staged_files(),
            bronze_rows: decision.staged_rows(),
            allow_shrink: self.request.allow_shrink,
            ..PublishRequest::default()
        };
        let input = Input {
            to_publish,
            already_published: already_published.cloned(),
            reasons: decision.reasons,
        };
        Ok((ending, Admission::Admitted(Box::new(input))))
    }

    /// Gives the gate's decision and its id.
    /// It refuses input that has changed since it was published.
    pub async fn ask_the_gate(&self) -> Result<(Decision, String)> {
        let request = AdmitRequest {
            epoch: self.mode.epoch(),
            batch_date: self.request.date.to_string(),
            skip_checks: self.request.skip_gate || self.coordinator.lake.env().settings.skip_gate,
            accept_changed_input: self.request.accept_changed_input,
            ..AdmitRequest::default()
        };
        let response = self.bulk.admit(request).await?;
        self.attempt
            .update(|summary| summary.gate = response.decision.clone());
        let decision = response.decision.unwrap_or_default();
        if decision.frontier_overdue_days > 0 {
            self.attempt.warn(format!(
                "the newest crawl, {}, is {} days old: look at the crawler",
                decision.frontier, decision.frontier_overdue_days
            ));
        }
        if !decision.changed_input.is_empty() && !self.request.accept_changed_input {
            return Err(Kind::Refused.error(format!(
                "input that was published has changed: {}. If that is right, pass --accept-changed-input",
                some_of(&decision.changed_input, CHANGED_FILES_SHOWN)
            )));
        }
        Ok((decision, response.decision_id))
    }

    /// Writes, audits and publishes Silver, unless it holds this very batch. Then records it.
    pub async fn publish_silver(&self, input: Input) -> Result<PublishedBatch> {
        self.attempt
            .stage_with_result(Stage::Silver, self.silver(input))
            .await
    }

    async fn silver(&self, input: Input) -> Result<(Ending, PublishedBatch)> {
        let Input {
            to_publish,
            already_published,
            reasons,
        } = input;
        if let Some(batch) = already_published {
            let ending = self.settle_silver(&batch, reasons).await?;
            return Ok((ending, batch));
        }
        let published = self
            .bulk
            .publish(&self.coordinator.lake, to_publish)
            .await?;
        let batch = PublishedBatch::parse(published)?;
        let mut detail = self.settle_silver(&batch, reasons).await?.message;
        if batch.details.replaced {
            detail.push_str(", in place of this date's earlier rows");
        }
        Ok((Ending::new(Outcome::Done, detail), batch))
    }

    /// What the Silver stage does once its batch is published.
    async fn settle_silver(&self, batch: &PublishedBatch, reasons: Vec<String>) -> Result<Ending> {
        self.attempt
            .update(|summary| summary.silver = Some(batch.details.clone()));
        let mut exported = false;
        // Where Gold follows, the CSV files are written beside it.
        if !self.request.wants(Stage::Gold) {
            exported = self.post_publish.export_csv().await;
        }
        let recorded = self.post_publish.record_silver(batch, reasons).await?;
        let products = batch
            .details
            .metrics
            .get("silver_ok")
            .copied()
            .unwrap_or(0.0);
        Ok(Ending::of_work(
            exported || recorded,
            format!("{} products", thousands(products)),
        ))
    }

    /// An error in place of the batch is reported as this stage's failure.
    pub async fn build_gold(&self, batch: Result<&PublishedBatch>) -> Result<()> {
        self.attempt
            .stage(Stage::Gold, async { self.gold(batch?).await })
            .await
    }

    async fn gold(&self, batch: &PublishedBatch) -> Result<Ending> {
        let (gold, exported) = futures::join!(
            self.post_publish.build_gold(batch, BuiltGold::Refresh),
            self.post_publish.export_csv(),
        );
        let gold = gold?;
        let ingredients = gold
            .metrics
            .get("ingredients_unique")
            .copied()
            .unwrap_or(0.0);
        self.attempt.update(|summary| summary.gold = gold.metrics);
        let detail = format!("{} ingredients in use", thousands(ingredients));
        Ok(Ending::of_work(gold.had_work || exported, detail))
    }

    /// An error in place of the batch is reported as this stage's failure.
    pub async fn sync_graph(&self, batch: Result<&PublishedBatch>) -> Result<()> {
        let work = async {
            batch?;
            self.graph().await
        };
        self.attempt.stage(Stage::Graph, work).await
    }

    async fn graph(&self) -> Result<Ending> {
        let request = graph::SyncRequest {
            epoch: self.mode.epoch(),
            reconcile: false,
            confirm_removals: self.request.confirm_removals,
            as_of: String::new(),
        };
        let sync = reply(self.peers.graph().sync(request)).await?;
        self.attempt
            .update(|summary| summary.graph = Some(sync.clone()));
        let detail = match sync.method() {
            Method::NotConfigured => {
                return Ok(Ending::new(
                    Outcome::Skipped,
                    "skipped, no Neo4j configured",
                ));
            }
            Method::UpToDate | Method::Unspecified => "the graph equals Silver".to_owned(),
            method => format!(
                "{}: {} new, {} removed, {} changed",
                method.word(),
                thousands(sync.new_count),
                thousands(sync.removed_count),
                thousands(sync.changed_count),
            ),
        };
        Ok(Ending::of_work(sync.had_work, detail))
    }
}

fn describe_input(decision: &Decision) -> String {
    let rows = thousands(decision.staged_rows());
    match decision.chosen().count() {
        1 => format!("{rows} rows in 1 category"),
        categories => format!("{rows} rows in {categories} categories"),
    }
}
