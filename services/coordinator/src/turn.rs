//! A turn at writing: take the lease, fence off earlier holders, finish what they left, and hand it back.

use seongbun_lake::lease::{BATCHES, Lease, Queue};
use seongbun_proto::common::v1::{ClaimRequest, RollbackRequest, RollbackResponse};
use seongbun_proto::coordinator::v1::Outcome;
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_proto::silver_writer::v1::State;
use seongbun_runtime::{Context, Result};

use crate::Coordinator;
use crate::attempt::{Attempt, Ending, ending};
use crate::peers::reply;
use crate::settle::Settler;

pub struct Turn<'a> {
    coordinator: &'a Coordinator,
    attempt: &'a Attempt,
    pub lease: Lease,
}

impl Coordinator {
    /// The caller must [`Turn::end`] it, whatever comes of its work.
    pub(crate) async fn begin<'a>(&'a self, attempt: &'a Attempt) -> Result<Turn<'a>> {
        let purpose = attempt.update(|summary| {
            format!("{} {}", summary.kind, summary.batch_date)
                .trim_end()
                .to_owned()
        });
        let waiting = || {
            attempt.note(format!(
                "another coordinator is running {purpose}: waiting for it"
            ))
        };
        let lease = attempt
            .unless_cancelled(Lease::acquire(&self.lake, BATCHES, &purpose, waiting))
            .await?;
        Ok(Turn {
            coordinator: self,
            attempt,
            lease,
        })
    }

    /// Every service's part of a rollback. With epoch 0, only its counts.
    pub(crate) async fn roll_back(
        &self,
        attempt: &Attempt,
        epoch: u64,
        to: &str,
    ) -> Result<RollbackResponse> {
        let peers = &self.peers;
        let request = RollbackRequest {
            epoch,
            to: to.into(),
        };
        let mut response = reply(peers.silver().rollback(request.clone())).await?;
        response.rows_removed.extend(
            reply(peers.gate().rollback(request.clone()))
                .await?
                .rows_removed,
        );
        response
            .rows_removed
            .extend(reply(peers.gold().rollback(request)).await?.rows_removed);
        if epoch != 0 {
            reply(peers.gold().build(BuildRequest {
                epoch,
                keep_mapping: true,
            }))
            .await?;
            Settler {
                peers,
                attempt,
                epoch,
            }
            .export()
            .await;
            reply(peers.silver().end_rollback(ClaimRequest { epoch })).await?;
        }
        Ok(response)
    }
}

impl Turn<'_> {
    pub fn epoch(&self) -> u64 {
        self.lease.terms.epoch
    }

    /// Gives Silver's state once no earlier holder can change it, and no rollback is half done.
    pub async fn claim(&self) -> Result<State> {
        let peers = &self.coordinator.peers;
        let request = ClaimRequest {
            epoch: self.epoch(),
        };
        let (silver, gate, gold, dq, graph, ()) = futures::join!(
            async { reply(peers.silver().claim(request)).await },
            async { reply(peers.gate().claim(request)).await },
            async { reply(peers.gold().claim(request)).await },
            async { reply(peers.dq().claim(request)).await },
            async { reply(peers.graph().claim(request)).await },
            self.save(),
        );
        silver.and(gate).and(gold)?;
        // Silver does not depend on these two, and each stamps the epoch again when it commits.
        for error in [dq, graph].into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "a table was not claimed");
        }
        let state = peers.silver_state().await?;
        if state.rolling_back_to.is_empty() {
            return Ok(state);
        }
        self.attempt.note(format!(
            "finishing the rollback to {}",
            state.rolling_back_to
        ));
        self.coordinator
            .roll_back(self.attempt, self.epoch(), &state.rolling_back_to)
            .await
            .context("finishing a rollback")?;
        peers.silver_state().await
    }

    async fn save(&self) {
        if let Err(error) = self
            .coordinator
            .ledger
            .save(&self.attempt.id, &self.attempt.summary())
            .await
        {
            self.attempt
                .warn(format!("this attempt is not in the ledger: {error}"));
        }
    }

    pub async fn end(self, result: &Result<Ending>, queue: Queue) {
        self.attempt.conclude(ending(result));
        self.save().await;
        if let Err(error) = self.lease.release(queue).await {
            self.attempt.warn(format!(
                "the lease was not handed back, and will expire: {error}"
            ));
        }
    }

    /// [`Self::end`], for work that has no stages.
    pub async fn end_with<T>(
        self,
        result: Result<T>,
        queue: Queue,
        describe: impl FnOnce(&T) -> String,
    ) -> Result<T> {
        let ending = result
            .as_ref()
            .map(|value| (Outcome::Done, describe(value)))
            .map_err(Clone::clone);
        self.end(&ending, queue).await;
        result
    }
}
