//! The gRPC service.

use seongbun_feed::Feed;
use seongbun_lake::tables::{EXCLUSIONS, INGEST_LOG};
use seongbun_lake::{Filter, Lake};
use seongbun_proto::common::v1::*;
use seongbun_proto::ingest_gate::v1::ingest_gate_service_server::IngestGateService;
use seongbun_proto::ingest_gate::v1::*;
use seongbun_runtime::{BatchDate, Epoch, Rpc};
use tonic::{Request, Streaming};

use crate::{admit, exclusions, feed, guard, import, staging};

pub struct Service(pub Lake);

#[tonic::async_trait]
impl IngestGateService for Service {
    async fn admit(&self, request: Request<AdmitRequest>) -> Rpc<AdmitResponse> {
        Ok(admit::admit(&self.0, request.into_inner()).await?.into())
    }

    async fn mark_published(
        &self,
        request: Request<MarkPublishedRequest>,
    ) -> Rpc<MarkPublishedResponse> {
        let lake = self.0.clone();
        let request = request.into_inner();
        let date = BatchDate::parse("batch_date", &request.batch_date)?;
        let work = async move {
            let decision = staging::decision(&lake, &request.decision_id).await?;
            Ok(MarkPublishedResponse {
                had_work: guard::log(&lake, Epoch::new(request.epoch), date, decision).await?,
            })
        };
        self.0.env().detached(work).await
    }

    async fn get_decision(&self, request: Request<GetDecisionRequest>) -> Rpc<Decision> {
        Ok(
            staging::decision(&self.0, &request.into_inner().decision_id)
                .await?
                .into(),
        )
    }

    async fn exclude(&self, request: Request<ExcludeRequest>) -> Rpc<ExcludeResponse> {
        Ok(exclusions::change(&self.0, request.into_inner())
            .await?
            .into())
    }

    async fn import_products(
        &self,
        request: Request<ImportProductsRequest>,
    ) -> Rpc<ImportProductsResponse> {
        Ok(import::import(&self.0, request.into_inner()).await?.into())
    }

    async fn load_feed_file(&self, request: Request<Streaming<FeedChunk>>) -> Rpc<FeedFile> {
        let lake = self.0.clone();
        let received = feed::receive(&self.0, request.into_inner()).await?;
        self.0
            .env()
            .detached(async move { feed::load(&lake, received).await })
            .await
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        self.0
            .claim(&[&INGEST_LOG], Epoch::required(request.into_inner().epoch)?)
            .await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let RollbackRequest { epoch, to } = request.into_inner();
        let mut response = RollbackResponse::default();
        let later = Filter::after(BatchDate::parse("to", &to)?);
        let changes = self.0.removal(&INGEST_LOG, later, &mut response).await?;
        if let Some(epoch) = Epoch::new(epoch) {
            self.0
                .commit(Some(epoch), changes.into_iter().collect())
                .await?;
        }
        Ok(response.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let request = request.into_inner();
        let folders = [staging::LISTINGS, staging::DECISIONS];
        let raw: Vec<_> = Feed::usable(&self.0)
            .await?
            .iter()
            .map(Feed::raw_table)
            .collect();
        let mut response = self
            .0
            .maintain(&[&INGEST_LOG, &EXCLUSIONS], &folders, request.clone())
            .await?;
        response
            .tables
            .extend(self.0.maintain_apart(&raw, &request).await?);
        Ok(response.into())
    }
}
