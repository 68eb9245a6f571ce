//! The work between batches: reconciling the graph, maintenance, and creating tables.

use seongbun_lake::lease::{LEASES, Queue};
use seongbun_proto::common::v1::{self as common, MaintainResponse};
use seongbun_proto::coordinator::v1::{CreateTablesResponse, MaintainRequest, ReconcileRequest};
use seongbun_proto::graph_sync::v1::{GetCheckpointRequest, Method, SyncRequest, SyncResponse};
use seongbun_proto::normalizer::v1::CreateTablesRequest;
use seongbun_runtime::{Error, Kind, Mode, Result};
use seongbun_tables::JUDGED;
use seongbun_tables::maintenance::Maintenance;

use crate::attempt::{Attempt, Work};
use crate::coordinator::Coordinator;
use crate::held_lease::HeldLease;
use crate::peers::reply;
use crate::silver_state::SilverState;

const DEFAULT_RETAIN_DAYS: u32 = 30;
const DEFAULT_GRACE_HOURS: u32 = 72;

pub async fn reconcile(
    coordinator: &Coordinator,
    request: ReconcileRequest,
) -> Result<SyncResponse> {
    let drift = reconcile_in(Mode::Plan, coordinator, request).await?;
    if drift.method() == Method::NotConfigured {
        return Err(Kind::Refused.error("no Neo4j is configured: set SEONGBUN_NEO4J_URI"));
    }
    if !request.apply || !drift.had_work {
        return Ok(drift);
    }

    let attempt = Attempt::new(coordinator.lake.env(), Work::Reconcile);
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let execute = async {
        lease.fence_off_earlier_holders().await?;
        reconcile_in(lease.mode(), coordinator, request).await
    };
    let result = execute.await;
    lease
        .release_after(result, Queue::Keep, |_| "The graph equals Silver.".into())
        .await
}

async fn reconcile_in(
    mode: Mode,
    coordinator: &Coordinator,
    request: ReconcileRequest,
) -> Result<SyncResponse> {
    let sync = SyncRequest {
        epoch: mode.epoch(),
        reconcile: true,
        confirm_removals: request.confirm_removals,
        as_of: String::new(),
    };
    reply(coordinator.peers.graph().sync(sync)).await
}

pub async fn maintain(
    coordinator: &Coordinator,
    request: MaintainRequest,
) -> Result<MaintainResponse> {
    if request.grace_hours == Some(0) {
        return Err(Error::field(
            "grace_hours",
            "at least 1, since another writer may be about to commit a new file",
        ));
    }
    if request.dry_run {
        let silver = coordinator.silver_state().await?;
        return maintain_in(Mode::Plan, coordinator, request, silver).await;
    }

    let attempt = Attempt::new(coordinator.lake.env(), Work::Maintenance);
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let execute = async {
        let silver = lease.fence_off_earlier_holders().await?;
        maintain_in(lease.mode(), coordinator, request, silver).await
    };
    let result = execute.await;
    let describe = |done: &MaintainResponse| {
        let deleted: u32 = done.tables.iter().map(|table| table.files_deleted).sum();
        format!("{deleted} files were deleted.")
    };
    lease.release_after(result, Queue::Keep, describe).await
}

/// Has each service maintain its own tables.
async fn maintain_in(
    mode: Mode,
    coordinator: &Coordinator,
    request: MaintainRequest,
    silver: SilverState,
) -> Result<MaintainResponse> {
    let peers = &coordinator.peers;
    let checkpoint = reply(peers.graph().get_checkpoint(GetCheckpointRequest {})).await?;
    let request = common::MaintainRequest {
        epoch: mode.epoch(),
        retain_days: request.retain_days.unwrap_or(DEFAULT_RETAIN_DAYS),
        grace_hours: request.grace_hours.unwrap_or(DEFAULT_GRACE_HOURS),
        keep_from_snapshot: if request.ignore_checkpoint {
            0
        } else {
            checkpoint.silver_snapshot
        },
        keep_staged: silver.staged_in_use,
    };
    let mut tables = Vec::new();
    tables.extend(
        reply(peers.silver().maintain(request.clone()))
            .await?
            .tables,
    );
    tables.extend(reply(peers.gold().maintain(request.clone())).await?.tables);
    tables.extend(reply(peers.gate().maintain(request.clone())).await?.tables);
    tables.extend(
        reply(peers.reference().maintain(request.clone()))
            .await?
            .tables,
    );
    tables.extend(reply(peers.graph().maintain(request.clone())).await?.tables);
    tables.extend(reply(peers.dq().maintain(request.clone())).await?.tables);

    let mut own = Maintenance::new(&coordinator.lake, request.clone());
    own.tables(&[&LEASES, &JUDGED]).await?;
    tables.extend(own.into_response().tables);

    if let Some(mut collector) = peers.collector() {
        tables.extend(reply(collector.maintain(request)).await?.tables);
    }
    Ok(MaintainResponse { tables })
}

/// Claiming creates the tables of batches. The normalizer creates the dictionaries' when asked.
pub async fn create_tables(coordinator: &Coordinator) -> Result<CreateTablesResponse> {
    let attempt = Attempt::new(coordinator.lake.env(), Work::CreateTables);
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let execute = async {
        lease.fence_off_earlier_holders().await?;
        reply(
            coordinator
                .peers
                .reference()
                .create_tables(CreateTablesRequest {}),
        )
        .await?;
        Ok(CreateTablesResponse {})
    };
    let result = execute.await;
    lease
        .release_after(result, Queue::Keep, |_| "Every table exists.".into())
        .await
}
