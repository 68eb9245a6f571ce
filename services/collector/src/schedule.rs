//! Whose turn it is.

use std::sync::{Arc, PoisonError};

use chrono::{DateTime, TimeDelta, Utc};
use seongbun_proto::collector::v1::Source;
use seongbun_runtime::Result;

use crate::collector::Collector;
use crate::stored::{stamp, unstamp};

/// Until when the site asked to be left alone, if that has not passed.
pub fn held_until(source: &Source, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    unstamp(&source.not_before).filter(|until| now < *until)
}

pub fn is_due(source: &Source, now: DateTime<Utc>) -> bool {
    let interval = TimeDelta::minutes(source.collect_interval_minutes.max(1).into());
    source.is_active
        && held_until(source, now).is_none()
        && unstamp(&source.last_attempt_at).is_none_or(|last| last + interval <= now)
}

impl Collector {
    pub async fn keep_ticking(self: Arc<Self>) {
        loop {
            if let Err(error) = self.tick().await {
                tracing::warn!(%error, "the sources were not read");
            }
            tokio::time::sleep(self.lake.env().settings.collector.tick).await;
        }
    }

    /// Starts each due source as a task of its own, and waits for none.
    async fn tick(self: &Arc<Self>) -> Result<()> {
        let env = self.lake.env();
        let now = self.lake.env().clock.now();
        for source in self.database.sources().await? {
            if is_due(&source, now) && self.database.claim_turn(&source, &stamp(now)).await? {
                let this = self.clone();
                env.spawn(async move {
                    if let Err(error) = this.collect(&source, now).await {
                        tracing::error!(%error, source = source.name, "an attempt left no snapshot");
                    }
                });
            }
        }
        *self
            .last_tick
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(now);
        // Catches up on mentions that could not be published when they were collected.
        if self.publishing.try_lock().is_ok() {
            let this = self.clone();
            env.spawn(async move { this.publish().await });
        }
        Ok(())
    }
}
