//! Reprocesses an old crawl into history and its metrics, and nothing else.

mod crawl;
mod plan;

use seongbun_lake::lease::Queue;
use seongbun_proto::coordinator::v1::{BackfillRequest, BackfillResponse};
use seongbun_proto::dq_api::v1::RecordRequest;
use seongbun_proto::normalizer::v1::PinRequest;
use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{Error, Mode, Result, count};
use seongbun_tables::HISTORY;
use seongbun_tables::stages::BACKFILL;

use self::crawl::Crawl;
use self::plan::Plan;
use crate::attempt::{Attempt, Work};
use crate::coordinator::Coordinator;
use crate::held_lease::HeldLease;
use crate::peers::reply;
use crate::post_publish::metrics_request;

pub async fn backfill(
    coordinator: &Coordinator,
    request: BackfillRequest,
) -> Result<BackfillResponse> {
    let run = crawl::parse_run(&request.source_run_id)?;
    if request.apply && request.confirm_source_run_id != run.as_str() {
        return Err(Error::field(
            "confirm_source_run_id",
            format!("to apply, confirm by giving {run} again"),
        ));
    }
    let crawl = Crawl::dated(coordinator, run, &request.batch_date).await?;
    let plan = Plan::make(coordinator, &request, &crawl, Mode::Plan).await?;
    if !request.apply {
        return Ok(plan.report);
    }
    plan.refuse_if_unsafe()?;

    let attempt = Attempt::new(coordinator.lake.env(), Work::Backfill(crawl.date));
    let lease = HeldLease::take(coordinator, &attempt).await?;
    let result = execute(coordinator, &request, &crawl, &lease).await;
    lease
        .release_after(result, Queue::Keep, |_| {
            format!("The crawl {} is in history.", crawl.run)
        })
        .await
}

async fn execute(
    coordinator: &Coordinator,
    request: &BackfillRequest,
    crawl: &Crawl,
    lease: &HeldLease<'_>,
) -> Result<BackfillResponse> {
    lease.fence_off_earlier_holders().await?;
    // Only under the lease does what the plan finds stay true.
    let plan = Plan::make(coordinator, request, crawl, lease.mode()).await?;
    plan.refuse_if_unsafe()?;

    let request = PinRequest {
        probe: false,
        seed: false,
    };
    let reference = coordinator.pin_reference(request).await?;
    let input = PublishRequest {
        reference_version: reference.to_string(),
        ..plan.input
    };
    let mut metrics = reply(coordinator.peers.silver().backfill(input))
        .await?
        .metrics;

    let missing = count(plan.report.missing_subcategories.len());
    metrics.insert("categories_missing".into(), missing.into());
    let record = RecordRequest {
        epoch: lease.mode().epoch(),
        always: true,
        ..metrics_request(crawl.date, BACKFILL, &crawl.job(), &HISTORY, &metrics)
    };
    reply(coordinator.peers.dq().record(record)).await?;
    Ok(BackfillResponse {
        result: "verified".into(),
        metrics,
        ..plan.report
    })
}
