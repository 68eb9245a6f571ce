//! Goes through a file's sheets, and decides which tables are read, left or refused.

use itertools::Itertools;

use super::fields::{BRAND, LABEL, NAME};
use super::headers::Headers;
use super::labels::looks_like_a_label;
use super::layout::Layout;
use super::options::{Options, Purpose};
use super::sections::{self, Section};
use super::table::{ProductTable, place};
use crate::error::Error;
use crate::file;
use crate::table::{Row, Sheet, plain};

#[derive(Default)]
pub struct ProductFile {
    pub tables: Vec<ProductTable>,
    /// The worksheets and tables that were not read, and why.
    pub left: Vec<String>,
}

/// An empty `encoding` is UTF-8.
pub fn read(
    name: &str,
    content: &[u8],
    encoding: &str,
    options: &Options,
) -> Result<ProductFile, Error> {
    let mut reader = Reader {
        headers: Headers::new(&options.mapped)?,
        options,
        file: ProductFile::default(),
        nearest: None,
    };
    let is_header = |row: &Row| {
        let layout = Layout::of(row, &reader.headers);
        layout.fields() > 1 || reader.lacks(&layout).is_none()
    };
    let sheets = file::sheets(name, content, encoding, &is_header)?;
    refuse_unknown_sheets(&sheets, &options.sheets)?;
    let first_row = file::first_row(&sheets);
    if first_row.is_empty() {
        return Err(Error::Empty);
    }
    for sheet in sheets {
        reader.read(sheet)?;
    }
    reader.finish(first_row)
}

struct Reader<'a> {
    headers: Headers,
    options: &'a Options,
    file: ProductFile,
    /// What is wrong with the first header that was passed over.
    nearest: Option<Error>,
}

impl Reader<'_> {
    fn needed(&self) -> &'static [&'static str] {
        match self.options.purpose {
            Purpose::Labels => &[LABEL],
            Purpose::Products if self.options.brand.is_empty() => &[LABEL, NAME, BRAND],
            Purpose::Products => &[LABEL, NAME],
        }
    }

    fn lacks(&self, layout: &Layout) -> Option<&'static str> {
        let mut needed = self.needed().iter().copied();
        needed.find(|field| !layout.claims(field))
    }

    fn read(&mut self, sheet: Sheet) -> Result<(), Error> {
        let name = sheet.name;
        let is_chosen = |chosen: &String| plain(chosen) == plain(&name);
        let chosen = &self.options.sheets;
        if sheet.is_hidden || !(chosen.is_empty() || chosen.iter().any(is_chosen)) {
            let cause = if sheet.is_hidden {
                "hidden"
            } else {
                "not chosen"
            };
            self.file
                .left
                .push(format!("the sheet {name}: it is {cause}"));
            return Ok(());
        }
        let (above, sections) = sections::split(sheet.rows, &self.headers, self.needed());
        if let Some(row) = first_with_a_label(&above) {
            let cause = match sections.first() {
                None if name.is_empty() => return self.refuse_header(&name, &above[0]),
                None => {
                    "the sheet has labels, and no header that is known. Name its headers \
                         with --map FIELD=HEADER, or choose the other sheets with --sheet"
                }
                Some(_) => "it has a label, and stands above the header: give its table a header",
            };
            return Err(Error::Place(place(&name, row.line), cause.to_owned()));
        }
        if sections.is_empty() && !above.is_empty() {
            self.file
                .left
                .push(format!("the sheet {name}: it has no header that is known"));
        }
        for section in sections {
            self.take(section, &name, sheet.separator)?;
        }
        Ok(())
    }

    /// A table that lacks a column is passed over only if it has no labels, as a price list has none.
    fn take(
        &mut self,
        section: Section,
        sheet: &str,
        separator: Option<char>,
    ) -> Result<(), Error> {
        let Some(field) = self.lacks(&section.layout) else {
            let table = ProductTable::read(section, sheet, separator, self.options)?;
            self.file.tables.push(table);
            return Ok(());
        };
        if field != LABEL || first_with_a_label(&section.rows).is_some() {
            return self.refuse_header(sheet, &section.header);
        }
        let place = place(sheet, section.header.line);
        self.file
            .left
            .push(format!("the table at {place}: no column holds the {field}"));
        self.nearest = self
            .nearest
            .take()
            .or(self.refuse_header(sheet, &section.header).err());
        Ok(())
    }

    fn refuse_header(&self, sheet: &str, header: &Row) -> Result<(), Error> {
        let field = self.lacks(&Layout::of(header, &self.headers));
        let error = Error::NoColumn {
            field: field.unwrap_or(LABEL).to_owned(),
            header: file::excerpt(header),
        };
        // The keys of a JSON file have no line.
        if header.line == 0 {
            return Err(error);
        }
        Err(Error::Place(place(sheet, header.line), error.to_string()))
    }

    fn finish(self, first_row: String) -> Result<ProductFile, Error> {
        let Some(first) = self.file.tables.first() else {
            return Err(self.nearest.unwrap_or(Error::NoColumn {
                field: LABEL.to_owned(),
                header: first_row,
            }));
        };
        for (field, header) in &self.options.mapped {
            let has_it = |table: &ProductTable| table.header.find(&[header]).is_some();
            if !self.file.tables.iter().any(has_it) {
                return Err(Error::NoColumn {
                    field: field.clone(),
                    header: file::excerpt(&first.header),
                });
            }
        }
        Ok(self.file)
    }
}

fn first_with_a_label(rows: &[Row]) -> Option<&Row> {
    rows.iter()
        .find(|row| row.cells.iter().any(|cell| looks_like_a_label(cell)))
}

fn refuse_unknown_sheets(sheets: &[Sheet], chosen: &[String]) -> Result<(), Error> {
    let visible = sheets.iter().filter(|sheet| !sheet.is_hidden);
    let mut names = visible.map(|sheet| &sheet.name);
    let is_unknown = |name: &&String| !names.clone().any(|known| plain(known) == plain(name));
    match chosen.iter().find(is_unknown) {
        Some(unknown) => Err(Error::Place(
            format!("the sheet {unknown}"),
            format!(
                "there is none. The visible sheets are {:?}",
                names.join(", ")
            ),
        )),
        None => Ok(()),
    }
}
