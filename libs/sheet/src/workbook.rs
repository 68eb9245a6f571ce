//! The worksheets of an .xlsx file.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor};

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::error::{Error, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES};
use crate::table::{Row, Sheet};

/// For the parts that are read whole, such as the table of strings. A string takes about four.
const MAX_TAGS: usize = 12_000_000;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// What all sheets so far have taken.
#[derive(Default)]
struct Taken {
    rows: usize,
    cells: usize,
    bytes: u64,
}

impl Taken {
    fn put(&mut self, row: &mut Row, column: usize, text: String) -> Result<(), Error> {
        self.rows += usize::from(row.cells.is_empty());
        self.cells += (column + 1).saturating_sub(row.cells.len()).max(1);
        // Many cells may refer to one long string.
        self.bytes += text.len() as u64;
        if self.bytes > MAX_UNPACKED_BYTES {
            return Err(Error::TooLargeUnpacked);
        }
        // The header is no row of the table.
        if self.rows > MAX_ROWS + 1 || column >= MAX_COLUMNS || self.cells > MAX_CELLS {
            return Err(Error::TooLarge);
        }
        row.cells
            .resize(row.cells.len().max(column + 1), String::new());
        row.cells[column] = text;
        Ok(())
    }
}

/// A hidden sheet is given without its rows.
pub fn read(content: &[u8]) -> Result<Vec<Sheet>, Error> {
    check_unpacked_size(content)?;
    let mut workbook = Xlsx::new(Cursor::new(content))?;
    let mut listed = workbook.sheets_metadata().to_vec();
    listed.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut taken = Taken::default();
    let mut sheets = Vec::new();
    for sheet in listed {
        let is_hidden = sheet.visible != SheetVisible::Visible;
        let mut rows = Vec::new();
        if !is_hidden {
            rows = read_rows(&mut workbook, &sheet.name, &mut taken)?;
        }
        sheets.push(Sheet {
            name: sheet.name,
            is_hidden,
            separator: None,
            rows,
        });
    }
    Ok(sheets)
}

/// Reads cell by cell, since one stray cell far from the table would make a dense range huge.
fn read_rows(workbook: &mut Workbook, sheet: &str, taken: &mut Taken) -> Result<Vec<Row>, Error> {
    let mut rows: BTreeMap<u32, Row> = BTreeMap::new();
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell()? {
        let text = text(cell.get_value().clone().into());
        let (line, column) = cell.get_position();
        if !text.is_empty() {
            taken.put(rows.entry(line).or_default(), column as usize, text)?;
        }
    }
    drop(reader);
    for region in workbook.merge_cells_by_sheet_name(sheet)? {
        fill_down(&mut rows, region, taken)?;
    }
    let tidy = |(line, row): (u32, Row)| {
        Some(Row {
            merged: row.merged,
            ..Row::new(u64::from(line) + 1, row.cells.into_iter())?
        })
    };
    Ok(rows.into_iter().filter_map(tidy).collect())
}

/// Gives a merged cell's text to each row that it spans, and that has anything of its own.
fn fill_down(
    rows: &mut BTreeMap<u32, Row>,
    region: Dimensions,
    taken: &mut Taken,
) -> Result<(), Error> {
    let top = region.start.0;
    let column = region.start.1 as usize;
    let text = rows.get(&top).map_or("", |row| row.get(Some(column)));
    if text.is_empty() || region.end.0 <= top {
        return Ok(());
    }
    let text = text.to_owned();
    for (_, row) in rows.range_mut(top + 1..=region.end.0) {
        taken.put(row, column, text.clone())?;
        row.merged.push(column);
    }
    Ok(())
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
