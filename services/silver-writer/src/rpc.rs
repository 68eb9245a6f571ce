//! The gRPC service.

use std::collections::BTreeMap;

use seongbun_lake::{Fenced, Filter, Lake, row};
use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse, RollbackRequest,
    RollbackResponse,
};
use seongbun_proto::silver_writer::v1::silver_writer_service_server::SilverWriterService;
use seongbun_proto::silver_writer::v1::{
    Batch, CountHistoryRequest, CountHistoryResponse, ExportRequest, ExportResponse,
    GetStateRequest, JudgeRequest, JudgeResponse, ListDatesRequest, ListDatesResponse,
    PublishRequest, SpreadPublishResponse, State,
};
use seongbun_runtime::{BatchDate, Channel, Epoch, Mode, Result, Rpc};
use seongbun_spread::{Executors, ROUNDS, Steps};
use seongbun_tables::maintenance::Maintenance;
use seongbun_tables::{HISTORY, Text};
use tonic::{Request, Streaming};

use crate::refine::Workers;
use crate::request::Publication;
use crate::reuse::READINGS;
use crate::{claim, export, judged, publish, rollback, state};

#[derive(Clone)]
pub struct Service {
    pub lake: Lake,
    pub normalizer: Channel,
}

row! {
    struct Job {
        batch_job: Text,
    }
}

impl Service {
    fn fenced(&self, epoch: u64) -> Result<Fenced> {
        Ok(self.lake.fenced(Epoch::required(epoch)?))
    }

    fn workers<'a>(&'a self, executors: Option<&'a Executors>) -> Workers<'a> {
        Workers {
            lake: &self.lake,
            normalizer: &self.normalizer,
            executors,
        }
    }

    async fn publish_with(
        &self,
        request: PublishRequest,
        executors: Option<&Executors>,
    ) -> Result<Batch> {
        let fenced = self.fenced(request.epoch)?;
        publish::publish(
            &fenced,
            self.workers(executors),
            Publication::parse(request)?,
        )
        .await
    }

    async fn rows_by_job(&self, date: BatchDate) -> Result<BTreeMap<String, u32>> {
        let Some(history) = self.lake.load(&HISTORY).await? else {
            return Ok(BTreeMap::new());
        };
        let add = |rows: &mut BTreeMap<String, u32>, row: Job| {
            *rows.entry(row.batch_job.unwrap_or_default()).or_default() += 1;
        };
        history
            .scan()
            .only(Filter::on(date))
            .fold(BTreeMap::new(), add)
            .await
    }
}

#[tonic::async_trait]
impl SilverWriterService for Service {
    type SpreadPublishStream = Steps<SpreadPublishResponse>;

    async fn get_state(&self, _: Request<GetStateRequest>) -> Rpc<State> {
        Ok(state::describe(&self.lake).await?.into())
    }

    async fn publish(&self, request: Request<PublishRequest>) -> Rpc<Batch> {
        Ok(self.publish_with(request.into_inner(), None).await?.into())
    }

    async fn spread_publish(
        &self,
        call: Request<Streaming<PublishRequest>>,
    ) -> Rpc<Self::SpreadPublishStream> {
        let service = self.clone();
        let work = |request, executors| async move {
            service.publish_with(request, Some(&executors)).await
        };
        let reply = |round, result| SpreadPublishResponse { round, result };
        seongbun_spread::serve(&self.lake, call, work, reply).await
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
            export::export(&self.lake, Mode::of(request.get_ref().epoch))
                .await?
                .into(),
        )
    }

    async fn backfill(&self, request: Request<PublishRequest>) -> Rpc<Batch> {
        let fenced = self.fenced(request.get_ref().epoch)?;
        let publication = Publication::parse(request.into_inner())?;
        Ok(publish::backfill(&fenced, self.workers(None), publication)
            .await?
            .into())
    }

    async fn count_history(
        &self,
        request: Request<CountHistoryRequest>,
    ) -> Rpc<CountHistoryResponse> {
        let date = BatchDate::parse("batch_date", &request.get_ref().batch_date)?;
        Ok(CountHistoryResponse {
            rows: self.rows_by_job(date).await?,
        }
        .into())
    }

    async fn list_dates(&self, request: Request<ListDatesRequest>) -> Rpc<ListDatesResponse> {
        let date = BatchDate::parse_unless_empty("batch_date", &request.get_ref().batch_date)?;
        Ok(state::dates_in_history(&self.lake, date).await?.into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        claim::claim(&self.fenced(request.get_ref().epoch)?).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let mode = Mode::of(request.get_ref().epoch);
        let to = BatchDate::parse("to", &request.get_ref().to)?;
        let lake = self.lake.clone();
        self.lake
            .env()
            .detached(async move { rollback::begin(&lake, mode, to).await })
            .await
    }

    async fn end_rollback(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        rollback::end(&self.fenced(request.get_ref().epoch)?).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.lake, request.into_inner());
        maintenance.tables(&state::own_tables()).await?;
        maintenance.staging(READINGS).await?;
        maintenance.staging(ROUNDS).await?;
        Ok(maintenance.into_response().into())
    }
}
