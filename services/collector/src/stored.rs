//! Times and text as the database keeps them.

use chrono::{DateTime, SecondsFormat, Utc};

/// A time as the database keeps it.
pub fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// Also reads a time that a user's SQL wrote, which is UTC unless it says otherwise.
pub fn unstamp(text: &str) -> Option<DateTime<Utc>> {
    [text, &format!("{text}Z"), &format!("{text}:00")]
        .into_iter()
        .find_map(|text| text.parse().ok())
}

/// Text that a column of this many characters takes.
pub fn fitted(text: &str, most: usize) -> String {
    text.chars()
        .filter(|letter| *letter != '\0')
        .take(most)
        .collect()
}
