//! Tables as users save them. CSV, .xlsx and JSON files all come out as a header and rows of text.

mod columns;
mod delimited;
mod json;
mod stream;
pub mod time;
mod workbook;
mod write;

pub use columns::Columns;
pub use json::cell;
pub use stream::Records;
use unicode_normalization::UnicodeNormalization;
pub use write::{csv_lines, to_csv, to_xlsx};

/// The header must be among this many rows that are not empty.
const HEADER_SEARCH: usize = 30;
const MAX_COLUMNS: usize = 1000;
const MAX_CELLS: usize = 20_000_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no row is the header that was expected; the first row is {0:?}")]
    NoHeader(String),
    #[error(
        "no column holds the {field}: name its header with --map {field}=HEADER. The headers are {header:?}"
    )]
    NoColumn { field: String, header: String },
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
    #[error("it has over {MAX_COLUMNS} columns, {MAX_CELLS} cells or 1 GiB of text")]
    TooLarge,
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

/// A row that is not empty, with its cells trimmed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Row {
    /// From 1: the line of a text file, the row of a worksheet or the item of a JSON array.
    pub line: u64,
    pub cells: Vec<String>,
}

impl Row {
    fn new(line: u64, cells: impl Iterator<Item = String>) -> Option<Self> {
        let mut cells: Vec<String> = cells.map(|cell| cell.trim().nfc().collect()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
        Some(Self { line, cells })
    }

    /// In a header, the column of the first of these names that it has. Case, spaces and marks do not count.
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
    fn find(mut rows: Vec<Row>, is_header: &impl Fn(&Row) -> bool) -> Option<Self> {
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

/// Reads the tables whose header `is_header` accepts: one, or one per worksheet.
/// The name's extension gives the format. An empty `encoding` is UTF-8, and a byte order mark wins.
pub fn read(
    name: &str,
    content: &[u8],
    encoding: &str,
    is_header: impl Fn(&Row) -> bool,
) -> Result<Vec<Table>, Error> {
    let extension = name
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase())
        .unwrap_or_default();
    let sheets = match extension.as_str() {
        "xlsx" | "xlsm" => workbook::read(content)?,
        "xls" | "xlsb" | "ods" | "numbers" | "pdf" => return Err(Error::Format(extension)),
        "json" | "jsonl" | "ndjson" => vec![json::read(&decode(content, encoding)?)?],
        _ => vec![delimited::read(&decode(content, encoding)?, &is_header)?],
    };
    let first = sheets
        .iter()
        .flatten()
        .next()
        .map(|row| row.cells.join(", ").chars().take(200).collect());
    let tables: Vec<_> = sheets
        .into_iter()
        .filter_map(|rows| Table::find(rows, &is_header))
        .collect();
    if tables.is_empty() {
        Err(Error::NoHeader(first.unwrap_or_default()))
    } else {
        Ok(tables)
    }
}

/// Bytes as text, without a byte order mark.
pub fn decode<'a>(content: &'a [u8], encoding: &str) -> Result<std::borrow::Cow<'a, str>, Error> {
    match named_encoding(encoding)?.decode(content) {
        (text, _, false) => Ok(text),
        (_, used, true) => Err(Error::Encoding(used.name())),
    }
}

/// An empty name is UTF-8.
pub fn named_encoding(name: &str) -> Result<&'static encoding_rs::Encoding, Error> {
    let label = if name.is_empty() {
        "utf-8".into()
    } else {
        name.to_lowercase().replace("cp949", "euc-kr")
    };
    encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or_else(|| Error::UnknownEncoding(name.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells(
        name: &str,
        content: impl AsRef<[u8]>,
        encoding: &str,
    ) -> Result<Vec<[String; 2]>, Error> {
        let is_header = |row: &Row| row.find(&["brand"]).and(row.find(&["전성분"])).is_some();
        let table = read(name, content.as_ref(), encoding, is_header)?.remove(0);
        let columns = [
            table.header.find(&["brand"]),
            table.header.find(&["전성분"]),
        ];
        Ok(table
            .rows
            .iter()
            .map(|row| columns.map(|column| row.get(column).to_owned()))
            .collect())
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        let expected = [["가".to_owned(), "정제수, 글리세린".to_owned()]];
        for (name, text) in [
            ("a.csv", "brand,전성분\n가,\"정제수, 글리세린\"\n"),
            (
                "a.CSV",
                "\u{feff}BRAND;전 성분\r\n\r\n;\r\n가;정제수, 글리세린",
            ),
            (
                "a.txt",
                "Our products, 2026\n\n전성분\t Brand \n정제수, 글리세린\t가\t\t\n",
            ),
            ("a.csv", "sep=|\nbrand|전성분\r가|정제수, 글리세린\r"),
            (
                "a.json",
                r#"[{"brand": "가", "전성분": "정제수, 글리세린"}]"#,
            ),
            (
                "a.json",
                r#"{"count": 1, "items": [{"brand": "가", "전성분": ["정제수", "글리세린"]}]}"#,
            ),
            (
                "a.jsonl",
                "{\"brand\": \"가\", \"전성분\": \"정제수, 글리세린\"}\n{}\n",
            ),
        ] {
            assert_eq!(cells(name, text, "").unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn another_encoding_must_be_named() {
        let (bytes, ..) = encoding_rs::EUC_KR.encode("brand,전성분\n가,물\n");
        assert!(
            cells("a.csv", &bytes, "")
                .unwrap_err()
                .to_string()
                .contains("--encoding cp949")
        );
        assert_eq!(cells("a.csv", &bytes, "CP949").unwrap(), [["가", "물"]]);
    }

    #[test]
    fn an_open_quote_does_not_swallow_the_rows_below() {
        let error = cells("a.csv", "brand,전성분\na,b\nc,\"d\ne,f\n", "").unwrap_err();
        assert!(matches!(error, Error::OpenQuote(3)), "{error}");
    }

    #[test]
    fn a_formula_is_written_as_text() {
        let written =
            to_csv(&[vec!["=1+1".into(), "@a".into(), "-5".into(), "-A1".into()]]).unwrap();
        assert_eq!(written, "\u{feff}'=1+1,'@a,-5,'-A1\n".as_bytes());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn what_is_written_is_read_back(rows in prop::collection::vec(["[a-z가-힣][a-z,;\" \n]{0,8}[a-z]", "[가-힣]"], 0..5)) {
            let mut all = vec![vec!["brand".to_owned(), "전성분".to_owned()]];
            all.extend(rows.iter().map(|row| row.to_vec()));
            prop_assert_eq!(&cells("a.csv", to_csv(&all).unwrap(), "").unwrap(), &rows);
            prop_assert_eq!(&cells("a.xlsx", to_xlsx(&all).unwrap(), "").unwrap(), &rows);
        }
    }
}
