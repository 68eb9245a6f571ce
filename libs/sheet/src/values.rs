//! Values that are more than text: lists, objects, and what Python writes in JSON's place.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::table::plain;
use crate::time::regex;

/// The keys under which an object has its name, the likeliest first.
const NAME_KEYS: &str = "nameko koname korname koreanname korean ko 성분명 한글명 국문명 name \
                         ingredientname ingredient 성분 이름 text inciname inci nameen engname en \
                         title label value";

const JSON_STRING: &str = r#""(?:[^"\\]|\\.)*""#;

/// A value as the text of a cell. An object gives its name, or where it has none, itself as JSON.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => listed(items.iter().map(cell)),
        Value::Object(fields) => named(fields).unwrap_or_else(|| value.to_string()),
        other => other.to_string(),
    }
}

fn listed(texts: impl Iterator<Item = String>) -> String {
    texts.filter(|text| !text.is_empty()).join(", ")
}

/// With the names of what it consists of.
fn named(fields: &Map<String, Value>) -> Option<String> {
    let keys: Vec<String> = fields.keys().map(|key| plain(key)).collect();
    let under = |wanted: &str| {
        let (_, value) = keys
            .iter()
            .zip(fields.values())
            .find(|(key, _)| *key == wanted)?;
        Some(cell(value)).filter(|text| !text.is_empty())
    };
    let name = NAME_KEYS.split(' ').find_map(under)?;
    Some(listed([name].into_iter().chain(under("ingredients"))))
}

/// Whether a cell holds an object that has no name.
pub fn has_nameless_object(text: &str) -> bool {
    text.starts_with("{\"") || text.contains(", {\"")
}

/// JSON with `null` for `NaN` and `Infinity`, which Python and pandas write and JSON lacks.
pub fn without_nan(json: &str) -> Cow<'_, str> {
    static STRING_OR_NAN: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!("{JSON_STRING}|NaN|-?Infinity")));
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    STRING_OR_NAN.replace_all(json, |found: &Captures| match &found[0] {
        string if string.starts_with('"') => string.to_owned(),
        _ => "null".to_owned(),
    })
}

/// The items of a list or an object that was saved in a cell as JSON or as Python prints it.
pub fn unpacked(text: &str) -> Option<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(&format!(
            r"{JSON_STRING}|'((?:[^'\\]|\\.)*)'|None|NaN|nan|True|False"
        ))
    });
    if !text.starts_with(['[', '{']) || !text.ends_with([']', '}']) {
        return None;
    }
    let json = LITERAL.replace_all(text, |found: &Captures| match (&found[0], found.get(1)) {
        (_, Some(inside)) => {
            let text = inside.as_str().replace("\\'", "'").replace("\\xa0", " ");
            format!("\"{}\"", text.replace('"', "\\\""))
        }
        (string, None) if string.starts_with('"') => string.to_owned(),
        _ => "null".to_owned(),
    });
    serde_json::from_str(&json).ok().as_ref().map(cell)
}
