//! Sends one file of a feed to the coordinator.

use std::path::Path;

use seongbun_proto::coordinator::v1::IngestFileResponse;
use seongbun_proto::gold_builder::v1::RollUpResponse;
use seongbun_proto::ingest_gate::v1::{FeedChunk, Load};
use seongbun_runtime::{Context, Result, thousands};
use tokio::io::AsyncReadExt;

use crate::app::App;
use crate::output::{self, Page};

const CHUNK_BYTES: u64 = 1 << 20;

/// Sends the file at `path` under a name, and prints what became of it.
pub async fn ingest(
    app: &App,
    feed: &str,
    name: &str,
    path: &Path,
    accept_changed_input: bool,
) -> Result<()> {
    let mut file = tokio::fs::File::open(path).await.context(path.display())?;
    let (sender, chunks) = tokio::sync::mpsc::channel(2);
    let send = async move {
        loop {
            let mut content = Vec::with_capacity(CHUNK_BYTES as usize);
            let last = (&mut file)
                .take(CHUNK_BYTES)
                .read_to_end(&mut content)
                .await
                .context(path.display())?
                == 0;
            let chunk = FeedChunk {
                feed: feed.into(),
                file_name: name.into(),
                accept_changed_input,
                content,
                last,
            };
            if sender.send(chunk).await.is_err() || last {
                return Result::<_>::Ok(());
            }
        }
    };
    let call = async {
        Ok(app
            .host
            .feeds()?
            .ingest_file(tokio_stream::wrappers::ReceiverStream::new(chunks))
            .await?)
    };
    let ((), response) = futures::try_join!(send, call)?;
    if let Some(file) = &response.get_ref().file {
        file.warnings.iter().for_each(output::warn);
    }
    app.out.show(
        response.get_ref(),
        |page, IngestFileResponse { file, rollup }| {
            let file = file.clone().unwrap_or_default();
            let batch = &file.batch_id;
            let rows = thousands(file.rows);
            page.line(match file.load() {
                Load::Skipped => format!(
                    "Skip: {name}: the batch {batch} is already loaded, with the same {rows} rows."
                ),
                Load::Replaced => {
                    format!("Replaced: {name}: the batch {batch} now has its {rows} rows.")
                }
                Load::Loaded | Load::Unspecified => {
                    format!("Loaded: {name}: {rows} rows, as the batch {batch}.")
                }
            });
            for rollup in rollup.iter() {
                describe_rollup(page, rollup);
            }
        },
    )
}

pub fn describe_rollup(page: &mut Page, rollup: &RollUpResponse) {
    let done = if rollup.had_work {
        "Rolled up"
    } else {
        "Up to date"
    };
    page.line(format!(
        "{done}: {} rows in {} and {}",
        thousands(rollup.rows),
        rollup.table,
        rollup.file
    ));
    page.line(format!(
        "Missing: {}",
        if rollup.missing.is_empty() {
            "nothing".into()
        } else {
            rollup.missing.join(", ")
        }
    ));
}
