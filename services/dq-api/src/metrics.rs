//! The metrics table in memory, which is read again only as far as its snapshot has changed.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_lake::{Lake, Micros};
use seongbun_proto::dq_api::v1::{Run, StageMetrics};
use seongbun_runtime::Result;
use seongbun_tables::stages::{BACKFILL, FEED_PREFIX};
use seongbun_tables::{DQ_METRICS, Metric, Text};
use tokio::sync::Mutex;

use crate::anomalies;

const PARALLEL_READS: usize = 16;

pub struct MetricsCache {
    pub lake: Lake,
    newest: Mutex<Arc<MetricsSnapshot>>,
}

/// One snapshot of the table.
#[derive(Default)]
pub struct MetricsSnapshot {
    snapshot: Option<i64>,
    files: HashMap<String, Vec<Arc<Metric>>>,
    /// Oldest first.
    pub rows: Vec<Arc<Metric>>,
    /// The same rows, by stage and metric.
    series: HashMap<(String, String), Vec<Arc<Metric>>>,
    batches: OnceLock<Batches>,
}

/// Each stage's newest run, by date and stage.
pub type Batches = BTreeMap<String, BTreeMap<String, StageMetrics>>;

pub fn plain(text: &Text) -> &str {
    text.as_deref().unwrap_or_default()
}

impl MetricsCache {
    pub fn new(lake: &Lake) -> Self {
        Self {
            lake: lake.clone(),
            newest: Mutex::default(),
        }
    }

    /// What the table holds now, whoever wrote it. A table that does not exist holds nothing.
    pub async fn snapshot(&self) -> Result<Arc<MetricsSnapshot>> {
        let Some(table) = self.lake.load(&DQ_METRICS).await? else {
            return Ok(Arc::default());
        };
        let mut newest = self.newest.lock().await;
        if newest.snapshot != table.head() {
            let scan = &table.scan();
            let known = &newest.files;
            let read = |part: seongbun_lake::Part| async move {
                let key = part.key();
                let rows = match known.get(&key) {
                    Some(rows) => rows.clone(),
                    None => scan
                        .rows_of::<Metric>(part)
                        .await?
                        .into_iter()
                        .map(Arc::new)
                        .collect(),
                };
                Result::<_>::Ok((key, rows))
            };
            let files = stream::iter(scan.parts().await?)
                .map(read)
                .buffer_unordered(PARALLEL_READS)
                .try_collect()
                .await?;
            *newest = Arc::new(MetricsSnapshot::new(table.head(), files));
        }
        Ok(newest.clone())
    }
}

impl MetricsSnapshot {
    pub fn new(snapshot: Option<i64>, files: HashMap<String, Vec<Arc<Metric>>>) -> Self {
        let mut rows: Vec<_> = files.values().flatten().cloned().collect();
        rows.sort_by(|a, b| {
            (a.created_at, &a.batch_date, &a.stage, &a.metric_name).cmp(&(
                b.created_at,
                &b.batch_date,
                &b.stage,
                &b.metric_name,
            ))
        });
        let series = rows
            .iter()
            .cloned()
            .into_group_map_by(|row| (plain(&row.stage).into(), plain(&row.metric_name).into()));
        Self {
            snapshot,
            files,
            rows,
            series,
            batches: OnceLock::new(),
        }
    }

    /// Oldest first.
    pub fn series(&self, stage: &str, metric: &str) -> &[Arc<Metric>] {
        self.series
            .get(&(stage.into(), metric.into()))
            .map_or(&[], Vec::as_slice)
    }

    /// When each stage last recorded anything.
    pub fn last_runs(&self) -> BTreeMap<&str, Micros> {
        let times = self
            .series
            .iter()
            .filter_map(|((stage, _), rows)| Some((stage.as_str(), rows.last()?.created_at?)));
        times.into_grouping_map().max().into_iter().collect()
    }

    /// The runs that have rows which pass the test, by date, stage and run id.
    pub fn runs(&self, wanted: impl Fn(&Metric) -> bool) -> Vec<Run> {
        let mut runs: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for row in self.rows.iter().filter(|row| wanted(row)) {
            let metrics = runs
                .entry((
                    row.batch_date.as_str(),
                    plain(&row.stage),
                    plain(&row.run_id),
                ))
                .or_default();
            metrics.extend(row.metric_name.clone().zip(row.metric_value));
        }
        let run = |((date, stage, id), metrics): ((&str, &str, &str), _)| Run {
            batch_date: date.into(),
            stage: stage.into(),
            run_id: id.into(),
            metrics,
        };
        runs.into_iter().map(run).collect()
    }

    pub fn batches(&self) -> &Batches {
        self.batches.get_or_init(|| {
            let mut batches = Batches::new();
            for row in self
                .rows
                .iter()
                .filter(|row| !plain(&row.stage).starts_with(FEED_PREFIX))
            {
                let run = batches
                    .entry(row.batch_date.clone())
                    .or_default()
                    .entry(plain(&row.stage).into())
                    .or_default();
                if run.run_id != plain(&row.run_id) || run.metrics.is_empty() {
                    let created_at = row
                        .created_at
                        .map(|time| time.to_string())
                        .unwrap_or_default();
                    *run = StageMetrics {
                        run_id: plain(&row.run_id).into(),
                        created_at,
                        ..StageMetrics::default()
                    };
                }
                run.metrics.extend(
                    row.metric_name
                        .clone()
                        .zip(row.metric_value.filter(|value| value.is_finite())),
                );
            }
            let runs = batches
                .values_mut()
                .flatten()
                .filter(|(stage, _)| *stage != BACKFILL);
            for runs in runs.into_group_map().into_values() {
                anomalies::flag(runs);
            }
            batches
        })
    }
}
