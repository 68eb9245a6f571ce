//! A batch whose listings another engine, such as Spark, spreads over its machines.

use seongbun_lake::Lake;
use seongbun_lake::tables::JUDGED;
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_proto::coordinator::v1::{SpreadBatchRequest, Work};
use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{Kind, Result};
use tokio::sync::Mutex;
use tonic::Streaming;

use crate::attempt::Attempt;

/// The engine's side of the call. If the engine dies, the stream ends, and the batch with it.
pub struct Engine(pub Mutex<Streaming<SpreadBatchRequest>>);

impl Engine {
    /// Hands the staged listings out, and gives the snapshot that has their verdicts.
    pub async fn judge(
        &self,
        lake: &Lake,
        attempt: &Attempt,
        input: &PublishRequest,
    ) -> Result<i64> {
        let table = lake.ensure(&JUDGED).await?.def.to_string();
        let PublishRequest {
            batch_date,
            batch_job,
            reference_version,
            staged,
            bronze_rows: rows,
            ..
        } = input.clone();
        let files = staged
            .iter()
            .map(|name| lake.staged(name))
            .collect::<Result<_>>()?;
        attempt.emit(Event::Work(Work {
            batch_date,
            batch_job,
            reference_version,
            files,
            rows,
            table,
        }));
        match self.0.lock().await.message().await {
            Ok(Some(SpreadBatchRequest {
                step: Some(Step::JudgedSnapshot(snapshot)),
            })) if snapshot != 0 => Ok(snapshot),
            _ => {
                Err(Kind::Unavailable
                    .error("the engine went away before it had judged the listings"))
            }
        }
    }
}
