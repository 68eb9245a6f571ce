//! A file of any of the formats, as sheets of rows.

use crate::error::Error;
use crate::table::{Row, Sheet};
use crate::text::decode;
use crate::{delimited, json, workbook};

const EXCERPT_CHARS: usize = 200;

/// A text file's separator is the one under which `is_header` accepts a row.
pub fn sheets(
    name: &str,
    content: &[u8],
    encoding: &str,
    is_header: &impl Fn(&Row) -> bool,
) -> Result<Vec<Sheet>, Error> {
    let extension = name
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase())
        .unwrap_or_default();
    match extension.as_str() {
        "xlsx" | "xlsm" => workbook::read(content),
        "xls" | "xlsb" | "ods" | "numbers" | "pdf" => Err(Error::Format(extension)),
        "json" | "jsonl" | "ndjson" => {
            let rows = json::read(&decode(content, encoding)?)?;
            Ok(vec![Sheet::whole_file(rows, None)])
        }
        _ => Ok(vec![delimited::read(
            &decode(content, encoding)?,
            is_header,
        )?]),
    }
}

pub fn first_row(sheets: &[Sheet]) -> String {
    let first = sheets.iter().find_map(|sheet| sheet.rows.first());
    first.map(excerpt).unwrap_or_default()
}

/// For a message.
pub fn excerpt(row: &Row) -> String {
    row.cells.join(", ").chars().take(EXCERPT_CHARS).collect()
}
