//! The routes' OpenAPI description, derived from the protos.

use std::sync::LazyLock;

use prost_reflect::{
    Cardinality, DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MethodDescriptor,
};
use serde_json::{Map, Value, json};

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode(seongbun_proto::DESCRIPTORS)
        .expect("the build script wrote valid descriptors")
});

/// The services whose RPCs go by their bare names. No two of these share a name.
const SERVICES: [&str; 5] = [
    "seongbun.dq_api.v1.QualityService",
    "seongbun.dq_api.v1.CatalogueService",
    "seongbun.dq_api.v1.ConsoleService",
    "seongbun.normalizer.v1.NormalizerService",
    "seongbun.normalizer.v1.MarketService",
];

/// `name` is such as `Find`, or for any other service `ReferenceService/Accept`.
pub fn rpc(name: &str) -> MethodDescriptor {
    let (owner, name) = name.rsplit_once('/').unwrap_or(("", name));
    let method = POOL
        .services()
        .filter(|service| match owner {
            "" => SERVICES.contains(&service.full_name()),
            _ => service.name() == owner,
        })
        .find_map(|service| service.methods().find(|method| method.name() == name));
    method.expect("every route names an RPC")
}

/// The routes of one server.
#[derive(Default)]
pub struct Document {
    paths: Map<String, Value>,
    schemas: Map<String, Value>,
}

impl Document {
    /// `method` is such as `get`.
    pub fn add(&mut self, path: &str, method: &str, operation: Value) {
        self.paths.entry(path).or_insert(Value::Null)[method] = operation;
    }

    /// An operation with its request in the query string.
    pub fn get(&mut self, rpc: &MethodDescriptor) -> Value {
        let mut get = self.operation(rpc);
        let parameter = |field: FieldDescriptor| {
            let description = comment(&field.parent_file(), field.path());
            let item = kind_schema(&field.kind(), &mut self.schemas);
            json!({
                "name": field.name(),
                "in": "query",
                "required": description.starts_with("Required."),
                "description": description,
                "schema": if field.is_list() { json!({ "type": "array", "items": item }) } else { item },
            })
        };
        get["parameters"] = rpc.input().fields().map(parameter).collect();
        get
    }

    /// An operation with its request in the body.
    pub fn post(&mut self, rpc: &MethodDescriptor) -> Value {
        let mut post = self.operation(rpc);
        let request = kind_schema(&Kind::Message(rpc.input()), &mut self.schemas);
        post["operationId"] = format!("Post{}", rpc.name()).into();
        post["requestBody"] = json!({ "required": true, "content": content(request) });
        post
    }

    /// Makes an operation answer with one field of its reply.
    pub fn answer_with(&mut self, operation: &mut Value, field: &FieldDescriptor) {
        operation["responses"]["200"]["content"] = content(field_schema(field, &mut self.schemas));
    }

    pub(crate) fn into_json(self) -> Value {
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "seongbun",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "Times are ISO 8601. Under /dq/, `from` and `to` are epoch milliseconds on created_at, both included.",
            },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": { "schemas": self.schemas, "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
        })
    }

    fn operation(&mut self, rpc: &MethodDescriptor) -> Value {
        let reply = kind_schema(&Kind::Message(rpc.output()), &mut self.schemas);
        let failure = json!({
            "description": "401 no valid token, 404 not found, 409 a list is lacking, 413 too large, 422 bad parameter, \
                429 too many requests, 503 storage is down",
            "content": content(json!({ "type": "object", "properties": { "detail": { "type": "string" } } })),
        });
        json!({
            "operationId": rpc.name(),
            "summary": comment(&rpc.parent_file(), rpc.path()),
            "responses": { "200": { "description": "The answer", "content": content(reply) }, "default": failure },
        })
    }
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
