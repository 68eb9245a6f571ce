//! One try at a piece of work: its summary so far, and the events that callers follow.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use chrono::SecondsFormat;
use futures::{Stream, stream};
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::{Outcome, Stage, StageReport, Summary};
use seongbun_runtime::{Env, Kind, Result, telemetry};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};

/// How a stage or an attempt ended, and what it did in words.
pub type Ending = (Outcome, String);

pub struct Attempt {
    pub id: String,
    pub cancel: CancellationToken,
    env: Env,
    started: Instant,
    summary: Mutex<Summary>,
    events: watch::Sender<Vec<Event>>,
    /// A probe is seen by nobody unless it is adopted.
    is_probe: bool,
}

/// What an error makes of a stage or an attempt.
pub fn ending(result: &Result<Ending>) -> Ending {
    match result {
        Ok(ending) => ending.clone(),
        Err(error) if error.kind == Kind::Cancelled => (Outcome::Cancelled, error.to_string()),
        Err(error) => (Outcome::Failed, error.to_string()),
    }
}

impl Attempt {
    pub fn new(env: &Env, kind: &str, batch_date: &str) -> Self {
        let summary = Summary {
            kind: kind.into(),
            batch_date: batch_date.into(),
            outcome: Outcome::Running.into(),
            started_at: env.clock.now().to_rfc3339_opts(SecondsFormat::Micros, true),
            trace_id: env
                .settings
                .otlp_endpoint
                .as_ref()
                .and(telemetry::trace_id(&Span::current()))
                .unwrap_or_default(),
            ..Summary::default()
        };
        let id = uuid::Uuid::new_v4().to_string();
        let cancel = CancellationToken::new();
        let events = watch::Sender::default();
        Self {
            id,
            cancel,
            env: env.clone(),
            started: Instant::now(),
            summary: Mutex::new(summary),
            events,
            is_probe: false,
        }
    }

    pub fn probe(&self) -> Self {
        Self {
            summary: Mutex::new(self.summary()),
            cancel: self.cancel.clone(),
            is_probe: true,
            ..Self::new(&self.env, "", "")
        }
    }

    /// Takes a probe that found no work for the real thing.
    pub fn adopt(&self, probe: &Self) {
        self.update(|summary| *summary = probe.summary());
        self.events
            .send_modify(|events| events.extend(probe.events.borrow().iter().cloned()));
    }

    pub fn summary(&self) -> Summary {
        self.update(|summary| summary.clone())
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Summary) -> T) -> T {
        change(&mut self.summary.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn note(&self, text: String) {
        self.emit(Event::Note(text));
    }

    pub fn warn(&self, warning: String) {
        self.update(|summary| {
            if !summary.warnings.contains(&warning) {
                summary.warnings.push(warning);
            }
        });
    }

    pub fn emit(&self, event: Event) {
        self.events.send_modify(|events| events.push(event));
    }

    /// Stops the work where it stands when the attempt is cancelled. Services finish their commits.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let cancelled = || {
            Err(Kind::Cancelled
                .error("cancelled. What was committed stays, and the next run goes on from there"))
        };
        self.cancel
            .run_until_cancelled(work)
            .await
            .unwrap_or_else(cancelled)
    }

    /// Runs a stage, times it and reports it.
    pub async fn stage(
        &self,
        stage: Stage,
        work: impl Future<Output = Result<Ending>>,
    ) -> Result<Outcome> {
        let name = stage.word();
        let started = Instant::now();
        let span = tracing::info_span!(
            "stage",
            otel.name = name,
            trace_id = telemetry::trace_id(&Span::current())
        );
        self.emit(Event::Stage(StageReport {
            stage: stage.into(),
            outcome: Outcome::Running.into(),
            ..StageReport::default()
        }));
        let result = self.unless_cancelled(work).instrument(span.clone()).await;
        let (outcome, detail) = ending(&result);
        let took = started.elapsed();
        if !self.is_probe {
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
        let report = StageReport {
            stage: stage.into(),
            outcome: outcome.into(),
            seconds: took.as_secs_f64(),
            detail,
        };
        self.update(|summary| summary.stages.push(report.clone()));
        self.emit(Event::Stage(report));
        result.map(|_| outcome)
    }

    pub fn conclude(&self, (outcome, message): Ending) {
        self.update(|summary| {
            summary.outcome = outcome.into();
            summary.message = message;
            summary.seconds = self.started.elapsed().as_secs_f64();
        });
    }

    /// Sends the summary, which ends every follower's stream.
    pub fn close(&self) {
        self.emit(Event::Summary(Box::new(self.summary())));
    }

    /// Every event from the first on, whenever the follower joins.
    pub fn follow(&self) -> impl Stream<Item = Event> + use<> {
        stream::unfold(Some((self.events.subscribe(), 0)), |state| async {
            let (mut events, place) = state?;
            let event = events.wait_for(|events| events.len() > place).await.ok()?[place].clone();
            let next = (!matches!(event, Event::Summary(_))).then_some((events, place + 1));
            Some((event, next))
        })
    }
}
