//! Sheets of ingredients: KCIA's, MFDS's, CosIng's, and those that come with INCI names.

use std::collections::HashMap;

use itertools::Itertools;
use seongbun_sheet::Row;

use super::cells::{CAS, named};
use crate::cells::cas_numbers;
use crate::ingredient::{CosingName, Ingredient};

pub const CODE: &[&str] = &["ingredient_code", "성분코드"];
pub const NAME: &[&str] = &[
    "std_name_ko",
    "standard_name_kr",
    "표준 성분명",
    "표준화명칭",
    "성분명",
];
pub const ENGLISH: &[&str] = &["std_name_en", "standard_name_en", "표준 영문명", "영문명"];
pub const INCI: &[&str] = &["inci_name", "canonical_inci_name"];
pub const FUNCTIONS: &[&str] = &[
    "cosing_functions",
    "function_names",
    "function",
    "functions",
];
pub const ALLERGEN: &[&str] = &["name_ko"];
pub const MFDS_NAME: &[&str] = &["표준명"];
const FORMER: &[&str] = &["old_name_ko", "alias_kr", "구명칭"];
const FORMER_ENGLISH: &[&str] = &["old_name_en", "alias_en", "구영문명"];

/// A row of an ingredient list, cell by cell. Several names in a cell have `|` between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ListedIngredient {
    pub code: Option<String>,
    pub name: Option<String>,
    pub english_name: Option<String>,
    pub former_names: Option<String>,
    pub former_english_names: Option<String>,
    pub cas_numbers: Option<String>,
    pub inci_name: Option<String>,
    pub functions: Option<String>,
    pub restriction: Option<String>,
    pub other_restrictions: Option<String>,
    pub status: Option<String>,
}

/// A row of a sheet of fragrance allergens.
pub struct Allergen {
    pub name: String,
    pub inci_name: String,
}

impl ListedIngredient {
    /// Those in use, and then the former ones.
    pub(super) fn english_names(&self) -> impl Iterator<Item = &str> {
        names(&self.english_name).chain(names(&self.former_english_names))
    }
}

impl From<Ingredient> for ListedIngredient {
    fn from(ingredient: Ingredient) -> Self {
        Self {
            code: filled(&ingredient.code),
            name: filled(&ingredient.name),
            english_name: filled(&ingredient.english_name),
            former_names: filled(&ingredient.former_names.join("|")),
            former_english_names: filled(&ingredient.other_names.join("|")),
            cas_numbers: filled(&ingredient.cas_numbers.join(" ")),
            inci_name: filled(&ingredient.inci_name),
            functions: filled(&ingredient.functions.join(";")),
            ..Self::default()
        }
    }
}

impl From<ListedIngredient> for Ingredient {
    fn from(row: ListedIngredient) -> Self {
        let former_names = names(&row.former_names).chain(names(&row.former_english_names));
        let functions = row
            .functions
            .iter()
            .flat_map(|cell| cell.split([';', ',', '|']));
        Self {
            former_names: former_names.map_into().collect(),
            functions: functions.map(str::trim).filter_map(filled).collect(),
            cas_numbers: cas_numbers(&row.cas_numbers.unwrap_or_default()),
            code: row.code.unwrap_or_default(),
            name: row.name.unwrap_or_default(),
            english_name: row.english_name.unwrap_or_default(),
            inci_name: row.inci_name.unwrap_or_default(),
            other_names: Vec::new(),
        }
    }
}

/// A list is in the order of its codes. Of two entries with one name, the earlier is preferred.
pub fn place_in_list(
    code: &Option<String>,
    name: &Option<String>,
    inci_name: &Option<String>,
) -> impl Ord + use<> {
    let number = code.as_ref().and_then(|code| code.trim().parse().ok());
    (number.unwrap_or(u64::MAX), name.clone(), inci_name.clone())
}

/// The names in a cell that may hold several.
fn names(cell: &Option<String>) -> impl Iterator<Item = &str> {
    cell.iter()
        .flat_map(|cell| cell.split(['|', '^']))
        .map(str::trim)
        .filter(|name| !name.is_empty())
}

pub fn filled(cell: &str) -> Option<String> {
    (!cell.is_empty()).then(|| cell.to_owned())
}

pub fn ingredients(header: &Row) -> impl FnMut(&Row) -> Result<ListedIngredient, String> {
    let name = header.find(NAME);
    let code = header.find(CODE);
    let english = header.find(ENGLISH);
    let former = header.find(FORMER);
    let former_english = header.find(FORMER_ENGLISH);
    let cas = header.find(CAS);
    let inci = header.find(INCI);
    let functions = header.find(FUNCTIONS);
    let status = header.find(&["status"]);
    let restriction = header.find(&["cosmetic_restriction"]);
    let other_restrictions = header.find(&["other_restrictions"]);
    let mut seen = HashMap::new();
    move |row| {
        let cell = |column| filled(row.get(column));
        let name = named(row, name)?;
        // pandas writes 12.0 for 12 in a column that has a gap.
        let code = cell(code).map(|code| code.trim_end_matches(".0").to_owned());
        if let Some(first) = seen.insert((code.clone(), name.clone()), row.line) {
            return Err(format!("{name} repeats line {first}"));
        }
        Ok(ListedIngredient {
            code,
            name: Some(name),
            english_name: cell(english),
            former_names: cell(former).map(|names| names.replace('^', "|")),
            former_english_names: cell(former_english).map(|names| names.replace('^', "|")),
            cas_numbers: cell(cas),
            inci_name: cell(inci),
            functions: cell(functions),
            restriction: cell(restriction),
            other_restrictions: cell(other_restrictions),
            status: cell(status),
        })
    }
}

pub fn mfds(header: &Row) -> impl FnMut(&Row) -> Result<ListedIngredient, String> {
    let name = header.find(MFDS_NAME);
    let english = header.find(ENGLISH);
    let synonyms = header.find(&["이명"]);
    let cas = header.find(CAS);
    move |row| {
        let name = named(row, name)?;
        if name.contains('?') {
            return Err(format!("{name} has lost a syllable"));
        }
        let cas = cas_numbers(row.get(cas));
        Ok(Ingredient::from_mfds(&name, row.get(english), row.get(synonyms), cas).into())
    }
}

pub fn cosing(header: &Row) -> impl FnMut(&Row) -> Result<CosingName, String> {
    let name = header.find(INCI);
    let functions = header.find(FUNCTIONS);
    move |row| {
        let functions = row
            .get(functions)
            .split([',', ';'])
            .map(str::trim)
            .filter(|function| !function.is_empty())
            .join(";");
        Ok(CosingName {
            inci_name: named(row, name)?.to_uppercase(),
            functions: functions.to_uppercase(),
            ..CosingName::default()
        })
    }
}

pub fn allergens(header: &Row) -> impl FnMut(&Row) -> Result<Allergen, String> {
    let name = header.find(ALLERGEN);
    let inci = header.find(INCI);
    move |row| {
        Ok(Allergen {
            name: named(row, name)?,
            inci_name: row.get(inci).to_owned(),
        })
    }
}
