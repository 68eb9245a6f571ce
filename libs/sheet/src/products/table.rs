//! One table's products, and an account of what was taken from it and what was left.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::entry::{Entry, EntryReader};
use super::fields::{BRAND, LABEL, NAME, PRICE};
use super::joining::{Product, gather};
use super::labels::is_one_name;
use super::options::{Options, Purpose};
use super::sections::Section;
use crate::file::excerpt;
use crate::{Error, Row};

const PRICE_WORDS: [&str; 3] = ["가격", "판매가", "price"];

#[derive(Default)]
pub struct ProductTable {
    /// Empty for a file that has no worksheets.
    pub sheet: String,
    pub header: Row,
    pub rows: Vec<Row>,
    pub products: Vec<Product>,
    /// For each field, the headers that it is read from, the main one first.
    pub columns: BTreeMap<&'static str, Vec<String>>,
    pub columns_left: Vec<String>,
    /// Each row or cell that is in no product, with its place.
    pub rows_left: Vec<String>,
    /// What was taken, and may not be what its writer meant.
    pub warnings: Vec<String>,
}

impl ProductTable {
    pub(super) fn read(
        section: Section,
        sheet: &str,
        separator: Option<char>,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut table = Self {
            sheet: sheet.to_owned(),
            ..Self::default()
        };
        table.note_columns(&section)?;
        let reader = EntryReader::new(&section, separator);
        let mut entries = Vec::new();
        for (index, row) in section.rows.iter().enumerate() {
            let entry = reader.read(index, row);
            let entry = entry.map_err(|cause| Error::Place(table.place(row.line), cause))?;
            if entry.is_no_product() {
                let place = table.place(row.line);
                table
                    .rows_left
                    .push(format!("{place} is no product: {}", excerpt(row)));
            } else {
                table.note_cells(&entry);
                entries.push(entry);
            }
        }
        table.gather(entries, options.purpose)?;
        if !options.brand.is_empty() {
            for product in &mut table.products {
                product
                    .fields
                    .entry(BRAND)
                    .or_insert_with(|| options.brand.clone());
            }
        }
        table.header = section.header;
        table.rows = section.rows;
        Ok(table)
    }

    /// For each row, its product and the label to answer it for. That is the whole label where one
    /// runs over several rows, and the row's ingredient where each has a row.
    pub fn labels_by_row(&self) -> Vec<Option<(&Product, &str)>> {
        let mut labels = vec![None; self.rows.len()];
        for product in &self.products {
            let is_by_ingredient = product.has_a_row_per_ingredient();
            for (row, part) in &product.parts {
                let text = if is_by_ingredient {
                    part
                } else {
                    product.get(LABEL)
                };
                labels[*row] = Some((product, text));
            }
        }
        labels
    }

    pub fn place(&self, line: u64) -> String {
        place(&self.sheet, line)
    }

    fn note_columns(&mut self, section: &Section) -> Result<(), Error> {
        let Section { header, layout, .. } = section;
        let titles = |columns: &[usize]| {
            let titles = columns.iter().map(|column| header.cells[*column].clone());
            titles.collect_vec()
        };
        for (&field, columns) in &layout.columns {
            self.columns.insert(field, titles(columns));
        }
        if let Some(label) = self.columns.get_mut(LABEL) {
            label.extend(titles(&layout.rest_of_label));
        }
        let left = (0..header.cells.len()).filter(|column| !layout.uses(*column));
        self.columns_left = titles(&left.collect_vec());
        self.columns_left.retain(|title| !title.is_empty());

        for (&field, columns) in &layout.rivals {
            let doubt = several_columns(field, &titles(columns));
            if [BRAND, NAME, LABEL].contains(&field) {
                return Err(Error::Place(self.place(header.line), doubt));
            }
            self.warnings.push(doubt);
        }
        let is_of_prices = |title: &&String| {
            let title = title.to_lowercase();
            PRICE_WORDS.iter().any(|word| title.contains(word))
        };
        let prices = self
            .columns_left
            .iter()
            .filter(is_of_prices)
            .cloned()
            .collect_vec();
        if !layout.claims(PRICE) && !prices.is_empty() {
            self.warnings.push(several_columns(PRICE, &prices));
        }
        Ok(())
    }

    fn note_cells(&mut self, entry: &Entry) {
        let place = self.place(entry.line);
        for (field, error) in &entry.errors {
            self.warnings.push(format!(
                "{place}: its {field} is {error}, and counts as empty. Mend the formula"
            ));
        }
        if !entry.beside.is_empty() {
            let cells = entry.beside.join(", ");
            self.rows_left
                .push(format!("{place} has beside the table: {cells}"));
        }
    }

    fn gather(&mut self, entries: Vec<Entry>, purpose: Purpose) -> Result<(), Error> {
        let (products, guessed) = gather(entries, purpose).map_err(|line| {
            let cause = "it has a label and no name. Give it a name, or if the label above goes \
                         on in it, end that with a comma";
            Error::Place(self.place(line), cause.to_owned())
        })?;
        for line in guessed {
            let place = self.place(line);
            self.warnings.push(format!(
                "{place} has ingredients and no name, so they were added to the product above"
            ));
        }
        let by_ingredient = products
            .iter()
            .filter(|product| product.has_a_row_per_ingredient());
        if by_ingredient.count() * 2 > products.len() {
            let lone = products
                .iter()
                .filter(|product| product.parts.len() == 1 && is_one_name(product.get(LABEL)));
            for place in lone.map(|product| self.place(product.line)).collect_vec() {
                self.warnings.push(format!(
                    "{place} is a product of one ingredient. If it belongs to another, spell their names alike"
                ));
            }
        }
        self.products = products;
        Ok(())
    }
}

fn several_columns(field: &str, titles: &[String]) -> String {
    format!(
        "the {field} may be under {}, so none was taken. Name one with --map {field}=HEADER. If \
         each is a shop's, import the file once for each, with --shop",
        titles.iter().map(|title| format!("{title:?}")).join(" or ")
    )
}

/// A row, as its user would find it.
pub fn place(sheet: &str, line: u64) -> String {
    if sheet.is_empty() {
        return format!("line {line}");
    }
    format!("row {line} of the sheet {sheet}")
}
