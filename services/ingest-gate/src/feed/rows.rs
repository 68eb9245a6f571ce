//! A feed's file as typed rows, and those as data files.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use seongbun_feed::{Column, Feed, Type, Value};
use seongbun_lake::{DataFile, Table, Writer};
use seongbun_runtime::{Error, Kind, Result};
use seongbun_sheet::{Records, Row};

use super::receive::Received;

/// Rows are written once they take about this much memory.
const BATCH_BYTES: usize = 4 << 20;

pub struct Rows<'a> {
    pub records: Records,
    feed: &'a Feed,
    period: Range<DateTime<Utc>>,
    /// For each declared column: its place in the file, and its last cell.
    /// Times repeat, and are slow to read.
    cells: Vec<(usize, Option<String>)>,
    values: Vec<Value>,
}

fn place(header: &Row, column: &Column) -> Option<usize> {
    header.find(&[column.header.as_ref().unwrap_or(&column.name), &column.name])
}

fn invalid(error: seongbun_sheet::Error) -> Error {
    match error {
        seongbun_sheet::Error::Io(error) => error.into(),
        seongbun_sheet::Error::Encoding(name) => Kind::Invalid.error(format!(
            "it is not {name} text. Save it as that, or declare its encoding in the feed, such as encoding = \"cp949\""
        )),
        other => Kind::Invalid.error(other),
    }
}

impl<'a> Rows<'a> {
    pub fn open(file: &'a Received) -> Result<Self> {
        let feed = &file.feed;
        let path = file.path();
        let lacks = |row: &Row| {
            feed.columns
                .iter()
                .filter(|column| place(row, column).is_none())
                .collect::<Vec<_>>()
        };
        let records = match Records::open(&path, &feed.encoding, |row| lacks(row).is_empty()) {
            Err(seongbun_sheet::Error::NoHeader(_)) => {
                let nearest = Records::open(&path, &feed.encoding, |row| {
                    lacks(row).len() < feed.columns.len()
                });
                let missing = lacks(&nearest.map(|records| records.header).unwrap_or_default());
                let names = missing
                    .iter()
                    .map(|column| column.header.as_ref().unwrap_or(&column.name))
                    .join(", ");
                return Err(
                    Kind::Invalid.error(format!("it has no header with these columns: {names}"))
                );
            }
            other => other.map_err(invalid)?,
        };
        let places: Vec<_> = feed
            .columns
            .iter()
            .filter_map(|column| place(&records.header, column))
            .collect();
        let headers = records
            .header
            .cells
            .iter()
            .map(|header| seongbun_sheet::plain(header))
            .collect::<Vec<_>>();
        if let Some(twice) = places
            .iter()
            .find(|place| headers[**place + 1..].contains(&headers[**place]))
        {
            return Err(Kind::Invalid.error(format!(
                "its header has {} twice",
                records.header.cells[*twice]
            )));
        }
        let (cells, values) = places
            .into_iter()
            .map(|place| ((place, None), Value::Null))
            .unzip();
        Ok(Self {
            records,
            feed,
            period: file.period.instants(feed.time_zone),
            cells,
            values,
        })
    }

    /// The values are in the order of the feed's columns.
    pub fn next(&mut self) -> Result<Option<&[Value]>> {
        let feed = self.feed;
        let separator = self.records.separator;
        let width = self.records.header.cells.len();
        let Some(record) = self.records.next_row().map_err(invalid)? else {
            return Ok(None);
        };
        let read = |((column, (place, last)), value): (
            (&Column, &mut (usize, Option<String>)),
            &mut Value,
        )| {
            let at = |fault: String| format!(", column {} ({}): {fault}", *place + 1, column.name);
            let cell = record
                .get(*place)
                .ok_or_else(|| at("the row ends before it".into()))?
                .trim();
            if last.as_deref() != Some(cell) {
                let within =
                    (feed.time_column.as_ref() == Some(&column.name)).then_some(&self.period);
                let read = column.read(cell, separator, feed.time_zone, within);
                *value = read.map_err(|fault| {
                    at(format!(
                        "{:?} {fault}",
                        cell.chars().take(60).collect::<String>()
                    ))
                })?;
                cell.clone_into(last.get_or_insert_default());
            }
            Ok(())
        };
        let read = if record.iter().skip(width).all(|cell| cell.trim().is_empty()) {
            feed.columns
                .iter()
                .zip(&mut self.cells)
                .zip(&mut self.values)
                .try_for_each(read)
        } else {
            Err(format!(
                ": it has {} cells under {width} headers. Put quotes around text that holds the separator",
                record.len()
            ))
        };
        match read {
            Ok(()) => Ok(Some(&self.values)),
            Err(fault) => Err(Kind::Invalid.error(format!("line {}{fault}", self.records.line()?))),
        }
    }
}

pub fn write(file: &Received, table: &Table, content_hash: &str) -> Result<Vec<DataFile>> {
    let mut rows = Rows::open(file)?;
    let mut writer = Writer::new(table)?;
    let mut held = Vec::new();
    let mut bytes = 0;
    while let Some(values) = rows.next()? {
        held.extend_from_slice(values);
        bytes += size_of_val(values)
            + values
                .iter()
                .map(|value| value.text().map_or(0, str::len))
                .sum::<usize>();
        if bytes >= BATCH_BYTES {
            writer.write(&batch(file, &held, content_hash)?)?;
            held.clear();
            bytes = 0;
        }
    }
    writer.write(&batch(file, &held, content_hash)?)?;
    writer.close()
}

/// The writer casts whole numbers to the table's booleans, dates and timestamps.
fn batch(file: &Received, values: &[Value], content_hash: &str) -> Result<RecordBatch> {
    let columns = &file.feed.columns;
    let batch_id = file.period.to_string();
    let declared = columns.iter().enumerate().map(|(place, column)| {
        let values = values.iter().skip(place).step_by(columns.len());
        let array: ArrayRef = match column.kind {
            Type::Text => Arc::new(values.map(Value::text).collect::<StringArray>()),
            Type::Number => Arc::new(values.map(Value::number).collect::<Float64Array>()),
            _ => Arc::new(values.map(Value::whole).collect::<Int64Array>()),
        };
        (column.name.as_str(), array)
    });
    let rows = values.len() / columns.len();
    let added: [(&str, ArrayRef); 3] = [
        (
            "batch_date",
            Arc::new(Int64Array::from_value(file.period.date.micros(), rows)),
        ),
        (
            "batch_id",
            Arc::new(StringArray::new_repeated(&batch_id, rows)),
        ),
        (
            "content_hash",
            Arc::new(StringArray::new_repeated(content_hash, rows)),
        ),
    ];
    Ok(RecordBatch::try_from_iter(declared.chain(added))?)
}
