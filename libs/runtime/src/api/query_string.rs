//! Reads a request message from a query string.

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use prost_reflect::{FieldDescriptor, Kind as FieldKind, MessageDescriptor};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{Context, Kind, Result};

pub type Pairs = Vec<(String, String)>;
pub type Parameters = Result<Query<Pairs>, QueryRejection>;

/// Those that have a value.
pub fn pairs(parameters: Parameters) -> Result<Pairs> {
    let Query(mut pairs) = parameters.or_kind(Kind::Invalid, "the query string")?;
    pairs.retain(|(_, text)| !text.is_empty());
    Ok(pairs)
}

/// A list is a parameter that is repeated. Parameters that the message lacks are passed over.
pub fn request<T: DeserializeOwned>(pairs: Pairs, message: &MessageDescriptor) -> Result<T> {
    let mut fields = Map::new();
    for (name, text) in pairs {
        let Some(field) = field_of(message, &name) else {
            continue;
        };
        // A message's JSON takes numbers as text, and no other value.
        let value = match (field.kind(), text.to_lowercase().as_str()) {
            (FieldKind::Bool, "true" | "1") => json!(true),
            (FieldKind::Bool, "false" | "0") => json!(false),
            _ if field.is_list() => json!([text]),
            _ => json!(text),
        };
        serde_json::from_value::<T>(json!({ &name: value })).or_kind(Kind::Invalid, &name)?;
        match (fields.get_mut(field.name()), value) {
            (Some(Value::Array(items)), Value::Array(more)) => items.extend(more),
            (_, value) => drop(fields.insert(field.name().to_owned(), value)),
        }
    }
    serde_json::from_value(fields.into()).or_kind(Kind::Invalid, "the query string")
}

/// A misspelt condition must not pass for one that every product meets.
pub fn refuse_unknown<'a>(
    mut names: impl Iterator<Item = &'a String>,
    message: &MessageDescriptor,
) -> Result<()> {
    let Some(unknown) = names.find(|name| field_of(message, name).is_none()) else {
        return Ok(());
    };
    let known: Vec<String> = message
        .fields()
        .map(|field| field.name().to_owned())
        .collect();
    Err(Kind::Invalid.error(format!("{unknown}: it is none of {}", known.join(", "))))
}

pub(super) fn field_of(message: &MessageDescriptor, name: &str) -> Option<FieldDescriptor> {
    message
        .get_field_by_name(name)
        .or_else(|| message.get_field_by_json_name(name))
}
