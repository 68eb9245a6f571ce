//! A user's sheet of labels, which comes back with result columns.

use std::path::Path;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::LabelText;
use seongbun_runtime::{Context, Kind, Result};
use seongbun_sheet::{Columns, Row, Table};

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
    let fields = Columns::of_products(options.map.into_iter().collect(), &["ingredients"])?;
    let mut rows = Vec::new();
    for table in fields
        .read(&file.name, &file.content, &file.encoding)
        .context(&file.name)?
    {
        refuse_misfits(&table).context(&file.name)?;
        let places = fields.places(&table.header);
        let label = |row: &Row| {
            let [text, title, brand] = ["ingredients", "name", "brand"]
                .map(|field| row.get(places.get(field).copied()).to_owned());
            LabelText {
                text,
                title,
                brand,
                id: String::new(),
            }
        };
        rows.push([&table.header.cells, columns].concat());
        for some in table.rows.chunks(LABELS_PER_CALL) {
            let results = answer(some.iter().map(label).collect()).await?;
            if results.len() != some.len() {
                return Err(Kind::Internal.error("the normalizer did not answer every label"));
            }
            for (row, results) in some.iter().zip(results) {
                let cells = row
                    .cells
                    .iter()
                    .cloned()
                    .pad_using(table.header.cells.len(), |_| String::new());
                rows.push(cells.chain(results).collect());
            }
        }
    }
    Ok(rows)
}

fn refuse_misfits(table: &Table) -> Result<()> {
    match table
        .rows
        .iter()
        .find_map(|row| Some((row.line, table.misfit(row)?)))
    {
        Some((line, cause)) => Err(Kind::Invalid.error(format!("line {line}: {cause}"))),
        None => Ok(()),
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
