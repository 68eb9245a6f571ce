//! The steps after Silver is published.

use std::collections::BTreeMap;

use seongbun_lake::TableDef;
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::gold_builder::v1::{BuildRequest, BuildResponse};
use seongbun_proto::ingest_gate::v1::MarkPublishedRequest;
use seongbun_proto::silver_writer::v1::ExportRequest;
use seongbun_runtime::{BatchDate, Context, Error, Mode, Result};
use seongbun_tables::stages::{GOLD, SILVER};
use seongbun_tables::{CURRENT, MART};

use crate::attempt::Attempt;
use crate::bulk::Bulk;
use crate::peers::{Peers, reply};
use crate::silver_state::PublishedBatch;
use crate::spark::SparkDriver;

/// Each step is safe to repeat, and says whether it had work.
/// In [`Mode::Plan`] a step reports its work and writes nothing.
pub struct PostPublish<'a> {
    pub peers: &'a Peers,
    pub attempt: &'a Attempt,
    pub mode: Mode,
    pub spark: Option<&'a SparkDriver>,
}

/// What becomes of a batch's Gold that was built with an older INCI mapping or older SQL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltGold {
    Keep,
    Refresh,
}

impl PostPublish<'_> {
    /// Adds the batch's input to `ingest_log`, which the gate's guard compares later input with.
    pub async fn log_input(&self, batch: &PublishedBatch) -> Result<bool> {
        let request = MarkPublishedRequest {
            epoch: self.mode.epoch(),
            batch_date: batch.date.to_string(),
            decision_id: batch.details.decision_id.clone(),
        };
        let logged = reply(self.peers.gate().mark_published(request))
            .await
            .context("ingest_log")?;
        Ok(logged.had_work)
    }

    /// Logs the input, and records Silver's metrics. The gate's `reasons` go into the report.
    pub async fn record_silver(
        &self,
        batch: &PublishedBatch,
        reasons: Vec<String>,
    ) -> Result<bool> {
        let details = &batch.details;
        let metrics = RecordRequest {
            reasons,
            ..metrics_request(
                batch.date,
                SILVER,
                &details.batch_job,
                &CURRENT,
                &details.metrics,
            )
        };
        let (logged, recorded) =
            futures::join!(self.log_input(batch), self.record_metrics(metrics));
        Ok(logged? || recorded)
    }

    /// Writes the CSV files. A failure is only a warning.
    pub async fn export_csv(&self) -> bool {
        let request = ExportRequest {
            epoch: self.mode.epoch(),
        };
        match reply(self.peers.silver().export(request)).await {
            Ok(export) => export.had_work,
            Err(error) => self.leave_undone("the CSV files were not written", &error),
        }
    }

    /// Builds the batch's Gold, and records its metrics.
    pub async fn build_gold(
        &self,
        batch: &PublishedBatch,
        built: BuiltGold,
    ) -> Result<BuildResponse> {
        let request = BuildRequest {
            epoch: self.mode.epoch(),
            keep_mapping: built == BuiltGold::Keep,
            silver_snapshot: batch.details.snapshot,
        };
        let bulk = Bulk {
            peers: self.peers,
            attempt: self.attempt,
            spark: self.spark,
        };
        let gold = bulk.build(request).await?;
        let is_only_planned = gold.batch_job.is_empty();
        if is_only_planned {
            return Ok(gold);
        }
        let metrics = RecordRequest {
            allergen_news: gold.allergen_news.clone(),
            ..metrics_request(batch.date, GOLD, &gold.batch_job, &MART, &gold.metrics)
        };
        let recorded = self.record_metrics(metrics).await;
        Ok(BuildResponse {
            had_work: gold.had_work || recorded,
            ..gold
        })
    }

    /// Records a stage's metrics, and notes their anomalies. A failure is only a warning.
    pub async fn record_metrics(&self, request: RecordRequest) -> bool {
        let request = RecordRequest {
            epoch: self.mode.epoch(),
            ..request
        };
        match reply(self.peers.dq().record(request.clone())).await {
            Ok(recorded) => {
                self.attempt.note_anomalies(&request.batch_date, &recorded);
                recorded.had_work
            }
            Err(error) => self.leave_undone(
                &format!("the metrics of {} were not recorded", request.stage),
                &error,
            ),
        }
    }

    /// For a step that must not fail the batch. It counts as work, and the next run tries it again.
    fn leave_undone(&self, what: &str, error: &Error) -> bool {
        self.attempt.warn(format!("{what}: {error}"));
        true
    }
}

pub fn metrics_request(
    date: BatchDate,
    stage: &str,
    job: &str,
    table: &TableDef,
    metrics: &BTreeMap<String, f64>,
) -> RecordRequest {
    RecordRequest {
        batch_date: date.to_string(),
        stage: stage.to_owned(),
        run_id: job.to_owned(),
        target_table: table.name.clone(),
        metrics: metrics.clone(),
        ..RecordRequest::default()
    }
}
