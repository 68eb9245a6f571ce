//! A moment as tables hold it.

use std::fmt;

use chrono::{DateTime, SecondsFormat, Utc};
use seongbun_runtime::BatchDate;
use serde::{Deserialize, Serialize};

/// A `timestamptz`: microseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Micros(pub i64);

impl From<DateTime<Utc>> for Micros {
    fn from(time: DateTime<Utc>) -> Self {
        Self(time.timestamp_micros())
    }
}

impl From<BatchDate> for Micros {
    fn from(date: BatchDate) -> Self {
        Self(date.micros())
    }
}

impl Micros {
    pub fn date(self) -> BatchDate {
        BatchDate::of_micros(self.0)
    }
}

/// In ISO 8601.
impl fmt::Display for Micros {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_micros(self.0).unwrap_or_default();
        time.to_rfc3339_opts(SecondsFormat::AutoSi, false)
            .fmt(formatter)
    }
}
