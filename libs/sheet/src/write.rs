//! Writes tables that a spreadsheet opens, in which no text becomes a formula.

use std::borrow::Cow;
use std::fmt;

use crate::Error;

/// Excel's limit for a cell.
const MAX_CELL_CHARS: usize = 32_767;

/// With a byte order mark, without which Excel garbles Hangul.
pub fn to_csv(rows: &[Vec<String>]) -> Result<Vec<u8>, Error> {
    Ok(["\u{feff}".as_bytes(), &csv_lines(rows.iter())?].concat())
}

/// More lines for a file that [`to_csv`] began.
pub fn csv_lines<'a>(
    rows: impl Iterator<Item = impl IntoIterator<Item = impl Into<Cow<'a, str>>>>,
) -> Result<Vec<u8>, Error> {
    let mut writer = csv::WriterBuilder::new()
        .flexible(true)
        .from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(Into::into).map(|cell| {
            let formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
                && !cell.parse().is_ok_and(f64::is_finite);
            match cell {
                _ if formula => Cow::Owned(format!("'{cell}").into_bytes()),
                Cow::Owned(text) => Cow::Owned(text.into_bytes()),
                Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
            }
        }))?;
    }
    writer
        .into_inner()
        .map_err(|error| Error::Csv(error.into_error().into()))
}

pub fn to_xlsx(rows: &[Vec<String>]) -> Result<Vec<u8>, Error> {
    workbook(rows.iter().map(|row| row.iter().cloned().map(Cell::Text)))
}

/// A value that a spreadsheet sorts and sums as what it is.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    Number(f64),
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Xlsx,
}

impl Format {
    /// By its name, or by a file's ending.
    pub fn named(name: &str) -> Option<Self> {
        match name.rsplit('.').next()?.to_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    pub fn write(self, rows: Vec<Vec<Cell>>) -> Result<Vec<u8>, Error> {
        let texts = |row: &Vec<Cell>| row.iter().map(Cell::to_string).collect();
        match self {
            Self::Csv => to_csv(&Vec::from_iter(rows.iter().map(texts))),
            Self::Xlsx => workbook(rows.into_iter()),
        }
    }
}

fn workbook(rows: impl Iterator<Item = impl IntoIterator<Item = Cell>>) -> Result<Vec<u8>, Error> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, line) in rows.zip(0..) {
        for (cell, column) in row.into_iter().zip(0..) {
            match cell {
                Cell::Text(text) => sheet.write_string(line, column, fitted(text))?,
                Cell::Number(number) => sheet.write_number(line, column, number)?,
            };
        }
    }
    Ok(workbook.save_to_buffer()?)
}

fn fitted(text: String) -> String {
    if text.chars().count() <= MAX_CELL_CHARS {
        return text;
    }
    text.chars().take(MAX_CELL_CHARS - 1).chain(['…']).collect()
}
