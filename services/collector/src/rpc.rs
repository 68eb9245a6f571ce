//! The gRPC service.

use std::sync::Arc;

use seongbun_proto::collector::v1::collector_service_server::CollectorService;
use seongbun_proto::collector::v1::{
    AddSourceRequest, CollectRequest, ListSourcesRequest, ListSourcesResponse, ReparseRequest,
    ReparseResponse, SetSourceRequest, Snapshot, Source,
};
use seongbun_proto::common::v1::{MaintainRequest, MaintainResponse};
use seongbun_runtime::{Conflict, Kind, Result, Rpc};
use seongbun_tables::TREND_MENTIONS;
use seongbun_tables::maintenance::Maintenance;
use tonic::Request;

use crate::collector::Collector;
use crate::schedule::{held_until, state};
use crate::scrapers;
use crate::stored::stamp;

pub struct Service {
    pub collector: Arc<Collector>,
}

impl Collector {
    pub async fn list(&self) -> Result<Vec<Source>> {
        let mut sources = self.database.sources().await?;
        for source in &mut sources {
            source.last = self.database.newest(&source.name).await?;
            let now = self.lake.env().clock.now();
            source.set_state(state(source, now));
            if held_until(source, now).is_none() {
                source.not_before.clear();
            }
        }
        Ok(sources)
    }

    async fn collect_now(&self, name: &str) -> Result<Snapshot> {
        let source = self.database.source(name).await?;
        let now = self.lake.env().clock.now();
        if let Some(until) = held_until(&source, now) {
            return Err(Kind::Refused.error(format!(
                "the site of {name} asked for a wait until {}",
                stamp(until)
            )));
        }
        if !self.database.claim_turn(&source, &stamp(now)).await? {
            return Err(Conflict::LeaseHeld.error(format!("{name} is being collected just now")));
        }
        self.collect(&source, now).await
    }
}

#[tonic::async_trait]
impl CollectorService for Service {
    async fn list_sources(&self, _: Request<ListSourcesRequest>) -> Rpc<ListSourcesResponse> {
        Ok(ListSourcesResponse {
            sources: self.collector.list().await?,
        }
        .into())
    }

    async fn add_source(&self, request: Request<AddSourceRequest>) -> Rpc<Source> {
        let source = request.into_inner().source.unwrap_or_default();
        scrapers::check(&source)?;
        if !self.collector.database.add(&source).await? {
            return Err(Kind::Refused
                .error(format!(
                    "{} exists: change it with `seongbun sources set`",
                    source.name
                ))
                .into());
        }
        Ok(self.collector.database.source(&source.name).await?.into())
    }

    async fn set_source(&self, request: Request<SetSourceRequest>) -> Rpc<Source> {
        let request = request.into_inner();
        let before = self.collector.database.source(&request.name).await?;
        let mut source = Source {
            kind: request.kind.clone().unwrap_or(before.kind),
            url: request.url.clone().unwrap_or(before.url),
            is_active: request.is_active.unwrap_or(before.is_active),
            collect_interval_minutes: request
                .collect_interval_minutes
                .unwrap_or(before.collect_interval_minutes),
            ..before
        };
        source.options.extend(request.options.clone());
        source.options.retain(|_, value| !value.is_empty());
        // A row that SQL has broken can always be switched off.
        if request
            != (SetSourceRequest {
                name: request.name.clone(),
                is_active: Some(false),
                ..Default::default()
            })
        {
            scrapers::check(&source)?;
        }
        self.collector.database.set(&request, &source).await?;
        Ok(source.into())
    }

    async fn collect(&self, request: Request<CollectRequest>) -> Rpc<Snapshot> {
        let collector = self.collector.clone();
        self.collector
            .lake
            .env()
            .detached(async move { collector.collect_now(&request.into_inner().name).await })
            .await
    }

    async fn reparse(&self, request: Request<ReparseRequest>) -> Rpc<ReparseResponse> {
        let collector = self.collector.clone();
        self.collector
            .lake
            .env()
            .detached(async move { collector.reparse(request.into_inner()).await })
            .await
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.collector.lake, request.into_inner());
        maintenance
            .tables_with_own_lease(&[&TREND_MENTIONS])
            .await?;
        Ok(maintenance.into_response().into())
    }
}
