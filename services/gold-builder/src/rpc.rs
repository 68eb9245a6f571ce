//! The gRPC service.

use seongbun_feed::Feed;
use seongbun_lake::{Filter, Lake, TableDef};
use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse, RollbackRequest,
    RollbackResponse,
};
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderService;
use seongbun_proto::gold_builder::v1::{
    BuildRequest, BuildResponse, BuildTrendsRequest, BuildTrendsResponse, RollUpRequest,
    RollUpResponse, SpreadBuildResponse,
};
use seongbun_runtime::{BatchDate, Channel, Epoch, Mode, Result, Rpc};
use seongbun_spread::{Executors, Steps};
use seongbun_tables::maintenance::Maintenance;
use seongbun_tables::rollback::Rollback;
use seongbun_tables::{CHANGE_LOG, FREQUENCY, MART, TRENDS};
use tonic::{Request, Streaming};

use crate::build::{self, Helpers};
use crate::{rollup, trends};

#[derive(Clone)]
pub struct Service {
    pub lake: Lake,
    pub normalizer: Option<Channel>,
}

/// The tables that batches write.
fn batch_tables() -> [&'static TableDef; 3] {
    [&CHANGE_LOG, &FREQUENCY, &MART]
}

impl Service {
    async fn build_gold_and_trends(
        self,
        request: BuildRequest,
        executors: Option<Executors>,
    ) -> Result<BuildResponse> {
        let helpers = Helpers {
            normalizer: self.normalizer,
            executors,
        };
        let built = build::build(&self.lake, helpers, request).await?;
        if Mode::of(request.epoch).writes() {
            // The trends name Silver's products.
            // If this fails, the collector's next call mends them.
            let trends = trends::build(&self.lake).await;
            if let Err(error) = trends {
                tracing::warn!(%error, "the trends were not built");
            }
        }
        Ok(built)
    }
}

#[tonic::async_trait]
impl GoldBuilderService for Service {
    type SpreadBuildStream = Steps<SpreadBuildResponse>;

    async fn build(&self, request: Request<BuildRequest>) -> Rpc<BuildResponse> {
        self.lake
            .env()
            .detached(
                self.clone()
                    .build_gold_and_trends(request.into_inner(), None),
            )
            .await
    }

    async fn spread_build(
        &self,
        call: Request<Streaming<BuildRequest>>,
    ) -> Rpc<Self::SpreadBuildStream> {
        let work = |request, executors| {
            let build = self.clone().build_gold_and_trends(request, Some(executors));
            let detached = self.lake.env().spawn(build);
            async { detached.await? }
        };
        let reply = |round, result| SpreadBuildResponse { round, result };
        seongbun_spread::serve(&self.lake, call, work, reply).await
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
        let work = async move {
            let had_work = trends::build(&lake).await?;
            Ok(BuildTrendsResponse { had_work })
        };
        self.lake.env().detached(work).await
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.lake.fenced(epoch).claim(&batch_tables()).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let request = request.into_inner();
        let to = BatchDate::parse("to", &request.to)?;
        let mut rollback = Rollback::new(&self.lake, to);
        rollback.remove(&CHANGE_LOG, Filter::after(to)).await?;
        rollback.remove(&FREQUENCY, Filter::after(to)).await?;
        rollback.restore(&MART).await?;
        Ok(rollback.finish(Mode::of(request.epoch)).await?.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let feeds = Feed::usable(&self.lake).await?;
        let rollups: Vec<TableDef> = feeds
            .iter()
            .filter_map(|feed| feed.rollup_table(&[]))
            .collect();
        let mut maintenance = Maintenance::new(&self.lake, request.into_inner());
        maintenance.tables(&batch_tables()).await?;
        maintenance
            .tables_with_own_lease(&Vec::from_iter(&rollups))
            .await?;
        maintenance.tables_with_own_lease(&[&TRENDS]).await?;
        Ok(maintenance.into_response().into())
    }
}
