//! Which rows a scan reads or a commit replaces, judged from statistics where they suffice.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{FieldRef, Schema, SchemaRef, TimestampMicrosecondType};
use iceberg::spec::{DataFile, ManifestFile, PrimitiveLiteral, Transform};
use seongbun_runtime::{BatchDate, Result};

use super::table::Table;
use crate::schema::{Column, Micros, Text, conform};

/// The timestamp column by which a table's rows belong to a day.
const DATE_COLUMN: &str = "batch_date";
const MICROS_PER_DAY: i64 = 86_400_000_000;

/// Conditions that must all hold. With none, every row matches.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub column: &'static str,
    pub test: Test,
}

#[derive(Clone, Debug)]
pub enum Test {
    /// A timestamp, in microseconds.
    Within(RangeInclusive<i64>),
    Equals(String),
    /// Null passes.
    LacksPrefix(&'static str),
}

/// How many of a file's rows match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overlap {
    None,
    Unknown,
    All,
}

impl Filter {
    /// Rows whose `batch_date` is at any time of that day.
    pub fn on(date: BatchDate) -> Self {
        Self::within(date.micros()..=date.last_micros())
    }

    pub fn after(date: BatchDate) -> Self {
        Self::within(date.last_micros() + 1..=i64::MAX)
    }

    pub fn before(date: BatchDate) -> Self {
        Self::within(i64::MIN..=date.micros() - 1)
    }

    pub fn up_to(date: BatchDate) -> Self {
        Self::within(i64::MIN..=date.last_micros())
    }

    fn within(micros: RangeInclusive<i64>) -> Self {
        Self::default().and(DATE_COLUMN, Test::Within(micros))
    }

    pub fn equal(self, column: &'static str, value: impl Into<String>) -> Self {
        self.and(column, Test::Equals(value.into()))
    }

    pub fn and(mut self, column: &'static str, test: Test) -> Self {
        self.conditions.push(Condition { column, test });
        self
    }

    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// The columns that it reads, one for each condition.
    pub(crate) fn schema(&self) -> SchemaRef {
        let fields: Vec<FieldRef> = self.conditions.iter().map(Condition::field).collect();
        Arc::new(Schema::new(fields))
    }

    pub(crate) fn matches(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let tested = conform(batch, &self.schema())?;
        let mut matches = BooleanBuffer::new_set(batch.num_rows());
        for (condition, column) in self.conditions.iter().zip(tested.columns()) {
            matches = &matches & &condition.test.passes(column);
        }
        Ok(matches.into())
    }

    /// Judges a file by the statistics in its manifest.
    pub(crate) fn overlap(&self, table: &Table, file: &DataFile) -> Overlap {
        let overlap =
            |condition: &Condition| condition.overlap(table, file).unwrap_or(Overlap::Unknown);
        self.conditions
            .iter()
            .map(overlap)
            .min()
            .unwrap_or(Overlap::All)
    }

    /// False when the manifest's day partitions rule every match out.
    pub(crate) fn may_touch(&self, table: &Table, manifest: &ManifestFile) -> bool {
        self.conditions.iter().all(|condition| {
            match (&condition.test, days_in(table, manifest, condition.column)) {
                (Test::Within(micros), Some(days)) => {
                    let first_day = micros.start().div_euclid(MICROS_PER_DAY);
                    let last_day = micros.end().div_euclid(MICROS_PER_DAY);
                    first_day <= *days.end() && *days.start() <= last_day
                }
                _ => true,
            }
        })
    }
}

/// The days since 1970 of a manifest's files, if they are partitioned by the day of this column.
fn days_in(table: &Table, manifest: &ManifestFile, column: &str) -> Option<RangeInclusive<i64>> {
    let id = table.field(column)?.id;
    let spec = table
        .metadata()
        .partition_spec_by_id(manifest.partition_spec_id)?;
    let position = spec
        .fields()
        .iter()
        .position(|field| field.source_id == id && field.transform == Transform::Day)?;
    let summary = manifest.partitions.as_ref()?.get(position)?;
    let day = |bound: &[u8]| Some(i64::from(i32::from_le_bytes(bound.try_into().ok()?)));
    Some(day(summary.lower_bound.as_ref()?)?..=day(summary.upper_bound.as_ref()?)?)
}

impl Condition {
    fn field(&self) -> FieldRef {
        match self.test {
            Test::Within(_) => Option::<Micros>::field(self.column),
            Test::Equals(_) | Test::LacksPrefix(_) => Text::field(self.column),
        }
    }

    /// `None` when the file has no bounds for the column.
    fn overlap(&self, table: &Table, file: &DataFile) -> Option<Overlap> {
        let id = table.field(self.column)?.id;
        let lower = file.lower_bounds().get(&id)?.literal();
        let upper = file.upper_bounds().get(&id)?.literal();
        let may_have_nulls = file.null_value_counts().get(&id) != Some(&0);
        let nulls_pass = matches!(self.test, Test::LacksPrefix(_));
        Some(match self.test.overlap(lower, upper) {
            Overlap::All if may_have_nulls && !nulls_pass => Overlap::Unknown,
            overlap => overlap,
        })
    }
}

impl Test {
    fn passes(&self, column: &ArrayRef) -> BooleanBuffer {
        match self {
            Self::Within(micros) => {
                let times = column.as_primitive::<TimestampMicrosecondType>().iter();
                times
                    .map(|time| time.is_some_and(|time| micros.contains(&time)))
                    .collect()
            }
            Self::Equals(value) => column
                .as_string::<i32>()
                .iter()
                .map(|text| text == Some(value))
                .collect(),
            Self::LacksPrefix(prefix) => {
                let texts = column.as_string::<i32>().iter();
                texts
                    .map(|text| text.is_none_or(|text| !text.starts_with(prefix)))
                    .collect()
            }
        }
    }

    /// How many values between two bounds pass. Bounds on text may be cut short, and still enclose.
    fn overlap(&self, lower: &PrimitiveLiteral, upper: &PrimitiveLiteral) -> Overlap {
        use PrimitiveLiteral::{Long, String};
        match (self, lower, upper) {
            (Self::Within(micros), Long(lower), Long(upper)) => {
                if upper < micros.start() || lower > micros.end() {
                    Overlap::None
                } else if micros.contains(lower) && micros.contains(upper) {
                    Overlap::All
                } else {
                    Overlap::Unknown
                }
            }
            (Self::Equals(value), String(lower), String(upper)) => {
                if value < lower || value > upper {
                    Overlap::None
                } else if lower == upper {
                    Overlap::All
                } else {
                    Overlap::Unknown
                }
            }
            (Self::LacksPrefix(prefix), String(lower), String(upper)) => {
                let all_sort_before = upper.as_str() < *prefix;
                let all_sort_after = lower.as_str() > *prefix && !lower.starts_with(prefix);
                if all_sort_before || all_sort_after {
                    Overlap::All
                } else {
                    Overlap::Unknown
                }
            }
            _ => Overlap::Unknown,
        }
    }
}
