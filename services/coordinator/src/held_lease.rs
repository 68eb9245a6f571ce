//! The lease of batches, while an attempt holds it.

use seongbun_lake::lease::{BATCHES, Lease, Queue};
use seongbun_proto::common::v1::{ClaimRequest, RollbackRequest, RollbackResponse};
use seongbun_proto::coordinator::v1::Outcome;
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_runtime::{BatchDate, Context, Mode, Result};

use crate::attempt::{Attempt, Ending};
use crate::coordinator::Coordinator;
use crate::peers::{Peers, reply};
use crate::post_publish::PostPublish;
use crate::silver_state::SilverState;

#[must_use = "a lease that is not released keeps others out until it expires"]
pub struct HeldLease<'a> {
    coordinator: &'a Coordinator,
    attempt: &'a Attempt,
    lease: Lease,
}

impl<'a> HeldLease<'a> {
    /// Waits for a holder that does the same work, and fails when one does other work.
    pub async fn take(coordinator: &'a Coordinator, attempt: &'a Attempt) -> Result<Self> {
        let purpose = attempt.work.purpose();
        let on_wait = || {
            attempt.note(format!(
                "another coordinator is running {purpose}: waiting for it"
            ))
        };
        let acquire = Lease::acquire(&coordinator.lake, BATCHES, &purpose, on_wait);
        let lease = attempt.unless_cancelled(acquire).await?;
        Ok(Self {
            coordinator,
            attempt,
            lease,
        })
    }

    /// The mode in which the holder's requests write.
    pub fn mode(&self) -> Mode {
        Mode::Write(self.lease.epoch())
    }

    /// Stamps the epoch on every service's tables, and mends what a crashed holder left half done.
    /// Gives Silver's state, which from then on only this holder can change.
    pub async fn fence_off_earlier_holders(&self) -> Result<SilverState> {
        let (claimed, ()) = futures::join!(self.claim_tables(), self.save_attempt());
        claimed?;
        let silver = self.coordinator.silver_state().await?;
        let Some(target) = silver.rolling_back_to else {
            return Ok(silver);
        };
        self.attempt
            .note(format!("finishing the rollback to {target}"));
        self.roll_back(target)
            .await
            .context("finishing a rollback")?;
        self.coordinator.silver_state().await
    }

    async fn claim_tables(&self) -> Result<()> {
        let peers = &self.coordinator.peers;
        let request = ClaimRequest {
            epoch: self.mode().epoch(),
        };
        let syncs_dictionaries = self.coordinator.lake.env().settings.dictionaries.is_some();
        let (silver, gate, gold, metrics, graph, dictionaries) = futures::join!(
            async { reply(peers.silver().claim(request)).await },
            async { reply(peers.gate().claim(request)).await },
            async { reply(peers.gold().claim(request)).await },
            async { reply(peers.dq().claim(request)).await },
            async { reply(peers.graph().claim(request)).await },
            async {
                if syncs_dictionaries {
                    reply(peers.reference().claim(request)).await?;
                }
                Result::<_>::Ok(())
            },
        );
        // Silver does not depend on these, and each stamps the epoch again when it commits.
        for error in [metrics.err(), graph.err(), dictionaries.err()]
            .into_iter()
            .flatten()
        {
            tracing::warn!(%error, "a table was not claimed");
        }
        silver?;
        gate?;
        gold?;
        Ok(())
    }

    /// Returns the lake to a date. Silver marks the rollback as unfinished until the last step.
    pub async fn roll_back(&self, to: BatchDate) -> Result<()> {
        let peers = &self.coordinator.peers;
        let mode = self.mode();
        roll_back_tables(peers, mode, to).await?;
        let build = BuildRequest {
            epoch: mode.epoch(),
            keep_mapping: true,
            ..BuildRequest::default()
        };
        reply(peers.gold().build(build)).await?;
        PostPublish {
            peers,
            attempt: self.attempt,
            mode,
            spark: None,
        }
        .export_csv()
        .await;
        reply(peers.silver().end_rollback(ClaimRequest {
            epoch: mode.epoch(),
        }))
        .await?;
        Ok(())
    }

    /// Records how the attempt ended, and hands the lease back.
    pub async fn release(self, result: &Result<Ending>, queue: Queue) {
        self.attempt.conclude(result);
        self.save_attempt().await;
        if let Err(error) = self.lease.release(queue).await {
            self.attempt.warn(format!(
                "the lease was not handed back, and will expire: {error}"
            ));
        }
    }

    /// [`Self::release`], for work that has no stages. It passes the work's result on.
    pub async fn release_after<T>(
        self,
        result: Result<T>,
        queue: Queue,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<T> {
        let ending = match &result {
            Ok(value) => Ok(Ending::new(Outcome::Done, describe(value))),
            Err(error) => Err(error.clone()),
        };
        self.release(&ending, queue).await;
        result
    }

    async fn save_attempt(&self) {
        let saved = self
            .coordinator
            .ledger
            .save(&self.attempt.id, &self.attempt.summary())
            .await;
        if let Err(error) = saved {
            self.attempt
                .warn(format!("this attempt is not in the ledger: {error}"));
        }
    }
}

/// Has each service remove what later batches wrote. In [`Mode::Plan`] they only count the rows.
pub async fn roll_back_tables(
    peers: &Peers,
    mode: Mode,
    to: BatchDate,
) -> Result<RollbackResponse> {
    let request = RollbackRequest {
        epoch: mode.epoch(),
        to: to.to_string(),
    };
    let silver = reply(peers.silver().rollback(request.clone())).await?;
    let gate = reply(peers.gate().rollback(request.clone())).await?;
    let gold = reply(peers.gold().rollback(request)).await?;
    let rows_removed = [silver, gate, gold]
        .into_iter()
        .flat_map(|part| part.rows_removed)
        .collect();
    Ok(RollbackResponse { rows_removed })
}
