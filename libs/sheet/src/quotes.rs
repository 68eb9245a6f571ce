//! Stray quotation marks in CSV. The parser forgives them, and so joins cells and whole rows.

/// Whether the record that starts here has a quoted cell with a separator or a line break in it,
/// whose closing mark is followed by more text. That mark was meant to open another cell.
pub fn has_stray_quote(text: &[u8], separator: u8) -> bool {
    let ends_a_cell = |byte: &u8| [separator, b'\n'].contains(byte);
    let blank_lines = text.iter().take_while(|byte| **byte == b'\n').count();
    let mut rest = &text[blank_lines..];
    loop {
        let (quoted, after) = split_quoted(rest);
        let end = after.iter().position(ends_a_cell).unwrap_or(after.len());
        if quoted.iter().any(ends_a_cell) && !after[..end].trim_ascii().is_empty() {
            return true;
        }
        if after.get(end) != Some(&separator) {
            return false;
        }
        rest = &after[end + 1..];
    }
}

/// What stands between a cell's quotation marks, if it starts with one, and what follows them.
fn split_quoted(text: &[u8]) -> (&[u8], &[u8]) {
    let Some(inside) = text.strip_prefix(b"\"") else {
        return (&[], text);
    };
    let mut length = 0;
    loop {
        match &inside[length..] {
            [b'"', b'"', ..] => length += 2,
            [b'"', after @ ..] => return (&inside[..length], after),
            [_, ..] => length += 1,
            [] => return (inside, &[]),
        }
    }
}

/// Whether a record of several lines would be as many whole rows without its quotation marks.
/// `width` counts its cells, of which the empty ones at the end may be left out of `cells`.
pub fn swallows_rows<'a>(
    cells: impl Iterator<Item = &'a str> + Clone,
    width: usize,
    separator: char,
    columns: usize,
) -> bool {
    if columns < 2 || !cells.clone().any(|cell| cell.contains('\n')) {
        return false;
    }
    let cells: Vec<&str> = cells.chain(std::iter::repeat("")).take(width).collect();
    // In a text, a space follows a comma.
    let is_of_a_text = separator == ',' && cells.iter().any(|cell| cell.contains(", "));
    let is_a_row = |line: &str| line.split(separator).count() == columns;
    !is_of_a_text && cells.join(&separator.to_string()).lines().all(is_a_row)
}
