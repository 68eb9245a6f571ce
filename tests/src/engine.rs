//! The least engine that `SpreadBatch` can have: it runs tasks one after another, as processes.

use std::io::Write;
use std::process::Stdio;

use futures::channel::mpsc::{self, UnboundedSender};
use seongbun_cli::host::Host;
use seongbun_proto::common::v1::Round;
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_proto::coordinator::v1::{RunBatchResponse, SpreadBatchRequest};
use tonic::Streaming;

use crate::{Summary, World, batch};

pub struct Driver {
    steps: UnboundedSender<SpreadBatchRequest>,
    events: Streaming<RunBatchResponse>,
    _host: Host,
}

impl Driver {
    pub async fn start(world: &World, date: &str) -> Self {
        let (steps, messages) = mpsc::unbounded();
        let step = Some(Step::Batch(batch(date)));
        steps
            .unbounded_send(SpreadBatchRequest {
                step,
                runs_tasks: true,
            })
            .unwrap();
        let host = world.host();
        let call = host.coordinator().unwrap().spread_batch(messages).await;
        Self {
            steps,
            events: call.unwrap().into_inner(),
            _host: host,
        }
    }

    pub fn answer(&self, step: Step) {
        let message = SpreadBatchRequest {
            step: Some(step),
            runs_tasks: false,
        };
        self.steps.unbounded_send(message).unwrap();
    }

    pub fn die(&self) {
        self.steps.close_channel();
    }

    /// Runs the batch to its end. `run` does each round.
    pub async fn finish(mut self, mut run: impl FnMut(&Self, &Round)) -> Summary {
        loop {
            match self.events.message().await.unwrap().unwrap().event.unwrap() {
                Event::Summary(summary) => return *summary,
                Event::Round(round) => run(&self, &round),
                _ => {}
            }
        }
    }

    pub fn run_round(&self, world: &World, round: &Round) {
        let blocks = map(world, round).unwrap();
        reduce(world, round, &blocks).unwrap();
        self.answer(Step::FinishedRound(round.id.clone()));
    }
}

/// Each with its shard, and with its header.
pub type Blocks = Vec<(u32, Vec<u8>)>;

pub fn map(world: &World, round: &Round) -> Result<Blocks, String> {
    let mut blocks = Blocks::new();
    for number in 0..round.maps {
        let printed = task(world, round, "map", number, &[])?;
        let mut rest = printed.as_slice();
        while !rest.is_empty() {
            let field = |at: usize| u32::from_be_bytes(rest[at..at + 4].try_into().unwrap());
            let (block, later) = rest.split_at(8 + field(4) as usize);
            blocks.push((field(0), block.to_vec()));
            rest = later;
        }
    }
    Ok(blocks)
}

/// The blocks arrive backwards, since an engine keeps no order.
pub fn reduce(world: &World, round: &Round, blocks: &Blocks) -> Result<(), String> {
    for shard in 0..round.shards {
        let own = blocks.iter().rev().filter(|(its, _)| *its == shard);
        let input = Vec::from_iter(own.flat_map(|(_, block)| block.clone()));
        task(world, round, "reduce", shard, &input)?;
    }
    Ok(())
}

fn task(
    world: &World,
    round: &Round,
    step: &str,
    number: u32,
    input: &[u8],
) -> Result<Vec<u8>, String> {
    let mut child = world
        .command("seongbun")
        .args(["task", &round.stage, &round.id, step, &number.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // One that refuses its task reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8(output.stderr).unwrap())
}
