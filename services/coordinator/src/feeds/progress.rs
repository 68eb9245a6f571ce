//! What is loaded of a feed and what is late, at one moment.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Days, TimeDelta, Utc};
use itertools::Itertools;
use seongbun_feed::{Feed, Period};
use seongbun_proto::coordinator::v1::{Arrival, Fate, FeedDay, FeedState};
use seongbun_runtime::{BatchDate, Result, count};
use seongbun_tables::Ingested;

use super::arrivals;
use crate::coordinator::Coordinator;

/// How long after the end of its period a file is late.
const OVERDUE_AFTER: TimeDelta = TimeDelta::minutes(30);
/// Files that are missing from longer ago no longer count as overdue.
const WATCHED_DAYS: u64 = 7;
const LISTED_DAYS: usize = 31;
const LISTED_ARRIVALS: usize = 200;

pub struct Progress {
    pub feed: Feed,
    logged: BTreeMap<Period, Ingested>,
    /// Newest first.
    arrivals: Vec<Arrival>,
    last_fates: BTreeMap<Period, Fate>,
    now: DateTime<Utc>,
}

impl Progress {
    /// What is loaded is known from the lake, so a ledger that is down costs only the arrivals.
    pub async fn read(coordinator: &Coordinator, feed: Feed) -> Result<Self> {
        let (logged, arrivals) = futures::join!(
            feed.logged(&coordinator.lake),
            arrivals::of(coordinator, &feed)
        );
        let arrivals = arrivals.unwrap_or_else(|error| {
            tracing::warn!(%error, "the arrivals were not read");
            Vec::new()
        });
        let fates = arrivals.iter().rev();
        let fates =
            fates.filter_map(|arrival| Some((Period::parse(&arrival.batch_id)?, arrival.fate())));
        Ok(Self {
            logged: logged?,
            last_fates: fates.collect(),
            arrivals,
            feed,
            now: coordinator.now(),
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
        let ended_as = |fates: &[Fate]| {
            let of_the_day = self
                .last_fates
                .iter()
                .filter(|(period, _)| period.date == date);
            let found = of_the_day.filter(|(_, fate)| fates.contains(fate));
            found.map(|(period, _)| period.to_string()).collect()
        };
        FeedDay {
            refused: ended_as(&[Fate::Refused, Fate::Failed]),
            in_conflict: ended_as(&[Fate::InConflict]),
            repeated: ended_as(&[Fate::Repeated]),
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

    fn calendar(&self) -> Vec<FeedDay> {
        let periods = self.logged.keys().chain(self.last_fates.keys());
        let with_files: BTreeSet<BatchDate> = periods.map(|period| period.date).collect();
        let Some(first) = with_files.first() else {
            return Vec::new();
        };
        let today = BatchDate(self.now.with_timezone(&self.feed.time_zone).date_naive());
        let newest = with_files.range(..=today).next_back().copied();
        let month_up_to = |last: BatchDate| {
            (0..LISTED_DAYS as u64).map(move |ago| BatchDate(last.0 - Days::new(ago)))
        };
        let dates: BTreeSet<BatchDate> = (newest.into_iter().chain([today]))
            .flat_map(month_up_to)
            .filter(|date| date >= first)
            .chain(with_files.iter().rev().take(LISTED_DAYS).copied())
            .collect();
        dates.into_iter().rev().map(|date| self.day(date)).collect()
    }

    pub fn state(&self) -> FeedState {
        let loaded_dates = self.logged.keys().rev().map(|period| period.date).dedup();
        FeedState {
            calendar: self.calendar(),
            arrivals: self
                .arrivals
                .iter()
                .take(LISTED_ARRIVALS)
                .cloned()
                .collect(),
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
