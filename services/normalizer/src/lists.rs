//! Users' lists and families, as rows of the lake's tables.

use itertools::Itertools;
use seongbun_reference::{List, ListEntry, ListKind};
use seongbun_runtime::{Context, Kind, Result};
use seongbun_tables::ListRow;

pub fn to_rows(list: &List) -> impl Iterator<Item = ListRow> {
    list.entries
        .iter()
        .cloned()
        .zip(0..)
        .map(|(entry, position)| ListRow {
            list: list.id.clone(),
            kind: list.kind.as_str().to_owned(),
            title: list.title.clone(),
            title_ko: list.title_ko.clone(),
            also_called: list.also_called.clone(),
            source: list.source.clone(),
            position,
            entry: entry.entry,
            names: entry.names,
            cas_numbers: entry.cas,
            maximum: entry.limit,
            conditional: entry.conditional,
            name_pattern: entry.matches,
            unless_pattern: entry.unless,
            cosing_function: entry.function,
        })
}

pub fn sort(rows: &mut [ListRow]) {
    rows.sort_by(|one, other| (&one.list, one.position).cmp(&(&other.list, other.position)));
}

/// The rows are sorted.
pub fn from_rows(rows: &[ListRow]) -> Result<Vec<List>> {
    let entry = |row: &ListRow| ListEntry {
        entry: row.entry.clone(),
        names: row.names.clone(),
        cas: row.cas_numbers.clone(),
        limit: row.maximum.clone(),
        conditional: row.conditional,
        matches: row.name_pattern.clone(),
        unless: row.unless_pattern.clone(),
        function: row.cosing_function.clone(),
    };
    let list = |rows: &[ListRow]| {
        let first = rows[0].clone();
        Ok(List {
            kind: ListKind::parse(&first.kind)
                .or_kind(Kind::Refused, format!("the list {}", first.list))?,
            id: first.list,
            title: first.title,
            title_ko: first.title_ko,
            also_called: first.also_called,
            source: first.source,
            entries: rows.iter().map(entry).collect(),
        })
    };
    rows.chunk_by(|one, other| one.list == other.list)
        .map(list)
        .try_collect()
}
