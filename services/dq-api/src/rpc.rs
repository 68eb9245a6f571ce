//! The two gRPC services.

use seongbun_proto::collector::v1::{ListSourcesRequest, ListSourcesResponse};
use seongbun_proto::common::v1::{ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse};
use seongbun_proto::coordinator::v1::{ListFeedsRequest, ListFeedsResponse};
use seongbun_proto::dq_api::v1::quality_service_server::QualityService;
use seongbun_proto::dq_api::v1::recorder_service_server::RecorderService;
use seongbun_proto::dq_api::v1::{
    BatchReport, Batches, Changes, ErrorTypes, ExplainRequest, Explanation, Freshness,
    GetBatchRequest, GetErrorTypesRequest, GetFreshnessRequest, GetLatestRequest,
    GetPipelineLagRequest, GetProductHistoryRequest, GetSeriesRequest, Latest, ListBatchesRequest,
    ListChangesRequest, ListProductsRequest, ListRejectionsRequest, ListRowsRequest,
    ListRunsRequest, ListRunsResponse, ListTrendsRequest, ListUnknownPiecesRequest, PipelineLag,
    Products, RecordRequest, RecordResponse, Rejections, Rows, Series, Trends, UnknownPieces,
};
use seongbun_runtime::{Epoch, Rpc};
use seongbun_tables::DQ_METRICS;
use seongbun_tables::maintenance::Maintenance;
use tonic::Request;

use crate::metrics::plain;
use crate::service::Service;
use crate::{queries, record};

#[tonic::async_trait]
impl RecorderService for Service {
    async fn record(&self, request: Request<RecordRequest>) -> Rpc<RecordResponse> {
        let cache = self.cache.clone();
        self.cache
            .lake
            .env()
            .detached(async move { record::record(&cache, request.into_inner()).await })
            .await
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Rpc<ListRunsResponse> {
        let ListRunsRequest { batch_date, run_id } = request.into_inner();
        let runs = self.cache.snapshot().await?.runs(|row| {
            (batch_date.is_empty() || row.batch_date == batch_date)
                && (run_id.is_empty() || plain(&row.run_id) == run_id)
        });
        Ok(ListRunsResponse { runs }.into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.cache.lake.fenced(epoch).claim(&[&DQ_METRICS]).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.cache.lake, request.into_inner());
        maintenance.tables(&[&DQ_METRICS]).await?;
        Ok(maintenance.into_response().into())
    }
}

#[tonic::async_trait]
impl QualityService for Service {
    async fn get_latest(&self, request: Request<GetLatestRequest>) -> Rpc<Latest> {
        Ok(queries::latest(&*self.cache.snapshot().await?, request.into_inner())?.into())
    }

    async fn get_series(&self, request: Request<GetSeriesRequest>) -> Rpc<Series> {
        Ok(queries::series(
            &*self.cache.snapshot().await?,
            request.into_inner(),
            self.now(),
        )?
        .into())
    }

    async fn list_rows(&self, request: Request<ListRowsRequest>) -> Rpc<Rows> {
        Ok(queries::rows(&*self.cache.snapshot().await?, request.into_inner())?.into())
    }

    async fn get_freshness(&self, request: Request<GetFreshnessRequest>) -> Rpc<Freshness> {
        Ok(queries::freshness(
            &*self.cache.snapshot().await?,
            request.into_inner(),
            self.now(),
        )
        .into())
    }

    async fn get_pipeline_lag(&self, _: Request<GetPipelineLagRequest>) -> Rpc<PipelineLag> {
        Ok(queries::pipeline_lag(&*self.cache.snapshot().await?, self.now()).into())
    }

    async fn get_error_types(&self, request: Request<GetErrorTypesRequest>) -> Rpc<ErrorTypes> {
        Ok(queries::error_types(&*self.cache.snapshot().await?, request.into_inner())?.into())
    }

    async fn list_batches(&self, request: Request<ListBatchesRequest>) -> Rpc<Batches> {
        Ok(self.batches(request.into_inner()).await?.into())
    }

    async fn get_batch(&self, request: Request<GetBatchRequest>) -> Rpc<BatchReport> {
        Ok(self.report(request.into_inner()).await?.into())
    }

    async fn list_products(&self, request: Request<ListProductsRequest>) -> Rpc<Products> {
        Ok(self.drill.products(request.into_inner()).await?.into())
    }

    async fn list_rejections(&self, request: Request<ListRejectionsRequest>) -> Rpc<Rejections> {
        Ok(self
            .drill
            .rejections(request.into_inner(), true)
            .await?
            .into())
    }

    async fn list_changes(&self, request: Request<ListChangesRequest>) -> Rpc<Changes> {
        Ok(self.drill.changes(request.into_inner()).await?.into())
    }

    async fn list_unknown_pieces(
        &self,
        request: Request<ListUnknownPiecesRequest>,
    ) -> Rpc<UnknownPieces> {
        Ok(self
            .drill
            .unknown_pieces(request.into_inner())
            .await?
            .into())
    }

    async fn get_product_history(
        &self,
        request: Request<GetProductHistoryRequest>,
    ) -> Rpc<Products> {
        Ok(self
            .drill
            .product_history(request.into_inner())
            .await?
            .into())
    }

    async fn list_feeds(&self, _: Request<ListFeedsRequest>) -> Rpc<ListFeedsResponse> {
        Ok(self.feeds().await?.into())
    }

    async fn list_sources(&self, _: Request<ListSourcesRequest>) -> Rpc<ListSourcesResponse> {
        Ok(self.sources().await?.into())
    }

    async fn list_trends(&self, request: Request<ListTrendsRequest>) -> Rpc<Trends> {
        Ok(self.drill.trends(request.into_inner()).await?.into())
    }

    async fn explain(&self, request: Request<ExplainRequest>) -> Rpc<Explanation> {
        Ok(self.trace(request.into_inner()).await?.into())
    }
}
