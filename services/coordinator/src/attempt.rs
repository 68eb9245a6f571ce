//! One try at a piece of work: its summary so far, and the events that callers follow.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use chrono::SecondsFormat;
use futures::{Stream, stream};
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::{Outcome, Stage, StageReport, Summary};
use seongbun_proto::dq_api::v1::RecordResponse;
use seongbun_runtime::{BatchDate, Context, Env, Error, Kind, Result, telemetry};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};

/// The kinds of work that take the lease.
#[derive(Clone, Copy)]
pub enum Work {
    Batch(BatchDate),
    Backfill(BatchDate),
    Rollback(BatchDate),
    Reconcile,
    Maintenance,
    CreateTables,
}

impl Work {
    /// Its name in summaries, and its date if it has one.
    fn name_and_date(self) -> (&'static str, Option<BatchDate>) {
        match self {
            Self::Batch(date) => ("batch", Some(date)),
            Self::Backfill(date) => ("backfill", Some(date)),
            Self::Rollback(date) => ("rollback", Some(date)),
            Self::Reconcile => ("reconcile", None),
            Self::Maintenance => ("maintenance", None),
            Self::CreateTables => ("create-tables", None),
        }
    }

    /// What the lease's record says that its holder does, such as `batch 2026-07-30`.
    pub fn purpose(self) -> String {
        match self.name_and_date() {
            (name, Some(date)) => format!("{name} {date}"),
            (name, None) => name.to_owned(),
        }
    }

    pub fn is_purpose_of_a_batch(purpose: &str) -> bool {
        purpose.starts_with("batch ")
    }
}

/// How a stage or an attempt ended, and what it did in words.
#[derive(Clone)]
pub struct Ending {
    pub outcome: Outcome,
    pub message: String,
}

impl Ending {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self {
            outcome,
            message: message.into(),
        }
    }

    pub fn of_work(had_work: bool, message: String) -> Self {
        let outcome = if had_work {
            Outcome::Done
        } else {
            Outcome::NothingToDo
        };
        Self { outcome, message }
    }

    fn of_error(error: &Error) -> Self {
        match error.kind {
            Kind::Cancelled => Self::new(Outcome::Cancelled, error.to_string()),
            _ => Self::new(Outcome::Failed, error.to_string()),
        }
    }
}

pub struct Attempt {
    pub id: String,
    pub work: Work,
    pub cancel: CancellationToken,
    env: Env,
    started: Instant,
    summary: Mutex<Summary>,
    events: watch::Sender<Vec<Event>>,
    /// Whether its stages count in the log and in the metrics.
    is_seen: bool,
}

impl Attempt {
    pub fn new(env: &Env, work: Work) -> Self {
        let (kind, date) = work.name_and_date();
        let exports_traces = env.settings.otlp_endpoint.is_some();
        let trace_id = telemetry::trace_id(&Span::current()).filter(|_| exports_traces);
        let summary = Summary {
            kind: kind.to_owned(),
            batch_date: date.map(|date| date.to_string()).unwrap_or_default(),
            outcome: Outcome::Running.into(),
            started_at: env.clock.now().to_rfc3339_opts(SecondsFormat::Micros, true),
            trace_id: trace_id.unwrap_or_default(),
            ..Summary::default()
        };
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            work,
            cancel: CancellationToken::new(),
            env: env.clone(),
            started: Instant::now(),
            summary: Mutex::new(summary),
            events: watch::Sender::default(),
            is_seen: true,
        }
    }

    /// For making a plan: an attempt that is cancelled with this one, and that nobody follows.
    pub fn unseen_copy(&self) -> Self {
        Self {
            cancel: self.cancel.clone(),
            is_seen: false,
            ..Self::new(&self.env, self.work)
        }
    }

    /// Reports the stages that a plan found to be up to date, as if they had just run.
    pub fn adopt(&self, up_to_date: Vec<Summary>) {
        for found in up_to_date {
            self.update(|summary| {
                summary.gate = found.gate.or(summary.gate.take());
                summary.silver = found.silver.or(summary.silver.take());
                summary.gold.extend(found.gold);
                summary.graph = found.graph.or(summary.graph.take());
                summary.too_little_history |= found.too_little_history;
                for anomaly in found.anomalies {
                    push_once(&mut summary.anomalies, anomaly);
                }
            });
            for report in found.stages {
                self.begin_stage(report.stage());
                self.end_stage(report);
            }
        }
    }

    pub fn summary(&self) -> Summary {
        self.update(|summary| summary.clone())
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Summary) -> T) -> T {
        change(&mut self.summary.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Tells those who follow the attempt. The summary does not keep it.
    pub fn note(&self, text: String) {
        self.emit(Event::Note(text));
    }

    pub fn warn(&self, warning: String) {
        self.update(|summary| push_once(&mut summary.warnings, warning));
    }

    /// Keeps the anomalies in the metrics of a date, if that is the attempt's own.
    pub fn note_anomalies(&self, date: &str, recorded: &RecordResponse) {
        self.update(|summary| {
            if summary.batch_date == date {
                for anomaly in &recorded.anomalies {
                    push_once(&mut summary.anomalies, anomaly.clone());
                }
                summary.too_little_history |= recorded.too_little_history;
            }
        });
    }

    pub fn emit(&self, event: Event) {
        self.events.send_modify(|events| events.push(event));
    }

    /// Stops the work where it stands when the attempt is cancelled. Services finish their commits.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(|| {
                Err(Kind::Cancelled.error(
                    "cancelled. What was committed stays, and the next run goes on from there",
                ))
            })
    }

    /// Runs a stage, times it and reports it.
    pub async fn stage(
        &self,
        stage: Stage,
        work: impl Future<Output = Result<Ending>>,
    ) -> Result<()> {
        self.stage_with_result(stage, async { Ok((work.await?, ())) })
            .await
    }

    /// [`Self::stage`], for a stage that hands something to the next.
    pub async fn stage_with_result<T>(
        &self,
        stage: Stage,
        work: impl Future<Output = Result<(Ending, T)>>,
    ) -> Result<T> {
        let name = stage.word();
        let trace_id = telemetry::trace_id(&Span::current());
        let span = tracing::info_span!("stage", otel.name = name, trace_id);
        self.begin_stage(stage);

        let started = Instant::now();
        let result = self.unless_cancelled(work).instrument(span.clone()).await;
        let took = started.elapsed();

        let Ending {
            outcome,
            message: detail,
        } = match &result {
            Ok((ending, _)) => ending.clone(),
            Err(error) => Ending::of_error(error),
        };
        if self.is_seen {
            self.env.metrics.stage(&name, &outcome.word(), took);
            span.in_scope(|| {
                tracing::info!(
                    stage = name,
                    outcome = outcome.word(),
                    detail,
                    "a stage ended"
                )
            });
        }
        self.end_stage(StageReport {
            stage: stage.into(),
            outcome: outcome.into(),
            seconds: took.as_secs_f64(),
            detail,
        });
        let (_, value) = result.context(format!("the {name} stage"))?;
        Ok(value)
    }

    fn begin_stage(&self, stage: Stage) {
        self.emit(Event::Stage(StageReport {
            stage: stage.into(),
            outcome: Outcome::Running.into(),
            ..StageReport::default()
        }));
    }

    fn end_stage(&self, report: StageReport) {
        self.update(|summary| summary.stages.push(report.clone()));
        self.emit(Event::Stage(report));
    }

    /// `None` for a stage that has not run.
    pub fn outcome_of(&self, stage: Stage) -> Option<Outcome> {
        self.update(|summary| {
            summary
                .stages
                .iter()
                .find(|report| report.stage() == stage)
                .map(StageReport::outcome)
        })
    }

    /// Whether any stage had work.
    pub fn has_done_a_stage(&self) -> bool {
        self.update(|summary| {
            summary
                .stages
                .iter()
                .any(|report| report.outcome() == Outcome::Done)
        })
    }

    pub fn conclude(&self, result: &Result<Ending>) {
        let ending = result
            .clone()
            .unwrap_or_else(|error| Ending::of_error(&error));
        self.update(|summary| {
            summary.set_outcome(ending.outcome);
            summary.message = ending.message;
            summary.seconds = self.started.elapsed().as_secs_f64();
        });
    }

    /// Sends the summary, which ends every follower's stream.
    pub fn close(&self) {
        self.emit(Event::Summary(Box::new(self.summary())));
    }

    /// Every event from the first on, whenever the follower joins.
    pub fn follow(&self) -> impl Stream<Item = Event> + use<> {
        let start = Some((self.events.subscribe(), 0));
        stream::unfold(start, |state| async {
            let (mut events, index) = state?;
            let event = events.wait_for(|events| events.len() > index).await.ok()?[index].clone();
            let next = match event {
                Event::Summary(_) => None,
                _ => Some((events, index + 1)),
            };
            Some((event, next))
        })
    }
}

fn push_once(texts: &mut Vec<String>, text: String) {
    if !texts.contains(&text) {
        texts.push(text);
    }
}
