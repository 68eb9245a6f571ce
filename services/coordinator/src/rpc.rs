//! The gRPC service.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use seongbun_proto::common::v1::MaintainResponse;
use seongbun_proto::coordinator::v1::coordinator_service_server::CoordinatorService;
use seongbun_proto::coordinator::v1::spread_batch_request::Step;
use seongbun_proto::coordinator::v1::{
    BackfillRequest, BackfillResponse, CancelBatchRequest, CancelBatchResponse,
    CreateTablesRequest, CreateTablesResponse, GetStatusRequest, GetStatusResponse,
    MaintainRequest, ReconcileRequest, RollbackRequest, RollbackResponse, RunBatchRequest,
    RunBatchResponse, SpreadBatchRequest,
};
use seongbun_proto::graph_sync::v1::{ExportRequest, ExportResponse, SyncResponse};
use seongbun_runtime::{BatchDate, Error, Kind, Result, Rpc};
use tonic::{Request, Response, Status, Streaming};

use crate::attempt::{Attempt, Work};
use crate::batch::Batch;
use crate::coordinator::Coordinator;
use crate::peers::reply;
use crate::request::BatchRequest;
use crate::spark::{Offer, SparkDriver};
use crate::{backfill, rollback, status, upkeep};

type Events = BoxStream<'static, Result<RunBatchResponse, Status>>;

#[derive(Clone)]
pub struct Service {
    coordinator: Arc<Coordinator>,
    running: Arc<Mutex<Vec<Running>>>,
}

/// A batch that this process is running.
#[derive(Clone)]
struct Running {
    request: BatchRequest,
    attempt: Arc<Attempt>,
}

impl Service {
    pub fn new(coordinator: Arc<Coordinator>) -> Self {
        Self {
            coordinator,
            running: Arc::default(),
        }
    }

    fn running(&self) -> MutexGuard<'_, Vec<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The events of the attempt that is running this request, which is started if there is none.
    fn follow(&self, request: RunBatchRequest, spark: Option<SparkDriver>) -> Rpc<Events> {
        let attempt = self.attach_or_start(BatchRequest::parse(request)?, spark);
        let responses = attempt
            .follow()
            .map(|event| Ok(RunBatchResponse { event: Some(event) }));
        Ok(Response::new(responses.boxed()))
    }

    /// Spark never attaches, since only one driver may be given the work. It waits for the lease.
    fn attach_or_start(&self, request: BatchRequest, spark: Option<SparkDriver>) -> Arc<Attempt> {
        let mut running = self.running();
        let same = running
            .iter()
            .find(|other| other.request == request && !other.attempt.cancel.is_cancelled());
        if let Some(same) = same
            && spark.is_none()
        {
            return same.attempt.clone();
        }
        let env = self.coordinator.lake.env();
        let attempt = Arc::new(Attempt::new(env, Work::Batch(request.date)));
        let batch = Running {
            request,
            attempt: attempt.clone(),
        };
        running.push(batch.clone());
        env.spawn(self.clone().run_to_its_end(batch, spark));
        attempt
    }

    async fn run_to_its_end(
        self,
        Running { request, attempt }: Running,
        spark: Option<SparkDriver>,
    ) {
        let batch = Batch {
            coordinator: &self.coordinator,
            request: &request,
            attempt: &attempt,
            spark: spark.as_ref(),
        };
        let result = AssertUnwindSafe(batch.run())
            .catch_unwind()
            .await
            .unwrap_or_else(|_| {
                Err(Kind::Internal.error("the batch hit a bug: see the coordinator's log"))
            });
        attempt.conclude(&result);
        self.running()
            .retain(|other| other.attempt.id != attempt.id);
        attempt.close();
    }

    /// Runs work to its end, even if its caller goes away.
    async fn detached<T, F>(&self, work: impl FnOnce(Arc<Coordinator>) -> F) -> Rpc<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.coordinator
            .lake
            .env()
            .detached(work(self.coordinator.clone()))
            .await
    }
}

#[tonic::async_trait]
impl CoordinatorService for Service {
    type RunBatchStream = Events;
    type SpreadBatchStream = Events;

    async fn run_batch(&self, request: Request<RunBatchRequest>) -> Rpc<Events> {
        self.follow(request.into_inner(), None)
    }

    async fn spread_batch(&self, request: Request<Streaming<SpreadBatchRequest>>) -> Rpc<Events> {
        let mut messages = request.into_inner();
        let first = messages.message().await?.unwrap_or_default();
        let offer = if first.runs_tasks {
            Offer::RunTasks
        } else {
            Offer::Judge
        };
        match first.step {
            Some(Step::Batch(batch)) => self.follow(batch, Some(SparkDriver::new(messages, offer))),
            _ => Err(Error::field("batch", "it must be the first message").into()),
        }
    }

    async fn cancel_batch(&self, request: Request<CancelBatchRequest>) -> Rpc<CancelBatchResponse> {
        let date = BatchDate::parse("batch_date", &request.into_inner().batch_date)?;
        let mut was_running = false;
        for batch in self
            .running()
            .iter()
            .filter(|batch| batch.request.date == date)
        {
            batch.attempt.cancel.cancel();
            was_running = true;
        }
        Ok(CancelBatchResponse { was_running }.into())
    }

    async fn backfill(&self, request: Request<BackfillRequest>) -> Rpc<BackfillResponse> {
        let request = request.into_inner();
        self.detached(|coordinator| async move { backfill::backfill(&coordinator, request).await })
            .await
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        let request = request.into_inner();
        self.detached(|coordinator| async move { rollback::roll_back(&coordinator, request).await })
            .await
    }

    async fn reconcile(&self, request: Request<ReconcileRequest>) -> Rpc<SyncResponse> {
        let request = request.into_inner();
        self.detached(|coordinator| async move { upkeep::reconcile(&coordinator, request).await })
            .await
    }

    async fn export_graph(&self, request: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(
            reply(self.coordinator.peers.graph().export(request.into_inner()))
                .await?
                .into(),
        )
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let request = request.into_inner();
        self.detached(|coordinator| async move { upkeep::maintain(&coordinator, request).await })
            .await
    }

    async fn create_tables(&self, _: Request<CreateTablesRequest>) -> Rpc<CreateTablesResponse> {
        self.detached(|coordinator| async move { upkeep::create_tables(&coordinator).await })
            .await
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Rpc<GetStatusResponse> {
        Ok(status::status(&self.coordinator, request.into_inner())
            .await?
            .into())
    }
}
