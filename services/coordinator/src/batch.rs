//! A batch, from top to bottom: plan, take the lease, plan again, execute.

use std::collections::BTreeSet;
use std::iter;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use itertools::Itertools;
use seongbun_lake::lease::Queue;
use seongbun_proto::GateStatus;
use seongbun_proto::coordinator::v1::{Outcome, Stage, Summary};
use seongbun_proto::silver_writer::v1::CountHistoryRequest;
use seongbun_runtime::{BatchDate, Kind, Mode, Result};
use seongbun_tables::dates::BACKFILL_JOB;

use crate::attempt::{Attempt, Ending};
use crate::coordinator::Coordinator;
use crate::held_lease::HeldLease;
use crate::peers::reply;
use crate::request::BatchRequest;
use crate::silver_state::{PublishedBatch, SilverState};
use crate::spark::SparkDriver;
use crate::stages::{Admission, Stages};

/// One try at a batch.
pub struct Batch<'a> {
    pub coordinator: &'a Coordinator,
    pub request: &'a BatchRequest,
    /// Collects the summary, and tells whoever follows the batch of its progress.
    pub attempt: &'a Attempt,
    /// Does a share of the work, if Spark started the batch.
    pub spark: Option<&'a SparkDriver>,
}

/// What a batch has left to do.
struct Plan {
    /// What Silver held when the plan was made.
    silver: SilverState,
    /// The first stage that has work, and all after it, since its work may give them some.
    pending: BTreeSet<Stage>,
    /// What was found of the stages before those, which are up to date.
    up_to_date: Vec<Summary>,
}

/// What a plan asks about.
#[derive(Clone, Copy)]
enum Check {
    Leftovers,
    Stage(Stage),
}

impl Batch<'_> {
    pub async fn run(&self) -> Result<Ending> {
        // A plan needs no lease, so a rerun with nothing to do writes nothing and waits for nobody.
        let planning = async { self.plan(self.coordinator.silver_state().await?).await };
        let (plan, must_clear_the_queue) = futures::join!(planning, self.must_clear_the_queue());
        let plan = plan?;
        if self.request.dry_run {
            return self.dry_run(&plan).await;
        }
        if plan.pending.is_empty() && !must_clear_the_queue? {
            self.attempt.adopt(plan.up_to_date);
            return Ok(self.ending(false));
        }

        let lease = HeldLease::take(self.coordinator, self.attempt).await?;
        let result = self.run_under(&lease, plan.silver.needs_repair()).await;
        lease.release(&result, self.queue_after(&result)).await;
        result
    }

    /// Fencing also mends what a crash has left, and that is work, even if no stage has any.
    async fn run_under(&self, lease: &HeldLease<'_>, needed_repair: bool) -> Result<Ending> {
        let silver = lease.fence_off_earlier_holders().await?;
        // Another holder may have done the work meanwhile.
        // Only under the lease does a plan stay true.
        let plan = self.plan(silver).await?;
        let ending = self.execute(plan, lease).await?;
        if needed_repair && ending.outcome == Outcome::NothingToDo {
            return Ok(self.ending(true));
        }
        Ok(ending)
    }

    /// Finds the first stage that has work. It writes nothing.
    async fn plan(&self, silver: SilverState) -> Result<Plan> {
        let mut plan = Plan {
            silver,
            pending: self.request.stages.clone(),
            up_to_date: Vec::new(),
        };
        if plan.silver.needs_repair() {
            return Ok(plan);
        }
        self.refuse_an_older_date(plan.silver.newest_date).await?;
        let Some(published) = plan.silver.batch_of(self.request.date) else {
            return Ok(plan);
        };

        // The checks mostly wait for the network, so all are asked at once.
        let stages = self.request.stages.iter().copied().map(Check::Stage);
        let mut answers: FuturesOrdered<_> = iter::once(Check::Leftovers)
            .chain(stages)
            .map(|check| self.check(check, &plan.silver, published))
            .collect();
        let mut found = Vec::new();
        while let Some(Some((check, summary))) = answers.next().await {
            found.push(summary);
            let Check::Stage(stage) = check else { continue };
            // Silver needs what the gate admits, so the gate is pending for as long as Silver is.
            if stage == Stage::Gate && self.request.wants(Stage::Silver) {
                continue;
            }
            plan.pending.retain(|later| *later > stage);
            plan.up_to_date.append(&mut found);
        }
        drop(answers);
        Ok(plan)
    }

    /// `None` when there is work. A check that fails counts as work: its stage then runs, and
    /// reports the cause.
    async fn check(
        &self,
        check: Check,
        silver: &SilverState,
        published: &PublishedBatch,
    ) -> Option<(Check, Summary)> {
        let unseen = self.attempt.unseen_copy();
        let stages = Stages::new(self.coordinator, self.request, &unseen, Mode::Plan, None);
        let is_up_to_date = match check {
            Check::Leftovers => !stages.finish_leftovers(published).await.ok()?,
            Check::Stage(stage) => stages.is_up_to_date(stage, silver, published).await.ok()?,
        };
        is_up_to_date.then(|| (check, unseen.summary()))
    }

    /// Runs the pending stages in order. Each hands the next what it needs.
    async fn execute(&self, plan: Plan, lease: &HeldLease<'_>) -> Result<Ending> {
        let Plan {
            silver,
            pending,
            up_to_date,
        } = plan;
        let date = self.request.date;
        let stages = Stages::new(
            self.coordinator,
            self.request,
            self.attempt,
            lease.mode(),
            self.spark,
        );
        self.attempt.adopt(up_to_date);
        if pending.is_empty() {
            return Ok(self.ending(false));
        }

        // The last batch's Gold is built before a new batch is published, so the change log has no
        // hole.
        let had_leftovers = match &silver.last_batch {
            Some(last) => stages.finish_leftovers(last).await?,
            None => false,
        };
        if pending.contains(&Stage::Reference) {
            stages.sync_dictionaries().await?;
        }
        let mut published = silver.batch_of(date).cloned();
        if pending.contains(&Stage::Gate) {
            let Admission::Admitted(input) = stages.admit_input(&silver).await? else {
                let message = format!("The gate blocked {date}. Only its metrics were written.");
                return Ok(Ending::new(Outcome::Blocked, message));
            };
            if pending.contains(&Stage::Silver) {
                published = Some(stages.publish_silver(*input).await?);
            }
        }
        if pending.contains(&Stage::Gold) {
            stages.build_gold(self.require(published.as_ref())).await?;
        }
        if pending.contains(&Stage::Graph) {
            stages.sync_graph(self.require(published.as_ref())).await?;
        }
        Ok(self.ending(had_leftovers || self.attempt.has_done_a_stage()))
    }

    /// Shows the plan, and what the gate would take.
    async fn dry_run(&self, plan: &Plan) -> Result<Ending> {
        let pending = plan.pending.iter().map(|stage| i32::from(*stage)).collect();
        self.attempt
            .update(|summary| summary.pending_stages = pending);
        let stages = Stages::new(
            self.coordinator,
            self.request,
            self.attempt,
            Mode::Plan,
            None,
        );
        let (decision, _) = stages.ask_the_gate().await?;
        Ok(match decision.gate_status() {
            GateStatus::Blocked => Ending::new(
                Outcome::Blocked,
                "Dry run: the gate would block this batch.",
            ),
            _ => Ending::new(Outcome::NothingToDo, "Dry run: nothing was written."),
        })
    }

    fn ending(&self, had_work: bool) -> Ending {
        let date = self.request.date;
        let asked = self
            .request
            .stages
            .iter()
            .map(|stage| stage.word())
            .join(", ");
        let later = self.request.later_stages().map(Stage::word).join(", ");
        let message = match (had_work, later.as_str()) {
            (true, "") => format!("Batch {date} is done."),
            (true, _) => format!("Done for {date}: {asked}. Not run: {later}."),
            (false, "") => format!("Nothing to do: {date} is up to date, and nothing was written."),
            (false, _) => format!(
                "Nothing to do for {date} in {asked}, and nothing was written. Not run: {later}."
            ),
        };
        Ending::of_work(had_work, message)
    }

    /// The stages after Silver fail with this error when their date has no batch.
    fn require<'b>(&self, published: Option<&'b PublishedBatch>) -> Result<&'b PublishedBatch> {
        let date = self.request.date;
        published.ok_or_else(|| {
            Kind::Refused.error(format!(
                "Silver does not hold a batch of {date}: run its Silver stage first"
            ))
        })
    }

    async fn refuse_an_older_date(&self, newest: Option<BatchDate>) -> Result<()> {
        let date = self.request.date;
        let Some(newest) = newest.filter(|newest| *newest > date) else {
            return Ok(());
        };
        if self.request.only_syncs_dictionaries() {
            return Ok(());
        }
        let request = CountHistoryRequest {
            batch_date: date.to_string(),
        };
        let rows_by_job = reply(self.coordinator.peers.silver().count_history(request))
            .await?
            .rows;
        let remedy = if rows_by_job.keys().any(|job| !job.starts_with(BACKFILL_JOB)) {
            format!("It has run before. To return to it, use `seongbun rollback --to {date}`")
        } else {
            "It never ran. To add its crawl to history, use `seongbun backfill`".to_owned()
        };
        Err(Kind::Refused.error(format!(
            "{date} is older than the published batch, {newest}. {remedy}"
        )))
    }

    /// Airflow runs a batch stage by stage. In between, the lease's record marks the batch as
    /// queued, which keeps backfills out.
    fn queue_after(&self, result: &Result<Ending>) -> Queue {
        match result {
            Err(_) => Queue::Keep,
            Ok(ending) if ending.outcome == Outcome::Blocked => Queue::Clear,
            Ok(_) if self.request.ends_the_batch() => Queue::Clear,
            Ok(_) => Queue::Batch(self.request.date),
        }
    }

    /// The last stage takes the lease to clear that mark, even when it has no other work.
    async fn must_clear_the_queue(&self) -> Result<bool> {
        if !self.request.ends_the_batch() {
            return Ok(false);
        }
        let lease = self.coordinator.lease_record().await?;
        Ok(lease.queued(self.coordinator.now()).is_some())
    }
}
