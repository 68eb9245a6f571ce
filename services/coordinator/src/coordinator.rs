//! What all of the coordinator's work is given.

use chrono::{DateTime, Utc};
use seongbun_lake::Lake;
use seongbun_lake::lease::{BATCHES, LeaseRecord};
use seongbun_proto::gold_builder::v1::BuildRequest;
use seongbun_proto::normalizer::v1::PinRequest;
use seongbun_proto::silver_writer::v1::GetStateRequest;
use seongbun_runtime::{Context, Mode, ReferenceVersion, Result, retried};

use crate::ledger::Ledger;
use crate::peers::{Peers, reply};
use crate::silver_state::SilverState;

pub struct Coordinator {
    pub lake: Lake,
    pub peers: Peers,
    pub ledger: Ledger,
}

impl Coordinator {
    pub fn new(lake: &Lake, peers: Peers) -> Self {
        Self {
            lake: lake.clone(),
            peers,
            ledger: Ledger::new(lake.env()),
        }
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.lake.env().clock.now()
    }

    pub async fn lease_record(&self) -> Result<LeaseRecord> {
        LeaseRecord::read(&self.lake, BATCHES).await
    }

    pub async fn silver_state(&self) -> Result<SilverState> {
        SilverState::parse(reply(self.peers.silver().get_state(GetStateRequest {})).await?)
    }

    /// Whether the batch that was published last has no Gold yet.
    pub async fn is_gold_pending(&self) -> Result<bool> {
        let request = BuildRequest {
            epoch: Mode::Plan.epoch(),
            keep_mapping: true,
            ..BuildRequest::default()
        };
        Ok(reply(self.peers.gold().build(request)).await?.had_work)
    }

    /// Fixes the reference version that a batch reads its labels with.
    pub async fn pin_reference(&self, request: PinRequest) -> Result<ReferenceVersion> {
        let pinned = retried(|| async { reply(self.peers.reference().pin(request)).await })
            .await
            .context("the reference data")?;
        ReferenceVersion::parse(&pinned.reference.unwrap_or_default().version)
    }
}
