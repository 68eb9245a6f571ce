//! Which rows a scan reads or a commit replaces, judged from statistics where they suffice.

use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Schema, SchemaRef, TimestampMicrosecondType};
use iceberg::spec::{DataFile, Datum, ManifestFile, PrimitiveLiteral, Transform};
use seongbun_runtime::{BatchDate, Result};

use crate::schema::{Column, conform};
use crate::tables::Text;
use crate::{Micros, Table};

const DAY: i64 = 86_400_000_000;

/// Conditions that must all hold. With none, every row matches.
#[derive(Clone, Debug, Default)]
pub struct Filter(Vec<(&'static str, Test)>);

#[derive(Clone, Debug)]
enum Test {
    /// Microseconds, both ends included.
    Within(i64, i64),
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
        Self::between(date.micros(), date.last_micros())
    }

    pub fn after(date: BatchDate) -> Self {
        Self::between(date.last_micros() + 1, i64::MAX)
    }

    pub fn before(date: BatchDate) -> Self {
        Self::between(i64::MIN, date.micros() - 1)
    }

    fn between(first: i64, last: i64) -> Self {
        Self(vec![("batch_date", Test::Within(first, last))])
    }

    pub fn equal(mut self, column: &'static str, value: impl Into<String>) -> Self {
        self.0.push((column, Test::Equals(value.into())));
        self
    }

    /// Leaves out the rows of backfills.
    pub fn normal(mut self) -> Self {
        self.0
            .push(("batch_job", Test::LacksPrefix(crate::record::BACKFILL)));
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The columns that it reads.
    pub(crate) fn schema(&self) -> SchemaRef {
        let fields = self.0.iter().map(|(column, test)| match test {
            Test::Within(..) => Option::<Micros>::field(column),
            _ => Text::field(column),
        });
        Schema::new(fields.collect::<Vec<_>>()).into()
    }

    pub(crate) fn matches(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let rows = batch.num_rows();
        let batch = conform(batch, &self.schema())?;
        let mut all = BooleanBuffer::new_set(rows);
        for ((_, test), column) in self.0.iter().zip(batch.columns()) {
            let texts = || column.as_string::<i32>().iter();
            let passes: BooleanBuffer = match test {
                Test::Within(first, last) => {
                    let times = column.as_primitive::<TimestampMicrosecondType>().iter();
                    times
                        .map(|time| time.is_some_and(|time| (*first..=*last).contains(&time)))
                        .collect()
                }
                Test::Equals(value) => texts().map(|text| text == Some(value)).collect(),
                Test::LacksPrefix(prefix) => texts()
                    .map(|text| !text.is_some_and(|t| t.starts_with(prefix)))
                    .collect(),
            };
            all = &all & &passes;
        }
        Ok(all.into())
    }

    /// The filter as a condition in DuckDB's SQL.
    pub(crate) fn sql(&self) -> String {
        let conditions = self.0.iter().map(|(column, test)| match test {
            Test::Within(first, last) => format!("epoch_us({column}) BETWEEN {first} AND {last}"),
            Test::Equals(value) => format!("{column} = {}", crate::quoted(value)),
            Test::LacksPrefix(prefix) => format!(
                "NOT starts_with(coalesce({column}, ''), {})",
                crate::quoted(prefix)
            ),
        });
        conditions
            .chain(["true".into()])
            .collect::<Vec<_>>()
            .join(" AND ")
    }

    pub(crate) fn overlap(&self, table: &Table, file: &DataFile) -> Overlap {
        let judge = |(column, test): &(&str, Test)| {
            let id = table.field(column)?.id;
            let bounds = (file.lower_bounds().get(&id)?, file.upper_bounds().get(&id)?);
            Some(test.overlap(bounds, file.null_value_counts().get(&id) == Some(&0)))
        };
        self.0
            .iter()
            .map(|condition| judge(condition).unwrap_or(Overlap::Unknown))
            .min()
            .unwrap_or(Overlap::All)
    }

    /// False when the manifest's day partitions rule every match out.
    pub(crate) fn may_touch(&self, table: &Table, manifest: &ManifestFile) -> bool {
        let rules_out = |(column, test): &(&str, Test)| {
            let Test::Within(first, last) = test else {
                return None;
            };
            let id = table.field(column)?.id;
            let spec = table
                .metadata()
                .partition_spec_by_id(manifest.partition_spec_id)?;
            let place = spec
                .fields()
                .iter()
                .position(|field| field.source_id == id && field.transform == Transform::Day)?;
            let summary = manifest.partitions.as_ref()?.get(place)?;
            let day = |bound: &[u8]| Some(i64::from(i32::from_le_bytes(bound.try_into().ok()?)));
            let lowest = day(summary.lower_bound.as_ref()?)?;
            let highest = day(summary.upper_bound.as_ref()?)?;
            Some(highest < first.div_euclid(DAY) || lowest > last.div_euclid(DAY))
        };
        !self
            .0
            .iter()
            .any(|condition| rules_out(condition) == Some(true))
    }
}

impl Test {
    /// Bounds on text may be cut short, but they still enclose every value.
    fn overlap(&self, (lower, upper): (&Datum, &Datum), no_nulls: bool) -> Overlap {
        use PrimitiveLiteral::{Long, String};
        let (none, all) = match (self, lower.literal(), upper.literal()) {
            (Self::Within(first, last), Long(lower), Long(upper)) => (
                upper < first || lower > last,
                no_nulls && first <= lower && upper <= last,
            ),
            (Self::Equals(value), String(lower), String(upper)) => (
                value < lower || value > upper,
                no_nulls && lower == value && upper == value,
            ),
            (Self::LacksPrefix(prefix), String(lower), String(upper)) => (
                false,
                upper.as_str() < *prefix
                    || (lower.as_str() > *prefix && !lower.starts_with(prefix)),
            ),
            _ => (false, false),
        };
        match (none, all) {
            (true, _) => Overlap::None,
            (_, true) => Overlap::All,
            _ => Overlap::Unknown,
        }
    }
}
