//! Reads reference files as they are published. A file's header tells its kind.

use std::collections::HashMap;

use itertools::Itertools;
use seongbun_label::fold_name;
use seongbun_lake::tables::{Allergen, AnnexEntry, Cosing, Ingredient};
use seongbun_proto::common::v1::File;
use seongbun_proto::normalizer::v1::ImportedFile;
use seongbun_reference::{self as reference, ANNEXES, List, cas_numbers, split_at_commas};
use seongbun_runtime::{Kind, Result, count};
use seongbun_sheet::{Row, Table};

use super::lists::{self, ListLayout};

const CODE: &[&str] = &["ingredient_code", "성분코드"];
const NAME: &[&str] = &[
    "std_name_ko",
    "standard_name_kr",
    "표준 성분명",
    "표준화명칭",
    "성분명",
];
const ENGLISH: &[&str] = &["std_name_en", "standard_name_en", "표준 영문명", "영문명"];
const FORMER: &[&str] = &["old_name_ko", "alias_kr", "구명칭"];
const FORMER_ENGLISH: &[&str] = &["old_name_en", "alias_en", "구영문명"];
const CAS: &[&str] = &["kcia_cas_no", "CAS Number", "CAS No"];
const INCI: &[&str] = &["inci_name", "canonical_inci_name"];
const FUNCTIONS: &[&str] = &[
    "cosing_functions",
    "function_names",
    "function",
    "functions",
];
const ALLERGEN: &[&str] = &["name_ko"];
const MFDS_NAME: &[&str] = &["표준명"];
const COMPACT_ANNEX: [&str; 9] = [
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
const REFERENCE_NUMBER: &[&str] = &["Reference Number"];
const SUBSTANCE: &[&str] = &[
    "Chemical name / INN",
    "Chemical name",
    "Chemical name / INN / XAN",
];
const GLOSSARY: &[&str] = &[
    "Name of Common Ingredients Glossary",
    "Colour index Number / Name of Common Ingredients Glossary",
];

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
    pub joined: Vec<Ingredient>,
    pub kcia: Vec<Ingredient>,
    pub cosing: Vec<Cosing>,
    pub annexes: Vec<AnnexEntry>,
    pub allergens: Vec<Allergen>,
    pub lists: Vec<List>,
    pub reports: Vec<ImportedFile>,
}

impl Loaded {
    pub fn read(&mut self, file: &File) -> Result<()> {
        if file.name.to_lowercase().ends_with(".toml") {
            let list = lists::from_toml(file)?;
            self.report(
                file,
                lists::described(std::slice::from_ref(&list)),
                list.entries.len(),
                Vec::new(),
            )?;
            return self.add_list(list);
        }
        let tables = seongbun_sheet::read(&file.name, &file.content, &file.encoding, |row| {
            Layout::of(row).is_some()
        });
        let tables = tables.map_err(|error| match error {
            seongbun_sheet::Error::NoHeader(_) => {
                Kind::Invalid.error(format!("{error}. docs/reference-data.md lists the layouts"))
            }
            seongbun_sheet::Error::Format(format) if format == "pdf" => {
                Kind::Invalid.error("turn it into CSV with tools/kcia_pdf_to_csv.py")
            }
            _ => error.into(),
        });
        for table in tables? {
            let Some(layout) = Layout::of(&table.header) else {
                continue;
            };
            let (kind, (rows, skipped)) = match layout {
                Layout::Joined => (
                    "ingredient list with INCI names".into(),
                    take(&table, &mut self.joined, ingredients(&table.header)),
                ),
                Layout::Kcia => (
                    "KCIA standard names".into(),
                    take(&table, &mut self.kcia, ingredients(&table.header)),
                ),
                Layout::Mfds => (
                    "MFDS ingredients".into(),
                    take(&table, &mut self.kcia, mfds(&table.header)),
                ),
                Layout::CompactAnnexes => (
                    "EU annexes".into(),
                    take(&table, &mut self.annexes, compact_annexes(&table.header)),
                ),
                Layout::List(layout) => {
                    let mut rows = Vec::new();
                    let taken = take(&table, &mut rows, layout.reader(&table.header, &file.name));
                    let lists = lists::gather(rows);
                    let kind = lists::described(&lists);
                    lists.into_iter().try_for_each(|list| self.add_list(list))?;
                    (kind, taken)
                }
                Layout::Cosing => (
                    "CosIng names".into(),
                    take(&table, &mut self.cosing, cosing(&table.header)),
                ),
                Layout::Allergens => (
                    "fragrance allergens".into(),
                    take(&table, &mut self.allergens, allergens(&table.header)),
                ),
                Layout::Annex => {
                    let annex = annex_of(&table, &file.name)?;
                    (
                        format!("EU Annex {annex}"),
                        take(&table, &mut self.annexes, annex_entries(&table, annex)),
                    )
                }
            };
            self.report(file, kind, rows, skipped)?;
        }
        Ok(())
    }

    fn report(
        &mut self,
        file: &File,
        kind: String,
        rows: usize,
        skipped: Vec<String>,
    ) -> Result<()> {
        if rows == 0 {
            let first = skipped
                .first()
                .map(|cause| format!(" ({cause})"))
                .unwrap_or_default();
            return Err(Kind::Invalid.error(format!(
                "it has no usable row{first}, so nothing was imported"
            )));
        }
        self.reports.push(ImportedFile {
            name: file.name.clone(),
            kind,
            rows: count(rows),
            skipped,
        });
        Ok(())
    }

    fn add_list(&mut self, list: List) -> Result<()> {
        list.check()
            .map_err(|error| Kind::Invalid.error(format!("the list {}: {error}", list.id)))?;
        if self.lists.iter().any(|earlier| earlier.id == list.id) {
            return Err(Kind::Invalid.error(format!(
                "an earlier file or sheet has the list {} too",
                list.id
            )));
        }
        self.lists.push(list);
        Ok(())
    }
}

/// Adds a table's usable rows. Gives their number, and why each other row is not usable.
fn take<T>(
    table: &Table,
    into: &mut Vec<T>,
    mut read: impl FnMut(&Row) -> Result<T, String>,
) -> (usize, Vec<String>) {
    let rows = table.rows.iter().map(|row| {
        table
            .misfit(row)
            .map_or_else(|| read(row), Err)
            .map_err(|cause| format!("line {}: {cause}", row.line))
    });
    let (rows, skipped): (Vec<_>, Vec<_>) = rows.partition_result();
    let used = rows.len();
    into.extend(rows);
    (used, skipped)
}

pub fn named(row: &Row, column: Option<usize>) -> Result<String, String> {
    let name = row.get(column);
    if fold_name(name).chars().any(char::is_alphanumeric) {
        return Ok(name.to_owned());
    }
    Err(format!(
        "it has no name ({})",
        row.cells.join(", ").chars().take(60).collect::<String>()
    ))
}

fn ingredients(header: &Row) -> impl FnMut(&Row) -> Result<Ingredient, String> {
    let name = header.find(NAME);
    let columns = [
        CODE,
        ENGLISH,
        FORMER,
        FORMER_ENGLISH,
        CAS,
        INCI,
        FUNCTIONS,
        &["status"],
        &["cosmetic_restriction"],
        &["other_restrictions"],
    ];
    let columns = columns.map(|names| header.find(names));
    let mut seen = HashMap::new();
    move |row| {
        let name = named(row, name)?;
        let [
            code,
            english,
            former,
            former_english,
            cas,
            inci,
            functions,
            status,
            restriction,
            other,
        ] = columns.map(|column| Some(row.get(column).to_owned()).filter(|cell| !cell.is_empty()));
        // pandas writes 12.0 for 12 in a column that has a gap.
        let code = code.map(|code| code.trim_end_matches(".0").to_owned());
        if let Some(first) = seen.insert((code.clone(), name.clone()), row.line) {
            return Err(format!("{name} repeats line {first}"));
        }
        Ok(Ingredient {
            ingredient_code: code,
            std_name_ko: Some(name),
            std_name_en: english,
            old_name_ko: former.map(|names| names.replace('^', "|")),
            old_name_en: former_english.map(|names| names.replace('^', "|")),
            kcia_cas_no: cas,
            canonical_inci_name: inci,
            function_names: functions,
            cosmetic_restriction: restriction,
            other_restrictions: other,
            status,
        })
    }
}

fn mfds(header: &Row) -> impl FnMut(&Row) -> Result<Ingredient, String> {
    let columns = [ENGLISH, &["이명"], CAS].map(|names| header.find(names));
    let name = header.find(MFDS_NAME);
    move |row| {
        let name = named(row, name)?;
        if name.contains('?') {
            return Err(format!("{name} has lost a syllable"));
        }
        let [english, synonyms, cas] = columns.map(|column| row.get(column));
        Ok(ingredient_row(reference::Ingredient::from_mfds(
            &name,
            english,
            synonyms,
            cas_numbers(cas),
        )))
    }
}

pub fn ingredient_row(ingredient: reference::Ingredient) -> Ingredient {
    let cell = |text: String| Some(text).filter(|text| !text.is_empty());
    Ingredient {
        ingredient_code: cell(ingredient.code),
        std_name_ko: cell(ingredient.name),
        std_name_en: cell(ingredient.english_name),
        old_name_ko: cell(ingredient.former_names.join("|")),
        old_name_en: cell(ingredient.other_names.join("|")),
        kcia_cas_no: cell(ingredient.cas_numbers.join(" ")),
        canonical_inci_name: cell(ingredient.inci_name),
        function_names: cell(ingredient.functions.join(";")),
        cosmetic_restriction: None,
        other_restrictions: None,
        status: None,
    }
}

fn compact_annexes(header: &Row) -> impl FnMut(&Row) -> Result<AnnexEntry, String> {
    let columns = COMPACT_ANNEX.map(|name| header.find(&[name]));
    move |row| {
        let entry = reference::AnnexEntry::from_compact(columns.map(|column| row.get(column)));
        let annex = fold_name(&entry.annex).to_uppercase();
        if !ANNEXES.contains(&annex.as_str()) || entry.number.is_empty() {
            return Err("it has no annex from II to VI, or no number".into());
        }
        Ok(AnnexEntry {
            annex,
            reference_number: fold_name(entry.number.trim_end_matches(".0")),
            substance: entry.substance,
            names: entry.names,
            cas_numbers: entry.cas_numbers,
            product_types: entry.product_types,
            maximum: entry.limit,
            conditions: entry.conditions,
            source: entry.source,
        })
    }
}

fn cosing(header: &Row) -> impl FnMut(&Row) -> Result<Cosing, String> {
    let name = header.find(INCI);
    let functions = header.find(FUNCTIONS);
    move |row| {
        let functions = row
            .get(functions)
            .split([',', ';'])
            .map(str::trim)
            .filter(|function| !function.is_empty())
            .join(";");
        Ok(Cosing {
            inci_name: named(row, name)?.to_uppercase(),
            functions: functions.to_uppercase(),
        })
    }
}

fn allergens(header: &Row) -> impl FnMut(&Row) -> Result<Allergen, String> {
    let name = header.find(ALLERGEN);
    let inci = header.find(INCI);
    move |row| {
        Ok(Allergen {
            name_ko: named(row, name)?,
            inci_name: row.get(inci).to_owned(),
        })
    }
}

/// From the preamble, or else from the file's name.
fn annex_of(table: &Table, file_name: &str) -> Result<&'static str> {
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
        Kind::Invalid
            .error("neither its title nor its name says which annex it is, such as \"Annex III\"")
    })
}

fn annex_entries(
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
            .map(str::trim)
            .filter(|name| name.len() > 1);
        Ok(AnnexEntry {
            annex: annex.into(),
            reference_number: number.into(),
            substance: substance.into(),
            names: names.unique().map_into().collect(),
            cas_numbers: cas_numbers(cas),
            product_types: product_types.into(),
            maximum: maximum.into(),
            conditions: [other, warnings]
                .into_iter()
                .filter(|text| !text.is_empty())
                .join("\n"),
            source: source.clone(),
        })
    }
}
