//! The visible worksheets of an .xlsx file.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx};

use crate::error::{Error, MAX_CELLS, MAX_COLUMNS};
use crate::table::Row;

const MAX_TEXT_BYTES: usize = 1 << 30;

/// Reads cell by cell, since one stray cell far from the table would make a dense range huge.
pub fn read(content: &[u8]) -> Result<Vec<Vec<Row>>, Error> {
    let mut workbook = Xlsx::new(Cursor::new(content))?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut all = Vec::new();
    let mut cells = 0;
    let mut bytes = 0;
    for sheet in sheets {
        let mut rows: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        let mut reader = workbook.worksheet_cells_reader(&sheet.name)?;
        while let Some(cell) = reader.next_cell()? {
            let text = text(cell.get_value().clone().into());
            let (line, column) = cell.get_position();
            if text.is_empty() {
                continue;
            }
            let row = rows.entry(line).or_default();
            let column = column as usize;
            cells += (column + 1).saturating_sub(row.len());
            bytes += text.len();
            if column >= MAX_COLUMNS || cells > MAX_CELLS || bytes > MAX_TEXT_BYTES {
                return Err(Error::TooLarge);
            }
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
        all.push(
            rows.into_iter()
                .filter_map(|(line, cells)| Row::new(u64::from(line) + 1, cells.into_iter()))
                .collect(),
        );
    }
    Ok(all)
}

fn text(value: Data) -> String {
    match value {
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string(),
    }
}
