//! Whose turn it is.

use std::sync::{Arc, PoisonError};

use chrono::{DateTime, TimeDelta, Utc};
use seongbun_proto::collector::v1::{Source, State};
use seongbun_runtime::Result;

use crate::collector::Collector;
use crate::database::SUCCESS;
use crate::stored::{stamp, unstamp};

/// Until when the site asked to be left alone, if that has not passed.
pub fn held_until(source: &Source, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
    unstamp(&source.not_before).filter(|until| now < *until)
}

/// An attempt that has left no snapshot after this long is dead. A fetch has far less.
const LONGEST_ATTEMPT: TimeDelta = TimeDelta::minutes(5);

/// Of a source that has its newest snapshot.
pub fn state(source: &Source, now: DateTime<Utc>) -> State {
    let began = unstamp(&source.last_attempt_at);
    let own = source
        .last
        .as_ref()
        .filter(|last| unstamp(&last.collected_at) >= began);
    match (began, own) {
        _ if held_until(source, now).is_some() => State::HeldBack,
        (_, Some(last)) if last.status == SUCCESS => State::Succeeded,
        (_, Some(_)) => State::Failed,
        (Some(began), None) if now < began + LONGEST_ATTEMPT => State::Collecting,
        (Some(_), None) => State::Abandoned,
        (None, None) => State::NeverTried,
    }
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

#[cfg(test)]
mod tests {
    use seongbun_proto::collector::v1::Snapshot;

    use super::*;

    #[test]
    fn a_state_is_that_of_the_last_attempt_alone() {
        let now = Utc::now();
        let ago = |minutes| stamp(now - TimeDelta::minutes(minutes));
        let state_of = |attempt, snapshot, not_before| {
            let last = Snapshot {
                collected_at: ago(snapshot),
                status: SUCCESS.into(),
                ..Snapshot::default()
            };
            let source = Source {
                last_attempt_at: ago(attempt),
                not_before: ago(not_before),
                last: Some(last),
                ..Source::default()
            };
            state(&source, now)
        };
        assert_eq!(state(&Source::default(), now), State::NeverTried);
        assert_eq!(state_of(60, 60, 1), State::Succeeded);
        assert_eq!(state_of(1, 60, 1), State::Collecting);
        assert_eq!(state_of(30, 60, 1), State::Abandoned);
        assert_eq!(state_of(30, 30, -10), State::HeldBack);
    }
}
