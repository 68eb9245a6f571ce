//! A header, and rows of text.

use unicode_normalization::UnicodeNormalization;

use crate::error::HEADER_SEARCH;

/// A row that is not empty, with its cells trimmed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// From 1: the line of a text file, the row of a worksheet or the item of a JSON array.
    pub line: u64,
    pub cells: Vec<String>,
    /// In a text file, how many cells its line has, with the empty ones at its end. Else 0.
    pub(crate) width: usize,
    /// The columns in which it shares a merged cell with the row above.
    pub(crate) merged: Vec<usize>,
    /// A quotation mark of it was closed only by one that belongs to another cell.
    pub(crate) has_stray_quote: bool,
}

impl Row {
    pub(crate) fn new(line: u64, cells: impl Iterator<Item = String>) -> Option<Self> {
        let mut cells: Vec<String> = cells.map(|cell| cell.trim().nfc().collect()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        cells.shrink_to_fit();
        Some(Self {
            line,
            cells,
            ..Self::default()
        })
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

/// The rows of a worksheet, or of a file that has none.
pub(crate) struct Sheet {
    /// Empty for a file that has no worksheets.
    pub name: String,
    pub is_hidden: bool,
    /// That of a text file.
    pub separator: Option<char>,
    pub rows: Vec<Row>,
}

impl Sheet {
    pub fn whole_file(rows: Vec<Row>, separator: Option<char>) -> Self {
        Self {
            name: String::new(),
            is_hidden: false,
            separator,
            rows,
        }
    }
}

pub(crate) const STRAY_QUOTE: &str =
    "a stray quotation mark joins cells or lines: remove it, or write it twice inside quotes";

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
        if row.has_stray_quote {
            return Some(STRAY_QUOTE.to_owned());
        }
        (row.cells.len() > self.header.cells.len()).then(|| too_many_cells(row, &self.header))
    }
}

pub(crate) fn too_many_cells(row: &Row, header: &Row) -> String {
    format!(
        "it has {} cells under {} headers: put quotes around text that holds the separator",
        row.cells.len(),
        header.cells.len()
    )
}
