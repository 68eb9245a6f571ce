//! Starts a batch, follows its progress, and cancels it when this process is told to stop.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::{CancelBatchRequest, Outcome, RunBatchRequest, Summary};
use seongbun_runtime::{Context, Kind, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::app::{App, Exit};
use crate::host::Host;
use crate::output::{self, harmless};
use crate::summary;

const STAGES: u64 = 5;

pub async fn run(app: &App, request: RunBatchRequest) -> Result<Exit> {
    let dry_run = request.dry_run;
    let summary = follow(&app.host, request).await?;
    app.out.show(&summary, |page, summary| {
        summary::describe(page, summary, dry_run)
    })?;
    exit(&summary)
}

/// The warnings go to standard error, and a failure becomes the command's error.
pub fn exit(summary: &Summary) -> Result<Exit> {
    for warning in &summary.warnings {
        output::warn(warning);
    }
    match summary.outcome() {
        Outcome::Blocked => Ok(Exit::Blocked),
        Outcome::Done | Outcome::NothingToDo | Outcome::Skipped => Ok(Exit::Done),
        _ => Err(Kind::Internal.error(&summary.message)),
    }
}

pub async fn follow(host: &Host, request: RunBatchRequest) -> Result<Summary> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut coordinator = host.coordinator()?;
    let batch_date = request.batch_date.clone();
    let progress = Progress::new(if request.stages.is_empty() {
        STAGES
    } else {
        request.stages.len() as u64
    })?;
    let mut events = coordinator.run_batch(request).await?.into_inner();
    loop {
        let event = tokio::select! {
            event = events.message() => Some(event.context("lost the coordinator. Run again to attach or resume")?),
            _ = terminate.recv() => None,
            _ = interrupt.recv() => None,
        };
        match event.map(|event| event.and_then(|response| response.event)) {
            Some(Some(Event::Summary(summary))) => return Ok(*summary),
            Some(Some(Event::Note(note))) => progress.note(&note),
            Some(Some(Event::Stage(report))) if report.outcome() == Outcome::Running => {
                progress.0.set_message(report.stage().word())
            }
            Some(Some(Event::Work(_) | Event::Round(_))) => {
                progress.note("another engine is doing a share of the work")
            }
            Some(Some(Event::Stage(_))) => progress.0.inc(1),
            Some(None) => {
                return Err(Kind::Unavailable.error(
                    "the coordinator ended the stream early. Run again to attach or resume",
                ));
            }
            None => {
                progress.note("cancelling: commits that have begun will finish");
                coordinator
                    .cancel_batch(CancelBatchRequest {
                        batch_date: batch_date.clone(),
                    })
                    .await?;
            }
        }
    }
}

pub async fn cancel(app: &App, batch_date: String) -> Result<()> {
    if !app.host.is_remote() {
        return Err(Kind::Invalid.error(
            "name the coordinator with --coordinator. To cancel a `seongbun run`, press Ctrl-C or send it SIGTERM",
        ));
    }
    let response = app
        .host
        .coordinator()?
        .cancel_batch(CancelBatchRequest { batch_date })
        .await?
        .into_inner();
    app.out.show(&response, |page, response| {
        page.line(if response.was_running {
            "The batch is stopping."
        } else {
            "That batch is not running."
        })
    })
}

/// A bar on standard error, which is drawn only on a terminal.
struct Progress(ProgressBar);

impl Progress {
    fn new(stages: u64) -> Result<Self> {
        let style =
            ProgressStyle::with_template("{spinner} {bar:25.cyan} {pos}/{len} {msg:10} {elapsed}")?;
        let bar = ProgressBar::new(stages)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Ok(Self(bar))
    }

    fn note(&self, note: &str) {
        self.0.suspend(|| eprintln!("{}", harmless(note)));
    }
}
