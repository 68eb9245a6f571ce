//! `seongbun task`, which Spark's executors run.

use clap::{Args, ValueEnum};
use seongbun_runtime::Result;
use seongbun_spread::{Assignment, Phase};

use crate::host::Host;

#[derive(Args)]
pub struct Task {
    stage: Stage,
    /// The id of its round
    round: String,
    step: Step,
    number: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    Gate,
    Silver,
    Gold,
}

#[derive(Clone, Copy, ValueEnum)]
enum Step {
    /// It may print blocks of rows, each after its shard and its length
    Map,
    /// It reads the blocks of its shard from standard input
    Reduce,
}

pub async fn run(host: &Host, task: Task) -> Result<()> {
    let phase = match task.step {
        Step::Map => Phase::Map,
        Step::Reduce => Phase::Reduce,
    };
    let assignment = Assignment::new(host.lake_itself("task")?, task.round, phase, task.number);
    // Labels never cross the network, whatever normalizer the settings name.
    let normalizer = host.own_services();
    match task.stage {
        Stage::Gate => seongbun_ingest_gate::run_task(&assignment).await,
        Stage::Silver => seongbun_silver_writer::run_task(&assignment, &normalizer).await,
        Stage::Gold => seongbun_gold_builder::run_task(&assignment, &normalizer).await,
    }
}
