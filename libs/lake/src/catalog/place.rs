//! Finds out whether a SQL catalog, or its warehouse, is a copy or has moved.
//!
//! Iceberg's metadata holds whole locations. A copy would write into its original, and its
//! maintenance would delete the original's files.

use seongbun_runtime::{Kind, Result};

use super::sql::{Listed, Sql};
use crate::storage::Store;

/// A table's folder as its metadata has it, and the copy of that folder in this warehouse.
#[derive(Clone)]
pub struct Carried {
    pub from: String,
    pub to: String,
}

pub async fn refuse_elsewhere(catalog: &Sql, store: &Store) -> Result<()> {
    let Some(was_at) = former_place(catalog, store).await? else {
        return Ok(());
    };
    Err(Kind::Refused.error(format!(
        "this lake was copied or moved from {was_at}, and its tables still point there. Nothing \
         was read or written. Run `seongbun relocate` to make it a lake of its own"
    )))
}

/// `None` for a lake that is where it was written.
pub async fn former_place(catalog: &Sql, store: &Store) -> Result<Option<String>> {
    let recorded = catalog.recorded_address().await?;
    let is_local = Store::path_of(&store.env.settings.warehouse).is_some();
    match recorded {
        Some(address) if address != catalog.address => return Ok(Some(address)),
        // Looking on S3 would cost every process a request for each table.
        Some(_) if !is_local => return Ok(None),
        _ => {}
    }
    for table in catalog.listed().await? {
        if let Some(carried) = carried(store, &table).await? {
            return Ok(warehouse_of(&carried.from).map(str::to_owned));
        }
    }
    Ok(None)
}

/// `None` unless the table is outside the warehouse, and a copy of its folder is inside.
pub async fn carried(store: &Store, (_, _, metadata_file): &Listed) -> Result<Option<Carried>> {
    let Some((from, _)) = metadata_file.rsplit_once("/metadata/") else {
        return Ok(None);
    };
    let Some(old_warehouse) = warehouse_of(from) else {
        return Ok(None);
    };
    let to = format!(
        "{}{}",
        store.env.settings.warehouse,
        &from[old_warehouse.len()..]
    );
    if is_same_folder(from, &to) || store.folders(&to).await?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Carried {
        from: from.to_owned(),
        to,
    }))
}

/// A table's folder is `WAREHOUSE/NAMESPACE/TABLE`.
pub fn warehouse_of(table_folder: &str) -> Option<&str> {
    table_folder.rsplitn(3, '/').nth(2)
}

/// Also when a symbolic link leads from one to the other.
pub fn is_same_folder(one: &str, other: &str) -> bool {
    let resolved = |location| Store::path_of(location)?.canonicalize().ok();
    Store::canonical(one) == Store::canonical(other)
        || resolved(one).is_some_and(|one| Some(one) == resolved(other))
}
