//! Cells that every kind of file has.

use seongbun_label::fold_name;
use seongbun_sheet::Row;

pub const CAS: &[&str] = &["kcia_cas_no", "CAS Number", "CAS No"];

/// How much of a row an error quotes.
const QUOTED_CHARS: usize = 60;

/// The name in a column, or why the row is skipped.
pub fn named(row: &Row, column: Option<usize>) -> Result<String, String> {
    let name = row.get(column);
    if fold_name(name).chars().any(char::is_alphanumeric) {
        return Ok(name.to_owned());
    }
    Err(format!(
        "it has no name ({})",
        row.cells
            .join(", ")
            .chars()
            .take(QUOTED_CHARS)
            .collect::<String>()
    ))
}
