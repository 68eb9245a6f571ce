//! Tables as users save them. CSV, .xlsx and JSON files all come out as a header and rows of text.

mod delimited;
mod error;
mod file;
mod json;
pub mod products;
mod quotes;
mod stream;
mod table;
mod text;
pub mod time;
mod values;
mod workbook;
mod write;

pub use error::{Error, MAX_ROWS};
pub use json::array_items;
pub use stream::Records;
pub use table::{Row, Table, plain};
pub use text::{decode, named_encoding};
pub use values::{cell, has_nameless_object, unpacked, without_nan};
pub use write::{Cell, Format, csv_lines, to_csv, to_xlsx};

/// Reads the tables whose header `is_header` accepts: one, or one per visible worksheet.
/// The name's extension gives the format. An empty `encoding` is UTF-8, and a byte order mark wins.
pub fn read(
    name: &str,
    content: &[u8],
    encoding: &str,
    is_header: impl Fn(&Row) -> bool,
) -> Result<Vec<Table>, Error> {
    let sheets = file::sheets(name, content, encoding, &is_header)?;
    let first_row = file::first_row(&sheets);
    let tables: Vec<_> = sheets
        .into_iter()
        .filter_map(|sheet| Table::find(sheet.rows, &is_header))
        .collect();
    if tables.is_empty() {
        return Err(Error::NoHeader(first_row));
    }
    Ok(tables)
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
            ("a.csv", "```csv\nbrand;전성분\n가;정제수, 글리세린\n```"),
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
