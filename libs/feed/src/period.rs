//! The local hour or day that a file stands for, and the names of files.

use std::fmt::{self, Display};
use std::ops::Range;

use chrono::{DateTime, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use chrono_tz::Tz;
use regex::Regex;
use seongbun_runtime::{BatchDate, first_instant};
use serde::Deserialize;

const FIELDS: [(&str, &str); 4] = [
    ("%Y", "[0-9]{4}"),
    ("%m", "[0-9]{2}"),
    ("%d", "[0-9]{2}"),
    ("%H", "[0-9]{2}"),
];

/// As text it is a batch id: `YYYYMMDD_HH`, or `YYYYMMDD` for a whole day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub date: BatchDate,
    pub hour: Option<u8>,
}

impl Period {
    /// Also reads `2026-12-01T09` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, hour) = match text.trim().split_once(['_', 'T', ' ']) {
            Some((date, hour)) => (
                date,
                Some(
                    hour.split(':')
                        .next()?
                        .parse()
                        .ok()
                        .filter(|hour| *hour < 24)?,
                ),
            ),
            None => (text, None),
        };
        Some(Self {
            date: BatchDate::parse("date", date).ok()?,
            hour,
        })
    }

    fn start(self) -> NaiveDateTime {
        self.date.0.and_time(NaiveTime::MIN) + TimeDelta::hours(self.hour.unwrap_or(0).into())
    }

    /// Empty for an hour that daylight saving skips, and two hours long for one that it repeats.
    pub fn instants(self, zone: Tz) -> Range<DateTime<Utc>> {
        let length = TimeDelta::hours(if self.hour.is_some() { 1 } else { 24 });
        first_instant(self.start(), zone)..first_instant(self.start() + length, zone)
    }
}

impl Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.start()
            .format(if self.hour.is_some() {
                "%Y%m%d_%H"
            } else {
                "%Y%m%d"
            })
            .fmt(formatter)
    }
}

/// A file's name with `%Y`, `%m`, `%d` and perhaps `%H` in it. Letter case does not count.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub text: String,
    regex: Regex,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let group = |regex: String, (field, digits): (&str, &str)| {
            regex.replacen(field, &format!("(?<{}>{digits})", &field[1..]), 1)
        };
        let regex = FIELDS.into_iter().fold(regex::escape(&text), group);
        if regex.contains(['%', '/']) || !FIELDS[..3].iter().all(|(field, _)| text.contains(field))
        {
            return Err(format!(
                "{text:?} must be a file's name that has %Y, %m and %d once each, and may have %H"
            ));
        }
        Ok(Self {
            regex: Regex::new(&format!("(?i)^{regex}$")).map_err(|error| error.to_string())?,
            text,
        })
    }
}

impl Pattern {
    pub fn is_hourly(&self) -> bool {
        self.text.contains("%H")
    }

    pub fn period_of(&self, file_name: &str) -> Option<Period> {
        let found = self.regex.captures(file_name)?;
        let hour = found
            .name("H")
            .map(|hour| format!("_{}", hour.as_str()))
            .unwrap_or_default();
        Period::parse(&format!(
            "{}-{}-{}{hour}",
            &found["Y"], &found["m"], &found["d"]
        ))
    }

    pub fn name_of(&self, period: Period) -> String {
        period.start().format(&self.text).to_string()
    }

    /// The periods for which a day has files.
    pub fn periods_on(&self, date: BatchDate, zone: Tz) -> Vec<Period> {
        let hours = if self.is_hourly() {
            (0..24).map(Some).collect()
        } else {
            vec![None]
        };
        hours
            .into_iter()
            .map(|hour| Period { date, hour })
            .filter(|period| !period.instants(zone).is_empty())
            .collect()
    }
}
