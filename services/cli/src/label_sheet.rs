//! A user's sheet of labels, which comes back with result columns.

use std::path::Path;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::LabelText;
use seongbun_runtime::{Context, Kind, Result};
use seongbun_sheet::Row;
use seongbun_sheet::products::{self, BRAND, NAME, Options, Product, ProductFile, Purpose};

use crate::values::Sheet;
use crate::{files, output};

/// Few enough for any request and reply to stay small.
const LABELS_PER_CALL: usize = 200;

/// `answer` gives the cells under `columns` for each label that it is given.
pub async fn extend(
    path: &Path,
    options: Sheet,
    columns: &[String],
    mut answer: impl AsyncFnMut(Vec<LabelText>) -> Result<Vec<Vec<String>>>,
) -> Result<Vec<Vec<String>>> {
    let file = files::read(path, options.encoding.as_deref())?;
    let options = Options {
        purpose: Purpose::Labels,
        mapped: options.map.into_iter().collect(),
        sheets: options.sheets,
        brand: String::new(),
    };
    let read = products::read(&file.name, &file.content, &file.encoding, &options);
    let ProductFile { tables, left } = read.context(&file.name)?;
    for part in left {
        output::warn(format_args!("not read: {part}"));
    }
    let mut rows = Vec::new();
    for table in tables {
        let width = table.rows.iter().map(|row| row.cells.len()).max();
        let width = table.header.cells.len().max(width.unwrap_or(0));
        let extended = |row: &Row, results: &[String]| {
            let cells = row
                .cells
                .iter()
                .cloned()
                .pad_using(width, |_| String::new());
            cells.chain(results.iter().cloned()).collect()
        };
        rows.push(extended(&table.header, columns));
        let labels = table.labels_by_row();
        for (some, labels) in table
            .rows
            .chunks(LABELS_PER_CALL)
            .zip(labels.chunks(LABELS_PER_CALL))
        {
            let results = answer(
                labels
                    .iter()
                    .map(|row| row.map(label).unwrap_or_default())
                    .collect(),
            )
            .await?;
            if results.len() != some.len() {
                return Err(Kind::Internal.error("the normalizer did not answer every label"));
            }
            rows.extend(
                some.iter()
                    .zip(&results)
                    .map(|(row, results)| extended(row, results)),
            );
        }
    }
    Ok(rows)
}

fn label((product, text): (&Product, &str)) -> LabelText {
    LabelText {
        text: text.to_owned(),
        title: product.get(NAME).to_owned(),
        brand: product.get(BRAND).to_owned(),
        id: String::new(),
    }
}

/// As .xlsx if the target's name says so, and else as CSV. With no target, to standard output.
pub fn write(rows: &[Vec<String>], target: Option<&Path>) -> Result<()> {
    let Some(target) = target else {
        return output::print(seongbun_sheet::to_csv(rows)?);
    };
    let is_workbook = target
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
    let content = if is_workbook {
        seongbun_sheet::to_xlsx(rows)?
    } else {
        seongbun_sheet::to_csv(rows)?
    };
    std::fs::write(target, content).context(target.display())
}
