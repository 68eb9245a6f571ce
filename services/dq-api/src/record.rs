//! Records a stage's metrics: in the table, in the log, and then in a report.

use std::io::IsTerminal;

use itertools::Itertools;
use seongbun_lake::{Change, Filter, Remove};
use seongbun_proto::GateStatus;
use seongbun_proto::dq_api::v1::{RecordRequest, RecordResponse, Run};
use seongbun_runtime::{
    BatchDate, Conflict, Epoch, Error, Kind, Mode, Result, Settings, telemetry,
};
use seongbun_tables::stages::GATE;
use seongbun_tables::{DQ_METRICS, Metric};
use serde_json::Value;

use crate::discord::{self, Report};
use crate::metrics::{MetricsCache, MetricsSnapshot, plain};

/// What lets a request write.
#[derive(Clone, Copy)]
enum Writer {
    LeaseHolder(Epoch),
    /// A feed's metrics are part of no batch.
    Feed,
}

pub async fn record(cache: &MetricsCache, request: RecordRequest) -> Result<RecordResponse> {
    let request = checked(request)?;
    let settings = &cache.lake.env().settings;
    let writer = match Mode::of(request.epoch) {
        Mode::Write(epoch) => Writer::LeaseHolder(epoch),
        Mode::Plan if request.unfenced => Writer::Feed,
        Mode::Plan => {
            let snapshot = cache.snapshot().await?;
            let has_work = has_work(&stored(&snapshot, &request), &request);
            return Ok(response(&snapshot, &request, has_work));
        }
    };

    // Loki gets its line even when the table cannot be read or written.
    let before = cache
        .snapshot()
        .await
        .inspect_err(|_| log(settings, &request))?;
    let earlier_runs = stored(&before, &request);
    if !has_work(&earlier_runs, &request) {
        return Ok(response(&before, &request, false));
    }
    let written = write(cache, writer, &request).await;
    // A holder that has lost the lease must not speak for the batch.
    let has_lost_the_lease = written
        .as_ref()
        .is_err_and(|error| error.kind == Kind::Busy(Conflict::LeaseLost));
    if !has_lost_the_lease {
        log(settings, &request);
    }
    let after = written?;

    let response = response(&after, &request, true);
    let repeats_a_verdict = request.stage == GATE
        && earlier_runs
            .iter()
            .any(|run| run.metrics == request.metrics);
    if !repeats_a_verdict {
        let report = Report {
            request: &request,
            response: &response,
            gate: gate_status(&after, &request.batch_date),
            replaced: !earlier_runs.is_empty(),
        };
        discord::send(settings, &report).await;
    }
    cache.lake.tidy(&DQ_METRICS).await;
    Ok(response)
}

/// The request, with its date as the table spells it.
fn checked(request: RecordRequest) -> Result<RecordRequest> {
    let batch_date = BatchDate::parse("batch_date", &request.batch_date)?.to_string();
    if request.metrics.is_empty() || !request.metrics.values().all(|value| value.is_finite()) {
        return Err(Error::field(
            "metrics",
            "give at least one, and only finite values",
        ));
    }
    Ok(RecordRequest {
        batch_date,
        ..request
    })
}

fn gate_status(snapshot: &MetricsSnapshot, date: &str) -> Option<GateStatus> {
    let number = snapshot
        .batches()
        .get(date)?
        .get(GATE)?
        .metrics
        .get("gate_status")?;
    GateStatus::from_number(*number as u32)
}

fn has_work(stored: &[Run], request: &RecordRequest) -> bool {
    request.always || !holds(stored, request)
}

fn stored(snapshot: &MetricsSnapshot, request: &RecordRequest) -> Vec<Run> {
    snapshot.runs(|row| row.batch_date == request.batch_date && plain(&row.stage) == request.stage)
}

fn holds(stored: &[Run], request: &RecordRequest) -> bool {
    matches!(stored, [only] if only.run_id == request.run_id && only.metrics == request.metrics)
}

/// Gives the table as it was read back.
async fn write(
    cache: &MetricsCache,
    writer: Writer,
    request: &RecordRequest,
) -> Result<std::sync::Arc<MetricsSnapshot>> {
    let lake = &cache.lake;
    let now = cache.lake.env().clock.now();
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
    let changes = vec![Change::rows(&DQ_METRICS, Remove::Where(earlier), files)];
    match writer {
        Writer::LeaseHolder(epoch) => lake.fenced(epoch).commit(changes).await?,
        Writer::Feed => {
            lake.unfenced("no batch writes a feed's stage")
                .commit(changes)
                .await?
        }
    }
    let snapshot = cache.snapshot().await?;
    if !holds(&stored(&snapshot, request), request) {
        return Err(Kind::Internal.error(format!(
            "{} does not give back the rows that were written",
            *DQ_METRICS
        )));
    }
    Ok(snapshot)
}

fn response(snapshot: &MetricsSnapshot, request: &RecordRequest, had_work: bool) -> RecordResponse {
    let run = snapshot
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
    let is_for_a_person =
        std::io::stderr().is_terminal() && !settings.json_logs && settings.log_level.is_none();
    if settings.is_rehearsal || is_for_a_person {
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
