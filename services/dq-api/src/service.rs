//! What every answer is made from.

use std::sync::Arc;

use seongbun_lake::Micros;
use seongbun_runtime::{Channel, Result};

use crate::drill::Drill;
use crate::metrics::MetricsCache;

/// The services that a drill-down asks. It goes on without one that has no address, and says so.
#[derive(Clone)]
pub struct Peers {
    pub collector: Result<Channel>,
    pub coordinator: Result<Channel>,
    pub ingest_gate: Result<Channel>,
    pub normalizer: Result<Channel>,
}

#[derive(Clone)]
pub struct Service {
    pub cache: Arc<MetricsCache>,
    pub drill: Arc<Drill>,
    pub peers: Peers,
}

impl Service {
    pub fn now(&self) -> Micros {
        self.cache.lake.env().clock.now().into()
    }
}
