//! Feeds: has the gate load a file, Gold follow it, and the metrics say what is loaded and late.

mod arrivals;
mod progress;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use futures::{StreamExt, stream};
use seongbun_feed::{Feed, Period};
use seongbun_lake::Lake;
use seongbun_proto::common::v1::File;
use seongbun_proto::coordinator::v1::feed_service_server::FeedService;
use seongbun_proto::coordinator::v1::{
    CheckFeedRequest, FeedState, GenerateFileRequest, IngestFileResponse, ListFeedsRequest,
    ListFeedsResponse,
};
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::gold_builder::v1::{RollUpRequest, RollUpResponse};
use seongbun_proto::ingest_gate::v1::FeedChunk;
use seongbun_runtime::{BatchDate, Context, Error, Result, Rpc, count};
use seongbun_tables::stages::FEED_PREFIX;
use tonic::{Request, Streaming};

use self::progress::Progress;
use crate::coordinator::Coordinator;
use crate::peers::reply;
use crate::post_publish::metrics_request;

const CHECK_EVERY: Duration = Duration::from_secs(60);
/// A check brings the metrics of today and yesterday up to date.
const CHECKED_DAYS: u64 = 2;
/// Of a file's name, as it is recorded.
const MAX_NAME_CHARS: usize = 255;

#[derive(Clone)]
pub struct Service {
    coordinator: Arc<Coordinator>,
}

impl Service {
    pub fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator }
    }

    fn lake(&self) -> &Lake {
        &self.coordinator.lake
    }

    pub async fn keep_checking(self) {
        loop {
            if let Err(error) = self.check_all().await {
                tracing::warn!(%error, "the feeds were not checked");
            }
            tokio::time::sleep(CHECK_EVERY).await;
        }
    }

    /// One feed's fault does not keep the others from being checked.
    async fn check_all(&self) -> Result<()> {
        for (name, feed) in Feed::all(self.lake()).await? {
            if let Err(error) = async { self.check(feed?).await }.await {
                tracing::warn!(feed = name, %error, "the feed was not checked");
            }
        }
        Ok(())
    }

    async fn check(&self, feed: Feed) -> Result<FeedState> {
        let progress = Progress::read(&self.coordinator, feed).await?;
        let state = progress.state();
        self.lake()
            .env()
            .metrics
            .overdue(&state.name, count(state.overdue.len()));
        for date in progress.last_days(CHECKED_DAYS) {
            self.record_day(&progress, date).await?;
        }
        Ok(state)
    }

    /// It writes nothing when the metrics say so already.
    async fn record_day(&self, progress: &Progress, date: BatchDate) -> Result<()> {
        let day = progress.day(date);
        if day.loaded.is_empty() && day.overdue.is_empty() {
            return Ok(());
        }
        let metrics = BTreeMap::from([
            ("files_loaded".to_owned(), count(day.loaded.len()).into()),
            ("files_overdue".to_owned(), count(day.overdue.len()).into()),
            ("rows_loaded".to_owned(), day.rows.into()),
        ]);
        let stage = format!("{FEED_PREFIX}{}", progress.feed.name);
        let job = format!("{stage}_{date}");
        let request = RecordRequest {
            unfenced: true,
            ..metrics_request(date, &stage, &job, &progress.feed.raw_table(), &metrics)
        };
        reply(self.coordinator.peers.dq().record(request)).await?;
        Ok(())
    }

    /// Builds a day's rollup again, if it has one that its files have outrun.
    async fn refresh_rollup(&self, feed: String, date: String) -> Result<Option<RollUpResponse>> {
        let request = RollUpRequest {
            feed,
            date,
            only_if_built: true,
        };
        let rollup = reply(self.coordinator.peers.gold().roll_up(request)).await?;
        Ok(rollup.had_work.then_some(rollup))
    }

    async fn ingest(self, mut chunks: Streaming<FeedChunk>) -> Result<IngestFileResponse> {
        let first = chunks.message().await?.unwrap_or_default();
        let feed = Feed::named(self.lake(), &first.feed).await?;
        // A stream that breaks off has no last piece, which the gate refuses.
        let rest = tokio_stream::StreamExt::map_while(chunks, Result::ok);
        let name = first.file_name.chars().take(MAX_NAME_CHARS).collect();
        let mut gate = self.coordinator.peers.gate();
        let mut loaded = reply(gate.load_feed_file(stream::iter([first]).chain(rest))).await;
        if let Err(error) = arrivals::record(&self.coordinator, &feed, name, &loaded).await
            && let Ok(file) = &mut loaded
        {
            file.warnings
                .push(format!("its arrival is not on record: {error}"));
        }
        let file = loaded?;

        // This also follows a file that was skipped, so that a rerun finishes what a crash left.
        let rollup = self
            .follow_load(feed, BatchDate::parse("date", &file.date)?)
            .await
            .context(format!(
                "{} is loaded, but its rollup or metrics are behind",
                file.batch_id
            ))?;
        Ok(IngestFileResponse {
            file: Some(file),
            rollup,
        })
    }

    async fn follow_load(&self, feed: Feed, date: BatchDate) -> Result<Option<RollUpResponse>> {
        let rollup = self
            .refresh_rollup(feed.name.clone(), date.to_string())
            .await?;
        self.record_day(&Progress::read(&self.coordinator, feed).await?, date)
            .await?;
        Ok(rollup)
    }
}

/// The period that a batch id names, or with none the last one that has ended.
fn period_to_generate(feed: &Feed, batch_id: &str, now: DateTime<Utc>) -> Result<Period> {
    let (length, format, example) = if feed.file.is_hourly() {
        (TimeDelta::hours(1), "%Y%m%d_%H", "20261201_09")
    } else {
        (TimeDelta::days(1), "%Y%m%d", "20261201")
    };
    let last = (now - length)
        .with_timezone(&feed.time_zone)
        .format(format)
        .to_string();
    Period::parse(if batch_id.is_empty() { &last } else { batch_id })
        .filter(|period| period.hour.is_some() == feed.file.is_hourly())
        .ok_or_else(|| {
            Error::field(
                "batch_id",
                format!("for {}, write it like {example}", feed.name),
            )
        })
}

#[tonic::async_trait]
impl FeedService for Service {
    async fn list_feeds(&self, _: Request<ListFeedsRequest>) -> Rpc<ListFeedsResponse> {
        let mut feeds = Vec::new();
        for (name, feed) in Feed::all(self.lake()).await? {
            feeds.push(match feed {
                Ok(feed) => Progress::read(&self.coordinator, feed).await?.state(),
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
        let request = request.into_inner();
        let feed = Feed::named(self.lake(), &request.feed).await?;
        let period = period_to_generate(&feed, &request.batch_id, self.coordinator.now())?;
        let file = File {
            name: feed.file.name_of(period),
            content: feed.generate(period, request.seed)?,
            encoding: feed.encoding,
        };
        Ok(file.into())
    }

    async fn ingest_file(&self, request: Request<Streaming<FeedChunk>>) -> Rpc<IngestFileResponse> {
        self.lake()
            .env()
            .detached(self.clone().ingest(request.into_inner()))
            .await
    }

    async fn roll_up(&self, request: Request<RollUpRequest>) -> Rpc<RollUpResponse> {
        let request = request.into_inner();
        let rollup = reply(self.coordinator.peers.gold().roll_up(request.clone())).await?;
        // A file that was loaded meanwhile may have found no rollup to refresh yet.
        let refreshed = self.refresh_rollup(request.feed, request.date).await?;
        Ok(refreshed.unwrap_or(rollup).into())
    }

    async fn check_feed(&self, request: Request<CheckFeedRequest>) -> Rpc<FeedState> {
        let feed = Feed::named(self.lake(), &request.into_inner().feed).await?;
        Ok(self.check(feed).await?.into())
    }
}
