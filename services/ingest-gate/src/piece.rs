//! Reads a folder's run in pieces, on this machine's cores or on an engine's executors.

use std::cmp::Reverse;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_lake::{Lake, Local, Store};
use seongbun_runtime::{Result, Settings, cores};
use seongbun_spread::{Assignment, Executors, Work, rows_per_task};
use serde::{Deserialize, Serialize};

use crate::bronze::Files;
use crate::staging::{self, Input};

/// A crawled listing has about twice as many, so a piece is half a task.
const BYTES_PER_ROW: u64 = 2 << 10;
/// A piece on S3 is mostly waited for.
const REMOTE_PIECES_PER_CORE: usize = 3;

/// Consecutive parts of a run, which make one staged file.
#[derive(Serialize, Deserialize)]
pub struct Piece {
    pub folder: String,
    pub run: String,
    pub files: Files,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    Hash,
    Stage,
}

pub struct ReadPiece {
    pub input: Input,
    /// Its rows, where they are yet to be put in staging.
    pub rows: Option<Local>,
}

impl Piece {
    /// A run with no files has one piece too.
    pub fn all_of(
        settings: &Settings,
        folder: &str,
        run: &str,
        files: &Files,
        purpose: Purpose,
    ) -> Vec<Self> {
        let piece = |files| Self {
            folder: folder.to_owned(),
            run: run.to_owned(),
            files,
            purpose,
        };
        cut(files, rows_per_task(settings) * BYTES_PER_ROW)
            .into_iter()
            .map(piece)
            .collect()
    }

    fn bytes(&self) -> u64 {
        self.files.values().map(|file| file.size).sum()
    }

    /// In staging, if its parts have this hash.
    pub fn staged_name(&self, hash: &str) -> String {
        staging::name(&self.folder, &self.run, hash)
    }

    async fn read(&self, lake: &Lake) -> Result<ReadPiece> {
        let (file, rows) = match self.purpose {
            Purpose::Hash => (None, None),
            Purpose::Stage => Some(Local::temporary()?).unzip(),
        };
        let input = Input::read(lake, &self.folder, &self.run, &self.files, file).await?;
        Ok(ReadPiece { input, rows })
    }
}

fn cut(files: &Files, bytes_each: u64) -> Vec<Files> {
    let mut pieces = Vec::new();
    let mut piece = Files::new();
    let mut bytes = 0;
    for (name, file) in files {
        if bytes >= bytes_each {
            pieces.push(std::mem::take(&mut piece));
            bytes = 0;
        }
        bytes += file.size;
        piece.insert(name.clone(), file.clone());
    }
    pieces.push(piece);
    pieces
}

/// One for each piece, in order.
pub async fn read_all(
    lake: &Lake,
    executors: Option<&Executors>,
    pieces: &[Piece],
) -> Result<Vec<ReadPiece>> {
    let Some(executors) = executors else {
        return read_here(lake, pieces).await;
    };
    let inputs = executors.map(&work(), pieces).await?.into_iter();
    Ok(inputs
        .map(|input| ReadPiece { input, rows: None })
        .collect())
}

async fn read_here(lake: &Lake, pieces: &[Piece]) -> Result<Vec<ReadPiece>> {
    let is_remote = Store::is_remote(&lake.env().settings.bucket);
    let per_core = if is_remote { REMOTE_PIECES_PER_CORE } else { 1 };
    // The largest first, so that no core is left with one at the end.
    let order = (0..pieces.len()).sorted_by_cached_key(|place| Reverse(pieces[*place].bytes()));
    let read = async |place: usize| Result::<_>::Ok((place, pieces[place].read(lake).await?));
    let reads = stream::iter(order).map(read);
    let mut read: Vec<_> = reads
        .buffer_unordered(per_core * cores())
        .try_collect()
        .await?;
    read.sort_by_key(|(place, _)| *place);
    Ok(read.into_iter().map(|(_, piece)| piece).collect())
}

fn work() -> Work {
    Work {
        stage: "gate",
        // It changes with the typing and the columns.
        version: staging::name("", "", ""),
    }
}

/// Does one task of the stage `gate`.
///
/// It stages its rows before the gate has decided. A file is named by its input, so one that is not
/// admitted harms nothing.
pub async fn run_task(assignment: &Assignment) -> Result<()> {
    let lake = assignment.lake();
    let piece: Piece = assignment.task(&work()).await?;
    let ReadPiece { input, rows } = piece.read(lake).await?;
    if let Some(rows) = rows {
        let location = lake.staged(&piece.staged_name(&input.hash()))?;
        lake.store().upload(&location, &rows.path).await?;
    }
    assignment.report(&input).await
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bronze::Stored;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn pieces_have_every_part_once_and_end_when_they_are_full(sizes in prop::collection::vec(0..200u64, 0..12)) {
            let stored = |(place, size): (usize, &u64)| (format!("part_{place:02}"), Stored { key: String::new(), size: *size });
            let files: Files = sizes.iter().enumerate().map(stored).collect();
            let pieces = cut(&files, 100);
            prop_assert!(pieces.iter().flat_map(Files::keys).eq(files.keys()));
            for piece in &pieces {
                prop_assert!(piece.values().rev().skip(1).map(|file| file.size).sum::<u64>() < 100);
            }
            prop_assert_eq!(pieces.iter().any(Files::is_empty), files.is_empty());
        }
    }
}
