//! What comes in besides crawls: feeds and sources, as their services tell of them.

use seongbun_proto::collector::v1::collector_service_client::CollectorServiceClient;
use seongbun_proto::collector::v1::{ListSourcesRequest, ListSourcesResponse};
use seongbun_proto::coordinator::v1::feed_service_client::FeedServiceClient;
use seongbun_proto::coordinator::v1::{ListFeedsRequest, ListFeedsResponse};
use seongbun_runtime::{Kind, Result};

use crate::service::Service;

impl Service {
    pub async fn feeds(&self) -> Result<ListFeedsResponse> {
        Ok(FeedServiceClient::new(self.peers.coordinator.clone()?)
            .list_feeds(ListFeedsRequest {})
            .await?
            .into_inner())
    }

    /// A URL may hold a key, so readers see only its host.
    pub async fn sources(&self) -> Result<ListSourcesResponse> {
        let channel = self
            .peers
            .collector
            .clone()
            .map_err(|_| Kind::NotFound.error("no collector is configured"))?;
        let mut list = CollectorServiceClient::new(channel)
            .list_sources(ListSourcesRequest {})
            .await?
            .into_inner();
        for source in &mut list.sources {
            source.url = reqwest::Url::parse(&source.url)
                .map(|url| url.origin().ascii_serialization())
                .unwrap_or_default();
        }
        Ok(list)
    }
}
