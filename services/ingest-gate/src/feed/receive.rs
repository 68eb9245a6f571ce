//! Receives a feed's file, which comes in pieces.

use seongbun_feed::{Feed, Period};
use seongbun_lake::{Lake, Store};
use seongbun_proto::ingest_gate::v1::FeedChunk;
use seongbun_runtime::{Error, Kind, Result};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tonic::Streaming;

const MAX_FILE_BYTES: usize = 4 << 30;

/// A whole file, in a scratch folder.
pub struct Received {
    pub feed: Feed,
    pub name: String,
    pub period: Period,
    pub accept_changed_input: bool,
    scratch: TempDir,
}

impl Received {
    pub fn path(&self) -> std::path::PathBuf {
        self.scratch.path().join("file")
    }
}

pub async fn receive(lake: &Lake, mut chunks: Streaming<FeedChunk>) -> Result<Received> {
    let cut_short = || Error::field("last", "the stream ended before the file did");
    let mut chunk = chunks.message().await?.ok_or_else(cut_short)?;
    let feed = Feed::named(lake, &chunk.feed).await?;
    let name = seongbun_product::composed(&chunk.file_name).into_owned();
    let Some(period) = feed.file.period_of(&name) else {
        return Err(Kind::Invalid.error(format!(
            "{name}: the files of {} are named {}",
            feed.name, feed.file.text
        )));
    };
    let received = Received {
        feed,
        name,
        period,
        accept_changed_input: chunk.accept_changed_input,
        scratch: Store::scratch()?,
    };
    let mut file = tokio::fs::File::create(received.path()).await?;
    let mut bytes = 0;
    loop {
        bytes += chunk.content.len();
        if bytes > MAX_FILE_BYTES {
            return Err(Kind::TooLarge.error(format!(
                "{}: it is over {} GiB",
                received.name,
                MAX_FILE_BYTES >> 30
            )));
        }
        file.write_all(&chunk.content).await?;
        if chunk.last {
            file.flush().await?;
            return Ok(received);
        }
        chunk = chunks.message().await?.ok_or_else(cut_short)?;
    }
}
