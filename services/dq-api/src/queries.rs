//! The questions that dashboards and alerts ask of the metrics.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use seongbun_lake::Micros;
use seongbun_proto::dq_api::v1::{
    ErrorCount, ErrorTypes, Freshness, GetErrorTypesRequest, GetFreshnessRequest, GetLatestRequest,
    GetSeriesRequest, Lag, Latest, ListRowsRequest, PipelineLag, Point, Row, Rows, Series,
    StageAge,
};
use seongbun_runtime::{Error, Kind, Result, count};
use seongbun_tables::Metric;
use seongbun_tables::stages::{CRAWL, GATE, SILVER};

use crate::limits::{LONGEST_PAGE, bounded, required};
use crate::metrics::{MetricsSnapshot, plain};

const DAY_MS: i64 = 86_400_000;

/// Of rows that are sorted by time, those whose millisecond is in the span.
fn within(rows: &[Arc<Metric>], from: Option<i64>, to: Option<i64>) -> Result<&[Arc<Metric>]> {
    if from.zip(to).is_some_and(|(from, to)| from > to) {
        return Err(Error::field("from", "it is after `to`"));
    }
    let millis = |row: &Arc<Metric>| row.created_at.map(|time| time.0.div_euclid(1000));
    let rows = &rows[rows.partition_point(|row| millis(row) < from)..];
    Ok(if to.is_some() {
        &rows[..rows.partition_point(|row| millis(row) <= to)]
    } else {
        rows
    })
}

fn time(row: &Metric) -> Option<String> {
    row.created_at.map(|time| time.to_string())
}

fn hours(from: Micros, to: Micros) -> f64 {
    (to.0.saturating_sub(from.0) as f64 / 36e6).round() / 100.0
}

pub fn latest(snapshot: &MetricsSnapshot, request: GetLatestRequest) -> Result<Latest> {
    let stage = required("stage", &request.stage)?;
    let metric = required("metric", &request.metric)?;
    let row = within(snapshot.series(stage, metric), request.from, request.to)?.last();
    let row = match (row, request.fallback) {
        (Some(row), _) => row,
        (None, Some(value)) => {
            return Ok(Latest {
                metric_value: Some(value),
                ..Latest::default()
            });
        }
        (None, None) => {
            return Err(Kind::NotFound.error(format!("{stage} has no value of {metric}")));
        }
    };
    let Metric {
        metric_value,
        batch_date,
        run_id,
        target_table,
        ..
    } = Metric::clone(row);
    Ok(Latest {
        metric_value,
        batch_date,
        run_id,
        target_table,
        created_at: time(row),
    })
}

pub fn series(
    snapshot: &MetricsSnapshot,
    request: GetSeriesRequest,
    now: Micros,
) -> Result<Series> {
    let rows = snapshot.series(
        required("stage", &request.stage)?,
        required("metric", &request.metric)?,
    );
    let days = i64::from(bounded("days", request.days, 29, 365)?);
    let from = request.from.unwrap_or_else(|| {
        request
            .to
            .unwrap_or(now.0 / 1000)
            .saturating_sub(days * DAY_MS)
    });
    let point = |row: &Arc<Metric>| Point {
        created_at: time(row),
        metric_value: row.metric_value,
        batch_date: row.batch_date.clone(),
        run_id: row.run_id.clone(),
    };
    Ok(Series {
        items: within(rows, Some(from), request.to)?
            .iter()
            .map(point)
            .collect(),
    })
}

pub fn rows(snapshot: &MetricsSnapshot, request: ListRowsRequest) -> Result<Rows> {
    let wanted = |row: &&Arc<Metric>| {
        let tests = [
            (&request.stage, plain(&row.stage)),
            (&request.metric, plain(&row.metric_name)),
            (&request.batch_date, &row.batch_date),
        ];
        tests
            .iter()
            .all(|(asked, value)| asked.is_empty() || asked == value)
    };
    let row = |row: &Arc<Metric>| {
        let Metric {
            batch_date,
            run_id,
            stage,
            metric_name,
            metric_value,
            target_table,
            ..
        } = Metric::clone(row);
        Row {
            batch_date,
            run_id,
            stage,
            metric_name,
            metric_value,
            target_table,
            created_at: time(row),
        }
    };
    let limit = bounded("limit", request.limit, 200, LONGEST_PAGE)? as usize;
    Ok(Rows {
        items: within(&snapshot.rows, request.from, request.to)?
            .iter()
            .rev()
            .filter(wanted)
            .take(limit)
            .map(row)
            .collect(),
    })
}

pub fn freshness(
    snapshot: &MetricsSnapshot,
    request: GetFreshnessRequest,
    now: Micros,
) -> Freshness {
    let stages = snapshot
        .last_runs()
        .into_iter()
        .filter(|(stage, _)| request.stage.is_empty() || request.stage == *stage);
    let age = |(stage, last): (&str, Micros)| StageAge {
        stage: stage.into(),
        last_run_at: last.to_string(),
        age_hours: hours(last, now),
    };
    Freshness {
        items: stages.map(age).collect(),
    }
}

pub fn pipeline_lag(snapshot: &MetricsSnapshot, now: Micros) -> PipelineLag {
    let last_runs = snapshot.last_runs();
    let [crawl, silver] = [CRAWL, SILVER].map(|stage| last_runs.get(stage).copied());
    let blocked = snapshot
        .series(GATE, "gate_status")
        .last()
        .filter(|row| row.metric_value == Some(2.0))
        .and_then(|row| row.created_at);
    let lag_hours = crawl
        .filter(|_| crawl > silver.max(blocked))
        .map_or(0.0, |crawl| hours(crawl, now).max(0.0));
    let [crawl_last_run, silver_last_run] =
        [crawl, silver].map(|time| time.map(|time| time.to_string()));
    PipelineLag {
        items: vec![Lag {
            crawl_last_run,
            silver_last_run,
            lag_hours,
        }],
    }
}

pub fn error_types(
    snapshot: &MetricsSnapshot,
    request: GetErrorTypesRequest,
) -> Result<ErrorTypes> {
    let stage = if request.stage.is_empty() {
        SILVER
    } else {
        &request.stage
    };
    let totals = snapshot.series(stage, "silver_error");
    let Some(total) = within(totals, request.from, request.to)?.last() else {
        let status = if totals.is_empty() {
            "no_data"
        } else {
            "no_data_in_range"
        };
        return Ok(ErrorTypes {
            status: status.into(),
            ..ErrorTypes::default()
        });
    };
    let run = snapshot.runs(|row| {
        row.run_id == total.run_id && row.batch_date == total.batch_date && row.stage == total.stage
    });
    let metrics = run.iter().flat_map(|run| &run.metrics);
    let types: BTreeMap<_, _> = metrics
        .filter_map(|(name, rows)| Some((name.strip_prefix("err_")?.to_owned(), *rows as u32)))
        .collect();
    let types_total = count(types.values().copied().map(u64::from).sum::<u64>());
    let silver_error = total.metric_value.map(|rows| rows as u32);
    let status = match () {
        () if Some(types_total) == silver_error => "ok",
        () if types.is_empty() => "no_breakdown",
        () => "incomplete",
    };
    let rows = types.iter().map(|(name, rows)| ErrorCount {
        error_type: name.clone(),
        count: *rows,
    });
    Ok(ErrorTypes {
        status: status.into(),
        run_id: total.run_id.clone(),
        batch_date: Some(total.batch_date.clone()),
        created_at: time(total),
        silver_error,
        types_total,
        rows: rows
            .sorted_by_key(|row| std::cmp::Reverse(row.count))
            .collect(),
        types,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000_000;

    /// Rows of (hour, stage, metric, value). The hour also names the run.
    fn snapshot(rows: &[(i64, &str, &str, f64)]) -> MetricsSnapshot {
        let row = |(hour, stage, name, value): &(i64, &str, &str, f64)| Metric {
            run_id: Some(hour.to_string()),
            stage: Some(stage.to_string()),
            metric_name: Some(name.to_string()),
            metric_value: Some(*value),
            created_at: Some(Micros(hour * HOUR + 999)),
            ..Metric::default()
        };
        MetricsSnapshot::new(
            None,
            [(String::new(), rows.iter().map(row).map(Arc::new).collect())].into(),
        )
    }

    #[test]
    fn a_span_includes_both_its_ends_and_days_count_back_from_now() {
        let snapshot = snapshot(&[
            (1, "s", "m", 1.0),
            (2, "s", "m", 2.0),
            (50, "s", "m", 3.0),
            (2, "s", "other", 9.0),
        ]);
        let values = |days, from, to| {
            let request = GetSeriesRequest {
                stage: "s".into(),
                metric: "m".into(),
                days,
                from,
                to,
            };
            series(&snapshot, request, Micros(60 * HOUR))
                .map(|series| {
                    series
                        .items
                        .iter()
                        .flat_map(|point| point.metric_value)
                        .collect_vec()
                })
                .ok()
        };
        assert_eq!(
            values(None, Some(HOUR / 1000), Some(2 * HOUR / 1000)),
            Some(vec![1.0, 2.0])
        );
        assert_eq!(values(Some(1), None, None), Some(vec![3.0]));
        assert_eq!(
            [
                values(Some(0), None, None),
                values(Some(366), None, None),
                values(None, Some(2), Some(1))
            ],
            [None, None, None]
        );
    }

    #[test]
    fn a_crawl_waits_until_silver_is_done_or_the_gate_blocks() {
        let lag = |rows: &[_]| pipeline_lag(&snapshot(rows), Micros(10 * HOUR)).items[0].lag_hours;
        let crawl = (7, CRAWL, "products_total", 1.0);
        let old = (1, SILVER, "silver_ok", 1.0);
        assert_eq!(lag(&[]), 0.0);
        assert_eq!(lag(&[old, crawl]), 3.0);
        assert_eq!(lag(&[old, crawl, (8, GATE, "gate_status", 1.0)]), 3.0);
        assert_eq!(lag(&[old, crawl, (8, GATE, "gate_status", 2.0)]), 0.0);
        assert_eq!(lag(&[crawl, (8, SILVER, "silver_ok", 1.0)]), 0.0);
    }

    #[test]
    fn error_types_say_whether_they_add_up() {
        let status = |rows: &[_], from| {
            error_types(
                &snapshot(rows),
                GetErrorTypesRequest {
                    from,
                    ..Default::default()
                },
            )
            .unwrap()
            .status
        };
        let total = (2, SILVER, "silver_error", 5.0);
        let older = (1, SILVER, "err_A", 5.0);
        assert_eq!(status(&[], None), "no_data");
        assert_eq!(status(&[total], Some(i64::MAX)), "no_data_in_range");
        assert_eq!(status(&[older, total], None), "no_breakdown");
        assert_eq!(
            status(&[total, (2, SILVER, "err_A", 4.0)], None),
            "incomplete"
        );
        assert_eq!(
            status(
                &[total, (2, SILVER, "err_A", 4.0), (2, SILVER, "err_B", 1.0)],
                None
            ),
            "ok"
        );
        assert_eq!(status(&[(2, SILVER, "silver_error", 0.0)], None), "ok");
    }
}
