//! The visible worksheets of an .xlsx file.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor};

use calamine::{Data, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::error::{Error, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES};
use crate::table::Row;

/// For the parts that are read whole, such as the table of strings. A string takes about four.
const MAX_TAGS: usize = 12_000_000;

/// Reads cell by cell, since one stray cell far from the table would make a dense range huge.
pub fn read(content: &[u8]) -> Result<Vec<Vec<Row>>, Error> {
    check_unpacked_size(content)?;
    let mut workbook = Xlsx::new(Cursor::new(content))?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut all = Vec::new();
    let mut earlier_rows = 0;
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
            if earlier_rows + rows.len() > MAX_ROWS + 1 {
                return Err(Error::TooLarge);
            }
            let row = rows.entry(line).or_default();
            let column = column as usize;
            cells += (column + 1).saturating_sub(row.len());
            // Many cells may refer to one long string.
            bytes += text.len() as u64;
            if bytes > MAX_UNPACKED_BYTES {
                return Err(Error::TooLargeUnpacked);
            }
            if column >= MAX_COLUMNS || cells > MAX_CELLS {
                return Err(Error::TooLarge);
            }
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
        earlier_rows += rows.len();
        all.push(
            rows.into_iter()
                .filter_map(|(line, cells)| Row::new(u64::from(line) + 1, cells.into_iter()))
                .collect(),
        );
    }
    Ok(all)
}

/// Unpacks without keeping anything, since the sizes that an archive states may be false.
fn check_unpacked_size(content: &[u8]) -> Result<(), Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(content)).map_err(XlsxError::Zip)?;
    let mut bytes = 0;
    let mut tags = 0;
    for place in 0..archive.len() {
        let part = archive.by_index(place).map_err(XlsxError::Zip)?;
        let is_streamed = part.name().map_err(XlsxError::Zip)?.contains("worksheets/");
        let mut part = BufReader::new(part);
        while let chunk @ [_, ..] = part.fill_buf()? {
            if !is_streamed {
                tags += chunk.iter().filter(|byte| **byte == b'<').count();
            }
            let length = chunk.len();
            bytes += length as u64;
            if bytes > MAX_UNPACKED_BYTES || tags > MAX_TAGS {
                return Err(Error::TooLargeUnpacked);
            }
            part.consume(length);
        }
    }
    Ok(())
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
