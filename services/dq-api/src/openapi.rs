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

/// The services that have routes. No two of their RPCs share a name.
const SERVICES: [&str; 3] = [
    "seongbun.dq_api.v1.QualityService",
    "seongbun.dq_api.v1.CatalogueService",
    "seongbun.normalizer.v1.NormalizerService",
];

pub fn rpc(name: &str) -> MethodDescriptor {
    let mut services = SERVICES
        .iter()
        .filter_map(|service| POOL.get_service_by_name(service));
    let method =
        services.find_map(|service| service.methods().find(|method| method.name() == name));
    method.expect("every route names an RPC")
}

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

type Schemas = Map<String, Value>;

fn operation(rpc: &MethodDescriptor, schemas: &mut Schemas) -> Value {
    let reply = match lone_list(&rpc.output()) {
        Some(list) => field_schema(&list, schemas),
        None => kind_schema(&Kind::Message(rpc.output()), schemas),
    };
    let failure = json!({
        "description": "401 no valid token, 404 not found, 422 bad parameter, 429 too many requests, 503 storage is down",
        "content": content(json!({ "type": "object", "properties": { "detail": { "type": "string" } } })),
    });
    json!({
        "operationId": rpc.name(),
        "summary": comment(&rpc.parent_file(), rpc.path()),
        "responses": { "200": { "description": "The answer", "content": content(reply) }, "default": failure },
    })
}

/// `more` are parameters besides the request's fields.
fn get(rpc: &MethodDescriptor, more: &[Value], schemas: &mut Schemas) -> Value {
    let mut get = operation(rpc, schemas);
    let parameter = |field: FieldDescriptor| {
        let description = comment(&field.parent_file(), field.path());
        let item = kind_schema(&field.kind(), schemas);
        json!({
            "name": field.name(),
            "in": "query",
            "required": description.starts_with("Required."),
            "description": description,
            "schema": if field.is_list() { json!({ "type": "array", "items": item }) } else { item },
        })
    };
    get["parameters"] = rpc
        .input()
        .fields()
        .map(parameter)
        .chain(more.iter().cloned())
        .collect();
    get
}

fn post(rpc: &MethodDescriptor, schemas: &mut Schemas) -> Value {
    let mut post = operation(rpc, schemas);
    let request = kind_schema(&Kind::Message(rpc.input()), schemas);
    post["requestBody"] = json!({ "required": true, "content": content(request) });
    post
}

/// Each route comes with the name of its RPC.
pub fn document(routes: &[(&str, &str)], questions: &[(&str, &str)]) -> Value {
    let mut schemas = Map::new();
    let mut paths = Map::new();
    for (path, name) in routes {
        paths.insert(
            (*path).into(),
            json!({ "get": get(&rpc(name), &[], &mut schemas) }),
        );
    }
    let format = [json!({
        "name": "format",
        "in": "query",
        "required": false,
        "description": "With csv or xlsx, the answer is a file.",
        "schema": { "type": "string", "enum": ["json", "csv", "xlsx"] },
    })];
    for (path, name) in questions {
        let get = get(&rpc(name), &format, &mut schemas);
        let mut post = post(&rpc(name), &mut schemas);
        post["operationId"] = format!("Post{name}").into();
        post["parameters"] = json!(format);
        paths.insert((*path).into(), json!({ "get": get, "post": post }));
    }
    paths.insert(
        "/dq/normalize".into(),
        json!({ "post": post(&rpc("Normalize"), &mut schemas) }),
    );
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
