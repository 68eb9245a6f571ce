//! What follows a publication. Each step does nothing when it was done, so any run may repeat it.

use std::collections::BTreeMap;

use seongbun_lake::TableDef;
use seongbun_lake::tables::{CURRENT, MART};
use seongbun_proto::dq_api::v1::{RecordRequest, RecordResponse};
use seongbun_proto::gold_builder::v1::{BuildRequest, BuildResponse};
use seongbun_proto::ingest_gate::v1::MarkPublishedRequest;
use seongbun_proto::silver_writer::v1::{Batch, ExportRequest};
use seongbun_runtime::{Context, Result};

use crate::attempt::Attempt;
use crate::peers::{Peers, reply};

pub const GATE_STAGE: &str = "bronze_gate";
pub const SILVER_STAGE: &str = "bronze_to_silver";
const GOLD_STAGE: &str = "silver_to_gold";

/// Its methods say whether they had work. With epoch 0 they only say.
pub struct Settler<'a> {
    pub peers: &'a Peers,
    pub attempt: &'a Attempt,
    pub epoch: u64,
}

pub fn metrics_of(
    date: &str,
    stage: &str,
    job: &str,
    table: &TableDef,
    metrics: &BTreeMap<String, f64>,
) -> RecordRequest {
    let batch_date = date.into();
    let stage = stage.into();
    let run_id = job.into();
    let target_table = table.name.into();
    RecordRequest {
        batch_date,
        stage,
        run_id,
        target_table,
        metrics: metrics.clone(),
        ..RecordRequest::default()
    }
}

impl Settler<'_> {
    pub async fn log_input(&self, batch: &Batch) -> Result<bool> {
        let request = MarkPublishedRequest {
            epoch: self.epoch,
            batch_date: batch.batch_date.clone(),
            decision_id: batch.decision_id.clone(),
        };
        Ok(reply(self.peers.gate().mark_published(request))
            .await
            .context("ingest_log")?
            .had_work)
    }

    /// The log of input, and the metrics.
    pub async fn silver(&self, batch: &Batch, reasons: Vec<String>) -> Result<bool> {
        let metrics = metrics_of(
            &batch.batch_date,
            SILVER_STAGE,
            &batch.batch_job,
            &CURRENT,
            &batch.metrics,
        );
        let (logged, recorded) = futures::join!(
            self.log_input(batch),
            self.record(RecordRequest { reasons, ..metrics })
        );
        Ok(logged? || recorded)
    }

    /// The CSV files.
    pub async fn export(&self) -> bool {
        let exported = reply(
            self.peers
                .silver()
                .export(ExportRequest { epoch: self.epoch }),
        )
        .await;
        self.tolerate(
            "the CSV files were not written",
            exported.map(|export| export.had_work),
        )
    }

    pub async fn gold(&self, batch: &Batch, keep_mapping: bool) -> Result<BuildResponse> {
        let mut gold = reply(self.peers.gold().build(BuildRequest {
            epoch: self.epoch,
            keep_mapping,
        }))
        .await?;
        if !gold.batch_job.is_empty() {
            gold.had_work |= self
                .record(metrics_of(
                    &batch.batch_date,
                    GOLD_STAGE,
                    &gold.batch_job,
                    &MART,
                    &gold.metrics,
                ))
                .await;
        }
        Ok(gold)
    }

    pub async fn record(&self, request: RecordRequest) -> bool {
        let date = request.batch_date.clone();
        let what = format!("the metrics of {} were not recorded", request.stage);
        let recorded = reply(self.peers.dq().record(RecordRequest {
            epoch: self.epoch,
            ..request
        }))
        .await;
        let note = |RecordResponse {
                        had_work,
                        anomalies,
                        too_little_history,
                    }| {
            self.attempt.update(|summary| {
                if summary.batch_date == date {
                    summary.anomalies.extend(anomalies);
                    summary.too_little_history |= too_little_history;
                }
            });
            had_work
        };
        self.tolerate(&what, recorded.map(note))
    }

    /// A step that must not fail the batch. It stays undone, so the next run tries it again.
    fn tolerate(&self, what: &str, had_work: Result<bool>) -> bool {
        had_work.unwrap_or_else(|error| {
            self.attempt.warn(format!("{what}: {error}"));
            true
        })
    }
}
