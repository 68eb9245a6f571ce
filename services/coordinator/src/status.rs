//! What is published, what is unfinished, and what ran lately.

use seongbun_proto::coordinator::v1::{GetStatusRequest, GetStatusResponse};
use seongbun_proto::graph_sync::v1::GetCheckpointRequest;
use seongbun_proto::silver_writer::v1::GetStateRequest;
use seongbun_runtime::{BatchDate, Result};

use crate::coordinator::Coordinator;
use crate::peers::reply;

const DEFAULT_ATTEMPTS: u32 = 10;
const MAX_ATTEMPTS: u32 = 1000;

/// It is asked when things are broken, so a part that fails is only a warning if others can stand.
pub async fn status(
    coordinator: &Coordinator,
    request: GetStatusRequest,
) -> Result<GetStatusResponse> {
    let date = BatchDate::parse_unless_empty("batch_date", &request.batch_date)?;
    let limit = match request.attempts {
        0 => DEFAULT_ATTEMPTS,
        asked => asked.min(MAX_ATTEMPTS),
    };
    let peers = &coordinator.peers;
    let (silver, lease, gold_pending, graph, attempts) = futures::join!(
        async { reply(peers.silver().get_state(GetStateRequest {})).await },
        coordinator.lease_record(),
        coordinator.is_gold_pending(),
        async { reply(peers.graph().get_checkpoint(GetCheckpointRequest {})).await },
        coordinator.ledger.attempts(date, limit),
    );
    let errors = [
        gold_pending.as_ref().err(),
        graph.as_ref().err(),
        attempts.as_ref().err(),
    ];
    let warnings = errors
        .into_iter()
        .flatten()
        .map(ToString::to_string)
        .collect();
    let lease = lease?;
    let now = coordinator.now();
    Ok(GetStatusResponse {
        silver: Some(silver?),
        gold_pending: gold_pending.unwrap_or(false),
        graph: graph.ok(),
        running: lease.running(now).unwrap_or_default().to_owned(),
        queued: lease
            .queued(now)
            .map(|date| date.to_string())
            .unwrap_or_default(),
        attempts: attempts.unwrap_or_default(),
        warnings,
    })
}
