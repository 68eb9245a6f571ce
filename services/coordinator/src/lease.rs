//! The writer's lease, kept in the catalog so that all who share a lake share it.
//!
//! It only keeps writers from getting in each other's way. Safety comes from its epoch, which every
//! commit compares.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use seongbun_lake::tables::LEASE;
use seongbun_lake::{Change, Lake, Table};
use seongbun_runtime::{Context, Kind, Result};
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

const PROPERTY: &str = "seongbun.lease";
const POLL: Duration = Duration::from_millis(100);
/// How long another process of this home may hold its lock before the lease is taken without it.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
/// How long a batch that runs stage by stage counts as queued after one of them.
const QUEUED_FOR: TimeDelta = TimeDelta::hours(2);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub epoch: u64,
    /// Tells two requests apart that chose the same epoch.
    holder: String,
    /// What the holder does. Empty when the lease is free.
    purpose: String,
    expires: DateTime<Utc>,
    /// The home folder whose lock the holder has. Whoever gets that lock knows that it is dead.
    home: Option<String>,
    queued: Option<(String, DateTime<Utc>)>,
}

impl Terms {
    fn of(table: &Table) -> Result<Self> {
        table.property(PROPERTY).map_or_else(|| Ok(Self::default()), |json| serde_json::from_str(json).context(&LEASE))
    }

    pub async fn read(lake: &Lake) -> Result<Self> {
        lake.load(&LEASE).await?.as_ref().map_or_else(|| Ok(Self::default()), Self::of)
    }

    /// What holds the lease.
    pub fn running(&self, now: DateTime<Utc>) -> Option<&str> {
        (!self.purpose.is_empty() && now < self.expires).then_some(&self.purpose)
    }

    /// The date of a batch that has run some of its stages, and is expected to run the others.
    pub fn queued(&self, now: DateTime<Utc>) -> Option<&str> {
        self.queued.as_ref().filter(|(_, until)| now < *until).map(|(date, _)| date.as_str())
    }

    /// False when someone else wrote first.
    async fn replace(&self, lake: &Lake, table: &Table) -> Result<bool> {
        let change = Change::to(&LEASE).property(PROPERTY, Some(serde_json::to_string(self)?)).if_unchanged(table);
        match lake.commit(None, vec![change]).await {
            Ok(()) => Ok(true),
            // The swap may have landed although its reply was lost.
            Err(_) if Self::read(lake).await? == *self => Ok(true),
            Err(error) if error.kind == Kind::Busy => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// What a holder leaves behind about a batch that runs stage by stage.
pub enum Queue {
    Keep,
    Clear,
    Batch(String),
}

pub struct Lease {
    lake: Lake,
    pub terms: Terms,
    renewal: JoinHandle<()>,
    renewing: DropGuard,
    _lock: Option<HomeLock>,
}

impl Lease {
    /// Waits for a holder with the same purpose, and refuses when one has another.
    pub async fn acquire(lake: &Lake, purpose: &str, on_wait: impl Fn()) -> Result<Self> {
        let (env, started, mut waiting) = (lake.env(), Instant::now(), false);
        loop {
            let (lock, table, now) = (HomeLock::take(&env.settings.home), lake.ensure(&LEASE).await?, env.clock.now());
            let (last, home) =
                (Terms::of(&table)?, lock.as_ref().ok().and_then(|lock| Some(lock.as_ref()?.id.clone())));
            let locked_by_other = matches!(lock, Ok(None));
            match last.running(now).filter(|_| home.is_none() || home != last.home) {
                Some(other) if other != purpose => {
                    return Err(
                        Kind::Busy.error(format!("{other} is running on this lake: try again when it has ended"))
                    );
                }
                Some(_) if !std::mem::replace(&mut waiting, true) => on_wait(),
                Some(_) => {}
                None if locked_by_other && last.purpose.is_empty() && started.elapsed() < LOCK_PATIENCE => {}
                None => {
                    // The time keeps epochs growing even if this table is dropped.
                    let epoch = (last.epoch + 1).max(now.timestamp_millis().unsigned_abs());
                    let (holder, expires) = (uuid::Uuid::new_v4().to_string(), now + env.settings.lease_duration);
                    let terms = Terms { epoch, holder, purpose: purpose.into(), expires, home, ..last };
                    if terms.replace(lake, &table).await? {
                        return Ok(Self::hold(lake, terms, lock.ok().flatten()));
                    }
                }
            }
            drop(lock);
            if env.shutdown.run_until_cancelled(tokio::time::sleep(POLL)).await.is_none() {
                return Err(Kind::Cancelled.error("the coordinator is stopping"));
            }
        }
    }

    fn hold(lake: &Lake, terms: Terms, lock: Option<HomeLock>) -> Self {
        let (stop, renewer, holder) = (CancellationToken::new(), lake.clone(), terms.holder.clone());
        let renewing = stop.clone().drop_guard();
        let renewal = tokio::spawn(async move {
            let (clock, duration) = (&renewer.env().clock, renewer.env().settings.lease_duration);
            while stop.run_until_cancelled(tokio::time::sleep(duration / 3)).await.is_some() {
                if let Err(error) = amend(&renewer, &holder, |terms| terms.expires = clock.now() + duration).await {
                    tracing::warn!(%error, "the lease was not renewed");
                }
            }
        });
        Self { lake: lake.clone(), terms, renewal, renewing, _lock: lock }
    }

    pub async fn release(self, queue: Queue) -> Result<()> {
        drop(self.renewing);
        self.renewal.await?;
        let until = self.lake.env().clock.now() + QUEUED_FOR;
        let free = |terms: &mut Terms| {
            terms.purpose.clear();
            match &queue {
                Queue::Keep => {}
                Queue::Clear => terms.queued = None,
                Queue::Batch(date) => terms.queued = Some((date.clone(), until)),
            }
        };
        amend(&self.lake, &self.terms.holder, free).await
    }
}

/// Changes the terms, unless the lease has passed to someone else.
async fn amend(lake: &Lake, holder: &str, change: impl Fn(&mut Terms)) -> Result<()> {
    loop {
        let table = lake.require(&LEASE).await?;
        let mut terms = Terms::of(&table)?;
        change(&mut terms);
        if terms.holder != holder || terms.replace(lake, &table).await? {
            return Ok(());
        }
    }
}

/// A lock that the system frees when its process dies.
struct HomeLock {
    id: String,
    _file: File,
}

impl HomeLock {
    /// `None` when another process has it. A home that cannot be written only costs the quick takeover.
    fn take(home: &Path) -> std::io::Result<Option<Self>> {
        std::fs::create_dir_all(home)?;
        let mut file = File::options().read(true).append(true).create(true).open(home.join("lease.lock"))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other?,
        }
        let mut id = String::new();
        if file.read_to_string(&mut id)? == 0 {
            id = uuid::Uuid::new_v4().to_string();
            file.write_all(id.as_bytes())?;
        }
        Ok(Some(Self { id, _file: file }))
    }
}
