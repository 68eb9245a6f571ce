//! The gRPC service.

use seongbun_lake::tables::{CHANGE_LOG, FREQUENCY, MART};
use seongbun_lake::{Change, Filter, Lake, TableDef};
use seongbun_proto::common::v1::*;
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderService;
use seongbun_proto::gold_builder::v1::{BuildRequest, BuildResponse};
use seongbun_runtime::{BatchDate, Epoch, Rpc};
use tonic::Request;

static TABLES: [&TableDef; 3] = [&CHANGE_LOG, &FREQUENCY, &MART];

pub struct Service(pub Lake);

#[tonic::async_trait]
impl GoldBuilderService for Service {
    async fn build(&self, request: Request<BuildRequest>) -> Rpc<BuildResponse> {
        let (lake, BuildRequest { epoch, keep_mapping }) = (self.0.clone(), request.into_inner());
        self.0.env().detached(async move { crate::build::build(&lake, Epoch::new(epoch), keep_mapping).await }).await
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        self.0.claim(&TABLES, Epoch::required(request.into_inner().epoch)?).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let RollbackRequest { epoch, to } = request.into_inner();
        let (to, mut response, mut changes) = (BatchDate::parse("to", &to)?, RollbackResponse::default(), Vec::new());
        for def in [&CHANGE_LOG, &FREQUENCY] {
            changes.extend(self.0.removal(def, Filter::after(to), &mut response).await?);
        }
        self.0.removal(&MART, Filter::after(to), &mut response).await?;
        if let Some(epoch) = Epoch::new(epoch) {
            changes.push(Change::back_to(&self.0.require(&MART).await?, to)?);
            self.0.commit(Some(epoch), changes).await?;
        }
        Ok(response.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        Ok(self.0.maintain(&TABLES, &[], request.into_inner()).await?.into())
    }
}
