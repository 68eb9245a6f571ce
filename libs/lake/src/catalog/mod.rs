//! Catalogs: each names a table's newest metadata, and swaps that name on condition.

mod contract;
mod glue;
mod http;
mod metadata_files;
pub(crate) mod place;
mod rest;
mod rest_client;
mod retry;
mod snapshot;
mod sql;
mod times;

pub(crate) use contract::{Catalog, Swap, TableUpdates, Version};
pub(crate) use metadata_files::read_metadata;
pub(crate) use rest::GUARD_BRANCH;
use seongbun_runtime::{Env, Kind, Result};
pub(crate) use snapshot::{NewSnapshot, manifest_list_location, new_snapshot_id, set_reference};
pub(crate) use sql::{Listed, Repoint, Sql};

use self::glue::Glue;
use self::rest::Rest;
use crate::storage::Store;

enum Address<'a> {
    Sql,
    Glue,
    Rest(&'a str),
}

/// That of the settings, or else SQLite in the home folder.
fn address(env: &Env) -> Result<Address<'_>> {
    let url = env
        .settings
        .catalog
        .as_ref()
        .map_or("sqlite", |url| url.expose());
    let scheme = url.split(':').next().unwrap_or(url).to_lowercase();
    match scheme.as_str() {
        "sqlite" | "postgres" | "postgresql" => Ok(Address::Sql),
        "glue" => Ok(Address::Glue),
        "http" | "https" => Ok(Address::Rest(url)),
        _ => {
            Err(Kind::Invalid.error("expected glue, or a postgres://, sqlite:// or http(s):// URL"))
        }
    }
}

pub(crate) async fn connect(env: &Env, store: &Store) -> Result<Box<dyn Catalog>> {
    Ok(match address(env)? {
        Address::Sql => {
            let catalog = Sql::connect(env, store).await?;
            place::refuse_elsewhere(&catalog, store).await?;
            Box::new(catalog)
        }
        Address::Glue => Box::new(Glue::new(env, store).await?),
        Address::Rest(url) => Box::new(Rest::connect(env, store, url).await?),
    })
}

/// A SQL catalog, even if it finds itself elsewhere. `None` for the other kinds.
pub(crate) async fn connect_wherever(env: &Env, store: &Store) -> Result<Option<Sql>> {
    match address(env)? {
        Address::Sql => Sql::connect(env, store).await.map(Some),
        Address::Glue | Address::Rest(_) => Ok(None),
    }
}
