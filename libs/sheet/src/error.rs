//! What can be wrong with a file, and the limits of one.

/// The header must be among this many rows that are not empty.
pub const HEADER_SEARCH: usize = 30;

pub const MAX_COLUMNS: usize = 1000;

/// In all sheets of a file. Empty rows do not count.
pub const MAX_ROWS: usize = 250_000;

/// Empty cells before a row's last one count too.
pub const MAX_CELLS: usize = 12_000_000;

/// For all parts of a workbook together.
pub const MAX_UNPACKED_BYTES: u64 = 512 << 20;

/// For one item of a JSON file.
pub const MAX_ITEM_BYTES: usize = 2 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no row is the header that was expected; the first row is {0:?}")]
    NoHeader(String),
    #[error(
        "no column holds the {field}: name its header with --map {field}=HEADER{}. The headers are {header:?}",
        if field == "brand" { ", or give all products one with --brand NAME" } else { "" }
    )]
    NoColumn { field: String, header: String },
    #[error("it is empty")]
    Empty,
    /// Where, and what is wrong there.
    #[error("{0}: {1}")]
    Place(String, String),
    #[error("{0:?} is not a field. The fields are {1}")]
    UnknownField(String, String),
    #[error(
        "it is not {0} text. Save it as UTF-8, or name its encoding, such as --encoding cp949 for Korean Excel"
    )]
    Encoding(&'static str),
    #[error("{0:?} is not a known encoding")]
    UnknownEncoding(String),
    #[error("line {0}: a quotation mark is never closed")]
    OpenQuote(u64),
    #[error("it has over {MAX_ROWS} rows, {MAX_COLUMNS} columns or {MAX_CELLS} cells: split it")]
    TooLarge,
    #[error("unpacked, it has over {} MiB or too many strings: save only the products' sheet, or as CSV", MAX_UNPACKED_BYTES >> 20)]
    TooLargeUnpacked,
    #[error("item {0} is over {limit} MiB", limit = MAX_ITEM_BYTES >> 20)]
    LongItem(u64),
    #[error("line {0}: the row is over 1 MiB, or a quotation mark is never closed")]
    LongRow(u64),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("a .{0} file cannot be read: save it as .xlsx or CSV")]
    Format(String),
    #[error("item {0} is not a JSON object")]
    NotAnObject(u64),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error("it is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("it is not a readable .xlsx file: {0}")]
    Workbook(#[from] calamine::XlsxError),
    #[error(transparent)]
    Xlsx(#[from] rust_xlsxwriter::XlsxError),
}
