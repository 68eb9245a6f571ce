//! The shape of the routes' JSON, and their description.

use prost_reflect::{FieldDescriptor, MessageDescriptor};
use seongbun_runtime::api::openapi::{Document, rpc};
use serde_json::{Value, json};

/// A reply that is nothing but a list is a bare array over HTTP.
fn lone_list(message: &MessageDescriptor) -> Option<FieldDescriptor> {
    message
        .fields()
        .next()
        .filter(|field| field.is_list() && message.fields().len() == 1)
}

/// An RPC's reply as its route gives it.
pub fn shaped(name: &str, mut reply: Value) -> Value {
    let message = rpc(name).output();
    add_nulls(&mut reply, &message);
    match lone_list(&message) {
        Some(list) => reply[list.name()].take(),
        None => reply,
    }
}

/// Dashboards expect a field that has no value to be there, as null.
fn add_nulls(value: &mut Value, message: &MessageDescriptor) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_nulls(item, message)),
        Value::Object(fields) => {
            for field in message.fields() {
                let value = fields.entry(field.name()).or_insert(Value::Null);
                for inner in field.kind().as_message().filter(|_| !field.is_map()).iter() {
                    add_nulls(value, inner);
                }
            }
        }
        _ => {}
    }
}

/// Each route comes with the name of its RPC.
pub fn describe_queries(document: &mut Document, routes: &[(&str, &str)]) {
    for (path, name) in routes {
        let mut get = document.get(&rpc(name));
        if let Some(list) = lone_list(&rpc(name).output()) {
            document.answer_with(&mut get, &list);
        }
        document.add(path, "get", get);
    }
}

pub fn describe(document: &mut Document, routes: &[(&str, &str)], questions: &[(&str, &str)]) {
    describe_queries(document, routes);
    let format = json!({
        "name": "format",
        "in": "query",
        "required": false,
        "description": "With csv or xlsx, the answer is a file.",
        "schema": { "type": "string", "enum": ["json", "csv", "xlsx"] },
    });
    for (path, name) in questions {
        let mut get = document.get(&rpc(name));
        if let Value::Array(parameters) = &mut get["parameters"] {
            parameters.push(format.clone());
        }
        let mut post = document.post(&rpc(name));
        post["parameters"] = json!([format]);
        document.add(path, "get", get);
        document.add(path, "post", post);
    }
    let mut normalize = document.post(&rpc("Normalize"));
    normalize["operationId"] = "Normalize".into();
    document.add("/dq/normalize", "post", normalize);
    let health = json!({
        "operationId": "Health",
        "summary": "Whether the metrics table can be read.",
        "security": [],
        "responses": { "200": { "description": "It can" }, "503": { "description": "It cannot" } },
    });
    document.add("/health", "get", health);
}
