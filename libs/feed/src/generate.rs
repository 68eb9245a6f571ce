//! Invents a feed's files, for trying it out.

use std::f64::consts::TAU;

use chrono::{TimeDelta, Timelike};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use seongbun_runtime::{Kind, Result, digest};

use crate::{Column, Feed, Period, Type};

/// How many times each subject reports in a period, if the key lets it.
const REPORTS: i32 = 6;
const SUBJECTS: usize = 5;

fn seeded(text: &str) -> StdRng {
    StdRng::seed_from_u64(u64::from_str_radix(&digest(text)[..16], 16).unwrap_or_default())
}

impl Feed {
    /// The same feed, period and seed give the same bytes, in the feed's encoding.
    pub fn generate(&self, period: Period, seed: u32) -> Result<Vec<u8>> {
        let span = period.instants(self.time_zone);
        if span.is_empty() {
            return Err(Kind::Invalid.error(format!("{} has no hour {period}", self.time_zone)));
        }
        let in_key = |column: &Column| self.key.contains(&column.name);
        let timed = self.key.is_empty()
            || self
                .columns
                .iter()
                .any(|column| in_key(column) && column.kind == Type::Timestamp);
        let named = self
            .columns
            .iter()
            .filter(|column| in_key(column) && matches!(column.kind, Type::Text | Type::Integer));
        let subjects = named
            .map(|column| {
                if column.examples.is_empty() {
                    SUBJECTS
                } else {
                    column.examples.len()
                }
            })
            .max();
        let header = self
            .columns
            .iter()
            .map(|column| column.header.clone().unwrap_or_else(|| column.name.clone()));
        let mut rows = vec![header.collect()];
        let mut noise = seeded(&format!("{} {period} {seed}", self.name));
        for report in 0..if timed { REPORTS } else { 1 } {
            let time = (span.start + (span.end - span.start) / REPORTS * report)
                .with_timezone(&self.time_zone);
            let daylight = (f64::from((time - TimeDelta::hours(9)).num_seconds_from_midnight())
                / 86_400.0
                * TAU)
                .sin();
            for subject in 0..subjects.unwrap_or(1) {
                let cell = |column: &Column| {
                    let low = column
                        .min
                        .unwrap_or(column.max.map_or(0.0, |max| max - 100.0));
                    let [low, high] = column
                        .typical
                        .unwrap_or([low, column.max.unwrap_or(low + 100.0)]);
                    // Each subject has a level of its own, which drifts over the day.
                    let level =
                        seeded(&format!("{} {subject}", column.name)).random_range(0.2..0.8);
                    let number = low
                        + (high - low) * (level + 0.1 * daylight + noise.random_range(-0.05..0.05));
                    match column.kind {
                        _ if !column.examples.is_empty() => {
                            column.examples[subject % column.examples.len()].clone()
                        }
                        Type::Text => format!("{}-{}", column.name, subject + 1),
                        Type::Integer if in_key(column) => {
                            format!("{:.0}", low.ceil() + subject as f64)
                        }
                        Type::Integer => format!("{number:.0}"),
                        Type::Number => format!("{number:.2}"),
                        Type::Boolean => (noise.random::<bool>()).to_string(),
                        Type::Date => time.date_naive().to_string(),
                        Type::Timestamp => time.to_rfc3339(),
                    }
                };
                rows.push(self.columns.iter().map(cell).collect());
            }
        }
        let text = seongbun_sheet::decode(&seongbun_sheet::to_csv(&rows)?, "")?.into_owned();
        let encoding = seongbun_sheet::named_encoding(&self.encoding)?;
        // Nothing encodes to UTF-16, and a byte order mark wins over the declared encoding.
        let mark = if encoding.output_encoding() == encoding {
            ""
        } else {
            "\u{feff}"
        };
        Ok(encoding.encode(&format!("{mark}{text}")).0.into_owned())
    }
}
