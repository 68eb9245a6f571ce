//! Identifiers, parsed once at the edge.

use std::fmt::{self, Display};
use std::num::NonZeroU64;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The name of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BatchDate(pub NaiveDate);

impl BatchDate {
    /// Reads the spellings that put the year first, since only those are unambiguous.
    pub fn parse(field: &'static str, text: &str) -> Result<Self> {
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"]
            .into_iter()
            .filter_map(|format| NaiveDate::parse_from_str(text.trim(), format).ok())
            .find(|date| (1970..=9999).contains(&date.year()))
            .map(Self)
            .ok_or_else(|| {
                Error::field(
                    field,
                    format!("{text:?} is not a date: write it as YYYY-MM-DD"),
                )
            })
    }

    /// For a field of a message in which empty text means that there is no date.
    pub fn parse_unless_empty(field: &'static str, text: &str) -> Result<Option<Self>> {
        if text.is_empty() {
            return Ok(None);
        }
        Self::parse(field, text).map(Some)
    }

    /// The UTC day of an instant in microseconds.
    pub fn of_micros(micros: i64) -> Self {
        Self(
            DateTime::from_timestamp_micros(micros)
                .unwrap_or_default()
                .date_naive(),
        )
    }

    /// Midnight UTC, in microseconds.
    pub fn micros(self) -> i64 {
        self.0.and_time(NaiveTime::MIN).and_utc().timestamp_micros()
    }

    /// The last microsecond of the day.
    pub fn last_micros(self) -> i64 {
        self.micros() + 86_400_000_000 - 1
    }
}

impl Display for BatchDate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// When a zone's clocks first show a local time, or pass it where daylight saving skips it.
pub fn first_instant(local: NaiveDateTime, zone: chrono_tz::Tz) -> DateTime<Utc> {
    let existing = (0..=96).find_map(|step| {
        (local + TimeDelta::minutes(15 * step))
            .and_local_timezone(zone)
            .earliest()
    });
    existing.map_or(local.and_utc(), |time| time.to_utc())
}

/// A crawl: `YYYYMMDD`, or `YYYYMMDD_HHMMSS`. Text order is time order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId {
    text: String,
    date: BatchDate,
}

impl RunId {
    pub fn parse(text: &str) -> Option<Self> {
        let date = match text.len() {
            8 => NaiveDate::parse_from_str(text, "%Y%m%d").ok()?,
            15 => Stamp::parse(text)?.0.date(),
            _ => return None,
        };
        let plain = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'_');
        plain.then(|| Self {
            text: text.to_owned(),
            date: BatchDate(date),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn date(&self) -> BatchDate {
        self.date
    }
}

impl Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

/// The `YYYYMMDD_HHMMSS`, in UTC, of job names and exported files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(NaiveDateTime);

impl Stamp {
    const FORMAT: &str = "%Y%m%d_%H%M%S";

    pub fn parse(text: &str) -> Option<Self> {
        NaiveDateTime::parse_from_str(text, Self::FORMAT)
            .ok()
            .map(Self)
    }

    pub fn time(self) -> DateTime<Utc> {
        self.0.and_utc()
    }

    /// The stamp that ends a job name.
    pub fn of_job(job: &str) -> Option<Self> {
        Self::parse(job.get(job.len().checked_sub(15)?..)?)
    }

    /// Now, or a second after `last` if that is later: readers take the greatest for the newest.
    pub fn after(last: Option<Self>, now: DateTime<Utc>) -> Self {
        let now = now.naive_utc().with_nanosecond(0).unwrap_or_default();
        Self(last.map_or(now, |last| now.max(last.0 + TimeDelta::seconds(1))))
    }
}

impl Display for Stamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format(Self::FORMAT).fmt(formatter)
    }
}

/// The fencing token of the writer's lease. Each holder's is greater than all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(NonZeroU64);

impl Epoch {
    /// `None` for 0, which no lease has.
    pub fn new(value: u64) -> Option<Self> {
        NonZeroU64::new(value).map(Self)
    }

    pub fn required(value: u64) -> Result<Self> {
        Self::new(value).ok_or_else(|| {
            Error::field(
                "epoch",
                "this request writes, so it needs the lease's epoch",
            )
        })
    }

    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Whether a request may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It writes nothing, and says what it would do.
    Plan,
    /// It writes, for the holder of the lease with this epoch.
    Write(Epoch),
}

impl Mode {
    /// Reads a request's `epoch` field, in which 0 asks for a plan.
    pub fn of(epoch: u64) -> Self {
        Epoch::new(epoch).map_or(Self::Plan, Self::Write)
    }

    /// The `epoch` field of a request in this mode.
    pub fn epoch(self) -> u64 {
        match self {
            Self::Plan => 0,
            Self::Write(epoch) => epoch.get(),
        }
    }

    pub fn writes(self) -> bool {
        self != Self::Plan
    }
}

/// A hash of the content of the reference tables. Safe in a file name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReferenceVersion(String);

impl ReferenceVersion {
    pub const DIGITS: usize = 16;

    pub fn parse(text: &str) -> Result<Self> {
        if text.len() != Self::DIGITS || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Error::field(
                "reference_version",
                format!("expected {} hex digits", Self::DIGITS),
            ));
        }
        Ok(Self(text.to_owned()))
    }
}

impl Display for ReferenceVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
