//! The work between batches: rollback, reconcile, maintenance, creating tables, and the status.

use seongbun_lake::lease::{BATCHES, Queue, Terms};
use seongbun_lake::tables::{JUDGED, LEASE};
use seongbun_proto::common::v1 as common;
use seongbun_proto::coordinator::v1::*;
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_proto::graph_sync::v1::{GetCheckpointRequest, Method, SyncRequest, SyncResponse};
use seongbun_proto::normalizer::v1 as normalizer;
use seongbun_proto::silver_writer::v1::State;
use seongbun_runtime::{BatchDate, Context, Error, Kind, Result};

use crate::Coordinator;
use crate::attempt::Attempt;
use crate::peers::reply;

const RETAIN_DAYS: u32 = 30;
const GRACE_HOURS: u32 = 72;
const MOST_ATTEMPTS: u32 = 1000;

impl Coordinator {
    pub(crate) async fn rollback(&self, request: RollbackRequest) -> Result<RollbackResponse> {
        let to = BatchDate::parse("to", &request.to)?.to_string();
        let attempt = Attempt::new(self.lake.env(), "rollback", &to);
        let rows_removed = self.roll_back(&attempt, 0, &to).await?.rows_removed;
        let state = self.peers.silver_state().await?;
        let mut dates: Vec<_> = state
            .tagged_dates
            .into_iter()
            .chain([state.newest_date])
            .filter(|date| *date > to)
            .collect();
        dates.dedup();
        let planned = RollbackResponse {
            dates,
            rows_removed,
            ..RollbackResponse::default()
        };
        if request.dry_run {
            return Ok(planned);
        }
        let turn = self.begin(&attempt).await?;
        let done = async {
            turn.claim().await?;
            self.roll_back(&attempt, turn.epoch(), &to).await?;
            let sync = SyncRequest {
                epoch: turn.epoch(),
                reconcile: true,
                confirm_removals: request.confirm_removals,
            };
            let graph = reply(self.peers.graph().sync(sync)).await;
            let graph = graph.context(format!(
                "the lake is back at {to}, and the graph is not: run `seongbun reconcile --apply`"
            ))?;
            Ok(RollbackResponse {
                graph: Some(graph),
                warnings: attempt.summary().warnings,
                ..planned
            })
        };
        let done = done.await;
        turn.end_with(done, Queue::Clear, |_| format!("The lake is back at {to}."))
            .await
    }

    pub(crate) async fn reconcile(&self, request: ReconcileRequest) -> Result<SyncResponse> {
        let sync = |epoch| async move {
            reply(self.peers.graph().sync(SyncRequest {
                epoch,
                reconcile: true,
                confirm_removals: request.confirm_removals,
            }))
            .await
        };
        let drift = sync(0).await?;
        if drift.method() == Method::NotConfigured {
            return Err(Kind::Refused.error("no Neo4j is configured: set SEONGBUN_NEO4J_URI"));
        }
        if !request.apply || !drift.had_work {
            return Ok(drift);
        }
        let attempt = Attempt::new(self.lake.env(), "reconcile", "");
        let turn = self.begin(&attempt).await?;
        let mended = async {
            turn.claim().await?;
            sync(turn.epoch()).await
        };
        let mended = mended.await;
        turn.end_with(mended, Queue::Keep, |_| "The graph equals Silver.".into())
            .await
    }

    pub(crate) async fn maintain(
        &self,
        request: MaintainRequest,
    ) -> Result<common::MaintainResponse> {
        if request.grace_hours == Some(0) {
            return Err(Error::field(
                "grace_hours",
                "at least 1, since another writer may be about to commit a new file",
            ));
        }
        if request.dry_run {
            return self
                .maintain_all(request, 0, self.peers.silver_state().await?)
                .await;
        }
        let attempt = Attempt::new(self.lake.env(), "maintenance", "");
        let turn = self.begin(&attempt).await?;
        let done = async {
            self.maintain_all(request, turn.epoch(), turn.claim().await?)
                .await
        }
        .await;
        let deleted = |done: &common::MaintainResponse| {
            done.tables
                .iter()
                .map(|table| table.files_deleted)
                .sum::<u32>()
        };
        turn.end_with(done, Queue::Keep, |done| {
            format!("{} files were deleted.", deleted(done))
        })
        .await
    }

    async fn maintain_all(
        &self,
        request: MaintainRequest,
        epoch: u64,
        state: State,
    ) -> Result<common::MaintainResponse> {
        let checkpoint = reply(self.peers.graph().get_checkpoint(GetCheckpointRequest {})).await?;
        let request = common::MaintainRequest {
            epoch,
            retain_days: request.retain_days.unwrap_or(RETAIN_DAYS),
            grace_hours: request.grace_hours.unwrap_or(GRACE_HOURS),
            keep_from_snapshot: checkpoint.silver_snapshot,
            keep_staged: state.staged_in_use,
        };
        let mut reports = vec![
            reply(self.peers.silver().maintain(request.clone())).await?,
            reply(self.peers.gold().maintain(request.clone())).await?,
            reply(self.peers.gate().maintain(request.clone())).await?,
            reply(self.peers.reference().maintain(request.clone())).await?,
            reply(self.peers.graph().maintain(request.clone())).await?,
            reply(self.peers.dq().maintain(request.clone())).await?,
            self.lake
                .maintain(&[&LEASE, &JUDGED], &[], request.clone())
                .await?,
        ];
        if let Some(mut collector) = self.peers.collector() {
            reports.push(reply(collector.maintain(request)).await?);
        }
        Ok(common::MaintainResponse {
            tables: reports
                .into_iter()
                .flat_map(|report| report.tables)
                .collect(),
        })
    }

    pub(crate) async fn create_tables(&self) -> Result<CreateTablesResponse> {
        let attempt = Attempt::new(self.lake.env(), "create-tables", "");
        let turn = self.begin(&attempt).await?;
        let created = async {
            turn.claim().await?;
            reply(
                self.peers
                    .reference()
                    .create_tables(normalizer::CreateTablesRequest {}),
            )
            .await
            .map(|_| CreateTablesResponse {})
        };
        let created = created.await;
        turn.end_with(created, Queue::Keep, |_| "Every table exists.".into())
            .await
    }

    pub(crate) async fn status(&self, request: GetStatusRequest) -> Result<GetStatusResponse> {
        let date = Some(&request.batch_date)
            .filter(|date| !date.is_empty())
            .map(|date| BatchDate::parse("batch_date", date));
        let date = date
            .transpose()?
            .map(|date| date.to_string())
            .unwrap_or_default();
        let limit = if request.attempts == 0 {
            10
        } else {
            request.attempts.min(MOST_ATTEMPTS)
        };
        let (silver, terms, gold, graph, attempts) = futures::join!(
            self.peers.silver_state(),
            Terms::read(&self.lake, BATCHES),
            async {
                reply(self.peers.gold().build(BuildRequest {
                    epoch: 0,
                    keep_mapping: true,
                }))
                .await
            },
            async { reply(self.peers.graph().get_checkpoint(GetCheckpointRequest {})).await },
            self.ledger.attempts(&date, limit),
        );
        // This is asked when things are broken, so it gives what it can.
        let errors = [
            gold.as_ref().err(),
            graph.as_ref().err(),
            attempts.as_ref().err(),
        ];
        let warnings = errors
            .into_iter()
            .flatten()
            .map(ToString::to_string)
            .collect();
        let terms = terms?;
        let now = self.lake.env().clock.now();
        Ok(GetStatusResponse {
            silver: Some(silver?),
            gold_pending: gold.is_ok_and(|gold| gold.had_work),
            graph: graph.ok(),
            running: terms.running(now).unwrap_or_default().into(),
            queued: terms.queued(now).unwrap_or_default().into(),
            attempts: attempts.unwrap_or_default(),
            warnings,
        })
    }
}
