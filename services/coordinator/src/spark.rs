//! A batch whose listings Spark spreads over its executors.

use seongbun_lake::Lake;
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_proto::coordinator::v1::{SpreadBatchRequest, Work};
use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{Kind, Result};
use seongbun_tables::JUDGED;
use tokio::sync::Mutex;
use tonic::Streaming;

use crate::attempt::Attempt;

/// The driver's side of `SpreadBatch`. If the driver dies, the stream ends, and the batch with it.
pub struct SparkDriver {
    messages: Mutex<Streaming<SpreadBatchRequest>>,
}

impl SparkDriver {
    pub fn new(messages: Streaming<SpreadBatchRequest>) -> Self {
        Self {
            messages: Mutex::new(messages),
        }
    }

    /// Hands the staged listings out, and gives the snapshot that has their verdicts.
    pub async fn judge(
        &self,
        lake: &Lake,
        attempt: &Attempt,
        input: &PublishRequest,
    ) -> Result<i64> {
        let table = lake.ensure(&JUDGED).await?;
        attempt.emit(Event::Work(Work {
            batch_date: input.batch_date.clone(),
            batch_job: input.batch_job.clone(),
            reference_version: input.reference_version.clone(),
            files: input
                .staged
                .iter()
                .map(|name| lake.staged(name))
                .collect::<Result<_>>()?,
            rows: input.bronze_rows,
            table: table.def.to_string(),
        }));
        let answer = self.messages.lock().await.message().await;
        match answer.ok().flatten().and_then(|message| message.step) {
            Some(Step::JudgedSnapshot(snapshot)) if snapshot != 0 => Ok(snapshot),
            _ => {
                Err(Kind::Unavailable
                    .error("the engine went away before it had judged the listings"))
            }
        }
    }
}
