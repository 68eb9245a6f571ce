//! AWS Glue, by its JSON API. It signs with the credentials that S3 uses.

use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;
use iceberg::spec::{PrimitiveType, TableMetadata, Type};
use itertools::Itertools;
use object_store::aws::{AwsAuthorizer, AwsCredentialProvider};
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use serde_json::{Map, Value, json};

use super::{Catalog, Entry, Step, http_client, send};
use crate::file_io::Metadata;
use crate::{Store, TableDef};

/// The fields of a `Table` that a `TableInput` may repeat.
const KEPT: [&str; 8] = [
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
    metadata: Metadata,
    client: reqwest::Client,
    endpoint: String,
    credentials: AwsCredentialProvider,
}

impl Glue {
    pub fn new(env: &Env, store: &Store, metadata: &Metadata) -> Result<Self> {
        let public = format!("https://glue.{}.amazonaws.com/", env.settings.aws_region());
        Ok(Self {
            env: env.clone(),
            metadata: metadata.clone(),
            client: http_client()?,
            endpoint: url::Url::parse(env.settings.aws_endpoint("glue").unwrap_or(&public))?.into(),
            // Credentials are the same for every bucket, and this makes no request.
            credentials: store.bucket("glue")?.credentials().clone(),
        })
    }

    /// `None` when Glue answers with the exception that the caller expects.
    async fn call(&self, action: &str, input: Value, expected: &str) -> Result<Option<Value>> {
        let mut pause = Duration::from_millis(100);
        loop {
            let (status, reply) = send(self.signed(action, &input).await?).await?;
            let exception = reply["__type"].as_str().unwrap_or_default();
            if status.is_success() {
                return Ok(Some(reply));
            } else if exception.ends_with(expected) {
                return Ok(None);
            } else if !exception.contains("Throttling") || pause > Duration::from_secs(4) {
                return Err(
                    Kind::Unavailable.error(format!("Glue's {action} answered {status}: {reply}"))
                );
            }
            tokio::time::sleep(pause).await;
            pause *= 2;
        }
    }

    async fn signed(&self, action: &str, input: &Value) -> Result<reqwest::RequestBuilder> {
        let body = input.to_string();
        let mut request = http::Request::post(&self.endpoint)
            .header("content-type", "application/x-amz-json-1.1")
            .header("x-amz-target", format!("AWSGlue.{action}"))
            .body(body.clone().into())?;
        let credential = self
            .credentials
            .get_credential()
            .await
            .or_kind(Kind::Unavailable, "AWS credentials")?;
        AwsAuthorizer::new(&credential, "glue", self.env.settings.aws_region())
            .try_authorize(&mut request, None)?;
        Ok(self
            .client
            .post(&self.endpoint)
            .headers(request.headers().clone())
            .body(body))
    }

    async fn load_one(&self, def: &TableDef) -> Result<Option<Entry>> {
        let input = json!({ "DatabaseName": def.namespace, "Name": def.name });
        let Some(mut reply) = self
            .call("GetTable", input, "EntityNotFoundException")
            .await?
        else {
            return Ok(None);
        };
        let record = reply["Table"].take();
        let Some(location) = record["Parameters"]["metadata_location"]
            .as_str()
            .map(str::to_owned)
        else {
            return Err(
                Kind::Refused.error(format!("{def} is in Glue, but is not an Iceberg table"))
            );
        };
        Ok(Some(Entry {
            metadata: self.metadata.read(def, &location).await?,
            location,
            record,
        }))
    }
}

#[async_trait]
impl Catalog for Glue {
    async fn load(&self, defs: &[&'static TableDef]) -> Result<Vec<Option<Entry>>> {
        try_join_all(defs.iter().map(|def| self.load_one(def))).await
    }

    async fn create(&self, def: &'static TableDef, metadata: TableMetadata) -> Result<()> {
        let descriptor = json!({ "Location": metadata.location(), "Columns": columns(&metadata) });
        let location = self.metadata.write(def, None, metadata).await?;
        let table = json!({
            "Name": def.name,
            "TableType": "EXTERNAL_TABLE",
            "StorageDescriptor": descriptor,
            "Parameters": { "table_type": "ICEBERG", "metadata_location": location },
        });
        let create = async {
            // A role that may not create databases can still add tables to one that exists.
            if self
                .call(
                    "GetDatabase",
                    json!({ "Name": def.namespace }),
                    "EntityNotFoundException",
                )
                .await?
                .is_none()
            {
                let database = json!({ "DatabaseInput": { "Name": def.namespace } });
                self.call("CreateDatabase", database, "AlreadyExistsException")
                    .await?;
            }
            let input = json!({ "DatabaseName": def.namespace, "TableInput": table });
            self.call("CreateTable", input, "AlreadyExistsException")
                .await
                .map(drop)
        };
        self.env.write(Target::Catalog, def.name, create).await
    }

    async fn swap(&self, steps: &[Step]) -> Result<bool> {
        let [step] = steps else {
            return Err(Kind::Internal.error("Glue commits one table at a time"));
        };
        let def = step.table.def;
        let entry = &step.table.entry;
        let Some(version) = entry.record.get("VersionId") else {
            return Err(Kind::Refused.error(format!(
                "Glue gave no VersionId for {def}, so a commit would not be safe"
            )));
        };
        let kept = KEPT
            .iter()
            .filter_map(|field| Some((field.to_string(), entry.record.get(field)?.clone())));
        let mut table = Value::Object(kept.collect::<Map<_, _>>());
        let metadata = step.next_metadata()?;
        if metadata.current_schema_id() != entry.metadata.current_schema_id() {
            table["StorageDescriptor"]["Columns"] = columns(&metadata);
        }
        table["Parameters"]["previous_metadata_location"] = entry.location.clone().into();
        table["Parameters"]["metadata_location"] = step.write(metadata).await?.into();
        let input = json!({ "DatabaseName": def.namespace, "TableInput": table, "VersionId": version, "SkipArchive": true });
        let update = self.call("UpdateTable", input, "ConcurrentModificationException");
        Ok(self
            .env
            .write(Target::Catalog, def.name, update)
            .await?
            .is_some())
    }
}

/// Glue shows these. Engines read the schema from the metadata file.
fn columns(metadata: &TableMetadata) -> Value {
    let fields = metadata.current_schema().as_struct().fields().iter();
    let column = |field: &iceberg::spec::NestedFieldRef| {
        let parameters = json!({
            "iceberg.field.id": field.id.to_string(),
            "iceberg.field.optional": (!field.required).to_string(),
            "iceberg.field.current": "true",
        });
        json!({ "Name": field.name, "Type": hive_type(&field.field_type), "Parameters": parameters })
    };
    fields.map(column).collect()
}

fn hive_type(kind: &Type) -> String {
    match kind {
        Type::Primitive(PrimitiveType::Long) => "bigint".into(),
        Type::Primitive(PrimitiveType::Timestamptz) => "timestamp".into(),
        Type::List(list) => format!("array<{}>", hive_type(&list.element_field.field_type)),
        Type::Map(map) => {
            format!(
                "map<{},{}>",
                hive_type(&map.key_field.field_type),
                hive_type(&map.value_field.field_type)
            )
        }
        Type::Struct(fields) => {
            let mut fields = fields
                .fields()
                .iter()
                .map(|field| format!("{}:{}", field.name, hive_type(&field.field_type)));
            format!("struct<{}>", fields.join(","))
        }
        other => other.to_string(),
    }
}
