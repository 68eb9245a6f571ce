//! The gRPC service.

use seongbun_proto::dq_api::v1::catalogue_service_server::CatalogueService;
use seongbun_proto::dq_api::v1::{
    CompareRequest, Comparison, FindRequest, FindSimilarRequest, Found, GetIngredientRequest,
    IngredientReport, ListReformulationsRequest, ListRisingRequest, Reformulations, Rising,
    Similar,
};
use seongbun_runtime::Rpc;
use tonic::Request;

use super::questions::Catalogue;

#[tonic::async_trait]
impl CatalogueService for Catalogue {
    async fn find(&self, request: Request<FindRequest>) -> Rpc<Found> {
        Ok(self.found(request.into_inner()).await?.into())
    }

    async fn find_similar(&self, request: Request<FindSimilarRequest>) -> Rpc<Similar> {
        Ok(self.similar(request.into_inner()).await?.into())
    }

    async fn compare(&self, request: Request<CompareRequest>) -> Rpc<Comparison> {
        Ok(self.comparison(request.into_inner()).await?.into())
    }

    async fn get_ingredient(
        &self,
        request: Request<GetIngredientRequest>,
    ) -> Rpc<IngredientReport> {
        Ok(self.ingredient(request.into_inner()).await?.into())
    }

    async fn list_rising(&self, request: Request<ListRisingRequest>) -> Rpc<Rising> {
        Ok(self.rising(request.into_inner()).await?.into())
    }

    async fn list_reformulations(
        &self,
        request: Request<ListReformulationsRequest>,
    ) -> Rpc<Reformulations> {
        Ok(self.reformulations(request.into_inner()).await?.into())
    }
}
