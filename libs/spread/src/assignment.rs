//! An executor's side: one task of a round.
//!
//! Blocks leave a map task on standard output, each after its shard and its length, which are 32
//! bits, big-endian. A reduce task gets those of its shard on standard input, in any order.

use std::io::{BufRead, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::{Buf, BufMut};
use seongbun_lake::Lake;
use seongbun_runtime::{Context, Kind, Result, blocking};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::block::{Outlet, Shard, Side};
use crate::router::Router;
use crate::shards::Shards;
use crate::task_files::{Phase, Report, TaskFiles, Versioned, Work, report_name, task_name};

const HEADER_BYTES: usize = 8;

pub struct Assignment {
    files: TaskFiles,
    /// How many it has sent, or received.
    blocks: Arc<AtomicU64>,
    pub phase: Phase,
    /// That of the map task, or of the shard.
    pub number: u32,
}

impl Assignment {
    pub fn new(lake: &Lake, round: String, phase: Phase, number: u32) -> Self {
        let lake = lake.clone();
        Self {
            files: TaskFiles { lake, round },
            blocks: Arc::default(),
            phase,
            number,
        }
    }

    pub fn lake(&self) -> &Lake {
        &self.files.lake
    }

    /// What is to be done.
    pub async fn task<T: DeserializeOwned>(&self, work: &Work) -> Result<T> {
        let found = self.files.get(task_name(self.phase, self.number)).await;
        let Versioned::<Box<RawValue>> { version, task } =
            found.context("an executor needs the settings of the services' lake")?;
        if version != work.version {
            return Err(Kind::Refused.error(format!(
                "this executor would make other rows than the services in the stage {}: give it \
                 their release, and their settings",
                work.stage
            )));
        }
        Ok(serde_json::from_str(task.get())?)
    }

    /// For a map task's rows.
    pub fn router(&self, shards: Shards, side: Side) -> Router {
        let pipe = Pipe {
            blocks: self.blocks.clone(),
        };
        Router::new(Arc::new(pipe), shards, side, self.number)
    }

    /// A reduce task's rows.
    pub async fn shard(&self) -> Result<Shard> {
        let number = self.number;
        let received = self.blocks.clone();
        blocking(move || {
            let mut input = std::io::stdin().lock();
            let blocks = std::iter::from_fn(|| next_block(&mut input, number).transpose());
            Shard::of(blocks.inspect(|_| _ = received.fetch_add(1, Ordering::Relaxed)))
        })
        .await
        .context("standard input")
    }

    /// Puts a file in staging, and gives its name there. Another try of the task gets another.
    pub async fn hand_over(&self, file: &Path) -> Result<String> {
        let name = uuid::Uuid::new_v4().simple().to_string();
        let name = self.files.staged_name(&name);
        let lake = self.lake();
        lake.store().upload(&lake.staged(&name)?, file).await?;
        Ok(name)
    }

    /// Every task ends with this. Of several tries, the last to report counts.
    pub async fn report(&self, result: &(impl Serialize + Sync)) -> Result<()> {
        let blocks = self.blocks.load(Ordering::Relaxed);
        let json = serde_json::to_vec(&Report { blocks, result })?;
        self.files
            .put(report_name(self.phase, self.number), json)
            .await
    }
}

/// Standard output.
struct Pipe {
    blocks: Arc<AtomicU64>,
}

impl Outlet for Pipe {
    fn put(&self, shard: u32, block: &[u8]) -> Result<()> {
        let mut header = Vec::with_capacity(HEADER_BYTES);
        header.put_u32(shard);
        header.put_u32(u32::try_from(block.len())?);
        let mut output = std::io::stdout().lock();
        output.write_all(&header)?;
        output.write_all(block)?;
        self.blocks.fetch_add(1, Ordering::Relaxed);
        Ok(output.flush()?)
    }
}

fn next_block(input: &mut impl BufRead, own_shard: u32) -> Result<Option<Vec<u8>>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut header = [0; HEADER_BYTES];
    input.read_exact(&mut header)?;
    let mut header = header.as_slice();
    let shard = header.get_u32();
    let length = u64::from(header.get_u32());
    let mut block = Vec::new();
    if shard != own_shard || input.take(length).read_to_end(&mut block)? as u64 != length {
        return Err(Kind::Invalid.error(format!("it is not whole blocks of shard {own_shard}")));
    }
    Ok(Some(block))
}
