//! Records a stage's metrics: in the table, in the log, and then in a report.

use std::io::IsTerminal;

use itertools::Itertools;
use seongbun_lake::tables::{DQ_METRICS, Metric};
use seongbun_lake::{Change, Filter, Remove};
use seongbun_proto::dq_api::v1::{RecordRequest, RecordResponse, Run};
use seongbun_runtime::{BatchDate, Epoch, Error, Kind, Result, Settings, telemetry};
use serde_json::Value;

use crate::book::{Book, GATE, Shelf, plain};
use crate::discord::{self, Report};

pub async fn record(shelf: &Shelf, mut request: RecordRequest) -> Result<RecordResponse> {
    request.batch_date = BatchDate::parse("batch_date", &request.batch_date)?.to_string();
    if request.metrics.is_empty() || !request.metrics.values().all(|value| value.is_finite()) {
        return Err(Error::field(
            "metrics",
            "give at least one, and only finite values",
        ));
    }
    let settings = &shelf.lake.env().settings;
    let epoch = Epoch::new(request.epoch);
    let writes = epoch.is_some() || request.unfenced;
    let book = shelf.book().await;
    if writes && book.is_err() {
        log(settings, &request);
    }
    let book = book?;
    let earlier = stored(&book, &request);
    let had_work = request.always || !holds(&earlier, &request);
    if !had_work || !writes {
        return Ok(response(&book, &request, had_work));
    }

    let written = write(shelf, epoch, &request).await;
    if written
        .as_ref()
        .is_err_and(|error| error.kind == Kind::Busy)
    {
        // A holder that has lost the lease must not speak for the batch.
        return written.map(|_| RecordResponse::default());
    }
    log(settings, &request);
    let book = written?;
    let response = response(&book, &request, true);
    let same_verdict =
        request.stage == GATE && earlier.iter().any(|run| run.metrics == request.metrics);
    if !same_verdict {
        let gate = book
            .batches()
            .get(&request.batch_date)
            .and_then(|stages| stages.get(GATE)?.metrics.get("gate_status").copied());
        discord::send(
            settings,
            &Report {
                request: &request,
                response: &response,
                gate,
                replaced: !earlier.is_empty(),
            },
        )
        .await;
    }
    shelf.lake.tidy(&DQ_METRICS).await;
    Ok(response)
}

fn stored(book: &Book, request: &RecordRequest) -> Vec<Run> {
    book.runs(|row| row.batch_date == request.batch_date && plain(&row.stage) == request.stage)
}

fn holds(stored: &[Run], request: &RecordRequest) -> bool {
    matches!(stored, [only] if only.run_id == request.run_id && only.metrics == request.metrics)
}

/// Gives the table as it was read back.
async fn write(
    shelf: &Shelf,
    epoch: Option<Epoch>,
    request: &RecordRequest,
) -> Result<std::sync::Arc<Book>> {
    let lake = &shelf.lake;
    let now = shelf.lake.env().clock.now();
    let rows = request.metrics.iter().map(|(name, value)| Metric {
        batch_date: request.batch_date.clone(),
        run_id: Some(request.run_id.clone()),
        stage: Some(request.stage.clone()),
        metric_name: Some(name.clone()),
        metric_value: Some(*value),
        target_table: Some(request.target_table.clone()),
        created_at: Some(now.into()),
    });
    let rows = rows.collect();
    let files = lake.ensure(&DQ_METRICS).await?.write_rows(rows).await?;
    let earlier = Filter::default()
        .equal("batch_date", &request.batch_date)
        .equal("stage", &request.stage);
    lake.commit(
        epoch,
        vec![Change::rows(&DQ_METRICS, Remove::Where(earlier), files)],
    )
    .await?;
    let book = shelf.book().await?;
    if !holds(&stored(&book, request), request) {
        return Err(Kind::Internal.error(format!(
            "{DQ_METRICS} does not give back the rows that were written"
        )));
    }
    Ok(book)
}

fn response(book: &Book, request: &RecordRequest, had_work: bool) -> RecordResponse {
    let run = book
        .batches()
        .get(&request.batch_date)
        .and_then(|stages| stages.get(&request.stage))
        .cloned()
        .unwrap_or_default();
    RecordResponse {
        had_work,
        anomalies: run.anomalies.into_values().collect(),
        too_little_history: run.too_little_history,
    }
}

/// The line that Loki parses. A person at a terminal reads the summary instead.
fn log(settings: &Settings, request: &RecordRequest) {
    if settings.is_rehearsal
        || (std::io::stderr().is_terminal() && !settings.json_logs && settings.log_level.is_none())
    {
        return;
    }
    let trace = telemetry::trace_id(&tracing::Span::current()).unwrap_or_default();
    let texts = [
        ("event", "DQ"),
        ("stage", &request.stage),
        ("batch_job", &request.run_id),
        ("batch_date", &request.batch_date),
        ("trace_id", &trace),
    ];
    let texts = texts.map(|(name, text)| (name, Value::from(text).to_string()));
    // Rust prints a float with no exponent, and a whole one with no fraction.
    let numbers = request
        .metrics
        .iter()
        .map(|(name, value)| (name.as_str(), value.to_string()));
    let line = texts
        .into_iter()
        .chain(numbers)
        .map(|(name, value)| format!("{}: {value}", Value::from(name)))
        .join(", ");
    eprintln!("{{{line}}}");
}
