//! The gRPC service.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};

use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use seongbun_proto::common::v1::MaintainResponse;
use seongbun_proto::coordinator::v1::coordinator_service_server::CoordinatorService;
use seongbun_proto::coordinator::v1::*;
use seongbun_proto::graph_sync::v1::{ExportRequest, ExportResponse, SyncResponse};
use seongbun_runtime::{BatchDate, Error, Kind, Result, Rpc};
use tonic::{Request, Response, Status, Streaming};

use crate::Coordinator;
use crate::attempt::{Attempt, ending};
use crate::spread::Engine;

type Events = BoxStream<'static, Result<RunBatchResponse, Status>>;

pub struct Service {
    pub(crate) coordinator: Arc<Coordinator>,
    pub running: Arc<Mutex<Vec<Running>>>,
}

pub struct Running {
    request: RunBatchRequest,
    attempt: Arc<Attempt>,
}

/// Two requests for the same work come out equal.
fn normalized(request: RunBatchRequest) -> Result<RunBatchRequest> {
    let all = [
        Stage::Reference,
        Stage::Gate,
        Stage::Silver,
        Stage::Gold,
        Stage::Graph,
    ]
    .map(i32::from);
    let mut stages = BTreeSet::from_iter(
        if request.stages.is_empty() {
            &all[..]
        } else {
            &request.stages
        }
        .iter()
        .copied(),
    );
    if !stages.iter().all(|stage| all.contains(stage)) {
        return Err(Error::field("stages", "one is not a stage"));
    }
    stages.extend(
        stages
            .contains(&Stage::Silver.into())
            .then_some(i32::from(Stage::Gate)),
    );
    let batch_date = BatchDate::parse("batch_date", &request.batch_date)?.to_string();
    Ok(RunBatchRequest {
        batch_date,
        stages: stages.into_iter().collect(),
        ..request
    })
}

impl Service {
    /// The events of the attempt that is running this request, which is started if there is none.
    fn follow(&self, request: RunBatchRequest, engine: Option<Engine>) -> Rpc<Events> {
        let events = self.attach(normalized(request)?, engine).follow();
        Ok(Response::new(
            events
                .map(|event| Ok(RunBatchResponse { event: Some(event) }))
                .boxed(),
        ))
    }

    /// An engine always gets an attempt of its own, which waits for the lease, since only one may be given the work.
    fn attach(&self, request: RunBatchRequest, engine: Option<Engine>) -> Arc<Attempt> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(same) = running.iter().find(|other| {
            engine.is_none() && other.request == request && !other.attempt.cancel.is_cancelled()
        }) {
            return same.attempt.clone();
        }
        let coordinator = self.coordinator.clone();
        let list = self.running.clone();
        let env = self.coordinator.lake.env();
        let attempt = Arc::new(Attempt::new(env, "batch", &request.batch_date));
        running.push(Running {
            request: request.clone(),
            attempt: attempt.clone(),
        });
        let own = attempt.clone();
        env.spawn(async move {
            let result = AssertUnwindSafe(coordinator.run_batch(&own, &request, engine.as_ref()))
                .catch_unwind()
                .await;
            own.conclude(ending(&result.unwrap_or_else(|_| {
                Err(Kind::Internal.error("the batch hit a bug: see the coordinator's log"))
            })));
            list.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .retain(|other| other.attempt.id != own.id);
            own.close();
        });
        attempt
    }

    /// Runs work to its end, even if its caller goes away.
    async fn detached<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Arc<Coordinator>) -> F,
    ) -> Rpc<T> {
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
        let mut steps = request.into_inner();
        match steps.message().await?.and_then(|first| first.step) {
            Some(spread_batch_request::Step::Batch(batch)) => {
                self.follow(batch, Some(Engine(steps.into())))
            }
            _ => Err(Error::field("batch", "it must be the first message").into()),
        }
    }

    async fn cancel_batch(&self, request: Request<CancelBatchRequest>) -> Rpc<CancelBatchResponse> {
        let date = BatchDate::parse("batch_date", &request.into_inner().batch_date)?.to_string();
        let running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let matching: Vec<_> = running
            .iter()
            .filter(|batch| batch.request.batch_date == date)
            .collect();
        matching
            .iter()
            .for_each(|batch| batch.attempt.cancel.cancel());
        Ok(CancelBatchResponse {
            was_running: !matching.is_empty(),
        }
        .into())
    }

    async fn backfill(&self, request: Request<BackfillRequest>) -> Rpc<BackfillResponse> {
        self.detached(|coordinator| async move { coordinator.backfill(request.into_inner()).await })
            .await
    }

    async fn rollback(&self, request: Request<RollbackRequest>) -> Rpc<RollbackResponse> {
        self.detached(|coordinator| async move { coordinator.rollback(request.into_inner()).await })
            .await
    }

    async fn reconcile(&self, request: Request<ReconcileRequest>) -> Rpc<SyncResponse> {
        self.detached(
            |coordinator| async move { coordinator.reconcile(request.into_inner()).await },
        )
        .await
    }

    async fn export_graph(&self, request: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(self
            .coordinator
            .peers
            .graph()
            .export(request.into_inner())
            .await?
            .into_inner()
            .into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        self.detached(|coordinator| async move { coordinator.maintain(request.into_inner()).await })
            .await
    }

    async fn create_tables(&self, _: Request<CreateTablesRequest>) -> Rpc<CreateTablesResponse> {
        self.detached(|coordinator| async move { coordinator.create_tables().await })
            .await
    }

    async fn get_status(&self, request: Request<GetStatusRequest>) -> Rpc<GetStatusResponse> {
        Ok(self.coordinator.status(request.into_inner()).await?.into())
    }
}
