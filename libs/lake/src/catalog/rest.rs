//! Iceberg's REST catalog. The server writes the metadata, so a commit states its conditions.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use chrono::TimeDelta;
use futures::future::try_join_all;
use iceberg::spec::{MAIN_BRANCH, Operation, SnapshotRetention, Summary, TableMetadata};
use iceberg::{TableRequirement, TableUpdate};
use reqwest::{Method, StatusCode};
use seongbun_runtime::settings::CatalogLogin;
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::contract::{Catalog, Swap, TableUpdates, Version};
use super::http::Reply;
use super::rest_client::RestClient;
use super::snapshot::{NewSnapshot, new_snapshot_id, set_reference};
use super::{retry, times};
use crate::schema::TableDef;
use crate::storage::{Store, Unstored};

/// A commit cannot be conditional on a property, and the fence and the lease are properties. So a
/// commit that changes one also moves this empty branch, on which every commit is conditional.
pub(crate) const GUARD_BRANCH: &str = "seongbun-guard";

/// A `Date` header has whole seconds, and takes time to arrive.
const SAME_TIME: TimeDelta = TimeDelta::seconds(5);

pub struct Rest {
    env: Env,
    store: Store,
    client: RestClient,
    /// Glue chooses no location for a table, except in S3 Tables. Other servers do.
    needs_locations: bool,
    /// Ends with `/v1`, and the prefix that the server gave.
    root: String,
    /// By table. SeaweedFS 4.18 checks a commit's requirements and then writes, so that of two at
    /// one instant one is lost. This process's own commits therefore take turns.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Rest {
    /// The URL's query, such as `?warehouse=name`, goes to the configuration route.
    /// `?prefix=name` is for servers that need a prefix and do not state it there.
    pub async fn connect(env: &Env, store: &Store, url: &str) -> Result<Self> {
        let mut url = Url::parse(url).or_kind(Kind::Invalid, "the URL")?;
        let parameters: HashMap<String, String> = url.query_pairs().into_owned().collect();
        let config_path = match url.query() {
            Some(query) => format!("config?{query}"),
            None => "config".to_owned(),
        };
        url.set_query(None);
        let root = format!("{}/v1", url.as_str().trim_end_matches('/'));
        let is_glue = matches!(&env.settings.catalog_login, Some(CatalogLogin::SigV4 { service }) if service == "glue");
        let is_s3_tables = parameters
            .values()
            .any(|value| value.contains("s3tablescatalog"));
        let mut rest = Self {
            env: env.clone(),
            store: store.clone(),
            client: RestClient::new(store, &root)?,
            needs_locations: is_glue && !is_s3_tables,
            root,
            turns: Mutex::default(),
        };
        let Some(Reply { body: config, .. }) = rest.get(&config_path).await? else {
            return Err(Kind::Invalid
                .error("there is no Iceberg REST catalog or no such warehouse at that URL"));
        };
        let prefix = config["overrides"]["prefix"]
            .as_str()
            .or(parameters.get("prefix").map(String::as_str))
            .or(config["defaults"]["prefix"].as_str());
        if let Some(prefix) = prefix {
            rest.root = format!("{}/{prefix}", rest.root);
        }
        Ok(rest)
    }

    /// `None` when there is no such thing.
    async fn get(&self, path: &str) -> Result<Option<Reply>> {
        let url = format!("{}/{path}", self.root);
        retry::reading(|| async {
            match self.client.send(Method::GET, &url, None).await? {
                reply if reply.status.is_success() => Ok(Some(reply)),
                reply if reply.status == StatusCode::NOT_FOUND => Ok(None),
                reply => Err(failure(path, &reply)),
            }
        })
        .await
    }

    async fn post(&self, def: &TableDef, path: &str, body: Value) -> Result<Swap> {
        let post = async {
            let url = format!("{}/{path}", self.root);
            match self.client.send(Method::POST, &url, Some(&body)).await? {
                reply if reply.status.is_success() => Ok(Swap::Done),
                reply if reply.status == StatusCode::CONFLICT => Ok(Swap::Outrun),
                reply => Err(failure(path, &reply)),
            }
        };
        self.env.write(Target::Catalog, &def.name, post).await
    }

    async fn load_one(&self, def: &TableDef) -> Result<Option<Version>> {
        let Some(mut reply) = self.get(&path_of(def)).await? else {
            return Ok(None);
        };
        let location = reply.body["metadata-location"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let metadata = times::parse_in_order(reply.body["metadata"].take()).context(def)?;
        // The server stamps some commits itself, and refuses them while a snapshot is in its
        // future.
        let now = self.env.clock.now();
        let server_time = reply.time.filter(|time| (*time - now).abs() > SAME_TIME);
        Ok(Some(Version::new(
            location,
            Arc::new(metadata),
            server_time.unwrap_or(now),
        )))
    }

    /// Looks first: Polaris answers 403 to whoever may not create one, even if it exists.
    async fn ensure_namespace(&self, def: &TableDef) -> Result<()> {
        let found = self.get(&format!("namespaces/{}", def.namespace)).await;
        // A role may create tables in a namespace that it may not look at.
        if let Ok(None) = found {
            self.post(def, "namespaces", json!({ "namespace": [def.namespace] }))
                .await?;
        }
        Ok(())
    }

    /// The updates that give the guard branch a new, empty snapshot in place of its old one.
    async fn move_guard(&self, table: &TableUpdates) -> Result<Vec<TableUpdate>> {
        let id = new_snapshot_id();
        let empty = NewSnapshot {
            id,
            parent: None,
            time: table.loaded.next_time(),
            manifests: Vec::new(),
            summary: Summary {
                operation: Operation::Append,
                additional_properties: HashMap::new(),
            },
        };
        let mut list = Unstored::new();
        let add_snapshot = empty.build(&mut list, &table.next_metadata()?).await?;
        list.store_in(&self.store).await?;
        let retention = SnapshotRetention::branch(None, None, None);
        let mut updates = vec![add_snapshot, set_reference(GUARD_BRANCH, id, retention)];
        if let Some(old) = head_of(&table.loaded.metadata, GUARD_BRANCH) {
            updates.push(TableUpdate::RemoveSnapshots {
                snapshot_ids: vec![old],
            });
        }
        Ok(updates)
    }
}

#[async_trait]
impl Catalog for Rest {
    fn leaves_metadata_files_to_us(&self) -> bool {
        false
    }

    async fn load(&self, defs: &[&TableDef]) -> Result<Vec<Option<Version>>> {
        try_join_all(defs.iter().map(|def| self.load_one(def))).await
    }

    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()> {
        self.ensure_namespace(def).await?;
        let mut table = json!({
            "name": def.name,
            "schema": metadata.current_schema(),
            "partition-spec": metadata.default_partition_spec(),
            "properties": metadata.properties(),
            "stage-create": false,
        });
        table["properties"]["format-version"] = "2".into();
        if self.needs_locations {
            table["location"] = metadata.location().into();
        }
        self.post(def, &format!("namespaces/{}/tables", def.namespace), table)
            .await?;
        Ok(())
    }

    async fn list(&self, namespace: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        let mut query = String::new();
        while let Some(page) = self
            .get(&format!("namespaces/{namespace}/tables{query}"))
            .await?
        {
            for table in page.body["identifiers"].as_array().into_iter().flatten() {
                names.extend(table["name"].as_str().map(str::to_owned));
            }
            let Some(token) = page.body["next-page-token"]
                .as_str()
                .filter(|token| !token.is_empty())
            else {
                break;
            };
            query = format!(
                "?pageToken={}",
                String::from_iter(byte_serialize(token.as_bytes()))
            );
        }
        Ok(names)
    }

    async fn register(&self, def: &TableDef, version: &Version) -> Result<()> {
        self.ensure_namespace(def).await?;
        let table = json!({ "name": def.name, "metadata-location": version.location });
        self.post(
            def,
            &format!("namespaces/{}/register", def.namespace),
            table,
        )
        .await?;
        Ok(())
    }

    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap> {
        let [table] = tables else {
            return Err(Kind::Internal.error("a REST catalog commits one table at a time"));
        };
        table.manifests.store_in(&self.store).await?;
        let mut updates = table.updates.clone();
        if updates.iter().any(changes_a_property) {
            updates.extend(self.move_guard(table).await?);
        }
        let def = &table.def;
        let commit = json!({
            "identifier": { "namespace": [def.namespace], "name": def.name },
            "requirements": still_as_loaded(&table.loaded.metadata),
            "updates": updates,
        });
        let path = path_of(def);
        let turn = self
            .turns
            .lock()
            .await
            .entry(path.clone())
            .or_default()
            .clone();
        let _alone = turn.lock().await;
        self.post(def, &path, commit).await
    }
}

fn still_as_loaded(loaded: &TableMetadata) -> [TableRequirement; 4] {
    let unmoved = |branch: &str, snapshot_id| TableRequirement::RefSnapshotIdMatch {
        r#ref: branch.into(),
        snapshot_id,
    };
    [
        TableRequirement::UuidMatch {
            uuid: loaded.uuid(),
        },
        TableRequirement::CurrentSchemaIdMatch {
            current_schema_id: loaded.current_schema_id(),
        },
        unmoved(MAIN_BRANCH, loaded.current_snapshot_id()),
        unmoved(GUARD_BRANCH, head_of(loaded, GUARD_BRANCH)),
    ]
}

fn changes_a_property(update: &TableUpdate) -> bool {
    matches!(
        update,
        TableUpdate::SetProperties { .. } | TableUpdate::RemoveProperties { .. }
    )
}

fn head_of(metadata: &TableMetadata, branch: &str) -> Option<i64> {
    metadata
        .snapshot_for_ref(branch)
        .map(|snapshot| snapshot.snapshot_id())
}

fn path_of(def: &TableDef) -> String {
    format!("namespaces/{}/tables/{}", def.namespace, def.name)
}

fn failure(path: &str, reply: &Reply) -> seongbun_runtime::Error {
    reply
        .kind()
        .error(format!("{path} answered {}: {}", reply.status, reply.body))
}
