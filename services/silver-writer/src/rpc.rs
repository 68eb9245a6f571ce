//! The gRPC service.

use std::collections::BTreeMap;

use seongbun_lake::tables::{CATEGORY_MASTER, CURRENT, ERROR, HISTORY, Text};
use seongbun_lake::{Change, Filter, Lake, row};
use seongbun_proto::common::v1::*;
use seongbun_proto::silver_writer::v1::silver_writer_service_server::SilverWriterService;
use seongbun_proto::silver_writer::v1::*;
use seongbun_runtime::{BatchDate, Channel, Epoch, Rpc};
use tonic::Request;

use crate::{export, judged, publish, rollback, state};

pub struct Service {
    pub lake: Lake,
    pub normalizer: Channel,
}

row! {
    struct Job {
        batch_job: Text,
    }
}

#[tonic::async_trait]
impl SilverWriterService for Service {
    async fn get_state(&self, _: Request<GetStateRequest>) -> Rpc<State> {
        Ok(state::state(&self.lake).await?.into())
    }

    async fn publish(&self, request: Request<PublishRequest>) -> Rpc<Batch> {
        Ok(
            publish::publish(&self.lake, &self.normalizer, request.into_inner())
                .await?
                .into(),
        )
    }

    async fn judge(&self, request: Request<JudgeRequest>) -> Rpc<JudgeResponse> {
        Ok(
            judged::answer(&self.lake, &self.normalizer, request.into_inner())
                .await?
                .into(),
        )
    }

    async fn export(&self, request: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(
            export::export(&self.lake, Epoch::new(request.into_inner().epoch))
                .await?
                .into(),
        )
    }

    async fn backfill(&self, request: Request<PublishRequest>) -> Rpc<Batch> {
        Ok(
            publish::backfill(&self.lake, &self.normalizer, request.into_inner())
                .await?
                .into(),
        )
    }

    async fn count_history(
        &self,
        request: Request<CountHistoryRequest>,
    ) -> Rpc<CountHistoryResponse> {
        let date = BatchDate::parse("batch_date", &request.into_inner().batch_date)?;
        let Some(history) = self.lake.load(&HISTORY).await? else {
            return Ok(CountHistoryResponse::default().into());
        };
        let add = |rows: &mut BTreeMap<String, u32>, job: Job| {
            *rows.entry(job.batch_job.unwrap_or_default()).or_default() += 1
        };
        Ok(CountHistoryResponse {
            rows: history
                .scan()
                .only(Filter::on(date))
                .fold(BTreeMap::new(), add)
                .await?,
        }
        .into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        state::claim(&self.lake, Epoch::required(request.into_inner().epoch)?).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let RollbackRequest { epoch, to } = request.into_inner();
        let lake = self.lake.clone();
        let to = BatchDate::parse("to", &to)?;
        self.lake
            .env()
            .detached(async move { rollback::rollback(&lake, Epoch::new(epoch), to).await })
            .await
    }

    async fn end_rollback(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.into_inner().epoch)?;
        self.lake
            .commit(
                Some(epoch),
                vec![Change::to(&CURRENT).property(state::ROLLING_BACK, None)],
            )
            .await?;
        Ok(ClaimResponse {}.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        Ok(self
            .lake
            .maintain(
                &[&CURRENT, &HISTORY, &ERROR, &CATEGORY_MASTER],
                &[],
                request.into_inner(),
            )
            .await?
            .into())
    }
}
