//! Tells whether a lease's holder is alive, without trusting its clock.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};

use super::record::LeaseRecord;

/// What a process has seen while it waits for a lease.
pub struct Wait {
    pub started: Instant,
    /// When the lease was to expire, and since when it says so.
    last_seen: Option<(DateTime<Utc>, Instant)>,
}

/// Whether a holder shows that it is alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Alive,
    NoneYet,
    Dead,
}

impl Wait {
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            last_seen: None,
        }
    }

    /// A holder whose clock is ahead writes an expiry that says nothing by our clock. Such a lease
    /// is watched: its holder is dead if it is not renewed for as long as a renewal lasts.
    pub fn sign_of_life(
        &mut self,
        record: &LeaseRecord,
        now: DateTime<Utc>,
        usual: Duration,
    ) -> Sign {
        let duration = record.duration_ms.map_or(usual, Duration::from_millis);
        if record.expires <= now + duration * 2 {
            return Sign::Alive;
        }
        let seen_now = (record.expires, Instant::now());
        let (expires, since) = *self.last_seen.get_or_insert(seen_now);
        if expires != record.expires {
            self.last_seen = Some(seen_now);
            return Sign::Alive;
        }
        if since.elapsed() > duration {
            Sign::Dead
        } else {
            Sign::NoneYet
        }
    }
}
