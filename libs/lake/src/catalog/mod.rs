//! Catalogs: each names a table's newest metadata, and swaps that name on condition.

mod contract;
mod glue;
mod http;
mod metadata_files;
mod rest;
mod snapshot;
mod sql;

pub(crate) use contract::{Catalog, Swap, TableUpdates, Version};
use seongbun_runtime::{Env, Kind, Result};
pub(crate) use snapshot::{NewSnapshot, new_snapshot_id, set_branch, set_tag};

use self::glue::Glue;
use self::rest::Rest;
use self::sql::Sql;
use crate::storage::Store;

/// Connects to the catalog that the settings name, or else to SQLite in the home folder.
pub(crate) async fn connect(env: &Env, store: &Store) -> Result<Box<dyn Catalog>> {
    let url = env
        .settings
        .catalog
        .as_ref()
        .map_or("sqlite", |url| url.expose());
    let scheme = url.split(':').next().unwrap_or(url).to_lowercase();
    Ok(match scheme.as_str() {
        "sqlite" | "postgres" | "postgresql" => Box::new(Sql::connect(env, store).await?),
        "glue" => Box::new(Glue::new(env, store)?),
        "http" | "https" => Box::new(Rest::connect(env, store, url).await?),
        _ => {
            let expected = "expected glue, or a postgres://, sqlite:// or http(s):// URL";
            return Err(Kind::Invalid.error(expected));
        }
    })
}
