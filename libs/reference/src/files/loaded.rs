//! Tells each sheet's kind from its header, and gathers the rows of several files by kind.

use itertools::Itertools;
use seongbun_sheet::{Row, Table};

use super::annexes::{
    COMPACT_ANNEX, REFERENCE_NUMBER, SUBSTANCE, annex_entries, annex_of, compact_annexes,
};
use super::file::{FileError, UserFile};
use super::ingredients::{
    ALLERGEN, Allergen, CODE, ENGLISH, FUNCTIONS, INCI, ListedIngredient, MFDS_NAME, NAME,
    allergens, cosing, ingredients, mfds,
};
use super::lists::{self, ListLayout};
use crate::annexes::AnnexEntry;
use crate::ingredient::CosingName;
use crate::list::List;

#[derive(Clone, Copy)]
enum Layout {
    Joined,
    Kcia,
    Mfds,
    Cosing,
    Annex,
    /// As `tools/build_open_lists.py` writes them.
    CompactAnnexes,
    Allergens,
    List(ListLayout),
}

impl Layout {
    fn of(header: &Row) -> Option<Self> {
        let has = |names| header.find(names).is_some();
        let layouts = [
            (has(NAME) && has(INCI), Self::Joined),
            (has(NAME) && (has(CODE) || has(ENGLISH)), Self::Kcia),
            (has(MFDS_NAME) && has(ENGLISH), Self::Mfds),
            (
                COMPACT_ANNEX
                    .iter()
                    .all(|name| header.find(&[name]).is_some()),
                Self::CompactAnnexes,
            ),
            (has(ALLERGEN) && has(INCI), Self::Allergens),
            (has(INCI) && has(FUNCTIONS), Self::Cosing),
            (has(REFERENCE_NUMBER) && has(SUBSTANCE), Self::Annex),
        ];
        layouts
            .into_iter()
            .find_map(|(fits, layout)| fits.then_some(layout))
            .or_else(|| ListLayout::of(header).map(Self::List))
    }
}

/// The rows of all files of one import, by kind.
#[derive(Default)]
pub struct Loaded {
    /// An ingredient list that came with its INCI names.
    pub joined: Vec<ListedIngredient>,
    /// KCIA's or MFDS's list, which has none.
    pub kcia: Vec<ListedIngredient>,
    pub cosing: Vec<CosingName>,
    pub annexes: Vec<AnnexEntry>,
    pub allergens: Vec<Allergen>,
    pub lists: Vec<List>,
    pub reports: Vec<FileReport>,
}

/// What was taken from a file, or from one sheet of it.
#[derive(Default)]
pub struct FileReport {
    pub file: String,
    pub kind: String,
    pub rows: usize,
    /// Why each other row was not usable.
    pub skipped: Vec<String>,
}

impl Loaded {
    /// An error names its file.
    pub fn of<'a>(files: impl IntoIterator<Item = UserFile<'a>>) -> Result<Self, FileError> {
        let mut loaded = Self::default();
        for file in files {
            let with_name = |error| FileError::new(format!("{}: {error}", file.name));
            loaded.read(file).map_err(with_name)?;
        }
        Ok(loaded)
    }

    pub fn read(&mut self, file: UserFile) -> Result<(), FileError> {
        if file.name.to_lowercase().ends_with(".toml") {
            return self.read_toml(file);
        }
        for table in tables_of(file)? {
            if let Some(layout) = Layout::of(&table.header) {
                let report = self.read_table(&table, layout, file.name)?;
                self.report(file.name, report)?;
            }
        }
        Ok(())
    }

    fn read_toml(&mut self, file: UserFile) -> Result<(), FileError> {
        let list = lists::from_toml(file)?;
        let report = FileReport {
            kind: lists::described(std::slice::from_ref(&list)),
            rows: list.entries.len(),
            ..FileReport::default()
        };
        self.report(file.name, report)?;
        self.add_list(list)
    }

    fn read_table(
        &mut self,
        table: &Table,
        layout: Layout,
        file_name: &str,
    ) -> Result<FileReport, FileError> {
        let header = &table.header;
        Ok(match layout {
            Layout::Joined => take(
                "ingredient list with INCI names",
                table,
                &mut self.joined,
                ingredients(header),
            ),
            Layout::Kcia => take(
                "KCIA standard names",
                table,
                &mut self.kcia,
                ingredients(header),
            ),
            Layout::Mfds => take("MFDS ingredients", table, &mut self.kcia, mfds(header)),
            Layout::Cosing => take("CosIng names", table, &mut self.cosing, cosing(header)),
            Layout::Allergens => take(
                "fragrance allergens",
                table,
                &mut self.allergens,
                allergens(header),
            ),
            Layout::CompactAnnexes => take(
                "EU annexes",
                table,
                &mut self.annexes,
                compact_annexes(header),
            ),
            Layout::Annex => {
                let annex = annex_of(table, file_name)?;
                let kind = format!("EU Annex {annex}");
                take(&kind, table, &mut self.annexes, annex_entries(table, annex))
            }
            Layout::List(layout) => {
                let mut rows = Vec::new();
                let mut report = take("", table, &mut rows, layout.reader(header, file_name));
                let lists = lists::gather(rows);
                report.kind = lists::described(&lists);
                for list in lists {
                    self.add_list(list)?;
                }
                report
            }
        })
    }

    fn report(&mut self, file_name: &str, mut report: FileReport) -> Result<(), FileError> {
        if report.rows == 0 {
            let first = report
                .skipped
                .first()
                .map(|cause| format!(" ({cause})"))
                .unwrap_or_default();
            return Err(FileError::new(format!(
                "it has no usable row{first}, so nothing was imported"
            )));
        }
        report.file = file_name.to_owned();
        self.reports.push(report);
        Ok(())
    }

    fn add_list(&mut self, list: List) -> Result<(), FileError> {
        let id = &list.id;
        list.check()
            .map_err(|error| FileError::new(format!("the list {id}: {error}")))?;
        if self.lists.iter().any(|earlier| earlier.id == *id) {
            return Err(FileError::new(format!(
                "an earlier file or sheet has the list {id} too"
            )));
        }
        self.lists.push(list);
        Ok(())
    }
}

fn tables_of(file: UserFile) -> Result<Vec<Table>, FileError> {
    let is_header = |row: &Row| Layout::of(row).is_some();
    let tables = seongbun_sheet::read(file.name, file.content, file.encoding, is_header);
    tables.map_err(|error| match error {
        seongbun_sheet::Error::NoHeader(_) => {
            FileError::new(format!("{error}. docs/reference-data.md lists the layouts"))
        }
        seongbun_sheet::Error::Format(format) if format == "pdf" => {
            FileError::new("turn it into CSV with tools/kcia_pdf_to_csv.py")
        }
        _ => FileError::new(error),
    })
}

/// Adds a table's usable rows.
fn take<T>(
    kind: &str,
    table: &Table,
    into: &mut Vec<T>,
    mut read: impl FnMut(&Row) -> Result<T, String>,
) -> FileReport {
    let rows = table.rows.iter().map(|row| {
        let value = table.misfit(row).map_or_else(|| read(row), Err);
        value.map_err(|cause| format!("line {}: {cause}", row.line))
    });
    let (mut rows, skipped): (Vec<_>, Vec<_>) = rows.partition_result();
    let report = FileReport {
        kind: kind.to_owned(),
        rows: rows.len(),
        skipped,
        ..FileReport::default()
    };
    into.append(&mut rows);
    report
}
