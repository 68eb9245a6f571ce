//! Catalogs: each names a table's newest metadata, and swaps that name on condition.

mod glue;
mod rest;
mod sql;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iceberg::TableUpdate;
use iceberg::spec::TableMetadata;
use seongbun_runtime::{Context, Env, Kind, Result};
use serde_json::Value;

use crate::file_io::Metadata;
use crate::{Store, Table, TableDef};

pub(crate) struct Entry {
    pub location: String,
    pub metadata: Arc<TableMetadata>,
    /// Whatever else the catalog needs for a swap.
    pub record: Value,
}

/// Updates to the version of a table that was loaded.
pub(crate) struct Step {
    pub table: Table,
    pub updates: Vec<TableUpdate>,
}

impl Step {
    fn next_metadata(&self) -> Result<TableMetadata> {
        let builder = self
            .table
            .metadata()
            .clone()
            .into_builder(Some(self.table.entry.location.clone()));
        let builder = self
            .updates
            .iter()
            .cloned()
            .try_fold(builder, |builder, update| update.apply(builder));
        Ok(builder
            .and_then(|builder| builder.build())
            .context(self.table.def)?
            .metadata)
    }

    async fn write(&self, metadata: TableMetadata) -> Result<String> {
        self.table
            .lake
            .metadata
            .write(self.table.def, Some(&self.table.entry.location), metadata)
            .await
    }
}

#[async_trait]
pub(crate) trait Catalog: Send + Sync {
    /// Whether one swap can cover several tables.
    fn is_atomic(&self) -> bool {
        false
    }

    async fn load(&self, defs: &[&'static TableDef]) -> Result<Vec<Option<Entry>>>;

    async fn create(&self, def: &'static TableDef, metadata: TableMetadata) -> Result<()>;

    /// False when a table has changed since it was loaded.
    async fn swap(&self, steps: &[Step]) -> Result<bool>;
}

pub(crate) async fn connect(
    env: &Env,
    store: &Store,
    metadata: &Metadata,
) -> Result<Box<dyn Catalog>> {
    let url = env.settings.catalog.as_ref().map(|url| url.expose());
    Ok(
        match url
            .map(|url| url.split(':').next().unwrap_or(url).to_lowercase())
            .as_deref()
        {
            None | Some("sqlite" | "postgres" | "postgresql") => {
                Box::new(sql::Sql::connect(env, metadata).await?)
            }
            Some("glue") => Box::new(glue::Glue::new(env, store, metadata)?),
            Some("http" | "https") => {
                Box::new(rest::Rest::connect(env, url.unwrap_or_default()).await?)
            }
            Some(_) => {
                return Err(Kind::Invalid
                    .error("expected glue, or a postgres://, sqlite:// or http(s):// URL"));
            }
        },
    )
}

fn http_client() -> Result<reqwest::Client> {
    let client =
        reqwest::Client::builder().user_agent(concat!("seongbun/", env!("CARGO_PKG_VERSION")));
    Ok(client
        .connect_timeout(Duration::from_secs(5))
        .timeout(Duration::from_secs(30))
        .build()?)
}

/// The status and the JSON of a reply. One that is not JSON becomes a JSON string.
async fn send(request: reqwest::RequestBuilder) -> Result<(http::StatusCode, Value)> {
    let exchange = async {
        let response = request.send().await?;
        Ok((response.status(), response.text().await?))
    };
    let (status, text) = exchange
        .await
        .map_err(reqwest::Error::without_url)
        .or_kind(Kind::Unavailable, "no answer")?;
    Ok((
        status,
        serde_json::from_str(&text)
            .unwrap_or_else(|_| text.chars().take(300).collect::<String>().into()),
    ))
}
