//! Splits a sheet into tables, each under a header of its own.

use itertools::Itertools;

use super::headers::Headers;
use super::layout::Layout;
use crate::Row;
use crate::error::HEADER_SEARCH;

/// A row below the first header is another header only if it names this many fields.
const FEWEST_FIELDS: usize = 2;

pub struct Section {
    pub header: Row,
    pub layout: Layout,
    pub rows: Vec<Row>,
}

/// The rows above the first header, and the tables. One with no rows is left out unless it is alone.
pub fn split(mut rows: Vec<Row>, headers: &Headers, needed: &[&str]) -> (Vec<Row>, Vec<Section>) {
    let Some(first) = first_header(&rows, headers, needed) else {
        return (rows, Vec::new());
    };
    let mut sections: Vec<Section> = Vec::new();
    for row in rows.split_off(first) {
        match sections.last_mut() {
            // Each printed page, and each file that was pasted below another, repeats the header.
            Some(section) if row.cells == section.header.cells => {}
            Some(section) if section.rows.is_empty() && !row.merged.is_empty() => {
                *section = Section::under(with_second_level(&section.header, &row), headers);
            }
            Some(section) if !is_another_header(&row, headers) => section.rows.push(row),
            _ => sections.push(Section::under(row, headers)),
        }
    }
    if sections.iter().any(|section| !section.rows.is_empty()) {
        sections.retain(|section| !section.rows.is_empty());
    }
    (rows, sections)
}

impl Section {
    fn under(header: Row, headers: &Headers) -> Self {
        Self {
            layout: Layout::of(&header, headers),
            header,
            rows: Vec::new(),
        }
    }
}

/// The first row that has what is needed, or else the one that comes nearest.
/// A title such as `2026 전성분` looks like a header, so it counts only where no row is more like one.
fn first_header(rows: &[Row], headers: &Headers, needed: &[&str]) -> Option<usize> {
    let merit = |row: &Row| {
        let layout = Layout::of(row, headers);
        let has_exact = row.cells.iter().any(|cell| headers.exactly(cell).is_some());
        let is_clear = has_exact || layout.fields() >= FEWEST_FIELDS;
        let has_all = needed.iter().all(|field| layout.claims(field));
        let is_near = layout.fields() >= FEWEST_FIELDS;
        (has_all || is_near).then_some(is_clear)
    };
    let merits = rows.iter().take(HEADER_SEARCH).map(merit).collect_vec();
    let best = merits.iter().max().copied().flatten()?;
    merits.iter().position(|merit| *merit == Some(best))
}

fn is_another_header(row: &Row, headers: &Headers) -> bool {
    let filled = row.cells.iter().filter(|cell| !cell.is_empty());
    let fields = filled.clone().filter_map(|cell| headers.meaning(cell));
    let named = fields.map(|meaning| meaning.field).unique().count();
    // A product may be called 상품 1, of the brand 브랜드. But a header has no list or bare number.
    let is_a_value = |cell: &String| cell.contains(", ") || cell.parse::<f64>().is_ok();
    named >= FEWEST_FIELDS && !filled.clone().any(is_a_value)
}

/// A header of two rows, such as 전성분 over 국문 and 영문, as one.
fn with_second_level(header: &Row, second: &Row) -> Row {
    let mut group = "";
    let columns = 0..header.cells.len().max(second.cells.len());
    let cells = columns.map(|column| {
        let above = header.get(Some(column));
        let below = second.get(Some(column));
        if !above.is_empty() {
            group = above;
        }
        if below.is_empty() || below == above {
            return above.to_owned();
        }
        if group.contains("성분") || group.to_lowercase().contains("ingredient") {
            return format!("{group} ({below})");
        }
        below.to_owned()
    });
    Row {
        cells: cells.collect(),
        ..header.clone()
    }
}
