//! One attempt at a source: scrape, keep, store.

use chrono::{DateTime, Utc};
use seongbun_proto::collector::v1::{ReparseRequest, ReparseResponse, Snapshot, Source};
use seongbun_runtime::{Context, Kind, Result, blocking};

use crate::collector::Collector;
use crate::database::{FAILED, SUCCESS};
use crate::page::Page;
use crate::scrapers::{self, Parsed};
use crate::stored::{fitted, stamp};

const RAW: &str = "raw.html";
const PARSED: &str = "parsed.json";

async fn parse(source: &Source, page: &Page) -> Result<Parsed> {
    let source = source.clone();
    let page = page.clone();
    blocking(move || scrapers::parse(&source, &page.text()?)).await
}

fn with_result(snapshot: &Snapshot, result: Result<Parsed>) -> Snapshot {
    let (
        status,
        error_message,
        Parsed {
            updated_at,
            keywords,
        },
    ) = match result {
        Ok(parsed) => (SUCCESS, String::new(), parsed),
        Err(error) => (FAILED, fitted(&error.message, 1000), Parsed::default()),
    };
    Snapshot {
        status: status.into(),
        error_message,
        source_updated_at: updated_at,
        keywords,
        ..snapshot.clone()
    }
}

impl Collector {
    /// It fails only when not even a FAILED snapshot can be stored.
    pub async fn collect(&self, source: &Source, now: DateTime<Utc>) -> Result<Snapshot> {
        let mut snapshot = Snapshot {
            id: uuid::Uuid::new_v4().to_string(),
            collected_at: stamp(now),
            ..Snapshot::default()
        };
        let mut content_type = String::new();
        let scraped = async {
            let page = self.fetch(source).await?;
            let folder = format!(
                "data/bronze/trend/{}/{}_{}",
                source.name,
                now.format("%Y-%m-%d/%H%M%S"),
                &snapshot.id[..8]
            );
            if self.keep(&folder, RAW, page.content.clone()).await {
                snapshot.bronze_path = folder;
                content_type = page.content_type.clone();
            }
            parse(source, &page).await
        };
        let scraped = scraped.await;
        let mut snapshot = with_result(&snapshot, scraped);
        self.keep_parsed(&snapshot).await?;
        if let Err(error) = self
            .database
            .store(&source.name, &snapshot, &content_type)
            .await
        {
            snapshot = with_result(&snapshot, Err(error).context("the keywords were not saved"));
            self.database
                .store(&source.name, &snapshot, &content_type)
                .await?;
        }
        match snapshot.status.as_str() {
            SUCCESS => tracing::info!(
                source = source.name,
                keywords = snapshot.keywords.len(),
                "collected"
            ),
            _ => tracing::warn!(
                source = source.name,
                error = snapshot.error_message,
                "a source failed"
            ),
        }
        self.publish().await;
        Ok(snapshot)
    }

    /// A row that SQL wrote has passed no check, so it gets one before anything is fetched.
    async fn fetch(&self, source: &Source) -> Result<Page> {
        scrapers::check(source)?;
        let refusal = match self.fetcher.fetch(&source.url).await {
            Ok(page) => return Ok(page),
            Err(refusal) => refusal,
        };
        if let Some(until) = refusal.retry_after {
            self.database.hold(&source.name, &stamp(until)).await?;
        }
        Err(refusal.error)
    }

    fn location(&self, folder: &str, name: &str) -> String {
        format!("{}/{folder}/{name}", self.lake.env().settings.bucket)
    }

    /// A failure costs a warning, and the attempt goes on.
    async fn keep(&self, folder: &str, name: &str, content: Vec<u8>) -> bool {
        let kept = self
            .lake
            .store()
            .put(&self.location(folder, name), content)
            .await;
        kept.inspect_err(|error| tracing::warn!(%error, "{name} was not kept"))
            .is_ok()
    }

    async fn keep_parsed(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.status == SUCCESS && !snapshot.bronze_path.is_empty() {
            self.keep(
                &snapshot.bronze_path,
                PARSED,
                serde_json::to_vec_pretty(snapshot)?,
            )
            .await;
        }
        Ok(())
    }

    pub async fn reparse(&self, request: ReparseRequest) -> Result<ReparseResponse> {
        let source = self.database.source(&request.name).await?;
        let mut response = ReparseResponse::default();
        let mut kept = self.database.kept(&source.name).await?;
        match request.snapshot_id.as_str() {
            "" => kept.retain(|(snapshot, _)| request.all || snapshot.status == FAILED),
            id => kept.retain(|(snapshot, _)| snapshot.id == id),
        }
        if kept.is_empty() && !request.snapshot_id.is_empty() {
            return Err(Kind::NotFound.error(format!(
                "{} has no kept page of {}",
                source.name, request.snapshot_id
            )));
        }
        for (before, content_type) in kept {
            let parsed = async {
                let content = self
                    .lake
                    .store()
                    .get(&self.location(&before.bronze_path, RAW))
                    .await?
                    .into();
                parse(
                    &source,
                    &Page {
                        content,
                        content_type: content_type.clone(),
                    },
                )
                .await
            };
            let snapshot = with_result(&before, parsed.await);
            if snapshot.status == SUCCESS || before.status == FAILED {
                self.keep_parsed(&snapshot).await?;
                self.database
                    .store(&source.name, &snapshot, &content_type)
                    .await?;
            }
            match snapshot.status.as_str() {
                SUCCESS => response.parsed += 1,
                _ => response
                    .failures
                    .push(format!("{}: {}", snapshot.id, snapshot.error_message)),
            }
        }
        self.publish().await;
        Ok(response)
    }
}
