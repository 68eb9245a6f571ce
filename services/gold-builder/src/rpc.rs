//! The gRPC service.

use seongbun_feed::Feed;
use seongbun_lake::tables::{CHANGE_LOG, FREQUENCY, MART, TRENDS};
use seongbun_lake::{Change, Filter, Lake, TableDef};
use seongbun_proto::common::v1::*;
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderService;
use seongbun_proto::gold_builder::v1::*;
use seongbun_runtime::{BatchDate, Channel, Epoch, Rpc};
use tonic::Request;

use crate::{build, rollup, trends};

static TABLES: [&TableDef; 3] = [&CHANGE_LOG, &FREQUENCY, &MART];

pub struct Service {
    pub lake: Lake,
    pub normalizer: Option<Channel>,
}

#[tonic::async_trait]
impl GoldBuilderService for Service {
    async fn build(&self, request: Request<BuildRequest>) -> Rpc<BuildResponse> {
        let lake = self.lake.clone();
        let BuildRequest {
            epoch,
            keep_mapping,
        } = request.into_inner();
        let normalizer = self.normalizer.clone();
        let work = async move {
            let built = build::build(&lake, normalizer, Epoch::new(epoch), keep_mapping).await?;
            // The trends name Silver's products. The collector's next call mends them if this fails.
            if epoch != 0
                && let Err(error) = trends::build(&lake).await
            {
                tracing::warn!(%error, "the trends were not built");
            }
            Ok(built)
        };
        self.lake.env().detached(work).await
    }

    async fn roll_up(&self, request: Request<RollUpRequest>) -> Rpc<RollUpResponse> {
        let lake = self.lake.clone();
        self.lake
            .env()
            .detached(async move { rollup::roll_up(&lake, request.into_inner()).await })
            .await
    }

    async fn build_trends(&self, _: Request<BuildTrendsRequest>) -> Rpc<BuildTrendsResponse> {
        let lake = self.lake.clone();
        self.lake
            .env()
            .detached(async move {
                Ok(BuildTrendsResponse {
                    had_work: trends::build(&lake).await?,
                })
            })
            .await
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        self.lake
            .claim(&TABLES, Epoch::required(request.into_inner().epoch)?)
            .await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let RollbackRequest { epoch, to } = request.into_inner();
        let to = BatchDate::parse("to", &to)?;
        let mut response = RollbackResponse::default();
        let mut changes = Vec::new();
        for def in [&CHANGE_LOG, &FREQUENCY] {
            changes.extend(
                self.lake
                    .removal(def, Filter::after(to), &mut response)
                    .await?,
            );
        }
        self.lake
            .removal(&MART, Filter::after(to), &mut response)
            .await?;
        if let Some(epoch) = Epoch::new(epoch) {
            changes.push(Change::back_to(&self.lake.require(&MART).await?, to)?);
            self.lake.commit(Some(epoch), changes).await?;
        }
        Ok(response.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let request = request.into_inner();
        let feeds = Feed::usable(&self.lake).await?;
        let apart: Vec<_> = feeds
            .iter()
            .filter_map(|feed| feed.rollup_table(&[]))
            .chain([&TRENDS])
            .collect();
        let mut response = self.lake.maintain(&TABLES, &[], request.clone()).await?;
        response
            .tables
            .extend(self.lake.maintain_apart(&apart, &request).await?);
        Ok(response.into())
    }
}
