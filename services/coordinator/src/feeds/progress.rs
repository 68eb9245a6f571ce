//! What is loaded of a feed and what is late, at one moment.

use std::collections::BTreeMap;

use chrono::{DateTime, Days, TimeDelta, Utc};
use itertools::Itertools;
use seongbun_feed::{Feed, Period};
use seongbun_lake::Lake;
use seongbun_proto::coordinator::v1::{FeedDay, FeedState};
use seongbun_runtime::{BatchDate, Result, count};
use seongbun_tables::Ingested;

/// How long after the end of its period a file is late.
const OVERDUE_AFTER: TimeDelta = TimeDelta::minutes(30);
/// Files that are missing from longer ago no longer count as overdue.
const WATCHED_DAYS: u64 = 7;
const LISTED_DAYS: usize = 31;

pub struct Progress {
    pub feed: Feed,
    logged: BTreeMap<Period, Ingested>,
    now: DateTime<Utc>,
}

impl Progress {
    pub async fn read(lake: &Lake, feed: Feed) -> Result<Self> {
        Ok(Self {
            logged: feed.logged(lake).await?,
            feed,
            now: lake.env().clock.now(),
        })
    }

    /// The feed's local dates up to today, oldest first.
    pub fn last_days(&self, days: u64) -> impl Iterator<Item = BatchDate> {
        let today = self.now.with_timezone(&self.feed.time_zone).date_naive();
        (0..days)
            .rev()
            .map(move |ago| BatchDate(today - Days::new(ago)))
    }

    pub fn day(&self, date: BatchDate) -> FeedDay {
        let periods = self
            .feed
            .file
            .periods_on(date, self.feed.time_zone)
            .into_iter();
        let (loaded, missing): (Vec<_>, Vec<_>) =
            periods.partition(|period| self.logged.contains_key(period));
        let rows: i64 = loaded
            .iter()
            .map(|period| self.logged[period].expected_record_count)
            .sum();
        FeedDay {
            date: date.to_string(),
            rows: count(rows),
            loaded: loaded.iter().map(Period::to_string).collect(),
            overdue: missing
                .iter()
                .filter(|period| self.is_due(period))
                .map(Period::to_string)
                .collect(),
        }
    }

    /// Nothing is expected from before the feed's first file.
    fn is_due(&self, period: &Period) -> bool {
        let feed_had_begun = self
            .logged
            .keys()
            .next()
            .is_some_and(|first| first < period);
        feed_had_begun && period.instants(self.feed.time_zone).end + OVERDUE_AFTER < self.now
    }

    pub fn state(&self) -> FeedState {
        let loaded_dates = self.logged.keys().rev().map(|period| period.date).dedup();
        FeedState {
            name: self.feed.name.clone(),
            error: String::new(),
            file_pattern: self.feed.file.text.clone(),
            time_zone: self.feed.time_zone.name().into(),
            table: self.feed.raw_table().name,
            newest_batch: self
                .logged
                .keys()
                .next_back()
                .map(Period::to_string)
                .unwrap_or_default(),
            overdue: self
                .last_days(WATCHED_DAYS)
                .flat_map(|date| self.day(date).overdue)
                .collect(),
            days: loaded_dates
                .take(LISTED_DAYS)
                .map(|date| self.day(date))
                .collect(),
        }
    }
}
