//! Feeds: has the gate load a file, Gold follow it, and the metrics say what is loaded and what is late.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Days, TimeDelta, Utc};
use futures::StreamExt;
use itertools::Itertools;
use seongbun_feed::{Feed, Period};
use seongbun_lake::tables::Ingested;
use seongbun_proto::common::v1::File;
use seongbun_proto::coordinator::v1::feed_service_server::FeedService;
use seongbun_proto::coordinator::v1::*;
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::gold_builder::v1::{RollUpRequest, RollUpResponse};
use seongbun_proto::ingest_gate::v1::FeedChunk;
use seongbun_runtime::{BatchDate, Context, Error, Result, Rpc, count};
use tonic::{Request, Streaming};

use crate::Coordinator;
use crate::peers::reply;
use crate::settle::metrics_of;

const OVERDUE_AFTER: TimeDelta = TimeDelta::minutes(30);
const WATCHED_DAYS: u64 = 7;
const LISTED_DAYS: usize = 31;
const CHECK_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Service(pub(crate) Arc<Coordinator>);

/// What is loaded of a feed, at one moment.
struct Progress {
    feed: Feed,
    logged: BTreeMap<Period, Ingested>,
    now: DateTime<Utc>,
}

impl Progress {
    /// Oldest first.
    fn last_days(&self, days: u64) -> impl Iterator<Item = BatchDate> {
        let today = self.now.with_timezone(&self.feed.time_zone).date_naive();
        (0..days)
            .rev()
            .map(move |ago| BatchDate(today - Days::new(ago)))
    }

    /// Nothing is expected from before the feed's first file.
    fn day(&self, date: BatchDate) -> FeedDay {
        let zone = self.feed.time_zone;
        let first = self.logged.keys().next();
        let periods = self.feed.file.periods_on(date, zone).into_iter();
        let (loaded, missing): (Vec<_>, Vec<_>) =
            periods.partition(|period| self.logged.contains_key(period));
        let is_late = |period: &&Period| {
            first.is_some_and(|first| first < period)
                && period.instants(zone).end + OVERDUE_AFTER < self.now
        };
        FeedDay {
            date: date.to_string(),
            rows: count(
                loaded
                    .iter()
                    .map(|period| self.logged[period].expected_record_count)
                    .sum::<i64>(),
            ),
            loaded: loaded.iter().map(Period::to_string).collect(),
            overdue: missing
                .iter()
                .filter(is_late)
                .map(Period::to_string)
                .collect(),
        }
    }

    fn state(&self) -> FeedState {
        let dates = self.logged.keys().rev().map(|period| period.date).dedup();
        FeedState {
            name: self.feed.name.clone(),
            error: String::new(),
            file_pattern: self.feed.file.text.clone(),
            time_zone: self.feed.time_zone.name().into(),
            table: self.feed.raw_table().name.into(),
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
            days: dates.take(LISTED_DAYS).map(|date| self.day(date)).collect(),
        }
    }
}

impl Service {
    async fn progress(&self, feed: Feed) -> Result<Progress> {
        Ok(Progress {
            logged: feed.logged(&self.0.lake).await?,
            feed,
            now: self.0.lake.env().clock.now(),
        })
    }

    /// Writes nothing when the metrics say so already.
    async fn record(&self, progress: &Progress, date: BatchDate) -> Result<()> {
        let day = progress.day(date);
        let stage = format!("feed_{}", progress.feed.name);
        if day.loaded.is_empty() && day.overdue.is_empty() {
            return Ok(());
        }
        let counts = [
            ("files_loaded", count(day.loaded.len())),
            ("files_overdue", count(day.overdue.len())),
            ("rows_loaded", day.rows),
        ];
        let metrics = counts
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.into()))
            .collect();
        let request = metrics_of(
            &day.date,
            &stage,
            &format!("{stage}_{date}"),
            progress.feed.raw_table(),
            &metrics,
        );
        reply(self.0.peers.dq().record(RecordRequest {
            unfenced: true,
            ..request
        }))
        .await
        .map(drop)
    }

    async fn check(&self, feed: Feed) -> Result<FeedState> {
        let progress = self.progress(feed).await?;
        let state = progress.state();
        self.0
            .lake
            .env()
            .metrics
            .overdue(&state.name, count(state.overdue.len()));
        for date in progress.last_days(2) {
            self.record(&progress, date).await?;
        }
        Ok(state)
    }

    pub async fn keep_checking(self) {
        loop {
            let check_all = async {
                for feed in Feed::usable(&self.0.lake).await? {
                    self.check(feed).await?;
                }
                Result::<_>::Ok(())
            };
            if let Err(error) = check_all.await {
                tracing::warn!(%error, "the feeds were not checked");
            }
            tokio::time::sleep(CHECK_EVERY).await;
        }
    }

    /// Builds a day's rollup again, if it has one that its files have outrun.
    async fn refresh(&self, feed: String, date: String) -> Result<Option<RollUpResponse>> {
        let rollup = reply(self.0.peers.gold().roll_up(RollUpRequest {
            feed,
            date,
            only_if_built: true,
        }))
        .await?;
        Ok(rollup.had_work.then_some(rollup))
    }

    /// What follows the load is done after a Skip too, so that a rerun finishes what a crash left.
    async fn ingest(self, mut chunks: Streaming<FeedChunk>) -> Result<IngestFileResponse> {
        let first = chunks.message().await?.unwrap_or_default();
        let feed = Feed::named(&self.0.lake, &first.feed).await?;
        // A stream that breaks off has no last piece, which the gate refuses.
        let chunks = futures::stream::iter([first])
            .chain(tokio_stream::StreamExt::map_while(chunks, Result::ok));
        let file = reply(self.0.peers.gate().load_feed_file(chunks)).await?;
        let follow = async {
            let date = BatchDate::parse("date", &file.date)?;
            let rollup = self.refresh(feed.name.clone(), file.date.clone()).await?;
            self.record(&self.progress(feed).await?, date)
                .await
                .map(|()| rollup)
        };
        let rollup = follow.await.context(format!(
            "{} is loaded, but its rollup or metrics are behind",
            file.batch_id
        ))?;
        Ok(IngestFileResponse {
            file: Some(file),
            rollup,
        })
    }
}

#[tonic::async_trait]
impl FeedService for Service {
    async fn list_feeds(&self, _: Request<ListFeedsRequest>) -> Rpc<ListFeedsResponse> {
        let mut feeds = Vec::new();
        for (name, feed) in Feed::all(&self.0.lake).await? {
            feeds.push(match feed {
                Ok(feed) => self.progress(feed).await?.state(),
                Err(error) => FeedState {
                    name,
                    error: error.message,
                    ..FeedState::default()
                },
            });
        }
        Ok(ListFeedsResponse { feeds }.into())
    }

    async fn generate_file(&self, request: Request<GenerateFileRequest>) -> Rpc<File> {
        let GenerateFileRequest {
            feed,
            batch_id,
            seed,
        } = request.into_inner();
        let feed = Feed::named(&self.0.lake, &feed).await?;
        let (step, form, example) = if feed.file.is_hourly() {
            (1, "%Y%m%d_%H", "20261201_09")
        } else {
            (24, "%Y%m%d", "20261201")
        };
        let last =
            (self.0.lake.env().clock.now() - TimeDelta::hours(step)).with_timezone(&feed.time_zone);
        let period = Period::parse(&if batch_id.is_empty() {
            last.format(form).to_string()
        } else {
            batch_id
        });
        let period = period.filter(|period| period.hour.is_some() == feed.file.is_hourly());
        let period = period.ok_or_else(|| {
            Error::field(
                "batch_id",
                format!("for {}, write it like {example}", feed.name),
            )
        })?;
        Ok(File {
            name: feed.file.name_of(period),
            content: feed.generate(period, seed)?,
            encoding: feed.encoding,
        }
        .into())
    }

    async fn ingest_file(&self, request: Request<Streaming<FeedChunk>>) -> Rpc<IngestFileResponse> {
        self.0
            .lake
            .env()
            .detached(self.clone().ingest(request.into_inner()))
            .await
    }

    async fn roll_up(&self, request: Request<RollUpRequest>) -> Rpc<RollUpResponse> {
        let request = request.into_inner();
        let rollup = reply(self.0.peers.gold().roll_up(request.clone())).await?;
        // A file that was loaded meanwhile may have found no rollup to refresh yet.
        Ok(self
            .refresh(request.feed, request.date)
            .await?
            .unwrap_or(rollup)
            .into())
    }

    async fn check_feed(&self, request: Request<CheckFeedRequest>) -> Rpc<FeedState> {
        Ok(self
            .check(Feed::named(&self.0.lake, &request.into_inner().feed).await?)
            .await?
            .into())
    }
}
