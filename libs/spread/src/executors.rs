//! A service's side of a call that lends it an engine.

use futures::channel::mpsc;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_lake::Lake;
use seongbun_proto::common::v1::Round;
use seongbun_runtime::{Context, Error, Kind, Result, Rpc, count};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;
use tonic::{Request, Status, Streaming};
use tracing::Instrument;

use crate::shards::Shards;
use crate::task_files::{Phase, Report, TaskFiles, Versioned, Work, report_name, task_name};

const FILES_AT_ONCE: usize = 16;

/// The replies of such a call.
pub type Steps<Reply> = BoxStream<'static, Result<Reply, Status>>;

pub struct Executors {
    lake: Lake,
    rounds: mpsc::UnboundedSender<Round>,
    /// An item for each round that the engine has finished.
    finished: Mutex<BoxStream<'static, Result<(), Status>>>,
}

/// Answers a call whose first message is the request. `reply` wraps a round or the result.
/// If the caller goes away, the work stops.
pub async fn serve<Asked, Answer, Reply, Working>(
    lake: &Lake,
    call: Request<Streaming<Asked>>,
    work: impl FnOnce(Asked, Executors) -> Working,
    reply: fn(Option<Round>, Option<Answer>) -> Reply,
) -> Rpc<Steps<Reply>>
where
    Asked: Send + 'static,
    Answer: Send + 'static,
    Reply: Send + 'static,
    Working: Future<Output = Result<Answer>> + Send + 'static,
{
    let mut messages = call.into_inner();
    let request = messages.message().await?;
    let request = request.ok_or_else(|| Kind::Invalid.error("send the request first"))?;
    let (sender, rounds) = mpsc::unbounded();
    let executors = Executors {
        lake: lake.clone(),
        rounds: sender,
        finished: Mutex::new(messages.map_ok(drop).boxed()),
    };
    let working = AbortOnDropHandle::new(tokio::spawn(work(request, executors).in_current_span()));
    let result = stream::once(async move {
        let answer = working.await.map_err(Error::from)??;
        Ok(reply(None, Some(answer)))
    });
    let rounds = rounds.map(move |round| Ok(reply(Some(round), None)));
    Ok(rounds.chain(result).boxed().into())
}

impl Executors {
    /// Gives the tasks' results, in order.
    pub async fn map<Done: DeserializeOwned + Send>(
        &self,
        work: &Work,
        tasks: &[impl Serialize + Sync],
    ) -> Result<Vec<Done>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.begin(work, tasks).await?;
        let maps = count(tasks.len());
        self.run(work, &files, maps, 0).await?;
        Ok(results(reports(&files, Phase::Map, maps).await?))
    }

    /// Gives the shards' results, in order.
    pub async fn map_and_reduce<Done: DeserializeOwned + Send>(
        &self,
        work: &Work,
        maps: &[impl Serialize + Sync],
        reduce: &(impl Serialize + Sync),
        shards: Shards,
    ) -> Result<Vec<Done>> {
        let files = self.begin(work, maps).await?;
        let name = task_name(Phase::Reduce, 0);
        files.put(name, encode(work, reduce)?).await?;
        let maps = count(maps.len());
        self.run(work, &files, maps, shards.count()).await?;

        let (mapped, reduced) = futures::try_join!(
            reports::<()>(&files, Phase::Map, maps),
            reports(&files, Phase::Reduce, shards.count()),
        )?;
        let sent: u64 = mapped.iter().map(|report| report.blocks).sum();
        let received: u64 = reduced.iter().map(|report| report.blocks).sum();
        if sent != received {
            return Err(Kind::Internal.error(format!(
                "the engine was given {sent} blocks of rows, and delivered {received}: run again"
            )));
        }
        Ok(results(reduced))
    }

    async fn begin(&self, work: &Work, maps: &[impl Serialize + Sync]) -> Result<TaskFiles> {
        let files = TaskFiles {
            lake: self.lake.clone(),
            round: uuid::Uuid::new_v4().simple().to_string(),
        };
        let put = async |number: usize| {
            let name = task_name(Phase::Map, count(number));
            files.put(name, encode(work, &maps[number])?).await
        };
        let puts = stream::iter(0..maps.len()).map(put);
        puts.buffer_unordered(FILES_AT_ONCE)
            .try_collect::<()>()
            .await?;
        Ok(files)
    }

    async fn run(&self, work: &Work, files: &TaskFiles, maps: u32, shards: u32) -> Result<()> {
        let mut finished = self.finished.lock().await;
        let round = Round {
            id: files.round.clone(),
            stage: work.stage.to_owned(),
            maps,
            shards,
        };
        let is_sent = self.rounds.unbounded_send(round).is_ok();
        if is_sent && matches!(finished.next().await, Some(Ok(()))) {
            return Ok(());
        }
        Err(Kind::Unavailable.error("the engine went away before it had finished its tasks"))
    }
}

fn encode(work: &Work, task: &impl Serialize) -> Result<Vec<u8>> {
    let version = work.version.clone();
    Ok(serde_json::to_vec(&Versioned { version, task })?)
}

async fn reports<Done: DeserializeOwned + Send>(
    files: &TaskFiles,
    phase: Phase,
    tasks: u32,
) -> Result<Vec<Report<Done>>> {
    stream::iter(0..tasks)
        .map(|number| files.get(report_name(phase, number)))
        .buffered(FILES_AT_ONCE)
        .try_collect()
        .await
        .context("the engine said that its tasks had finished")
}

fn results<Done>(reports: Vec<Report<Done>>) -> Vec<Done> {
    reports.into_iter().map(|report| report.result).collect()
}
