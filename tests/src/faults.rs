//! Faults at a process's durable writes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use seongbun_runtime::{Interceptor, Kind, Moment, Result, Target};
use tokio_util::sync::CancellationToken;

/// Which writes count.
pub type Counts = fn(Target, &str) -> bool;

/// Counts the moments before and after writes, and trips at one of them for good.
struct Wire {
    counts: Counts,
    left: AtomicUsize,
    tripped: AtomicBool,
}

impl Wire {
    fn new(at: usize, counts: Counts) -> Self {
        Self {
            counts,
            left: at.into(),
            tripped: false.into(),
        }
    }

    fn passes(&self, target: Target, what: &str) -> bool {
        if (self.counts)(target, what) && self.left.fetch_sub(1, Ordering::SeqCst) == 0 {
            self.tripped.store(true, Ordering::SeqCst);
        }
        !self.tripped.load(Ordering::SeqCst)
    }
}

/// The process dies: from then on, none of its writes begins.
pub struct Crash(Wire);

impl Crash {
    pub fn at(moment: usize, counts: Counts) -> Arc<Self> {
        Arc::new(Self(Wire::new(moment, counts)))
    }

    pub fn happened(&self) -> bool {
        self.0.tripped.load(Ordering::SeqCst)
    }
}

#[async_trait::async_trait]
impl Interceptor for Crash {
    async fn intercept(&self, target: Target, what: &str, _: Moment) -> Result<()> {
        if self.0.passes(target, what) {
            Ok(())
        } else {
            Err(Kind::Internal.error("crashed"))
        }
    }
}

/// The process stands still before its next write until it is woken.
pub struct Pause {
    wire: Wire,
    pub paused: CancellationToken,
    pub wake: CancellationToken,
}

impl Pause {
    pub fn at(moment: usize, counts: Counts) -> Arc<Self> {
        Arc::new(Self {
            wire: Wire::new(moment, counts),
            paused: CancellationToken::new(),
            wake: CancellationToken::new(),
        })
    }
}

#[async_trait::async_trait]
impl Interceptor for Pause {
    async fn intercept(&self, target: Target, what: &str, _: Moment) -> Result<()> {
        if !self.wire.passes(target, what) {
            self.paused.cancel();
            self.wake.cancelled().await;
        }
        Ok(())
    }
}

/// Some writes fail, and some time out after they have landed.
pub struct Flaky(Mutex<StdRng>);

impl Flaky {
    pub fn seeded(seed: u64) -> Arc<Self> {
        Arc::new(Self(Mutex::new(StdRng::seed_from_u64(seed))))
    }
}

#[async_trait::async_trait]
impl Interceptor for Flaky {
    async fn intercept(&self, target: Target, _: &str, moment: Moment) -> Result<()> {
        let odds = match (target, moment) {
            (Target::Catalog, Moment::After) => 0.3,
            (Target::Storage, _) => 0.01,
            _ => 0.05,
        };
        if self.0.lock().unwrap().random_bool(odds) {
            Err(Kind::Unavailable.error("timed out"))
        } else {
            Ok(())
        }
    }
}

pub fn any_write(_: Target, _: &str) -> bool {
    true
}

/// Commits to the catalog and to the graph.
pub fn commit(target: Target, _: &str) -> bool {
    matches!(target, Target::Catalog | Target::Graph)
}

pub fn silver_commit(target: Target, what: &str) -> bool {
    target == Target::Catalog && what.contains("oliveyoung_silver")
}
