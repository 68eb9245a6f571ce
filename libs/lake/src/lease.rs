//! Writers' leases, kept in the catalog so that all who share a lake share them. Batches have one,
//! and so has each table that is written apart from batches, such as a feed's.
//!
//! A lease only keeps writers from getting in each other's way. Safety comes from its epoch, which
//! every commit compares.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use seongbun_runtime::{Context, Epoch, Kind, Result};
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::tables::LEASE;
use crate::{Change, Lake, Table, TableDef};

/// The name of the lease that batches, backfills, rollbacks and maintenance share.
pub const BATCHES: &str = "lease";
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
    fn of(table: &Table, name: &str) -> Result<Self> {
        table.property(&property(name)).map_or_else(
            || Ok(Self::default()),
            |json| serde_json::from_str(json).context(&LEASE),
        )
    }

    pub async fn read(lake: &Lake, name: &str) -> Result<Self> {
        lake.load(&LEASE)
            .await?
            .as_ref()
            .map_or_else(|| Ok(Self::default()), |table| Self::of(table, name))
    }

    /// What holds the lease.
    pub fn running(&self, now: DateTime<Utc>) -> Option<&str> {
        (!self.purpose.is_empty() && now < self.expires).then_some(&self.purpose)
    }

    /// The date of a batch that has run some of its stages, and is expected to run the others.
    pub fn queued(&self, now: DateTime<Utc>) -> Option<&str> {
        self.queued
            .as_ref()
            .filter(|(_, until)| now < *until)
            .map(|(date, _)| date.as_str())
    }

    /// False when someone else wrote first.
    async fn replace(&self, lake: &Lake, table: &Table, name: &str) -> Result<bool> {
        let change = Change::to(&LEASE)
            .property(&property(name), Some(serde_json::to_string(self)?))
            .if_unchanged(table);
        match lake.commit(None, vec![change]).await {
            Ok(()) => Ok(true),
            // The swap may have landed although its reply was lost.
            Err(_) if Self::read(lake, name).await? == *self => Ok(true),
            Err(error) if error.kind == Kind::Busy => Ok(false),
            Err(error) => Err(error),
        }
    }
}

fn property(name: &str) -> String {
    format!("seongbun.{name}")
}

/// What a holder leaves behind about a batch that runs stage by stage.
pub enum Queue {
    Keep,
    Clear,
    Batch(String),
}

pub struct Lease {
    lake: Lake,
    name: String,
    pub terms: Terms,
    renewal: JoinHandle<()>,
    renewing: DropGuard,
    _lock: Option<HomeLock>,
}

impl Lease {
    /// Waits for a holder with the same purpose, and refuses when one has another.
    pub async fn acquire(
        lake: &Lake,
        name: &str,
        purpose: &str,
        on_wait: impl Fn(),
    ) -> Result<Self> {
        let env = lake.env();
        let started = Instant::now();
        let mut waiting = false;
        loop {
            let lock = HomeLock::take(&env.settings.home, name);
            let table = lake.ensure(&LEASE).await?;
            let now = env.clock.now();
            let last = Terms::of(&table, name)?;
            let home = lock
                .as_ref()
                .ok()
                .and_then(|lock| Some(lock.as_ref()?.id.clone()));
            let locked_by_other = matches!(lock, Ok(None));
            match last
                .running(now)
                .filter(|_| home.is_none() || home != last.home)
            {
                Some(other) if other != purpose => {
                    return Err(Kind::Busy.error(format!(
                        "{other} is running on this lake: try again when it has ended"
                    )));
                }
                Some(_) if !std::mem::replace(&mut waiting, true) => on_wait(),
                Some(_) => {}
                None if locked_by_other
                    && last.purpose.is_empty()
                    && started.elapsed() < LOCK_PATIENCE => {}
                None => {
                    // The time keeps epochs growing even if this table is dropped.
                    let epoch = (last.epoch + 1).max(now.timestamp_millis().unsigned_abs());
                    let holder = uuid::Uuid::new_v4().to_string();
                    let expires = now + env.settings.lease_duration;
                    let terms = Terms {
                        epoch,
                        holder,
                        purpose: purpose.into(),
                        expires,
                        home,
                        ..last
                    };
                    if terms.replace(lake, &table, name).await? {
                        return Ok(Self::hold(lake, name, terms, lock.ok().flatten()));
                    }
                }
            }
            drop(lock);
            if env
                .shutdown
                .run_until_cancelled(tokio::time::sleep(POLL))
                .await
                .is_none()
            {
                return Err(Kind::Cancelled.error("the service is stopping"));
            }
        }
    }

    fn hold(lake: &Lake, name: &str, terms: Terms, lock: Option<HomeLock>) -> Self {
        let stop = CancellationToken::new();
        let renewer = lake.clone();
        let holder = terms.holder.clone();
        let renewing = stop.clone().drop_guard();
        let renewed = name.to_owned();
        let renewal = tokio::spawn(async move {
            let clock = &renewer.env().clock;
            let duration = renewer.env().settings.lease_duration;
            while stop
                .run_until_cancelled(tokio::time::sleep(duration / 3))
                .await
                .is_some()
            {
                if let Err(error) = amend(&renewer, &renewed, &holder, |terms| {
                    terms.expires = clock.now() + duration
                })
                .await
                {
                    tracing::warn!(%error, "the lease was not renewed");
                }
            }
        });
        Self {
            lake: lake.clone(),
            name: name.into(),
            terms,
            renewal,
            renewing,
            _lock: lock,
        }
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
        amend(&self.lake, &self.name, &self.terms.holder, free).await
    }
}

impl Lake {
    /// Does work under the lease of a table that is written apart from batches. It waits for its turn.
    pub async fn holding<T, F>(
        &self,
        def: &'static TableDef,
        work: impl FnOnce(Epoch) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let lease = Lease::acquire(self, &format!("lease.{}", def.name), "writing", || ()).await?;
        let epoch = Epoch::required(lease.terms.epoch)?;
        let done = async {
            self.claim(&[def], epoch).await?;
            work(epoch).await
        };
        let done = done.await;
        if let Err(error) = lease.release(Queue::Keep).await {
            tracing::warn!(%error, "the lease of {def} was not handed back, and will expire");
        }
        done
    }
}

/// Changes the terms, unless the lease has passed to someone else.
async fn amend(lake: &Lake, name: &str, holder: &str, change: impl Fn(&mut Terms)) -> Result<()> {
    loop {
        let table = lake.require(&LEASE).await?;
        let mut terms = Terms::of(&table, name)?;
        change(&mut terms);
        if terms.holder != holder || terms.replace(lake, &table, name).await? {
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
    fn take(home: &Path, name: &str) -> std::io::Result<Option<Self>> {
        std::fs::create_dir_all(home)?;
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(home.join(format!("{name}.lock")))?;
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
