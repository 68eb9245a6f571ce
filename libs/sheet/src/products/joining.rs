//! Gathers a table's rows into products, where a product takes several.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::entry::Entry;
use super::fields::{BRAND, GOODS_NO, LABEL, NAME, POSITION, SHOP, SIZE};
use super::labels::{is_one_name, joined, plainly_goes_on, starts_as_labels_do};
use super::options::Purpose;
use crate::plain;

pub struct Product {
    /// That of its first row.
    pub line: u64,
    pub fields: BTreeMap<&'static str, String>,
    /// The places of its rows in the table, each with its part of the label.
    pub parts: Vec<(usize, String)>,
}

impl Product {
    pub fn get(&self, field: &str) -> &str {
        self.fields.get(field).map_or("", String::as_str)
    }

    pub fn has_a_row_per_ingredient(&self) -> bool {
        are_single_names(self.parts.iter().map(|(_, text)| text.as_str()))
    }

    /// Each field is that of the first row that has it.
    fn of(mut rows: Vec<Entry>) -> Self {
        let line = rows[0].line;
        let position = |row: &Entry| row.get(POSITION).parse::<u32>().ok();
        if rows.iter().all(|row| position(row).is_some()) {
            rows.sort_by_key(position);
        }
        let parts = rows.iter().map(|row| (row.row, row.get(LABEL).to_owned()));
        let parts = parts.collect_vec();
        let mut fields = BTreeMap::new();
        for row in rows.into_iter().rev() {
            fields.extend(row.fields);
        }
        // Merged cells repeat a label too.
        let texts = parts.iter().map(|(_, text)| text.as_str()).dedup();
        fields.insert(LABEL, joined(texts));
        fields.retain(|field, value| *field != POSITION && !value.is_empty());
        Self {
            line,
            fields,
            parts,
        }
    }
}

/// What a row is to the one above it.
enum Relation {
    Apart,
    GoesOn,
    /// It has nothing but ingredients.
    LikelyGoesOn,
    /// The same, but they start as a label does.
    Unclear,
}

/// Gives the products, and the lines that were joined to the row above on a guess.
/// An error is the line that may or may not belong to the row above.
pub fn gather(entries: Vec<Entry>, purpose: Purpose) -> Result<(Vec<Product>, Vec<u64>), u64> {
    let mut runs: Vec<Vec<Entry>> = Vec::new();
    let mut guessed = Vec::new();
    for entry in entries {
        let Some(run) = runs.last_mut() else {
            runs.push(vec![entry]);
            continue;
        };
        match (relation(run, &entry), purpose) {
            (Relation::GoesOn, _) => run.push(entry),
            (Relation::LikelyGoesOn, Purpose::Products) => {
                guessed.push(entry.line);
                run.push(entry);
            }
            (Relation::Unclear, Purpose::Products) => return Err(entry.line),
            _ => runs.push(vec![entry]),
        }
    }
    let products = with_ingredient_rows_together(runs).into_iter();
    Ok((products.map(Product::of).collect(), guessed))
}

fn relation(run: &[Entry], entry: &Entry) -> Relation {
    let first = &run[0];
    let above = run[run.len() - 1].get(LABEL);
    let label = entry.get(LABEL);
    let is_repeated = |(field, value): (&&str, &String)| {
        [LABEL, POSITION].contains(field) || first.get(field) == value
    };
    let adds_only_ingredients = entry.errors.is_empty() && entry.fields.iter().all(is_repeated);
    if first.get(NAME).is_empty() || label.is_empty() || !adds_only_ingredients {
        return Relation::Apart;
    }
    if entry.shares_its_name || plainly_goes_on(above, label) {
        return Relation::GoesOn;
    }
    if !entry.get(NAME).is_empty() {
        return Relation::Apart;
    }
    if above.is_empty() || (is_one_name(label) && is_one_name(first.get(LABEL))) {
        return Relation::GoesOn;
    }
    if starts_as_labels_do(label) {
        return Relation::Unclear;
    }
    Relation::LikelyGoesOn
}

/// Joins the rows that repeat a product for each of its ingredients, wherever they stand.
/// Rows that repeat it with whole labels stay apart: they are its listings.
fn with_ingredient_rows_together(runs: Vec<Vec<Entry>>) -> Vec<Vec<Entry>> {
    let numbers = runs.iter().map(|run| run[0].get(GOODS_NO));
    let numbers_are_of_rows = numbers.filter(|number| !number.is_empty()).all_unique();
    let key = |run: &[Entry]| {
        let number = if numbers_are_of_rows {
            ""
        } else {
            run[0].get(GOODS_NO)
        };
        let names = [SHOP, BRAND, NAME].map(|field| plain(run[0].get(field)));
        [&names.join("\0"), run[0].get(SIZE), number].join("\0")
    };
    let mut groups: Vec<Vec<Vec<Entry>>> = Vec::new();
    let mut places = HashMap::new();
    for run in runs {
        let mut place = groups.len();
        if !run[0].get(NAME).is_empty() {
            place = *places.entry(key(&run)).or_insert(place);
        }
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(run);
    }
    let mut products = Vec::new();
    for group in groups {
        let labels = || group.iter().flatten().map(|entry| entry.get(LABEL));
        if !labels().all_equal() && are_single_names(labels()) {
            products.push(group.into_iter().flatten().collect());
        } else {
            products.extend(group);
        }
    }
    products.sort_by_key(|run: &Vec<Entry>| run[0].row);
    products
}

/// Most of them are: a formula's sheet also has blends, such as `정제수, 글리세린`.
fn are_single_names<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let (names, lists): (Vec<_>, Vec<_>) = texts
        .filter(|text| !text.is_empty())
        .partition(|text| is_one_name(text));
    names.len() > lists.len().max(1)
}
