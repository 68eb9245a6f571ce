//! `seongbun feeds`: CSV files that arrive.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use seongbun_proto::coordinator::v1::{
    Arrival, Fate, FeedDay, FeedState, GenerateFileRequest, ListFeedsRequest,
};
use seongbun_proto::gold_builder::v1::RollUpRequest;
use seongbun_runtime::{Context, Kind, Result, some_of, thousands};

use crate::app::{App, Exit};
use crate::feed_file::{describe_rollup, ingest};
use crate::output::{self, Page, Tone};
use crate::{files, values, watch};

#[derive(Subcommand)]
pub enum Command {
    /// List the feeds, with what is loaded and what is overdue
    List,
    /// Show a feed's days, and what became of each file that arrived
    Show { feed: String },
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
                    &[
                        "feed",
                        "files",
                        "table",
                        "newest batch",
                        "overdue",
                        "refused or in conflict",
                    ],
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
        Command::Show { feed } => {
            let feeds = client
                .list_feeds(ListFeedsRequest {})
                .await?
                .into_inner()
                .feeds;
            let state = feeds
                .iter()
                .find(|state| state.name == feed)
                .ok_or_else(|| {
                    Kind::NotFound.error(format!(
                        "there is no feed {feed:?}: `seongbun feeds list` shows them"
                    ))
                })?;
            app.out.show(state, describe)?;
        }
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

fn row(feed: &FeedState) -> [String; 6] {
    let days = feed.calendar.iter();
    let faulty: Vec<_> = days
        .flat_map(|day| day.refused.iter().chain(&day.in_conflict))
        .collect();
    [
        feed.name.clone(),
        feed.file_pattern.clone(),
        feed.table.clone(),
        feed.newest_batch.clone(),
        some_of(&feed.overdue, 3),
        some_of(&faulty, 3),
    ]
}

fn describe(page: &mut Page, feed: &FeedState) {
    if feed.calendar.is_empty() && feed.arrivals.is_empty() {
        return page.line(
            Some(&feed.error)
                .filter(|error| !error.is_empty())
                .map_or("No file has arrived.", String::as_str),
        );
    }
    let day = |day: &FeedDay| {
        let [loaded, overdue, refused, in_conflict] =
            [&day.loaded, &day.overdue, &day.refused, &day.in_conflict]
                .map(|ids| ids.len().to_string());
        [
            day.date.clone(),
            loaded,
            thousands(day.rows),
            overdue,
            refused,
            in_conflict,
        ]
    };
    let header = ["day", "loaded", "rows", "overdue", "refused", "in conflict"];
    page.table(&header, feed.calendar.iter().map(day));
    let arrival = |arrival: &Arrival| {
        let tone = match arrival.fate() {
            Fate::Refused | Fate::InConflict | Fate::Failed => Tone::Alarm,
            _ => Tone::Plain,
        };
        let time = output::to_the_second(&arrival.arrived_at);
        (
            tone,
            [
                time,
                arrival.file_name.clone(),
                arrival.fate().word(),
                arrival.cause.clone(),
            ],
        )
    };
    page.heading("Arrivals");
    page.toned_table(
        &["when (UTC)", "file", "outcome", ""],
        feed.arrivals.iter().map(arrival),
    );
}
