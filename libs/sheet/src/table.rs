//! A header, and rows of text.

use unicode_normalization::UnicodeNormalization;

use crate::error::HEADER_SEARCH;

/// A row that is not empty, with its cells trimmed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// From 1: the line of a text file, the row of a worksheet or the item of a JSON array.
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row {
    pub(crate) fn new(line: u64, cells: impl Iterator<Item = String>) -> Option<Self> {
        let mut cells: Vec<String> = cells.map(|cell| cell.trim().nfc().collect()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        cells.shrink_to_fit();
        Some(Self { line, cells })
    }

    /// In a header, the column of the first of these names that it has.
    /// Case, spaces and marks do not count.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| {
            self.cells
                .iter()
                .position(|cell| plain(cell) == plain(name))
        })
    }

    /// Empty when there is no such column.
    pub fn get(&self, column: Option<usize>) -> &str {
        column
            .and_then(|column| self.cells.get(column))
            .map_or("", String::as_str)
    }
}

/// A header without what does not count.
pub fn plain(header: &str) -> String {
    header
        .nfkc()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// Titles and notes above the header.
    pub preamble: Vec<Row>,
    pub header: Row,
    pub rows: Vec<Row>,
}

impl Table {
    pub(crate) fn find(mut rows: Vec<Row>, is_header: &impl Fn(&Row) -> bool) -> Option<Self> {
        let place = rows.iter().take(HEADER_SEARCH).position(is_header)?;
        let mut below = rows.split_off(place + 1);
        let header = rows.pop()?;
        // Each printed page, and each file that was pasted below another, repeats the header.
        below.retain(|row| row.cells != header.cells);
        Some(Self {
            preamble: rows,
            header,
            rows: below,
        })
    }

    /// Why a row's cells cannot be trusted to be under their headers.
    pub fn misfit(&self, row: &Row) -> Option<String> {
        let cells = row.cells.len();
        let columns = self.header.cells.len();
        (cells > columns).then(|| {
            format!("it has {cells} cells under {columns} headers: put quotes around text that holds the separator")
        })
    }
}
