//! What is published, what is unfinished, and what ran lately.

use itertools::Itertools;
use seongbun_lake::lease::BATCHES;
use seongbun_proto::coordinator::v1::{GetStatusRequest, GetStatusResponse, Outcome, Summary};
use seongbun_proto::dq_api::v1::ListRunsRequest;
use seongbun_proto::graph_sync::v1::GetCheckpointRequest;
use seongbun_proto::silver_writer::v1::{GetStateRequest, ListDatesRequest};
use seongbun_runtime::{BatchDate, Result};

use crate::coordinator::Coordinator;
use crate::peers::reply;
use crate::standing::Evidence;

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
    let batch_date = date.map(|date| date.to_string()).unwrap_or_default();
    let dates = ListDatesRequest {
        batch_date: batch_date.clone(),
    };
    let runs = ListRunsRequest {
        batch_date,
        ..ListRunsRequest::default()
    };
    // An attempt may begin or end while the ledger is read, so the lease is read before and after.
    let lease_before = coordinator.lease_record().await?;
    let running_before = lease_before.running_and_alive(&coordinator.lake, BATCHES);
    let (silver, history, gold_pending, graph, attempts, last_attempts, runs) = futures::join!(
        async { reply(peers.silver().get_state(GetStateRequest {})).await },
        async { reply(peers.silver().list_dates(dates)).await },
        coordinator.is_gold_pending(),
        async { reply(peers.graph().get_checkpoint(GetCheckpointRequest {})).await },
        coordinator.ledger.attempts(date, limit),
        coordinator.ledger.last_of_each_batch(date),
        async { reply(peers.dq().list_runs(runs)).await },
    );
    let lease = coordinator.lease_record().await?;
    let running = lease.running_and_alive(&coordinator.lake, BATCHES);
    let errors = [
        gold_pending.as_ref().err(),
        graph.as_ref().err(),
        attempts.as_ref().err(),
        last_attempts.as_ref().err(),
        runs.as_ref().err(),
    ];
    let warnings = errors
        .into_iter()
        .flatten()
        .map(ToString::to_string)
        .unique()
        .collect();

    let [attempts, last_attempts] = [attempts, last_attempts].map(|attempts| {
        with_the_dead_marked(attempts.unwrap_or_default(), running.or(running_before))
    });
    let mut status = GetStatusResponse {
        silver: Some(silver?),
        gold_pending: gold_pending.unwrap_or(false),
        graph: graph.ok(),
        running: running.unwrap_or_default().to_owned(),
        queued: lease
            .queued(coordinator.now())
            .map(|date| date.to_string())
            .unwrap_or_default(),
        attempts,
        warnings,
        batches: Vec::new(),
        syncs_dictionary_folder: coordinator.lake.env().settings.dictionaries.is_some(),
    };
    let (rollbacks, last_attempts): (Vec<_>, Vec<_>) = last_attempts
        .into_iter()
        .partition(|attempt| attempt.kind == "rollback");
    let by_date = last_attempts
        .into_iter()
        .map(|last| (last.batch_date.clone(), last));
    let evidence = Evidence {
        status: &status,
        history: history?,
        rollbacks,
        last_attempts: by_date.collect(),
        runs: runs.unwrap_or_default().runs,
    };
    status.batches = evidence.standings();
    Ok(status)
}

/// Of the attempts that never ended, only the newest can be the work that holds the lease.
fn with_the_dead_marked(mut newest_first: Vec<Summary>, mut running: Option<&str>) -> Vec<Summary> {
    for attempt in &mut newest_first {
        let purpose = format!("{} {}", attempt.kind, attempt.batch_date);
        let is_alive = running
            .take_if(|running| *running == purpose.trim_end())
            .is_some();
        if attempt.outcome() == Outcome::Running && !is_alive {
            attempt.set_outcome(Outcome::Abandoned);
            attempt.message = "its process died. What it committed stays: run it again".to_owned();
        }
    }
    newest_first
}
