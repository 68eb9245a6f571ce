//! Sheets of the EU's annexes: CosIng's exports, and the compact form of the built-in ones.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seongbun_label::fold_name;
use seongbun_sheet::{Row, Table};

use super::cells::CAS;
use super::file::FileError;
use crate::annexes::{ANNEXES, AnnexEntry};
use crate::cells::{cas_numbers, pattern, split_at_commas};

pub const COMPACT_ANNEX: [&str; 9] = [
    "annex",
    "number",
    "substance",
    "names",
    "cas",
    "product_types",
    "limit",
    "conditional",
    "updated",
];
pub const REFERENCE_NUMBER: &[&str] = &["Reference Number"];
pub const SUBSTANCE: &[&str] = &[
    "Chemical name / INN",
    "Chemical name",
    "Chemical name / INN / XAN",
];
const GLOSSARY: &[&str] = &[
    "Name of Common Ingredients Glossary",
    "Colour index Number / Name of Common Ingredients Glossary",
];

static COLOUR_INDEX: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bCI \d{5}(?::\d)?"));

pub fn compact_annexes(header: &Row) -> impl FnMut(&Row) -> Result<AnnexEntry, String> {
    let columns = COMPACT_ANNEX.map(|name| header.find(&[name]));
    move |row| {
        let entry = AnnexEntry::from_compact(columns.map(|column| row.get(column)));
        let annex = fold_name(&entry.annex).to_uppercase();
        if !ANNEXES.contains(&annex.as_str()) || entry.number.is_empty() {
            return Err("it has no annex from II to VI, or no number".into());
        }
        Ok(AnnexEntry {
            annex,
            number: fold_name(entry.number.trim_end_matches(".0")),
            ..entry
        })
    }
}

/// From the preamble, or else from the file's name.
pub fn annex_of(table: &Table, file_name: &str) -> Result<&'static str, FileError> {
    let texts = table
        .preamble
        .iter()
        .flat_map(|row| &row.cells)
        .map(String::as_str)
        .chain([file_name]);
    let found = texts.into_iter().find_map(|text| {
        let text = text.to_uppercase();
        let mut words = text
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let number = words.find(|word| *word == "ANNEX").and(words.next())?;
        ANNEXES.into_iter().find(|annex| *annex == number)
    });
    found.ok_or_else(|| {
        FileError::new(
            "neither its title nor its name says which annex it is, such as \"Annex III\"",
        )
    })
}

pub fn annex_entries(
    table: &Table,
    annex: &'static str,
) -> impl FnMut(&Row) -> Result<AnnexEntry, String> {
    let mut preamble = table.preamble.iter().flat_map(|row| &row.cells);
    let updated = preamble.find(|cell| cell.to_lowercase().starts_with("last update"));
    let updated = updated
        .map(|cell| format!(", {}", cell.to_lowercase()))
        .unwrap_or_default();
    let source = format!("Regulation (EC) No 1223/2009, Annex {annex} (CosIng{updated})");
    let columns = [
        REFERENCE_NUMBER,
        SUBSTANCE,
        GLOSSARY,
        CAS,
        &["Identified INGREDIENTS or substances e.g."],
        &["Product Type, body parts"],
        &["Maximum concentration in ready for use preparation"],
        &["Other"],
        &["Wording of conditions of use and warnings"],
    ];
    let columns = columns.map(|names| table.header.find(names));
    move |row| {
        let [
            number,
            substance,
            glossary,
            cas,
            identified,
            product_types,
            maximum,
            other,
            warnings,
        ] = columns.map(|column| row.get(column));
        if number.is_empty() || (substance.is_empty() && glossary.is_empty()) {
            return Err("it has no reference number or no substance".into());
        }
        let glossary = glossary
            .split([';', '\n'])
            .flat_map(|names| names.split(" / "));
        let names = glossary
            .chain(split_at_commas(identified))
            .chain(
                COLOUR_INDEX
                    .find_iter(substance)
                    .map(|number| number.as_str()),
            )
            .map(str::trim)
            .filter(|name| name.len() > 1);
        Ok(AnnexEntry {
            annex: annex.into(),
            number: number.into(),
            substance: substance.into(),
            names: names.unique().map_into().collect(),
            cas_numbers: cas_numbers(cas),
            product_types: product_types.into(),
            limit: maximum.into(),
            conditions: [other, warnings]
                .into_iter()
                .filter(|text| !text.is_empty())
                .join("\n"),
            source: source.clone(),
        })
    }
}
