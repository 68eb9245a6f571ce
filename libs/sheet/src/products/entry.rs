//! What one row says.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::fields::{BRAND, LABEL, NAME, SIZE};
use super::labels::{is_one_name, joined};
use super::sections::Section;
use crate::table::{STRAY_QUOTE, too_many_cells};
use crate::{Row, has_nameless_object, plain, unpacked};

/// What a failed formula leaves in a cell.
const FORMULA_ERRORS: [&str; 11] = [
    "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
    "#ERROR!", "#DATA!",
];
/// What programs write for a missing value.
const MISSING: [&str; 7] = ["NaN", "nan", "null", "NULL", "None", "<NA>", "\\N"];
const TOTALS: [&str; 7] = [
    "합계",
    "총계",
    "소계",
    "계",
    "total",
    "subtotal",
    "grandtotal",
];

pub struct Entry {
    /// Its place among the table's rows.
    pub row: usize,
    pub line: u64,
    pub fields: BTreeMap<&'static str, String>,
    /// The fields whose cells hold the error of a formula, with that error.
    pub errors: Vec<(&'static str, &'static str)>,
    /// Its name is in one merged cell with that of the row above.
    pub shares_its_name: bool,
    /// The cells to the right of the table, which were not read.
    pub beside: Vec<String>,
}

impl Entry {
    pub fn get(&self, field: &str) -> &str {
        self.fields.get(field).map_or("", String::as_str)
    }

    /// A heading between rows, a footnote, or a total.
    pub fn is_no_product(&self) -> bool {
        let is_a_footnote = |text: &String| text.starts_with('※') || text.starts_with("* ");
        let is_a_total = |text: &String| TOTALS.contains(&plain(text).as_str());
        let has_label = !self.get(LABEL).is_empty();
        let has_nothing = !has_label && self.get(NAME).is_empty() && self.errors.is_empty();
        has_nothing
            || (self.fields.len() == 1 && self.fields.values().all(is_a_footnote))
            || (!has_label && self.fields.values().any(is_a_total))
    }
}

/// Reads the rows of one table.
pub struct EntryReader<'a> {
    section: &'a Section,
    separator: Option<char>,
    /// The first cell of each row.
    first_cells: HashSet<&'a str>,
}

impl<'a> EntryReader<'a> {
    pub fn new(section: &'a Section, separator: Option<char>) -> Self {
        let first_cells = section.rows.iter().map(|row| row.get(Some(0)));
        Self {
            section,
            separator,
            first_cells: first_cells.filter(|cell| !cell.is_empty()).collect(),
        }
    }

    /// An error says why the row's cells cannot be trusted.
    pub fn read(&self, place: usize, row: &Row) -> Result<Entry, String> {
        let layout = &self.section.layout;
        let name_column = layout.column(NAME);
        let mut entry = Entry {
            row: place,
            line: row.line,
            fields: BTreeMap::new(),
            errors: Vec::new(),
            shares_its_name: name_column.is_some_and(|column| row.merged.contains(&column)),
            beside: Vec::new(),
        };
        for (&field, columns) in &layout.columns {
            let cells = columns
                .iter()
                .map(|column| (*column, row.get(Some(*column))));
            match cells.clone().find(|(_, cell)| has_a_value(cell)) {
                Some((column, cell)) => {
                    entry.fields.insert(field, self.value(field, column, cell));
                }
                None => {
                    let errors = cells.filter_map(|(_, cell)| formula_error(cell));
                    entry
                        .errors
                        .extend(errors.take(1).map(|error| (field, error)));
                }
            }
        }
        self.check_quotes(row, &entry)?;
        self.complete_label(row, &mut entry)?;
        entry.fields.retain(|_, value| !value.is_empty());
        Ok(entry)
    }

    fn value(&self, field: &str, column: usize, cell: &str) -> String {
        let header = || plain(self.section.header.get(Some(column)));
        let text = unpacked(cell).filter(|_| field == LABEL || cell.contains(['"', '\'']));
        let text = text.unwrap_or_else(|| cell.to_owned());
        match field {
            // Open Beauty Facts lists a brand's owners after it.
            BRAND if header() == "brands" => text.split(',').take(1).map(str::trim).collect(),
            // There, a quantity is a size. In a shop's export, it is the stock.
            SIZE if text.parse::<f64>().is_ok() && header() == "quantity" => String::new(),
            _ => text,
        }
    }

    /// Finds rows that an open quotation mark has drawn into a cell, although all marks pair up.
    fn check_quotes(&self, row: &Row, entry: &Entry) -> Result<(), String> {
        let Some(separator) = self.separator else {
            return Ok(());
        };
        let columns = self.section.header.cells.len();
        let has_rows = |text: &str| {
            text.contains('\n') && text.matches(separator).count() + 1 >= columns.max(2)
        };
        let cells_before = self.section.layout.column(LABEL).unwrap_or(0);
        let label = entry.get(LABEL);
        let has_spaced_commas = separator != ',' || label.contains(", ");
        let starts_a_row = |line: &str| {
            let cells = line.splitn(cells_before + 1, separator).collect_vec();
            let is_bare = |cell: &&str| !cell.is_empty() && !cell.starts_with(' ');
            cells.len() > cells_before.max(1)
                && (self.first_cells.contains(cells[0])
                    || (has_spaced_commas
                        && line.contains(", ")
                        && cells.iter().all(is_bare)
                        && cells[1].contains(' ')))
        };
        if row.has_stray_quote
            || has_rows(entry.get(BRAND))
            || has_rows(entry.get(NAME))
            || label.lines().skip(1).any(starts_a_row)
        {
            return Err(STRAY_QUOTE.to_owned());
        }
        Ok(())
    }

    /// Adds the other cells that the label runs over, and sets aside what is beside the table.
    fn complete_label(&self, row: &Row, entry: &mut Entry) -> Result<(), String> {
        let Section { header, layout, .. } = self.section;
        let label = entry.get(LABEL).to_owned();
        let twins = layout.twins_of_label.iter();
        if twins
            .map(|twin| row.get(Some(*twin)))
            .any(|twin| has_a_value(twin) && twin != label)
        {
            return Err(format!(
                "two columns are headed {:?}, and differ. Put tables one below another, or rename a column",
                header.get(layout.column(LABEL))
            ));
        }

        let outside = row.cells.get(header.cells.len()..).unwrap_or_default();
        let adjoining = outside.iter().take_while(|cell| !cell.is_empty()).count();
        let (mut spilled, mut beside) = outside.split_at(adjoining);
        let is_label_last = layout.column(LABEL) == header.cells.len().checked_sub(1);
        // As when a spreadsheet has opened and saved a file whose labels had no quotes.
        let may_be_split = is_one_name(&label) || label.ends_with(',');
        if !spilled.is_empty() && (row.width > header.width || (may_be_split && !is_label_last)) {
            return Err(too_many_cells(row, header));
        }
        if !may_be_split {
            (spilled, beside) = (&[], outside);
        }
        entry.beside = beside
            .iter()
            .filter(|cell| !cell.is_empty())
            .cloned()
            .collect();

        let rest = layout
            .rest_of_label
            .iter()
            .map(|column| row.get(Some(*column)));
        let parts = rest.chain(spilled.iter().map(String::as_str));
        let label = joined(
            [label.as_str()]
                .into_iter()
                .chain(parts.filter(|part| has_a_value(part))),
        );
        if has_nameless_object(&label) {
            return Err(
                "its ingredients are objects with no \"name\": give each one, or list their names"
                    .to_owned(),
            );
        }
        entry.fields.insert(LABEL, label);
        Ok(())
    }
}

fn formula_error(cell: &str) -> Option<&'static str> {
    FORMULA_ERRORS.into_iter().find(|error| *error == cell)
}

fn has_a_value(cell: &str) -> bool {
    !cell.is_empty() && !MISSING.contains(&cell) && formula_error(cell).is_none()
}
