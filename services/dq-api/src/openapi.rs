//! The routes' JSON and its OpenAPI description, both derived from the protos.

use std::sync::LazyLock;

use prost_reflect::{
    Cardinality, DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor,
    MethodDescriptor,
};
use serde_json::{Map, Value, json};

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode(seongbun_proto::DESCRIPTORS)
        .expect("the build script wrote valid descriptors")
});

fn method(service: &str, name: &str) -> MethodDescriptor {
    let service = POOL.get_service_by_name(service);
    service
        .and_then(|service| service.methods().find(|method| method.name() == name))
        .expect("every route names an RPC")
}

fn quality(name: &str) -> MethodDescriptor {
    method("seongbun.dq_api.v1.QualityService", name)
}

/// A reply that is nothing but a list is a bare array over HTTP.
fn lone_list(message: &MessageDescriptor) -> Option<FieldDescriptor> {
    message
        .fields()
        .next()
        .filter(|field| field.is_list() && message.fields().len() == 1)
}

/// An RPC's reply as its route gives it.
pub fn shaped(rpc: &str, mut reply: Value) -> Value {
    let message = quality(rpc).output();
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

pub fn document(routes: &[(&str, &str)]) -> Value {
    let mut schemas = Map::new();
    let mut paths = Map::new();
    let failure = json!({ "description": "401 no valid token, 404 not found, 422 bad parameter, 429 too many requests, 503 storage is down",
        "content": content(json!({ "type": "object", "properties": { "detail": { "type": "string" } } })) });
    let operation = |rpc: &MethodDescriptor, schemas: &mut Map<_, _>| {
        let reply = match lone_list(&rpc.output()) {
            Some(list) => field_schema(&list, schemas),
            None => kind_schema(&Kind::Message(rpc.output()), schemas),
        };
        json!({ "operationId": rpc.name(), "summary": comment(&rpc.parent_file(), rpc.path()),
            "responses": { "200": { "description": "The answer", "content": content(reply) }, "default": failure } })
    };
    for (path, rpc) in routes.iter().map(|(path, rpc)| (*path, quality(rpc))) {
        let mut get = operation(&rpc, &mut schemas);
        let parameter = |field: FieldDescriptor| {
            let description = comment(&field.parent_file(), field.path());
            json!({ "name": field.name(), "in": "query", "required": description.starts_with("Required."),
                "description": description, "schema": kind_schema(&field.kind(), &mut schemas) })
        };
        get["parameters"] = rpc.input().fields().map(parameter).collect();
        paths.insert(path.into(), json!({ "get": get }));
    }
    let normalize = method("seongbun.normalizer.v1.NormalizerService", "Normalize");
    let mut post = operation(&normalize, &mut schemas);
    post["requestBody"] = json!({ "required": true, "content": content(kind_schema(&Kind::Message(normalize.input()), &mut schemas)) });
    paths.insert("/dq/normalize".into(), json!({ "post": post }));
    paths.insert(
        "/health".into(),
        json!({ "get": { "operationId": "Health", "summary": "Whether the metrics table can be read.", "security": [],
        "responses": { "200": { "description": "It can" }, "503": { "description": "It cannot" } } } }),
    );
    json!({
        "openapi": "3.1.0",
        "info": { "title": "seongbun dq-api", "version": env!("CARGO_PKG_VERSION"),
            "description": "Times are ISO 8601. `from` and `to` are epoch milliseconds on created_at, both included." },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": { "schemas": schemas, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    })
}

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let mut locations = file
        .file_descriptor_proto()
        .source_code_info
        .iter()
        .flat_map(|info| &info.location);
    let text = locations
        .find(|location| location.path == path)
        .map_or("", |location| location.leading_comments());
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn field_schema(field: &FieldDescriptor, schemas: &mut Map<String, Value>) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            json!({ "type": "object", "additionalProperties": kind_schema(&entry.map_entry_value_field().kind(), schemas) })
        }
        kind if field.cardinality() == Cardinality::Repeated => {
            json!({ "type": "array", "items": kind_schema(&kind, schemas) })
        }
        kind if field.supports_presence() => {
            json!({ "anyOf": [kind_schema(&kind, schemas), { "type": "null" }] })
        }
        kind => kind_schema(&kind, schemas),
    };
    schema["description"] = comment(&field.parent_file(), field.path()).into();
    schema
}

fn kind_schema(kind: &Kind, schemas: &mut Map<String, Value>) -> Value {
    match kind {
        Kind::Message(message) => {
            if !schemas.contains_key(message.full_name()) {
                let properties: Map<_, _> = message
                    .fields()
                    .map(|field| (field.name().into(), field_schema(&field, schemas)))
                    .collect();
                let description = comment(&message.parent_file(), message.path());
                schemas.insert(
                    message.full_name().into(),
                    json!({ "type": "object", "description": description, "properties": properties }),
                );
            }
            json!({ "$ref": format!("#/components/schemas/{}", message.full_name()) })
        }
        Kind::Enum(names) => {
            json!({ "type": "string", "enum": names.values().map(|value| value.name().to_owned()).collect::<Vec<_>>() })
        }
        Kind::String | Kind::Bytes => json!({ "type": "string" }),
        Kind::Bool => json!({ "type": "boolean" }),
        Kind::Double | Kind::Float => json!({ "type": "number" }),
        _ => json!({ "type": "integer" }),
    }
}
