//! Collects trend keywords from pages, each on its schedule, and publishes the ingredients that they name.

mod address;
mod collect;
mod database;
mod fetch;
mod health;
mod mentions;
mod naming;
mod page;
mod rpc;
mod schedule;
mod scrapers;

use std::sync::{Arc, Mutex};

use chrono::{DateTime, SecondsFormat, Utc};
use seongbun_lake::Lake;
use seongbun_proto::collector::v1::collector_service_server::CollectorServiceServer;
use seongbun_runtime::{Channel, Server};

struct Collector {
    lake: Lake,
    database: database::Database,
    fetcher: fetch::Fetcher,
    normalizer: Channel,
    gold: Channel,
    last_tick: Mutex<Option<DateTime<Utc>>>,
    /// Held while mentions are published.
    publishing: tokio::sync::Mutex<()>,
}

/// Gives the `/health` route, for the caller to serve.
pub fn register(
    lake: &Lake,
    server: &mut Server,
    normalizer: Channel,
    gold: Channel,
) -> axum::Router {
    let collector = Arc::new(Collector {
        lake: lake.clone(),
        database: database::Database::new(lake.env()),
        fetcher: fetch::Fetcher::new(lake.env()),
        normalizer,
        gold,
        last_tick: Mutex::default(),
        publishing: tokio::sync::Mutex::default(),
    });
    server.add_background(collector.clone().keep_ticking());
    server.add(CollectorServiceServer::new(rpc::Service(collector.clone())));
    health::routes(collector)
}

/// A time as the database keeps it.
fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// Also reads a time that a user's SQL wrote, which is UTC unless it says otherwise.
fn unstamp(text: &str) -> Option<DateTime<Utc>> {
    [text, &format!("{text}Z"), &format!("{text}:00")]
        .into_iter()
        .find_map(|text| text.parse().ok())
}

/// Text that a column of this many characters takes.
fn fitted(text: &str, most: usize) -> String {
    text.chars()
        .filter(|letter| *letter != '\0')
        .take(most)
        .collect()
}
