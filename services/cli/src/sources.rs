//! `seongbun sources`: the pages that trend keywords are collected from.

use clap::{Args, Subcommand};
use seongbun_proto::collector::v1::{
    AddSourceRequest, CollectRequest, Keyword, ListSourcesRequest, ReparseRequest,
    SetSourceRequest, Source, State,
};
use seongbun_runtime::{Kind, Result};

use crate::app::{App, Exit};
use crate::output::{Page, Tone};

const OPTIONS: &str = "\
Kinds and their options:
  daum   none
  feed   none: RSS or Atom, whose titles are the keywords
  html   CSS selectors: items finds the entries. keyword, rank and status, if given, look inside each
  json   JSONPaths with the same names";

#[derive(Subcommand)]
pub enum Command {
    /// List the sources, with how each last fared
    List,
    /// Add a source. A serving collector takes it up at its next tick
    #[command(after_help = OPTIONS)]
    Add {
        name: String,
        #[arg(long)]
        kind: String,
        #[arg(long)]
        url: String,
        #[command(flatten)]
        setup: Setup,
    },
    /// Change a source, with no restart
    #[command(after_help = OPTIONS)]
    Set {
        name: String,
        #[arg(long)]
        kind: Option<String>,
        #[arg(long)]
        url: Option<String>,
        #[command(flatten)]
        setup: Setup,
    },
    /// Collect a source now, active or not
    Collect { name: String },
    /// Parse the kept pages of a source's failed snapshots again
    Reparse {
        name: String,
        /// Only this snapshot
        #[arg(long, value_name = "ID")]
        snapshot: Option<String>,
        /// Those that succeeded too
        #[arg(long, conflicts_with = "snapshot")]
        all: bool,
    },
}

#[derive(Args)]
pub struct Setup {
    /// An option of the scraper, such as --option 'items=ol.top li'. An empty value removes it.
    /// May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = crate::values::mapping)]
    option: Vec<(String, String)>,
    /// Minutes between attempts [default for a new source: 60]
    #[arg(long, value_name = "MINUTES")]
    interval: Option<u32>,
    /// Collect it on schedule, as a new source is
    #[arg(long)]
    active: bool,
    /// Do not collect it on schedule
    #[arg(long, conflicts_with = "active")]
    inactive: bool,
}

pub async fn run(app: &App, command: Command) -> Result<Exit> {
    let mut client = app.host.collector()?;
    let one = |page: &mut Page, source: &Source| describe(page, std::slice::from_ref(source));
    match command {
        Command::List => app.out.show(
            client.list_sources(ListSourcesRequest {}).await?.get_ref(),
            |page, list| describe(page, &list.sources),
        )?,
        Command::Add {
            name,
            kind,
            url,
            setup,
        } => {
            let options = setup.option.into_iter().collect();
            let collect_interval_minutes = setup.interval.unwrap_or(60);
            let source = Source {
                name,
                kind,
                url,
                options,
                collect_interval_minutes,
                is_active: !setup.inactive,
                ..Source::default()
            };
            app.out.show(
                client
                    .add_source(AddSourceRequest {
                        source: Some(source),
                    })
                    .await?
                    .get_ref(),
                one,
            )?;
        }
        Command::Set {
            name,
            kind,
            url,
            setup,
        } => {
            let options = setup.option.into_iter().collect();
            let is_active = (setup.active || setup.inactive).then_some(setup.active);
            let request = SetSourceRequest {
                name,
                kind,
                url,
                options,
                is_active,
                collect_interval_minutes: setup.interval,
            };
            app.out
                .show(client.set_source(request).await?.get_ref(), one)?;
        }
        Command::Collect { name } => {
            let snapshot = client
                .collect(CollectRequest { name: name.clone() })
                .await?
                .into_inner();
            app.out.show(&snapshot, |page, snapshot| {
                let row = |found: &Keyword| {
                    [
                        found.rank.to_string(),
                        found.keyword.clone(),
                        found.status.clone(),
                    ]
                };
                page.table(&[], snapshot.keywords.iter().map(row));
                page.line(format!(
                    "{}: the snapshot {} of {name}",
                    snapshot.status, snapshot.id
                ));
            })?;
            if !snapshot.error_message.is_empty() {
                return Err(Kind::Unavailable.error(snapshot.error_message));
            }
        }
        Command::Reparse {
            name,
            snapshot,
            all,
        } => {
            let request = ReparseRequest {
                name,
                snapshot_id: snapshot.unwrap_or_default(),
                all,
            };
            let response = client.reparse(request).await?.into_inner();
            app.out.show(&response, |page, response| {
                page.line(format!(
                    "Kept pages that now give keywords: {}",
                    response.parsed
                ));
                page.list("Pages that do not", &response.failures);
            })?;
            return Ok(if response.failures.is_empty() {
                Exit::Done
            } else {
                Exit::Failed
            });
        }
    }
    Ok(Exit::Done)
}

fn describe(page: &mut Page, sources: &[Source]) {
    let row = |source: &Source| {
        let last = source.last.clone().unwrap_or_default();
        let (tone, result) = match source.state() {
            State::Unspecified | State::NeverTried => (Tone::Plain, String::new()),
            State::Collecting => (Tone::Plain, "collecting".to_owned()),
            State::Abandoned => (Tone::Alarm, "abandoned: its process died".to_owned()),
            State::Succeeded => (Tone::Plain, format!("{} keywords", last.keywords.len())),
            State::Failed => (
                Tone::Alarm,
                format!("{}: {}", last.status, last.error_message),
            ),
            State::HeldBack => (
                Tone::Notice,
                format!(
                    "held back until {}: {}",
                    source.not_before, last.error_message
                ),
            ),
        };
        let schedule = if source.is_active {
            format!("every {} min", source.collect_interval_minutes)
        } else {
            "inactive".into()
        };
        (
            tone,
            [
                source.name.clone(),
                source.kind.clone(),
                schedule,
                source.last_attempt_at.clone(),
                result,
            ],
        )
    };
    page.toned_table(
        &["source", "kind", "schedule", "last attempt", "result"],
        sources.iter().map(row),
    );
}
