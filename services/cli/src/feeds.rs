//! `seongbun feeds`: CSV files that arrive.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use seongbun_proto::coordinator::v1::{
    FeedState, GenerateFileRequest, IngestFileResponse, ListFeedsRequest,
};
use seongbun_proto::gold_builder::v1::{RollUpRequest, RollUpResponse};
use seongbun_proto::ingest_gate::v1::{FeedChunk, Load};
use seongbun_runtime::{Context, Result, some_of, thousands};
use tokio::io::AsyncReadExt;

use crate::output::{self, Page};
use crate::{App, Exit, args, files, watch};

const CHUNK_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
pub enum Command {
    /// List the feeds, with what is loaded and what is overdue
    List,
    /// Invent a file with seeded, plausible values
    Generate {
        feed: String,
        /// Such as 20261201_09, or 20261201 for a daily feed [default: the last that has ended]
        #[arg(long, visible_alias = "date", value_name = "BATCH_ID")]
        hour: Option<String>,
        #[arg(long, value_name = "DIR", default_value = ".")]
        out: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u32,
    },
    /// Load files. A repeat is skipped, and a file that has changed fails
    Ingest {
        feed: String,
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Replace a batch that was loaded with other rows
        #[arg(long)]
        accept_changed_input: bool,
    },
    /// Load the files that are in a folder, and each that arrives, until stopped
    Watch {
        feed: String,
        #[arg(value_name = "DIR|URL")]
        folder: String,
    },
    /// Roll up one local day into a table and a CSV file
    Rollup {
        feed: String,
        #[arg(long, value_parser = args::date)]
        date: String,
    },
}

pub async fn run(app: &App, command: Command) -> Result<Exit> {
    let mut client = app.host.feeds()?;
    match command {
        Command::List => app.out.show(
            client.list_feeds(ListFeedsRequest {}).await?.get_ref(),
            |page, list| {
                page.table(
                    &["feed", "files", "table", "newest batch", "overdue"],
                    list.feeds.iter().map(row),
                );
                page.list(
                    "Definitions with a fault",
                    list.feeds
                        .iter()
                        .map(|feed| &feed.error)
                        .filter(|error| !error.is_empty()),
                );
            },
        )?,
        Command::Generate {
            feed,
            hour,
            out,
            seed,
        } => {
            let file = client
                .generate_file(GenerateFileRequest {
                    feed,
                    batch_id: hour.unwrap_or_default(),
                    seed,
                })
                .await?
                .into_inner();
            let path = std::path::absolute(out.join(files::name_of(Path::new(&file.name))))?;
            std::fs::create_dir_all(&out)
                .and_then(|()| std::fs::write(&path, file.content))
                .context(path.display())?;
            app.out
                .show(&serde_json::json!({ "file": path }), |page, _| {
                    page.line(path.display())
                })?;
        }
        Command::Ingest {
            feed,
            files,
            accept_changed_input,
        } => {
            let mut exit = Exit::Done;
            for path in files {
                if let Err(error) = ingest(
                    app,
                    &feed,
                    &files::name_of(&path),
                    &path,
                    accept_changed_input,
                )
                .await
                {
                    output::error(&error);
                    exit = Exit::Failed;
                }
            }
            return Ok(exit);
        }
        Command::Watch { feed, folder } => watch::watch(app, &feed, &folder).await?,
        Command::Rollup { feed, date } => {
            app.out.show(
                client
                    .roll_up(RollUpRequest {
                        feed,
                        date,
                        only_if_built: false,
                    })
                    .await?
                    .get_ref(),
                describe_rollup,
            )?;
        }
    }
    Ok(Exit::Done)
}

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
            rollup
                .iter()
                .for_each(|rollup| describe_rollup(page, rollup));
        },
    )
}

fn describe_rollup(page: &mut Page, rollup: &RollUpResponse) {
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

fn row(feed: &FeedState) -> [String; 5] {
    [
        feed.name.clone(),
        feed.file_pattern.clone(),
        feed.table.clone(),
        feed.newest_batch.clone(),
        some_of(&feed.overdue, 3),
    ]
}
