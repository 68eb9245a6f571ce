//! `seongbun status`.

use seongbun_proto::coordinator::v1::{
    BatchStanding, GetStatusRequest, GetStatusResponse, Outcome, State, Summary,
};
use seongbun_runtime::{Result, thousands};

use crate::app::App;
use crate::output::{self, Page, Tone};

const BATCHES_SHOWN: usize = 10;

pub async fn show(app: &App, attempts: u32) -> Result<()> {
    let request = GetStatusRequest {
        attempts,
        ..Default::default()
    };
    let status = app
        .host
        .coordinator()?
        .get_status(request)
        .await?
        .into_inner();
    for warning in &status.warnings {
        output::warn(warning);
    }
    app.out.show(&status, describe)
}

fn describe(page: &mut Page, status: &GetStatusResponse) {
    let silver = status.silver.clone().unwrap_or_default();
    let published = match &silver.published {
        Some(batch) => format!(
            "{}, {} products ({})",
            batch.batch_date,
            thousands(batch.metrics.get("silver_ok").copied().unwrap_or(0.0)),
            batch.batch_job
        ),
        None if silver.newest_date.is_empty() => "empty: run a batch".into(),
        None => format!("{}, written by another tool", silver.newest_date),
    };
    let graph = match &status.graph {
        None => "unknown".into(),
        Some(graph) if !graph.configured => "no Neo4j configured".into(),
        Some(graph) if graph.current => format!("equal to Silver since {}", graph.synced_at),
        Some(_) => "behind Silver: the next run catches up".into(),
    };
    let when = |holds: bool, text: &str| {
        if holds {
            text.to_owned()
        } else {
            String::new()
        }
    };
    let rows = [
        ("Silver", published),
        (
            "Gold",
            when(
                silver.published.is_some(),
                if status.gold_pending {
                    "unfinished: the next run builds it"
                } else {
                    "built"
                },
            ),
        ),
        ("graph", graph),
        ("running", status.running.clone()),
        ("has stages to run", status.queued.clone()),
        ("unfinished rollback to", silver.rolling_back_to),
        (
            "half published",
            when(silver.half_published, "the next run undoes it"),
        ),
        ("can roll back to", silver.tagged_dates.join(", ")),
    ];
    page.table(
        &[],
        rows.into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| [name.to_owned(), value]),
    );
    if !status.batches.is_empty() {
        page.heading("Batches");
        let rows = status.batches.iter().take(BATCHES_SHOWN).map(batch);
        page.toned_table(&["date", "state", ""], rows);
    }
    if !status.attempts.is_empty() {
        page.heading("Attempts");
        page.toned_table(
            &["started (UTC)", "what", "outcome", "time", "message"],
            status.attempts.iter().map(attempt),
        );
    }
}

fn batch(batch: &BatchStanding) -> (Tone, [String; 3]) {
    let tone = match batch.state() {
        State::Blocked | State::Failed | State::Abandoned => Tone::Alarm,
        State::PartlyDone | State::RolledBack => Tone::Notice,
        _ => Tone::Plain,
    };
    (
        tone,
        [
            batch.batch_date.clone(),
            batch.state().word(),
            batch.detail.clone(),
        ],
    )
}

fn attempt(attempt: &Summary) -> (Tone, [String; 5]) {
    let tone = if matches!(
        attempt.outcome(),
        Outcome::Failed | Outcome::Blocked | Outcome::Abandoned
    ) {
        Tone::Alarm
    } else {
        Tone::Plain
    };
    (
        tone,
        [
            output::to_the_second(&attempt.started_at),
            format!("{} {}", attempt.kind, attempt.batch_date),
            attempt.outcome().word(),
            format!("{:.1} s", attempt.seconds),
            attempt.message.clone(),
        ],
    )
}
