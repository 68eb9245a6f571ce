//! A batch that Spark, or another engine, does a share of.

use futures::channel::mpsc::{self, UnboundedReceiver};
use seongbun_lake::Lake;
use seongbun_proto::common::v1::Round;
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_proto::coordinator::v1::{SpreadBatchRequest, Work};
use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{Kind, Result, Rpc};
use seongbun_tables::JUDGED;
use tokio::sync::Mutex;
use tonic::Streaming;

use crate::attempt::Attempt;
use crate::peers::reply;

/// What the driver has offered to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    /// The bulk of the gate's, Silver's and Gold's work.
    RunTasks,
    /// Only to have the listings judged.
    Judge,
}

/// The driver's side of `SpreadBatch`. If the driver dies, the stream ends, and the batch with it.
pub struct SparkDriver {
    messages: Mutex<Streaming<SpreadBatchRequest>>,
    pub offer: Offer,
}

impl SparkDriver {
    pub fn new(messages: Streaming<SpreadBatchRequest>, offer: Offer) -> Self {
        Self {
            messages: Mutex::new(messages),
            offer,
        }
    }

    /// Calls a service, and passes each round of tasks that it sends on to the driver.
    /// `parts` gives the round or the result that a reply has.
    pub async fn lend<Asked: Default, Reply, Answer, Calling>(
        &self,
        attempt: &Attempt,
        request: Asked,
        call: impl FnOnce(UnboundedReceiver<Asked>) -> Calling,
        parts: fn(Reply) -> (Option<Round>, Option<Answer>),
    ) -> Result<Answer>
    where
        Calling: Future<Output = Rpc<Streaming<Reply>>>,
    {
        let (sender, messages) = mpsc::unbounded();
        // If the service has gone, its replies say why.
        let send = |message| drop(sender.unbounded_send(message));
        send(request);
        let mut replies = reply(call(messages)).await?;
        while let Some((round, result)) = replies.message().await?.map(parts) {
            if let Some(result) = result {
                return Ok(result);
            }
            self.run(attempt, round.unwrap_or_default()).await?;
            send(Asked::default());
        }
        Err(Kind::Unavailable.error("the service ended the call with no answer"))
    }

    async fn run(&self, attempt: &Attempt, round: Round) -> Result<()> {
        let finished = Step::FinishedRound(round.id.clone());
        if self.ask(attempt, Event::Round(round)).await == Some(finished) {
            return Ok(());
        }
        Err(Kind::Unavailable.error("the engine went away before it had finished its tasks"))
    }

    /// Hands the staged listings out, and gives the snapshot that has their verdicts.
    pub async fn judge(
        &self,
        lake: &Lake,
        attempt: &Attempt,
        input: &PublishRequest,
    ) -> Result<i64> {
        let table = lake.ensure(&JUDGED).await?;
        let files = input.staged.iter().map(|name| lake.staged(name));
        let work = Work {
            batch_date: input.batch_date.clone(),
            batch_job: input.batch_job.clone(),
            reference_version: input.reference_version.clone(),
            files: files.collect::<Result<_>>()?,
            rows: input.bronze_rows,
            table: table.def.to_string(),
        };
        match self.ask(attempt, Event::Work(work)).await {
            Some(Step::JudgedSnapshot(snapshot)) if snapshot != 0 => Ok(snapshot),
            _ => {
                Err(Kind::Unavailable
                    .error("the engine went away before it had judged the listings"))
            }
        }
    }

    async fn ask(&self, attempt: &Attempt, event: Event) -> Option<Step> {
        let mut messages = self.messages.lock().await;
        attempt.emit(event);
        messages.message().await.ok()??.step
    }
}
