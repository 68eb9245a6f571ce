//! Returns the lake and the graph to an earlier batch.

use itertools::Itertools;
use seongbun_lake::lease::Queue;
use seongbun_proto::coordinator::v1::{RollbackRequest, RollbackResponse};
use seongbun_proto::graph_sync::v1::SyncRequest;
use seongbun_runtime::{BatchDate, Context, Mode, Result};

use crate::attempt::{Attempt, Work};
use crate::coordinator::Coordinator;
use crate::held_lease::{HeldLease, roll_back_tables};
use crate::peers::reply;

pub async fn roll_back(
    coordinator: &Coordinator,
    request: RollbackRequest,
) -> Result<RollbackResponse> {
    let to = BatchDate::parse("to", &request.to)?;
    let plan = plan(coordinator, to).await?;
    if request.dry_run {
        return Ok(plan);
    }

    let attempt = Attempt::new(coordinator.lake.env(), Work::Rollback(to));
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let execute =
        async {
            lease.fence_off_earlier_holders().await?;
            lease.roll_back(to).await?;
            let reconcile = SyncRequest {
                epoch: lease.mode().epoch(),
                reconcile: true,
                confirm_removals: request.confirm_removals,
            };
            let graph = reply(coordinator.peers.graph().sync(reconcile)).await.context(format!(
            "the lake is back at {to}, and the graph is not: run `seongbun reconcile --apply`"
        ))?;
            Ok(RollbackResponse {
                graph: Some(graph),
                warnings: attempt.summary().warnings,
                ..plan
            })
        };
    let result = execute.await;
    lease
        .release_after(result, Queue::Clear, |_| {
            format!("The lake is back at {to}.")
        })
        .await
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
