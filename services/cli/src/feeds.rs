//! `seongbun feeds`: CSV files that arrive.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use seongbun_proto::coordinator::v1::{FeedState, GenerateFileRequest, ListFeedsRequest};
use seongbun_proto::gold_builder::v1::RollUpRequest;
use seongbun_runtime::{Context, Result, some_of};

use crate::app::{App, Exit};
use crate::feed_file::{describe_rollup, ingest};
use crate::output;
use crate::{files, values, watch};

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
        #[arg(long, value_parser = values::date)]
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
            let request = GenerateFileRequest {
                feed,
                batch_id: hour.unwrap_or_default(),
                seed,
            };
            let file = client.generate_file(request).await?.into_inner();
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

fn row(feed: &FeedState) -> [String; 5] {
    [
        feed.name.clone(),
        feed.file_pattern.clone(),
        feed.table.clone(),
        feed.newest_batch.clone(),
        some_of(&feed.overdue, 3),
    ]
}
