//! JSON objects as rows, under a header made of their keys.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::Deserializer;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::error::{Error, MAX_CELLS, MAX_COLUMNS, MAX_ITEM_BYTES, MAX_ROWS};
use crate::table::Row;
use crate::values::{cell, without_nan};

/// Reads an array of objects, an object that holds one such array, or an object per line.
pub fn read(text: &str) -> Result<Vec<Row>, Error> {
    let mut columns: HashMap<String, usize> = HashMap::new();
    let mut header = Vec::new();
    let mut rows = Vec::new();
    let mut all_cells = 0;
    for (item, number) in items(&without_nan(text))?.into_iter().zip(1..) {
        let mut cells = Vec::new();
        for (key, value) in object(item, number)? {
            let column = *columns.entry(key).or_insert_with_key(|key| {
                header.push(key.clone());
                header.len() - 1
            });
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = cell(&value);
        }
        all_cells += cells.len();
        if header.len() > MAX_COLUMNS || all_cells > MAX_CELLS {
            return Err(Error::TooLarge);
        }
        rows.extend(Row::new(number, cells.into_iter()));
    }
    Ok(Row::new(0, header.into_iter())
        .into_iter()
        .chain(rows)
        .collect())
}

fn items(text: &str) -> Result<Vec<&RawValue>, Error> {
    let values = serde_json::Deserializer::from_str(text)
        .into_iter()
        .take(MAX_ROWS + 1);
    let values: Vec<&RawValue> = values.collect::<Result<_, _>>()?;
    match values.as_slice() {
        [only] if only.get().starts_with('[') => array_items(only.get()),
        [only] if only.get().starts_with('{') => Ok(only_array_in(only)?.unwrap_or(values)),
        _ if values.len() > MAX_ROWS => Err(Error::TooLarge),
        _ => Ok(values),
    }
}

/// The items of an object's one array of objects.
fn only_array_in(object: &RawValue) -> Result<Option<Vec<&RawValue>>, Error> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(object.get())?;
    let mut found = None;
    for array in fields
        .into_values()
        .filter(|value| value.get().starts_with('['))
    {
        let items = array_items(array.get())?;
        if items.iter().any(|item| item.get().starts_with('{')) && found.replace(items).is_some() {
            return Ok(None);
        }
    }
    Ok(found)
}

fn object(item: &RawValue, number: u64) -> Result<Map<String, Value>, Error> {
    match item.get() {
        json if !json.starts_with('{') => Err(Error::NotAnObject(number)),
        json if json.len() > MAX_ITEM_BYTES => Err(Error::LongItem(number)),
        json => Ok(serde_json::from_str(json)?),
    }
}

/// The items of a JSON array, unparsed. It refuses more than a table may have rows.
pub fn array_items(json: &str) -> Result<Vec<&RawValue>, Error> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let items = parser.deserialize_seq(FewItems)?;
    parser.end()?;
    items.ok_or(Error::TooLarge)
}

struct FewItems;

impl<'a> Visitor<'a> for FewItems {
    /// `None` when there are too many.
    type Value = Option<Vec<&'a RawValue>>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element()? {
            if items.len() == MAX_ROWS {
                while array.next_element::<IgnoredAny>()?.is_some() {}
                return Ok(None);
            }
            items.push(item);
        }
        Ok(Some(items))
    }
}
