//! Copies files, so that no copy shares anything with its original.

use futures::{StreamExt, TryStreamExt, stream};
use seongbun_runtime::{Kind, Result};

use crate::storage::Store;

const PARALLEL_COPIES: usize = 8;

/// Files never change, so one that is there already is left alone.
pub async fn copy_file(store: &Store, from: &str, to: &str) -> Result<()> {
    if store.size(to).await?.is_some() {
        return Ok(());
    }
    if store.size(from).await?.is_none() {
        return Err(Kind::NotFound.error(format!("{from} does not exist")));
    }
    store.upload(to, &store.local(from).await?.path).await
}

/// Each pair is a file and its copy.
pub async fn copy_files(store: &Store, pairs: Vec<(String, String)>) -> Result<()> {
    let copies: Vec<_> = pairs
        .iter()
        .map(|(from, to)| copy_file(store, from, to))
        .collect();
    stream::iter(copies)
        .buffer_unordered(PARALLEL_COPIES)
        .try_collect()
        .await
}

pub async fn copy_folder(store: &Store, from: &str, to: &str) -> Result<()> {
    let files = store.list(from).await?.into_iter();
    let pairs = files.map(|file| (format!("{from}/{}", file.key), format!("{to}/{}", file.key)));
    copy_files(store, pairs.collect()).await
}
