//! The files in staging through which a service and its tasks speak.

use seongbun_lake::Lake;
use seongbun_runtime::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The folder in staging. Nothing in it is needed once its stage has ended.
pub const ROUNDS: &str = "rounds";

/// A kind of task.
pub struct Work {
    pub stage: &'static str,
    /// Of all that shapes its rows. An executor with another refuses the task.
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Map,
    Reduce,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Versioned<T> {
    pub version: String,
    pub task: T,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Report<T> {
    /// How many the task sent, or received.
    pub blocks: u64,
    pub result: T,
}

/// The files of one round.
#[derive(Clone)]
pub(crate) struct TaskFiles {
    pub lake: Lake,
    pub round: String,
}

/// All shards have the same task.
pub(crate) fn task_name(phase: Phase, number: u32) -> String {
    match phase {
        Phase::Map => format!("map-{number}.json"),
        Phase::Reduce => "reduce.json".to_owned(),
    }
}

pub(crate) fn report_name(phase: Phase, number: u32) -> String {
    match phase {
        Phase::Map => format!("mapped-{number}.json"),
        Phase::Reduce => format!("reduced-{number}.json"),
    }
}

impl TaskFiles {
    /// A file's name in staging.
    pub fn staged_name(&self, name: &str) -> String {
        format!("{ROUNDS}/{}-{name}", self.round)
    }

    pub async fn put(&self, name: String, json: Vec<u8>) -> Result<()> {
        let location = self.lake.staged(&self.staged_name(&name))?;
        self.lake.store().put(&location, json).await
    }

    pub async fn get<T: DeserializeOwned>(&self, name: String) -> Result<T> {
        let location = self.lake.staged(&self.staged_name(&name))?;
        let json = self.lake.store().get(&location).await?;
        serde_json::from_slice(&json).context(location)
    }
}
