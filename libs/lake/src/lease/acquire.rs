//! Takes a lease, renews it, and hands it back.

use std::time::Duration;

use chrono::TimeDelta;
use seongbun_runtime::{BatchDate, Conflict, Epoch, Kind, Result};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::home_lock::HomeLock;
use super::record::{LEASES, LeaseRecord};
use super::wait::{Sign, Wait};
use crate::catalog::Swap;
use crate::fence::Fenced;
use crate::lake::Lake;
use crate::schema::TableDef;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long another process of this home may hold its lock before the lease is taken without it.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
/// How often a lease is renewed within its duration, so that one failed renewal costs nothing.
const RENEWALS_PER_DURATION: u32 = 3;
/// How long a batch that runs stage by stage counts as queued after one of them.
const QUEUED_FOR: TimeDelta = TimeDelta::hours(2);

/// What a holder leaves behind about a batch that runs stage by stage.
#[derive(Clone, Copy)]
pub enum Queue {
    Keep,
    Clear,
    Batch(BatchDate),
}

/// A lease that is held, and renewed until it is released or dropped.
pub struct Lease {
    lake: Lake,
    name: String,
    holder: String,
    epoch: Epoch,
    renewal: JoinHandle<()>,
    stop_renewal: DropGuard,
    _home_lock: HomeLock,
}

/// How one try at taking a lease ended.
enum Try {
    Taken(Box<Lease>),
    /// Another process holds it for the same purpose.
    SameWorkIsRunning,
    /// Another process is taking it just now.
    Contended,
}

impl Lease {
    /// Waits for a holder with the same purpose, and calls `on_wait` once if it has to.
    /// A holder with another purpose makes it fail with [`Conflict::LeaseHeld`].
    pub async fn acquire(
        lake: &Lake,
        name: &str,
        purpose: &str,
        on_wait: impl FnOnce(),
    ) -> Result<Self> {
        let mut wait = Wait::start();
        let mut on_wait = Some(on_wait);
        loop {
            match Self::try_acquire(lake, name, purpose, &mut wait).await? {
                Try::Taken(lease) => return Ok(*lease),
                Try::SameWorkIsRunning => {
                    if let Some(on_wait) = on_wait.take() {
                        on_wait();
                    }
                }
                Try::Contended => {}
            }
            let pause = tokio::time::sleep(POLL_INTERVAL);
            if lake
                .env()
                .shutdown
                .run_until_cancelled(pause)
                .await
                .is_none()
            {
                return Err(Kind::Cancelled.error("the service is stopping"));
            }
        }
    }

    async fn try_acquire(lake: &Lake, name: &str, purpose: &str, wait: &mut Wait) -> Result<Try> {
        let settings = &lake.env().settings;
        let home_lock = HomeLock::take(&settings.home, name);
        let table = lake.ensure(&LEASES).await?;
        let last = LeaseRecord::of(&table, name)?;
        let now = lake.env().clock.now();

        let holder_is_dead = home_lock.id().is_some() && home_lock.id() == last.home.as_deref();
        let sign = wait.sign_of_life(&last, now, settings.lease_duration);
        match last.running(now) {
            Some(_) if holder_is_dead => {}
            Some(_) if sign == Sign::Dead => {}
            Some(running) if running == purpose => return Ok(Try::SameWorkIsRunning),
            Some(_) if sign == Sign::NoneYet => return Ok(Try::Contended),
            Some(running) => {
                let held =
                    format!("{running} is running on this lake: try again when it has ended");
                return Err(Conflict::LeaseHeld.error(held));
            }
            None => {}
        }
        let neighbour_is_taking_it =
            matches!(home_lock, HomeLock::HeldByAnother) && last.is_handed_back();
        if neighbour_is_taking_it && wait.started.elapsed() < LOCK_PATIENCE {
            return Ok(Try::Contended);
        }

        let next = LeaseRecord {
            // The time keeps epochs growing even if the table of leases is dropped.
            epoch: (last.epoch + 1).max(now.timestamp_millis().unsigned_abs()),
            holder: uuid::Uuid::new_v4().to_string(),
            purpose: purpose.to_owned(),
            expires: now + settings.lease_duration,
            duration_ms: settings.lease_duration.as_millis().try_into().ok(),
            home: home_lock.id().map(str::to_owned),
            queued: last.queued,
        };
        Ok(match next.store(lake, &table, name).await? {
            Swap::Done => Try::Taken(Box::new(Self::hold(lake, name, next, home_lock)?)),
            Swap::Outrun => Try::Contended,
        })
    }

    fn hold(lake: &Lake, name: &str, record: LeaseRecord, home_lock: HomeLock) -> Result<Self> {
        let stop = CancellationToken::new();
        let renewal = keep_renewing(
            lake.clone(),
            name.to_owned(),
            record.holder.clone(),
            stop.clone(),
        );
        Ok(Self {
            lake: lake.clone(),
            name: name.to_owned(),
            holder: record.holder,
            epoch: Epoch::required(record.epoch)?,
            renewal: tokio::spawn(renewal),
            stop_renewal: stop.drop_guard(),
            _home_lock: home_lock,
        })
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub async fn release(self, queue: Queue) -> Result<()> {
        drop(self.stop_renewal);
        self.renewal.await?;
        let queued_until = self.lake.env().clock.now() + QUEUED_FOR;
        let hand_back = |record: &mut LeaseRecord| {
            record.purpose.clear();
            match queue {
                Queue::Keep => {}
                Queue::Clear => record.queued = None,
                Queue::Batch(date) => record.queued = Some((date, queued_until)),
            }
        };
        LeaseRecord::amend(&self.lake, &self.name, &self.holder, hand_back).await
    }
}

async fn keep_renewing(lake: Lake, name: String, holder: String, stop: CancellationToken) {
    let duration = lake.env().settings.lease_duration;
    let extend = |record: &mut LeaseRecord| record.expires = lake.env().clock.now() + duration;
    loop {
        let pause = tokio::time::sleep(duration / RENEWALS_PER_DURATION);
        if stop.run_until_cancelled(pause).await.is_none() {
            return;
        }
        if let Err(error) = LeaseRecord::amend(&lake, &name, &holder, extend).await {
            tracing::warn!(%error, "the lease was not renewed");
        }
    }
}

impl Lake {
    /// Does work under the lease of a table that is written apart from batches. It waits its turn.
    pub async fn with_table_lease<T, F>(
        &self,
        def: &TableDef,
        work: impl FnOnce(Fenced) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let claim_and_work = |epoch| async move {
            let fenced = self.fenced(epoch);
            fenced.claim(&[def]).await?;
            work(fenced).await
        };
        self.with_lease(&def.name, claim_and_work).await
    }

    /// Does work while no other work of this name runs on the lake. It waits its turn.
    pub async fn with_lease<T, F>(&self, name: &str, work: impl FnOnce(Epoch) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let lease = Lease::acquire(self, &format!("lease.{name}"), "writing", || ()).await?;
        let result = Box::pin(work(lease.epoch())).await;
        if let Err(error) = lease.release(Queue::Keep).await {
            tracing::warn!(%error, "the lease of {name} was not handed back, and will expire");
        }
        result
    }
}
