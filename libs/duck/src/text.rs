//! Text and paths as parts of SQL, in which they stay text.

use std::path::Path;

/// Text as a SQL literal.
pub fn quoted(text: &str) -> String {
    let escaped = text.replace('\'', "''").replace('\0', "' || chr(0) || '");
    format!("'{escaped}'")
}

/// Text as a SQL name.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A path as a SQL literal that DuckDB's readers do not take for a pattern.
pub fn literal_path(path: &Path) -> String {
    quoted(
        &path
            .to_string_lossy()
            .replace('[', "[[]")
            .replace('*', "[*]")
            .replace('?', "[?]"),
    )
}
