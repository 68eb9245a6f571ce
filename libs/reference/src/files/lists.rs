//! Reads a list of allergens, a regulation's list or a family, from TOML or from a sheet.

use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seongbun_label::{fold_name, without_brackets};
use seongbun_sheet::Row;

use super::cells::named;
use super::file::{FileError, UserFile};
use crate::built_in;
use crate::cells::{cas_numbers, pattern, split_at_commas};
use crate::identity::has_common_name;
use crate::list::{CHINESE_INVENTORY, List, ListEntry, ListKind};

const LIST: &[&str] = &["list", "목록"];
const NAME: &[&str] = &["name", "성분명", "성분"];
const CAS: &[&str] = &["cas", "cas_no", "CAS Number"];
const EU_ENTRY: &[&str] = &["annex_iii_entry"];
const KOREAN_NAME: &[&str] = &["ingredient_kor_name"];
const KOREAN_LIMIT: &[&str] = &["max_concentration"];
const CHINESE_NAME: &[&str] = &["中文名称", "标准中文名称"];
const CHINESE_INCI: &[&str] = &["INCI名称/英文名称", "INCI名称", "英文名称"];

#[derive(Clone, Copy)]
pub enum ListLayout {
    /// A row for each name, with the list that it is on.
    Own,
    EuAllergens,
    KoreanProhibited,
    KoreanRestricted,
    ChineseInventory,
}

impl ListLayout {
    pub fn of(header: &Row) -> Option<Self> {
        let has = |names| header.find(names).is_some();
        let layouts = [
            (has(LIST) && has(NAME), Self::Own),
            (has(EU_ENTRY), Self::EuAllergens),
            (
                has(CHINESE_NAME) && has(CHINESE_INCI),
                Self::ChineseInventory,
            ),
            (
                has(KOREAN_NAME) && has(KOREAN_LIMIT),
                Self::KoreanRestricted,
            ),
            (has(KOREAN_NAME), Self::KoreanProhibited),
        ];
        layouts
            .into_iter()
            .find_map(|(fits, layout)| fits.then_some(layout))
    }

    /// Reads each row as a list of one entry.
    pub fn reader<'a>(
        self,
        header: &'a Row,
        file_name: &'a str,
    ) -> impl FnMut(&Row) -> Result<List, String> + 'a {
        let published = match self {
            Self::Own => None,
            Self::EuAllergens => emptied("eu-allergens", file_name),
            Self::KoreanProhibited => emptied("kr-prohibited", file_name),
            Self::KoreanRestricted => emptied("kr-restricted", file_name),
            Self::ChineseInventory => Some(chinese_inventory(file_name)),
        };
        move |row| {
            let Some(list) = published.clone() else {
                return own_list(header, row, file_name);
            };
            let entry = match self {
                Self::EuAllergens => eu_allergen(header, row),
                Self::ChineseInventory => chinese_entry(header, row),
                _ => korean_entry(header, row),
            };
            Ok(List {
                entries: vec![entry?],
                ..list
            })
        }
    }
}

/// Its id is the file's name.
pub fn from_toml(file: UserFile) -> Result<List, FileError> {
    let id = Path::new(file.name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    List::parse(&id_of(&id), &file.text()?).map_err(FileError::new)
}

/// `Our List.` is `our-list`.
fn id_of(title: &str) -> String {
    title
        .split(|glyph: char| !glyph.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(fold_name)
        .join("-")
}

/// One list for each id. Its first row says what it is, and any row may give its kind.
pub fn gather(rows: Vec<List>) -> Vec<List> {
    let by_id = rows.into_iter().into_grouping_map_by(|row| row.id.clone());
    let lists = by_id.reduce(|mut list, _, mut row| {
        if list.kind == ListKind::Family {
            list.kind = row.kind;
        }
        list.entries.append(&mut row.entries);
        list
    });
    lists
        .into_values()
        .sorted_by(|one, other| one.id.cmp(&other.id))
        .collect()
}

pub fn described(lists: &[List]) -> String {
    lists
        .iter()
        .map(|list| format!("{} ({})", list.id, list.kind.as_str()))
        .join(", ")
}

/// A built-in list without its entries, for a newer file of its publisher to fill.
fn emptied(id: &str, file_name: &str) -> Option<List> {
    let list = built_in::lists().into_iter().find(|list| list.id == id)?;
    Some(List {
        entries: Vec::new(),
        source: format!("{}, imported from {file_name}", list.title),
        ..list
    })
}

fn chinese_inventory(file_name: &str) -> List {
    List {
        id: CHINESE_INVENTORY.to_owned(),
        kind: ListKind::Inventory,
        title: "China's inventory of existing cosmetic ingredients".to_owned(),
        title_ko: "중국 기사용 화장품 원료 목록".to_owned(),
        also_called: vec!["IECIC".to_owned()],
        source: format!("NMPA, 已使用化妆品原料目录, imported from {file_name}"),
        entries: Vec::new(),
    }
}

/// Its INCI names are American: a plant has its common name in brackets.
fn chinese_entry(header: &Row, row: &Row) -> Result<ListEntry, String> {
    let inci_name = named(row, header.find(CHINESE_INCI))?;
    let number = row.get(header.find(&["序号"]));
    let chinese_name = row.get(header.find(CHINESE_NAME));
    let plain = has_common_name(&inci_name).then(|| without_brackets(&inci_name));
    Ok(ListEntry {
        entry: format!("{number} {chinese_name}").trim().to_owned(),
        names: [inci_name].into_iter().chain(plain).collect(),
        ..ListEntry::default()
    })
}

fn own_list(header: &Row, row: &Row, file_name: &str) -> Result<List, String> {
    let cell = |names: &[&str]| row.get(header.find(names));
    let title = cell(LIST);
    if fold_name(title).is_empty() {
        return Err("it names no list".into());
    }
    let kind = match cell(&["kind", "종류"]) {
        "" => ListKind::Family,
        kind => ListKind::parse(kind).map_err(|error| error.to_string())?,
    };
    let source = Some(cell(&["source", "출처"])).filter(|source| !source.is_empty());
    let name = named(row, header.find(NAME))?;
    let number = Some(cell(&["entry"])).filter(|number| !number.is_empty());
    let entry = ListEntry {
        entry: number.unwrap_or(&name).to_owned(),
        cas: cas_numbers(cell(CAS)),
        limit: cell(&["limit", "한도"]).to_owned(),
        names: vec![name],
        ..ListEntry::default()
    };
    Ok(List {
        id: id_of(title),
        kind,
        title: title.to_owned(),
        title_ko: String::new(),
        also_called: Vec::new(),
        source: source.map_or_else(|| format!("imported from {file_name}"), str::to_owned),
        entries: vec![entry],
    })
}

fn eu_allergen(header: &Row, row: &Row) -> Result<ListEntry, String> {
    let cell = |name: &str| row.get(header.find(&[name]));
    let glossary = cell("glossary_names")
        .split([';', '(', ')'])
        .flat_map(|names| names.split(", "));
    // The name that a label must use goes first.
    let names = [cell("label_as")]
        .into_iter()
        .chain(glossary)
        .chain(split_at_commas(cell("identified_ingredients")));
    Ok(ListEntry {
        entry: format!("III/{}", named(row, header.find(EU_ENTRY))?),
        names: names
            .chain([cell("chemical_name")])
            .map(str::trim)
            .filter(|name| name.len() > 1)
            .map_into()
            .collect(),
        cas: cas_numbers(cell("cas_no")),
        ..ListEntry::default()
    })
}

/// The notice numbers no entry, and writes an entry's condition into its name.
fn korean_entry(header: &Row, row: &Row) -> Result<ListEntry, String> {
    static CONDITION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"다만|제외|초과|적합하지|경우|한함|\s\d\)$"));
    static AROUND_SUBSTANCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^.*(?:초과하는|적합하지 않은) |,? (?:및 )?그 (?:염|에스|유도체|화합물).*|\s*\(.*|\s+\d\)$",
        )
    });
    let cell = |name: &str| row.get(header.find(&[name]));
    let printed = named(row, header.find(KOREAN_NAME))?;
    let member = Some(cell("chemical_name")).filter(|name| !name.is_empty());
    Ok(ListEntry {
        names: vec![
            member.map_or_else(
                || AROUND_SUBSTANCE.replace_all(&printed, "").into_owned(),
                str::to_owned,
            ),
            printed.clone(),
        ],
        cas: cas_numbers(cell("cas_no")),
        limit: row.get(header.find(KOREAN_LIMIT)).to_owned(),
        conditional: CONDITION.is_match(&printed) || !cell("use_conditions").is_empty(),
        entry: printed,
        ..ListEntry::default()
    })
}
