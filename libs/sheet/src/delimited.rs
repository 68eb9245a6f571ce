//! CSV, with whichever separator shows the header.

use crate::error::{Error, HEADER_SEARCH, MAX_CELLS, MAX_COLUMNS, MAX_ROWS};
use crate::quotes::{has_stray_quote, swallows_rows};
use crate::table::{Row, Sheet};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// A last line of our own. It is a row by itself unless a quotation mark is still open.
pub const END: &str = "\0";

pub fn read(text: &str, is_header: &impl Fn(&Row) -> bool) -> Result<Sheet, Error> {
    let text = format!("{}\n{END}", text.replace("\r\n", "\n").replace('\r', "\n"));
    let separator = separator(&text, is_header);
    let mut all = Vec::new();
    let mut cells = 0;
    for row in rows(&text, separator) {
        let row = row?;
        if matches!(&row.cells[..], [only] if is_a_code_fence(only)) {
            continue;
        }
        cells += row.cells.len();
        // The header and the end mark are no rows of the table.
        if all.len() > MAX_ROWS + 1 || cells > MAX_CELLS || row.cells.len() > MAX_COLUMNS {
            return Err(Error::TooLarge);
        }
        all.push(row);
    }
    if let Some(last) = all.pop()
        && last.cells != [END]
    {
        return Err(Error::OpenQuote(last.line));
    }
    let separator = char::from(separator);
    let header = all.iter().take(HEADER_SEARCH).find(|row| is_header(row));
    let columns = header.map_or(0, |header| header.width);
    for row in &mut all {
        let cells = row.cells.iter().map(String::as_str);
        row.has_stray_quote |= swallows_rows(cells, row.width, separator, columns);
    }
    Ok(Sheet::whole_file(all, Some(separator)))
}

/// It comes along when a table is copied from a chat or a wiki.
pub fn is_a_code_fence(line: &str) -> bool {
    matches!(line.trim(), "```" | "```csv" | "```tsv")
}

/// A header of one column shows under every separator. Then the one that splits no row fits best.
pub fn separator(text: &str, is_header: &impl Fn(&Row) -> bool) -> u8 {
    let fit = |separator: &u8| {
        let top: Vec<_> = rows(text, *separator)
            .map_while(Result::ok)
            .take(HEADER_SEARCH)
            .collect();
        let columns = top
            .iter()
            .find(|row| is_header(row))
            .map(|header| header.cells.len());
        (
            columns,
            top.iter().all(|row| Some(row.cells.len()) <= columns),
        )
    };
    SEPARATORS.into_iter().rev().max_by_key(fit).unwrap_or(b',')
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, csv::Error>> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let row = move |record: csv::StringRecord| {
        // A record's position is before the empty lines that it follows.
        let line = record.position().map_or(0, |position| {
            let skipped = text
                .bytes()
                .skip(position.byte() as usize)
                .take_while(|byte| *byte == b'\n');
            position.line() + skipped.count() as u64
        });
        // Those past the limit are not copied. One is, so that the row is seen to be too wide.
        let last = record
            .iter()
            .skip(MAX_COLUMNS)
            .find(|cell| !cell.trim().is_empty());
        let cells = record.iter().take(MAX_COLUMNS).chain(last);
        let start = record.position().map_or(0, csv::Position::byte) as usize;
        Some(Row {
            width: record.len(),
            has_stray_quote: has_stray_quote(&text.as_bytes()[start..], separator),
            ..Row::new(line, cells.map(str::to_owned))?
        })
    };
    reader
        .into_records()
        .filter_map(move |record| record.map(row).transpose())
}
