//! Iceberg's REST catalog. The server writes the metadata, so a commit states its conditions.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use http::{Method, StatusCode};
use iceberg::spec::{MAIN_BRANCH, Operation, SnapshotRetention, Summary, TableMetadata};
use iceberg::{TableRequirement, TableUpdate};
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use serde_json::{Value, json};
use url::Url;

use super::{Catalog, Entry, Step, http_client, send};
use crate::commit::set_ref;
use crate::overwrite::{Draft, write_snapshot};
use crate::{Remove, TableDef};

/// A commit cannot be conditional on a property, and the fence and the lease are properties.
/// So a commit that changes one also moves this empty branch, on which every commit is conditional.
const GUARD: &str = "seongbun-guard";

pub struct Rest {
    env: Env,
    client: reqwest::Client,
    /// Ends with `/v1`, and the prefix that the server gave.
    root: String,
}

impl Rest {
    /// The URL's query, such as `?warehouse=name`, goes to the configuration route.
    /// `?prefix=name` is for servers that need a prefix and do not state it there.
    pub async fn connect(env: &Env, url: &str) -> Result<Self> {
        let mut url = Url::parse(url).or_kind(Kind::Invalid, "the URL")?;
        let query = url
            .query()
            .map(|query| format!("?{query}"))
            .unwrap_or_default();
        let given = url
            .query_pairs()
            .find(|(name, _)| name == "prefix")
            .map(|(_, prefix)| prefix.into_owned());
        url.set_query(None);
        let root = format!("{}/v1", url.as_str().trim_end_matches('/'));
        let mut rest = Self {
            env: env.clone(),
            client: http_client()?,
            root,
        };
        let Some(config) = rest
            .call(
                Method::GET,
                &format!("config{query}"),
                None,
                StatusCode::NOT_FOUND,
            )
            .await?
        else {
            return Err(Kind::Invalid
                .error("there is no Iceberg REST catalog or no such warehouse at that URL"));
        };
        if let Some(prefix) = config["overrides"]["prefix"]
            .as_str()
            .or(given.as_deref())
            .or(config["defaults"]["prefix"].as_str())
        {
            rest.root = format!("{}/{prefix}", rest.root);
        }
        Ok(rest)
    }

    /// `None` when the server answers with the status that the caller expects.
    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        expected: StatusCode,
    ) -> Result<Option<Value>> {
        let mut request = self.client.request(method, format!("{}/{path}", self.root));
        if let Some(token) = &self.env.settings.catalog_token {
            request = request.bearer_auth(token.expose());
        }
        if let Some(body) = body {
            request = request.json(&body);
        }
        match send(request).await? {
            (status, reply) if status.is_success() => Ok(Some(reply)),
            (status, _) if status == expected => Ok(None),
            (status, reply) => {
                Err(Kind::Unavailable.error(format!("{path} answered {status}: {reply}")))
            }
        }
    }

    /// False on a conflict.
    async fn post(&self, def: &TableDef, path: &str, body: Value) -> Result<bool> {
        let post = self.call(Method::POST, path, Some(body), StatusCode::CONFLICT);
        Ok(self
            .env
            .write(Target::Catalog, def.name, post)
            .await?
            .is_some())
    }

    async fn load_one(&self, def: &TableDef) -> Result<Option<Entry>> {
        let Some(mut reply) = self
            .call(Method::GET, &path_of(def), None, StatusCode::NOT_FOUND)
            .await?
        else {
            return Ok(None);
        };
        let location = reply["metadata-location"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let metadata = serde_json::from_value(reply["metadata"].take()).context(def)?;
        Ok(Some(Entry {
            location,
            metadata: Arc::new(metadata),
            record: Value::Null,
        }))
    }
}

fn path_of(def: &TableDef) -> String {
    format!("namespaces/{}/tables/{}", def.namespace, def.name)
}

#[async_trait]
impl Catalog for Rest {
    async fn load(&self, defs: &[&'static TableDef]) -> Result<Vec<Option<Entry>>> {
        try_join_all(defs.iter().map(|def| self.load_one(def))).await
    }

    /// The server chooses the location.
    async fn create(&self, def: &'static TableDef, metadata: TableMetadata) -> Result<()> {
        self.post(def, "namespaces", json!({ "namespace": [def.namespace] }))
            .await?;
        let table = json!({
            "name": def.name,
            "schema": metadata.current_schema(),
            "partition-spec": metadata.default_partition_spec(),
            "properties": metadata.properties(),
        });
        self.post(def, &format!("namespaces/{}/tables", def.namespace), table)
            .await
            .map(drop)
    }

    async fn swap(&self, steps: &[Step]) -> Result<bool> {
        let [step] = steps else {
            return Err(Kind::Internal.error("a REST catalog commits one table at a time"));
        };
        let table = &step.table;
        let def = step.table.def;
        let unmoved = |name: &str, snapshot_id| TableRequirement::RefSnapshotIdMatch {
            r#ref: name.into(),
            snapshot_id,
        };
        let requirements = [
            TableRequirement::UuidMatch {
                uuid: table.metadata().uuid(),
            },
            TableRequirement::CurrentSchemaIdMatch {
                current_schema_id: table.metadata().current_schema_id(),
            },
            unmoved(MAIN_BRANCH, table.head()),
            unmoved(GUARD, table.tagged(GUARD)),
        ];
        let updates = [step.updates.clone(), move_guard(step).await?].concat();
        let identifier = json!({ "namespace": [def.namespace], "name": def.name });
        self.post(
            def,
            &path_of(def),
            json!({ "identifier": identifier, "requirements": requirements, "updates": updates }),
        )
        .await
    }
}

async fn move_guard(step: &Step) -> Result<Vec<TableUpdate>> {
    let property = |update: &TableUpdate| {
        matches!(
            update,
            TableUpdate::SetProperties { .. } | TableUpdate::RemoveProperties { .. }
        )
    };
    if !step.updates.iter().any(property) {
        return Ok(Vec::new());
    }
    let id = Draft::new(Remove::Nothing, Vec::new()).id;
    let sequence = step.next_metadata()?.next_sequence_number();
    let summary = Summary {
        operation: Operation::Append,
        additional_properties: Default::default(),
    };
    let snapshot = write_snapshot(&step.table, id, None, sequence, Vec::new(), summary).await?;
    let mut updates = vec![
        TableUpdate::AddSnapshot { snapshot },
        set_ref(GUARD, id, SnapshotRetention::branch(None, None, None)),
    ];
    updates.extend(
        step.table
            .tagged(GUARD)
            .map(|old| TableUpdate::RemoveSnapshots {
                snapshot_ids: vec![old],
            }),
    );
    Ok(updates)
}
