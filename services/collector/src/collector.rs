//! What all of the collector's work is given.

use std::sync::Mutex;

use chrono::{DateTime, Utc};
use seongbun_lake::Lake;
use seongbun_runtime::Channel;

use crate::database::Database;
use crate::fetch::Fetcher;

pub struct Collector {
    pub lake: Lake,
    pub database: Database,
    pub fetcher: Fetcher,
    pub normalizer: Channel,
    pub gold: Channel,
    pub last_tick: Mutex<Option<DateTime<Utc>>>,
    /// Held while mentions are published.
    pub publishing: tokio::sync::Mutex<()>,
}
