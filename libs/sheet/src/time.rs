//! Dates and times as people and their spreadsheets write them.
//! A spelling with two readings is refused.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc, Weekday};
use chrono_tz::Tz;
use itertools::Itertools;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

const DATES: [&str; 12] = [
    "%Y %m %d",
    "%Y%m%d",
    "%d %m %Y",
    "%m %d %Y",
    "%y %m %d",
    "%d %m %y",
    "%m %d %y",
    "%d %B %Y",
    "%d %B %y",
    "%B %d %Y",
    "%A %d %B %Y",
    "%A %B %d %Y",
];

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A date, a time of day and perhaps a zone.
static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix)^
        (?: (?<date>.+?) [\sT_,]+ (?<before>오전|오후)? \s* (?<hour>\d\d?) [:시]\s? (?<minute>\d\d?) 분? (?: [:\s] (?<second>\d\d?) 초?)?
          | (?<packed_date>\d{8}) [\sT_]? (?<packed_hour>\d\d) (?<packed_minute>\d\d)? (?<packed_second>\d\d)? )
        (?: [.,] (?<fraction>\d{1,9}) )? \s* (?<after>AM|PM)? \s*
        (?<zone>Z|UTC|GMT|KST)? (?: (?<sign>[+-]) (?<hours>\d\d?) :? (?<minutes>\d\d)? )? $",
    )
});

/// As in `2026-12-01(화)`, `12월 1일 화요일` and `2026-12-01 (Tue)`.
static WEEKDAY: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)(?:[(（]\s*([월화수목금토일]|[a-z]{3,9})(?:요일)?\.?\s*[)）]|([월화수목금토일])요일)\s*$",
    )
});

/// A day of the week behind the date must be that date's.
fn dates(text: &str) -> Vec<NaiveDate> {
    let Some(found) = WEEKDAY.captures(text) else {
        return bare_dates(text);
    };
    let (whole, [name]) = found.extract();
    let weekday = match "월화수목금토일".find(name) {
        Some(place) => Weekday::try_from((place / name.len()) as u8).ok(),
        None => name.parse().ok(),
    };
    let mut dates = bare_dates(&text[..text.len() - whole.len()]);
    dates.retain(|date| Some(date.weekday()) == weekday);
    dates
}

fn bare_dates(text: &str) -> Vec<NaiveDate> {
    let words = text
        .split(|letter: char| !letter.is_alphanumeric() || "년월일".contains(letter))
        .filter(|word| !word.is_empty());
    let text = words.collect::<Vec<_>>().join(" ");
    // The parser lets a space stand for nothing, and takes numbers of any width.
    let fits = |format: &&str| {
        format.split(' ').count() == text.split(' ').count()
            && (format.contains(' ') || text.len() == 8)
    };
    let read = DATES
        .into_iter()
        .filter(fits)
        .filter_map(|format| NaiveDate::parse_from_str(&text, format).ok());
    read.filter(|date| (1900..=2999).contains(&date.year()))
        .collect()
}

/// Every instant that a text could mean.
fn instants(text: &str, zone: Tz) -> Option<Vec<DateTime<Utc>>> {
    let local = |time: NaiveDateTime| {
        let mapped = time.and_local_timezone(zone);
        mapped
            .earliest()
            .into_iter()
            .chain(mapped.latest())
            .map(|time| time.to_utc())
    };
    let text = &text.nfc().collect::<String>();
    let Some(parts) = PARTS.captures(text) else {
        return Some(
            dates(text)
                .into_iter()
                .flat_map(|date| local(date.and_time(NaiveTime::MIN)))
                .collect(),
        );
    };
    let part = |name: &str| {
        parts
            .name(name)
            .or_else(|| parts.name(&format!("packed_{name}")))
            .map(|part| part.as_str().to_uppercase())
    };
    let number = |name: &str| part(name).map_or(Some(0), |digits| digits.parse::<u32>().ok());
    let hour = match (part("before").or(part("after")).as_deref(), number("hour")?) {
        (None, hour) => hour,
        (Some("AM" | "오전"), hour @ 0..=12) => hour % 12,
        (Some(_), hour @ 0..=12) => hour % 12 + 12,
        (Some(_), _) => return None,
    };
    let nanos = format!("{:0<9}", part("fraction").unwrap_or_default())
        .parse()
        .ok()?;
    let time = NaiveTime::from_hms_nano_opt(hour, number("minute")?, number("second")?, nanos)?;
    let east = (number("hours")? * 3600 + number("minutes")? * 60).cast_signed();
    let offset = match (part("sign").as_deref(), part("zone").as_deref()) {
        (Some(sign), _) => Some(FixedOffset::east_opt(if sign == "-" {
            -east
        } else {
            east
        })?),
        (None, Some(name)) => FixedOffset::east_opt(if name == "KST" { 9 * 3600 } else { 0 }),
        (None, None) => None,
    };
    let times = dates(&part("date")?)
        .into_iter()
        .map(|date| date.and_time(time));
    Some(match offset {
        Some(offset) => times.map(|time| (time - offset).and_utc()).collect(),
        None => times.flat_map(local).collect(),
    })
}

/// The commonest spelling, which is worth reading without the pattern.
fn zone_free_iso(text: &str, zone: Tz) -> Option<DateTime<Utc>> {
    let time = text
        .parse::<NaiveDateTime>()
        .ok()
        .filter(|time| time.year() >= 1900)?;
    Some(time.and_local_timezone(zone).single()?.to_utc())
}

/// Seconds or milliseconds.
fn since_1970(text: &str) -> Option<DateTime<Utc>> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = [(10, 6), (13, 3)]
        .into_iter()
        .find(|(length, _)| *length == whole.len())?
        .1;
    DateTime::from_timestamp_micros(
        format!("{whole}{fraction:0<digits$.digits$}")
            .parse()
            .ok()?,
    )
}

/// A time with no zone of its own is in `zone`.
pub fn instant(
    text: &str,
    zone: Tz,
    within: Option<&Range<DateTime<Utc>>>,
) -> Result<DateTime<Utc>, String> {
    let iso = || {
        zone_free_iso(text, zone).or_else(|| {
            DateTime::parse_from_rfc3339(text)
                .ok()
                .map(|time| time.to_utc())
        })
    };
    let readings = iso().map_or_else(
        || {
            instants(text, zone)
                .into_iter()
                .flatten()
                .chain(since_1970(text))
                .collect()
        },
        |time| vec![time],
    );
    settle(
        readings,
        |time| within.is_none_or(|span| span.contains(time)),
        "time",
    )
}

/// A spreadsheet may have added midnight to it.
pub fn date(text: &str, day: Option<NaiveDate>) -> Result<NaiveDate, String> {
    let midnights = instants(text, Tz::UTC)
        .into_iter()
        .flatten()
        .filter(|time| time.time() == NaiveTime::MIN);
    settle(
        midnights.map(|time| time.date_naive()).collect(),
        |date| day.is_none_or(|day| day == *date),
        "date",
    )
}

fn settle<T: Copy + PartialEq>(
    readings: Vec<T>,
    fits: impl Fn(&T) -> bool,
    what: &str,
) -> Result<T, String> {
    match readings.iter().copied().filter(fits).all_equal_value() {
        Ok(only) => Ok(only),
        Err(Some(_)) => Err(format!(
            "could be two {what}s: write it in ISO 8601, with the year first"
        )),
        Err(None) if readings.is_empty() => Err(format!("is not a {what}")),
        Err(None) => Err("is outside the period that the file's name gives".into()),
    }
}
