//! Writes tables that a spreadsheet opens, in which no text becomes a formula.

use std::borrow::Cow;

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
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, line) in rows.iter().zip(0..) {
        for (cell, column) in row.iter().zip(0..) {
            let cut = cell.chars().count() > MAX_CELL_CHARS;
            let text = if cut {
                cell.chars().take(MAX_CELL_CHARS - 1).chain(['…']).collect()
            } else {
                cell.clone()
            };
            sheet.write_string(line, column, text)?;
        }
    }
    Ok(workbook.save_to_buffer()?)
}
