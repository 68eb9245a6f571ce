//! JSON objects as rows, under a header made of their keys.

use serde_json::{Map, Value};

use crate::error::{Error, MAX_CELLS, MAX_COLUMNS};
use crate::table::Row;

/// Reads an array of objects, an object that holds one such array, or an object per line.
pub fn read(text: &str) -> Result<Vec<Row>, Error> {
    let mut items: Vec<Value> = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>()?;
    if let [only] = items.as_mut_slice()
        && let Some(array) = records(only)
    {
        items = std::mem::take(array);
    }
    let mut header = Map::new();
    for (item, number) in items.iter().zip(1..) {
        header.extend(
            item.as_object()
                .ok_or(Error::NotAnObject(number))?
                .keys()
                .map(|key| (key.clone(), Value::Null)),
        );
    }
    if header.len() > MAX_COLUMNS || header.len() * items.len() > MAX_CELLS {
        return Err(Error::TooLarge);
    }
    let rows = items
        .iter()
        .zip(1..)
        .map(|(item, number)| Row::new(number, header.keys().map(|key| cell(&item[key]))));
    Ok([Row::new(0, header.keys().cloned())]
        .into_iter()
        .chain(rows)
        .flatten()
        .collect())
}

fn records(value: &mut Value) -> Option<&mut Vec<Value>> {
    match value {
        Value::Array(items) => Some(items),
        Value::Object(fields) => {
            let mut arrays = fields
                .values_mut()
                .filter_map(Value::as_array_mut)
                .filter(|items| items.iter().any(Value::is_object));
            arrays.next().filter(|_| arrays.next().is_none())
        }
        _ => None,
    }
}

/// A value as the text of a cell.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
