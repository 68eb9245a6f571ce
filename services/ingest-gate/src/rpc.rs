//! The gRPC service.

use seongbun_feed::Feed;
use seongbun_lake::{Filter, Lake, TableDef};
use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse, RollbackRequest,
    RollbackResponse,
};
use seongbun_proto::ingest_gate::v1::ingest_gate_service_server::IngestGateService;
use seongbun_proto::ingest_gate::v1::{
    AdmitRequest, AdmitResponse, Decision, ExcludeRequest, ExcludeResponse, FeedChunk, FeedFile,
    GetDecisionRequest, ImportProductsRequest, ImportProductsResponse, MarkPublishedRequest,
    MarkPublishedResponse, SpreadAdmitResponse,
};
use seongbun_runtime::{BatchDate, Epoch, Mode, Rpc};
use seongbun_spread::Steps;
use seongbun_tables::maintenance::Maintenance;
use seongbun_tables::rollback::Rollback;
use seongbun_tables::{EXCLUSIONS, INGEST_LOG};
use tonic::{Request, Streaming};

use crate::{admit, earlier, exclusions, feed, guard, import, staging};

pub struct Service {
    pub lake: Lake,
}

#[tonic::async_trait]
impl IngestGateService for Service {
    type SpreadAdmitStream = Steps<SpreadAdmitResponse>;

    async fn admit(&self, request: Request<AdmitRequest>) -> Rpc<AdmitResponse> {
        Ok(admit::admit(&self.lake, request.into_inner(), None)
            .await?
            .into())
    }

    async fn spread_admit(
        &self,
        call: Request<Streaming<AdmitRequest>>,
    ) -> Rpc<Self::SpreadAdmitStream> {
        let lake = self.lake.clone();
        let work = |request, executors| async move {
            admit::admit(&lake, request, Some(&executors)).await
        };
        let reply = |round, result| SpreadAdmitResponse { round, result };
        seongbun_spread::serve(&self.lake, call, work, reply).await
    }

    async fn mark_published(
        &self,
        request: Request<MarkPublishedRequest>,
    ) -> Rpc<MarkPublishedResponse> {
        let lake = self.lake.clone();
        let request = request.into_inner();
        let date = BatchDate::parse("batch_date", &request.batch_date)?;
        let work = async move {
            let decision = staging::decision(&lake, &request.decision_id).await?;
            let had_work = guard::log(&lake, Mode::of(request.epoch), date, decision).await?;
            Ok(MarkPublishedResponse { had_work })
        };
        self.lake.env().detached(work).await
    }

    async fn get_decision(&self, request: Request<GetDecisionRequest>) -> Rpc<Decision> {
        Ok(
            staging::decision(&self.lake, &request.into_inner().decision_id)
                .await?
                .into(),
        )
    }

    async fn exclude(&self, request: Request<ExcludeRequest>) -> Rpc<ExcludeResponse> {
        Ok(exclusions::change(&self.lake, request.into_inner())
            .await?
            .into())
    }

    async fn import_products(
        &self,
        request: Request<ImportProductsRequest>,
    ) -> Rpc<ImportProductsResponse> {
        Ok(import::import(&self.lake, request.into_inner())
            .await?
            .into())
    }

    async fn load_feed_file(&self, request: Request<Streaming<FeedChunk>>) -> Rpc<FeedFile> {
        let lake = self.lake.clone();
        let received = feed::receive(&self.lake, request.into_inner()).await?;
        self.lake
            .env()
            .detached(async move { feed::load(&lake, received).await })
            .await
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.lake.fenced(epoch).claim(&[&INGEST_LOG]).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let request = request.into_inner();
        let to = BatchDate::parse("to", &request.to)?;
        let mut rollback = Rollback::new(&self.lake, to);
        rollback.remove(&INGEST_LOG, Filter::after(to)).await?;
        Ok(rollback.finish(Mode::of(request.epoch)).await?.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let raw_tables: Vec<TableDef> = Feed::usable(&self.lake)
            .await?
            .iter()
            .map(Feed::raw_table)
            .collect();
        let mut request = request.into_inner();
        request
            .keep_staged
            .extend(earlier::staged_files(&self.lake).await?);
        let mut maintenance = Maintenance::new(&self.lake, request);
        maintenance.tables(&[&INGEST_LOG, &EXCLUSIONS]).await?;
        maintenance.staging(staging::LISTINGS).await?;
        maintenance.staging(staging::DECISIONS).await?;
        maintenance
            .tables_with_own_lease(&Vec::from_iter(&raw_tables))
            .await?;
        Ok(maintenance.into_response().into())
    }
}
