//! Loads a feed's file: receive it, check it, ask the guard, and commit its rows with their log.

mod check;
mod rows;

use std::sync::Arc;

use seongbun_feed::{Feed, Period, is_whole};
use seongbun_lake::tables::{INGEST_LOG, Ingested};
use seongbun_lake::{Change, Filter, Lake, Remove, Store};
use seongbun_proto::ingest_gate::v1::{FeedChunk, FeedFile, Load};
use seongbun_runtime::{Context, Epoch, Error, Kind, Result, blocking, count};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tonic::Streaming;

use self::check::Content;
use crate::guard;

const MAX_FILE_BYTES: usize = 4 << 30;

/// A whole file, in a scratch folder.
pub struct Received {
    feed: Feed,
    name: String,
    period: Period,
    accept_changed_input: bool,
    scratch: TempDir,
}

impl Received {
    fn path(&self) -> std::path::PathBuf {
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

pub async fn load(lake: &Lake, file: Received) -> Result<FeedFile> {
    let file = Arc::new(file);
    let checked = file.clone();
    let content = blocking(move || check::check(&checked))
        .await
        .context(&file.name)?;
    // The guard is asked again under the lease. Asking before it lets a Skip or a refusal write nothing.
    let load = match verdict(lake, &file, &content).await? {
        Load::Skipped => Load::Skipped,
        _ => {
            lake.holding(file.feed.raw_table(), |epoch| {
                commit(lake, epoch, &file, &content)
            })
            .await?
        }
    };
    let batch_id = file.period.to_string();
    let date = file.period.date.to_string();
    Ok(FeedFile {
        batch_id,
        date,
        rows: count(content.rows),
        load: load.into(),
    })
}

async fn verdict(lake: &Lake, file: &Received, content: &Content) -> Result<Load> {
    let log = file.feed.logged(lake).await?;
    let batch = file.period;
    let Some(logged) = log.get(&batch) else {
        return Ok(Load::Loaded);
    };
    match guard::difference(logged, content.rows, &content.hash) {
        None if is_whole(lake.load(file.feed.raw_table()).await?.as_ref(), batch, logged).await? => Ok(Load::Skipped),
        None => Ok(Load::Loaded),
        Some(_) if file.accept_changed_input => Ok(Load::Replaced),
        Some(how) => Err(Kind::Refused.error(format!(
            "{}: the batch {batch} is loaded, and {how}. Nothing was changed. To replace it, pass --accept-changed-input",
            file.name
        ))),
    }
}

/// Both commits replace the batch, so a repeat after a crash between them doubles nothing.
async fn commit(
    lake: &Lake,
    epoch: Epoch,
    file: &Arc<Received>,
    content: &Content,
) -> Result<Load> {
    let load = verdict(lake, file, content).await?;
    if load == Load::Skipped {
        return Ok(load);
    }
    let def = file.feed.raw_table();
    let batch = file.period.to_string();
    let row = Ingested {
        table_name: def.name.into(),
        batch_id: batch.clone(),
        ingest_start_time: lake.env().clock.now().into(),
        expected_record_count: content.rows,
        ingest_status: guard::SUCCESS.into(),
        content_hash: content.hash.clone(),
        ..Ingested::default()
    };
    let raw = lake.require(def).await?;
    let written = file.clone();
    let hash = content.hash.clone();
    raw.check_types()?;
    let rows = blocking(move || rows::write(&written, &raw, &hash)).await?;
    let logged = lake
        .ensure(&INGEST_LOG)
        .await?
        .write_rows(vec![row])
        .await?;
    let earlier = Filter::default()
        .equal("table_name", def.name)
        .equal("batch_id", &batch);
    let changes = vec![
        Change::rows(
            def,
            Remove::Where(Filter::on(file.period.date).equal("batch_id", &batch)),
            rows,
        ),
        Change::rows(&INGEST_LOG, Remove::Where(earlier), logged).unfenced(),
    ];
    lake.commit(Some(epoch), changes).await?;
    lake.tidy(&INGEST_LOG).await;
    Ok(load)
}
