//! Returns the lake and the graph to an earlier batch.

use itertools::Itertools;
use seongbun_lake::lease::Queue;
use seongbun_proto::coordinator::v1::{RollbackRequest, RollbackResponse};
use seongbun_proto::graph_sync::v1::{SyncRequest, SyncResponse};
use seongbun_runtime::{BatchDate, Context, Kind, Mode, Result};

use crate::attempt::{Attempt, Work};
use crate::coordinator::Coordinator;
use crate::held_lease::{HeldLease, roll_back_tables};
use crate::peers::reply;

const MEND_THE_GRAPH: &str = "run `seongbun reconcile --apply`";

pub async fn roll_back(
    coordinator: &Coordinator,
    request: RollbackRequest,
) -> Result<RollbackResponse> {
    let to = BatchDate::parse("to", &request.to)?;
    let mut plan = plan(coordinator, to).await?;
    if !request.skip_graph {
        plan.graph = Some(check_graph(coordinator, &request).await?);
    }
    if request.dry_run {
        return Ok(plan);
    }

    let attempt = Attempt::new(coordinator.lake.env(), Work::Rollback(to));
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let execute = async {
        lease.fence_off_earlier_holders().await?;
        lease.roll_back(to).await?;
        if request.skip_graph {
            attempt.warn(format!("the graph is not back at {to}: {MEND_THE_GRAPH}"));
        } else {
            let reconcile = reconcile(&request, lease.mode());
            let synced = reply(coordinator.peers.graph().sync(reconcile)).await;
            let half_done =
                format!("the lake is back at {to}, and the graph is not: {MEND_THE_GRAPH}");
            plan.graph = Some(synced.context(half_done)?);
        }
        plan.warnings = attempt.summary().warnings;
        Ok(plan)
    };
    let result = execute.await;
    let describe = |_: &RollbackResponse| format!("The lake is back at {to}.");
    lease.release_after(result, Queue::Clear, describe).await
}

fn reconcile(request: &RollbackRequest, mode: Mode) -> SyncRequest {
    SyncRequest {
        epoch: mode.epoch(),
        reconcile: true,
        confirm_removals: request.confirm_removals,
        as_of: String::new(),
    }
}

/// What the graph would refuse is refused before the lake is touched.
async fn check_graph(coordinator: &Coordinator, request: &RollbackRequest) -> Result<SyncResponse> {
    let probe = SyncRequest {
        as_of: request.to.clone(),
        ..reconcile(request, Mode::Plan)
    };
    let checked = reply(coordinator.peers.graph().sync(probe)).await;
    let checked = checked
        .context("nothing was rolled back. To leave the graph for later, pass --skip-graph")?;
    if !checked.refusal.is_empty() {
        return Err(Kind::Refused.error(format!("nothing was rolled back: {}", checked.refusal)));
    }
    Ok(checked)
}

/// The dates and the rows that would go.
async fn plan(coordinator: &Coordinator, to: BatchDate) -> Result<RollbackResponse> {
    let rows_removed = roll_back_tables(&coordinator.peers, Mode::Plan, to)
        .await?
        .rows_removed;
    let silver = coordinator.silver_state().await?;
    let known_dates = silver.tagged_dates.into_iter().chain(silver.newest_date);
    let dates = known_dates
        .filter(|date| *date > to)
        .dedup()
        .map(|date| date.to_string())
        .collect();
    Ok(RollbackResponse {
        dates,
        rows_removed,
        ..RollbackResponse::default()
    })
}
