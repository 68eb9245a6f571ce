//! A person's saved list of what to avoid.

use std::path::Path;

use seongbun_runtime::{Context, Kind, Result};
use seongbun_sheet::Row;

use crate::files;

const HEADERS: [&str; 9] = [
    "name",
    "ingredient",
    "ingredients",
    "avoid",
    "inci",
    "성분",
    "성분명",
    "이름",
    "회피 성분",
];

/// The names in a file. What is no file is itself a name, such as the id of an imported list.
pub fn names(list: &str, encoding: Option<&str>) -> Result<Vec<String>> {
    let path = Path::new(list);
    if !path.is_file() && !list.contains(['.', '/']) {
        return Ok(vec![list.to_owned()]);
    }
    let file = files::read(path, encoding)?;
    let is_header = |row: &Row| row.find(&HEADERS).is_some();
    let mut names = Vec::new();
    match seongbun_sheet::read(&file.name, &file.content, &file.encoding, is_header) {
        Ok(tables) => {
            for table in tables {
                names.extend(column(&table));
            }
        }
        Err(seongbun_sheet::Error::NoHeader(_)) if file.name.to_lowercase().ends_with(".xlsx") => {
            return Err(Kind::Invalid.error(format!(
                "{list}: give its column the header \"name\" or \"성분\""
            )));
        }
        Err(seongbun_sheet::Error::NoHeader(_)) => {
            let text = seongbun_sheet::decode(&file.content, &file.encoding)
                .or_kind(Kind::Invalid, list)?;
            names.extend(
                text.split(['\r', '\n'])
                    .map(|line| line.trim_matches(['"', ',', ';', ' ', '\t']).to_owned()),
            );
        }
        Err(error) => return Err(error).or_kind(Kind::Invalid, list),
    }
    names.retain(|name| !name.is_empty() && !name.starts_with('#'));
    if names.is_empty() {
        return Err(
            Kind::Invalid.error(format!("{list} has no names, so it would rule nothing out"))
        );
    }
    Ok(names)
}

/// Under a lone header, a name's own commas need no quotes.
fn column(table: &seongbun_sheet::Table) -> Vec<String> {
    let place = table.header.find(&HEADERS);
    let name = |row: &Row| match table.header.cells.len() {
        1 => row.cells.join(","),
        _ => row.get(place).to_owned(),
    };
    table.rows.iter().map(name).collect()
}
