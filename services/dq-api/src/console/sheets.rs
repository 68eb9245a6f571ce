//! The spreadsheets that users drop on the page, and those that they download from it.

use itertools::Itertools;
use seongbun_proto::common::v1::File;
use seongbun_proto::dq_api::v1::{LabelRow, LabelSheet, LabelTable, ReadSheetRequest};
use seongbun_proto::normalizer::v1::LabelText;
use seongbun_runtime::{Context, Error, Kind, Result, count, thousands};
use seongbun_sheet::products::{
    self, BRAND, NAME, Options, Product, ProductFile, ProductTable, Purpose,
};
use seongbun_sheet::{Cell, Format, Row};
use serde::Deserialize;

/// A page holds them all, with their answers.
const MOST_ROWS: usize = 50_000;
const MOST_TEXT_BYTES: usize = 256 << 20;
const MOST_NOTES: usize = 1000;

pub fn read(request: ReadSheetRequest) -> Result<LabelSheet> {
    let file = request
        .file
        .ok_or_else(|| Error::field("file", "it is required"))?;
    let options = Options {
        purpose: Purpose::Labels,
        mapped: request.columns,
        sheets: Vec::new(),
        brand: String::new(),
    };
    let ProductFile { tables, left } =
        match products::read(&file.name, &file.content, &file.encoding, &options) {
            Ok(read) => read,
            Err(problem) => {
                return Ok(LabelSheet {
                    problem: problem.to_string(),
                    headers: likely_headers(&file),
                    ..LabelSheet::default()
                });
            }
        };
    refuse_if_too_large(&tables)?;
    let remarks = tables
        .iter()
        .flat_map(|table| table.warnings.iter().chain(&table.rows_left));
    Ok(LabelSheet {
        notes: left
            .iter()
            .chain(remarks)
            .take(MOST_NOTES)
            .cloned()
            .collect(),
        problem: String::new(),
        headers: titles(tables.iter().map(|table| &table.header)),
        tables: tables.iter().map(label_table).collect(),
    })
}

fn refuse_if_too_large(tables: &[ProductTable]) -> Result<()> {
    let rows: usize = tables.iter().map(|table| table.rows.len()).sum();
    let labels = tables
        .iter()
        .flat_map(ProductTable::labels_by_row)
        .flatten();
    let label_bytes: usize = labels.map(|(_, text)| text.len()).sum();
    if rows > MOST_ROWS || label_bytes > MOST_TEXT_BYTES {
        return Err(Kind::TooLarge.error(format!(
            "the console takes up to {} rows, and {} MiB of labels: split the file, or use the command",
            thousands(count(MOST_ROWS)),
            MOST_TEXT_BYTES >> 20
        )));
    }
    Ok(())
}

/// Of a file whose headers are not known: each sheet's first row that is no lone title.
fn likely_headers(file: &File) -> Vec<String> {
    let read = |fewest_cells| {
        // A row that still holds a separator was split by the wrong one.
        let is_whole = |cell: &String| !cell.contains([';', '\t', '|']);
        let is_header =
            |row: &Row| titles([row]).len() >= fewest_cells && row.cells.iter().all(is_whole);
        seongbun_sheet::read(&file.name, &file.content, &file.encoding, is_header)
    };
    let tables = read(2).or_else(|_| read(1)).unwrap_or_default();
    titles(tables.iter().map(|table| &table.header))
}

fn titles<'a>(headers: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    let cells = headers.into_iter().flat_map(|header| &header.cells);
    cells
        .filter(|cell| !cell.is_empty())
        .unique()
        .cloned()
        .collect()
}

fn label_table(table: &ProductTable) -> LabelTable {
    let label = |(product, text): (&Product, &str)| LabelText {
        text: text.to_owned(),
        title: product.get(NAME).to_owned(),
        brand: product.get(BRAND).to_owned(),
        id: String::new(),
    };
    let rows = table.rows.iter().zip(table.labels_by_row());
    let columns = table.columns.iter();
    LabelTable {
        sheet: table.sheet.clone(),
        header: table.header.cells.clone(),
        columns: columns
            .filter_map(|(field, headers)| Some((field.to_string(), headers.first()?.clone())))
            .collect(),
        rows: rows
            .map(|(row, labelled)| LabelRow {
                line: count(row.line),
                cells: row.cells.clone(),
                label: labelled.map(label),
            })
            .collect(),
    }
}

/// A list as the page shows it, in the user's language.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shown {
    rows: Vec<Vec<ShownCell>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a cell is a text or a number")]
enum ShownCell {
    Text(String),
    Number(f64),
}

pub fn workbook(shown: Shown) -> Result<Vec<u8>> {
    let cell = |cell| match cell {
        ShownCell::Text(text) => Cell::Text(text),
        ShownCell::Number(number) => Cell::Number(number),
    };
    let row = |cells: Vec<ShownCell>| cells.into_iter().map(cell).collect();
    let rows = shown.rows.into_iter().map(row).collect();
    Format::Xlsx.write(rows).or_kind(Kind::Invalid, "rows")
}
