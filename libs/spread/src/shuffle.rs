//! Blocks that wait for their shard's turn, in a file under `TMPDIR`.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use seongbun_runtime::{Context, Result};

use crate::block::Outlet;

/// Its methods block.
pub struct Shuffle {
    file: File,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    end: u64,
    by_shard: HashMap<u32, Vec<Extent>>,
}

struct Extent {
    start: u64,
    length: usize,
}

impl Shuffle {
    pub fn new() -> Result<Self> {
        Ok(Self {
            file: tempfile::tempfile().context("making a scratch file")?,
            index: Mutex::default(),
        })
    }

    /// A shard's blocks, once all have been put.
    pub fn take(&self, shard: u32) -> impl Iterator<Item = Result<Vec<u8>>> {
        let extents = locked(&self.index).by_shard.remove(&shard);
        extents.into_iter().flatten().map(|extent| {
            let mut block = vec![0; extent.length];
            self.file.read_exact_at(&mut block, extent.start)?;
            Ok(block)
        })
    }
}

impl Outlet for Shuffle {
    fn put(&self, shard: u32, block: &[u8]) -> Result<()> {
        let mut index = locked(&self.index);
        let start = index.end;
        let length = block.len();
        index.end += length as u64;
        let extents = index.by_shard.entry(shard).or_default();
        extents.push(Extent { start, length });
        drop(index);
        self.file
            .write_all_at(block, start)
            .context("writing a scratch file")
    }
}

/// For what the threads of one piece of work share. A panic on one of them fails that work anyway.
pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
