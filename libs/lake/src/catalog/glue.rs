//! AWS Glue, by its JSON API. It signs with the credentials that S3 uses.

use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use futures::future::try_join_all;
use iceberg::spec::{NestedFieldRef, PrimitiveType, TableMetadata, Type};
use itertools::Itertools;
use seongbun_runtime::{Env, Error, Kind, Result, Target};
use serde_json::{Value, json};

use super::contract::{Catalog, Swap, TableUpdates, Version};
use super::http::{Reply, client, send};
use super::metadata_files::MetadataFiles;
use super::retry;
use crate::schema::TableDef;
use crate::storage::Store;

const NOT_FOUND: &str = "EntityNotFoundException";
const ALREADY_EXISTS: &str = "AlreadyExistsException";
const CONCURRENT_CHANGE: &str = "ConcurrentModificationException";

const WHEN_THROTTLED: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_max_times(6);

/// The fields of a `Table` that a `TableInput` may repeat.
const INPUT_FIELDS: [&str; 8] = [
    "Name",
    "Description",
    "Owner",
    "Retention",
    "StorageDescriptor",
    "PartitionKeys",
    "TableType",
    "Parameters",
];

pub struct Glue {
    env: Env,
    files: MetadataFiles,
    client: reqwest::Client,
    endpoint: String,
    store: Store,
}

impl Glue {
    pub async fn new(env: &Env, store: &Store) -> Result<Self> {
        let public = format!("https://glue.{}.amazonaws.com/", store.aws().await.region);
        let endpoint = env.settings.aws_endpoint("glue").unwrap_or(&public);
        Ok(Self {
            env: env.clone(),
            store: store.clone(),
            files: MetadataFiles::new(store),
            client: client()?,
            endpoint: url::Url::parse(endpoint)?.into(),
        })
    }

    /// `None` when there is no such thing.
    async fn read(&self, action: &str, input: Value) -> Result<Option<Value>> {
        retry::reading(|| self.call_once(action, &input, NOT_FOUND)).await
    }

    /// `None` when Glue answers with the exception that the caller expects.
    async fn call(&self, action: &str, input: Value, expected: &str) -> Result<Option<Value>> {
        (|| self.call_once(action, &input, expected))
            .retry(WHEN_THROTTLED)
            .when(|error: &Error| error.kind == Kind::Overloaded)
            .await
    }

    async fn call_once(
        &self,
        action: &str,
        input: &Value,
        expected: &str,
    ) -> Result<Option<Value>> {
        let reply = send(&self.client, self.signed(action, input).await?).await?;
        let usual_kind = reply.kind();
        let Reply { status, body, .. } = reply;
        if status.is_success() {
            return Ok(Some(body));
        }
        let kind = match body["__type"].as_str().unwrap_or_default() {
            exception if exception.ends_with(expected) => return Ok(None),
            exception if exception.contains("Throttling") => Kind::Overloaded,
            exception if exception.contains("OperationTimeout") => Kind::Unavailable,
            _ => usual_kind,
        };
        Err(kind.error(format!("Glue's {action} answered {status}: {body}")))
    }

    async fn signed(&self, action: &str, input: &Value) -> Result<reqwest::Request> {
        let mut request = self
            .client
            .post(&self.endpoint)
            .header("content-type", "application/x-amz-json-1.1")
            .header("x-amz-target", format!("AWSGlue.{action}"))
            .body(input.to_string())
            .build()?;
        self.store.aws().await.sign("glue", &mut request).await?;
        Ok(request)
    }

    async fn load_one(&self, def: &TableDef) -> Result<Option<Version>> {
        let input = json!({ "DatabaseName": def.namespace, "Name": def.name });
        let Some(mut reply) = self.read("GetTable", input).await? else {
            return Ok(None);
        };
        let glue_table = reply["Table"].take();
        let Some(location) = glue_table["Parameters"]["metadata_location"].as_str() else {
            return Err(
                Kind::Refused.error(format!("{def} is in Glue, but is not an Iceberg table"))
            );
        };
        Ok(Some(Version {
            metadata: self.files.read(def, location).await?,
            location: location.to_owned(),
            loaded_at: self.env.clock.now(),
            glue_table,
        }))
    }

    async fn add_table(&self, namespace: &str, table: Value) -> Result<()> {
        // A role that may not create databases can still add tables to one that exists.
        let database = self
            .read("GetDatabase", json!({ "Name": namespace }))
            .await?;
        if database.is_none() {
            let input = json!({ "DatabaseInput": { "Name": namespace } });
            self.call("CreateDatabase", input, ALREADY_EXISTS).await?;
        }
        let input = json!({ "DatabaseName": namespace, "TableInput": table });
        self.call("CreateTable", input, ALREADY_EXISTS).await?;
        Ok(())
    }

    /// Writes the next metadata file, and gives the `TableInput` that points to it.
    async fn next_table_input(&self, table: &TableUpdates) -> Result<Value> {
        let loaded = &table.loaded;
        let mut input = json!({});
        for field in INPUT_FIELDS {
            if let Some(value) = loaded.glue_table.get(field) {
                input[field] = value.clone();
            }
        }
        let metadata = table.next_metadata()?;
        if metadata.current_schema_id() != loaded.metadata.current_schema_id() {
            input["StorageDescriptor"]["Columns"] = columns(&metadata);
        }
        let location = self.files.write_next(table, metadata).await?;
        input["Parameters"]["previous_metadata_location"] = loaded.location.clone().into();
        input["Parameters"]["metadata_location"] = location.into();
        Ok(input)
    }
}

#[async_trait]
impl Catalog for Glue {
    async fn load(&self, defs: &[&TableDef]) -> Result<Vec<Option<Version>>> {
        try_join_all(defs.iter().map(|def| self.load_one(def))).await
    }

    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()> {
        let location = self.files.write_first(def, metadata.clone()).await?;
        self.register(
            def,
            &Version::new(location, metadata.into(), self.env.clock.now()),
        )
        .await
    }

    async fn list(&self, namespace: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut input = json!({ "DatabaseName": namespace });
        while let Some(page) = self.read("GetTables", input.clone()).await? {
            for table in page["TableList"].as_array().into_iter().flatten() {
                if table["Parameters"]["metadata_location"].is_string() {
                    names.extend(table["Name"].as_str().map(str::to_owned));
                }
            }
            match page["NextToken"].as_str() {
                None | Some("") => break,
                Some(token) => input["NextToken"] = token.into(),
            }
        }
        Ok(names)
    }

    async fn register(&self, def: &TableDef, version: &Version) -> Result<()> {
        let Version {
            location, metadata, ..
        } = version;
        let descriptor = json!({ "Location": metadata.location(), "Columns": columns(metadata) });
        let table = json!({
            "Name": def.name,
            "TableType": "EXTERNAL_TABLE",
            "StorageDescriptor": descriptor,
            "Parameters": { "table_type": "ICEBERG", "metadata_location": location },
        });
        self.env
            .write(
                Target::Catalog,
                &def.name,
                self.add_table(&def.namespace, table),
            )
            .await
    }

    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap> {
        let [table] = tables else {
            return Err(Kind::Internal.error("Glue commits one table at a time"));
        };
        let def = &table.def;
        let Some(version_id) = table.loaded.glue_table.get("VersionId") else {
            return Err(Kind::Refused.error(format!(
                "Glue gave no VersionId for {def}, so a commit would not be safe"
            )));
        };
        let table_input = self.next_table_input(table).await?;
        let input = json!({
            "DatabaseName": def.namespace,
            "TableInput": table_input,
            "VersionId": version_id,
            "SkipArchive": true,
        });
        let update = self.call("UpdateTable", input, CONCURRENT_CHANGE);
        Ok(
            match self.env.write(Target::Catalog, &def.name, update).await? {
                Some(_) => Swap::Done,
                None => Swap::Outrun,
            },
        )
    }
}

/// The columns that Glue shows. Engines read the schema from the metadata file.
fn columns(metadata: &TableMetadata) -> Value {
    metadata
        .current_schema()
        .as_struct()
        .fields()
        .iter()
        .map(column)
        .collect()
}

fn column(field: &NestedFieldRef) -> Value {
    json!({
        "Name": field.name,
        "Type": hive_type(&field.field_type),
        "Parameters": {
            "iceberg.field.id": field.id.to_string(),
            "iceberg.field.optional": (!field.required).to_string(),
            "iceberg.field.current": "true",
        },
    })
}

fn hive_type(kind: &Type) -> String {
    let type_of = |field: &NestedFieldRef| hive_type(&field.field_type);
    match kind {
        Type::Primitive(PrimitiveType::Long) => "bigint".into(),
        Type::Primitive(PrimitiveType::Timestamptz) => "timestamp".into(),
        Type::List(list) => format!("array<{}>", type_of(&list.element_field)),
        Type::Map(map) => format!(
            "map<{},{}>",
            type_of(&map.key_field),
            type_of(&map.value_field)
        ),
        Type::Struct(members) => {
            let member = |field: &NestedFieldRef| format!("{}:{}", field.name, type_of(field));
            format!("struct<{}>", members.fields().iter().map(member).join(","))
        }
        other => other.to_string(),
    }
}
