//! Makes a lake that was copied or moved whole, and independent of its original.

use seongbun_runtime::{Conflict, Context, Kind, Result};
use serde::Serialize;

use super::folders::copy_folder;
use super::table_copy::{Source, copy_table};
use crate::catalog::place::{self, is_same_folder, warehouse_of};
use crate::catalog::{self, Listed, Repoint, Swap};
use crate::lake::Lake;
use crate::lease::LEASES;
use crate::schema::TableDef;
use crate::storage::Store;

/// What has become of the lake that this one was made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Original {
    /// So every table that is outside this warehouse is copied into it.
    MayBeInUse,
    /// So the tables that did not come along can stay where they are.
    Gone,
}

#[derive(Default, Serialize)]
pub struct Relocation {
    /// `None` for a lake that is where it was written.
    pub from: Option<String>,
    pub tables: Vec<String>,
}

impl Lake {
    /// The original is only read. Until the last step the catalog is unchanged, so a run that
    /// fails can be repeated.
    pub async fn relocate(&self, original: Original) -> Result<Relocation> {
        let Some(catalog) = catalog::connect_wherever(self.env(), self.store()).await? else {
            return Err(Kind::Refused.error("only a SQL catalog can be copied with its lake: use `seongbun backup` and `restore`"));
        };
        let Some(from) = place::former_place(&catalog, self.store()).await? else {
            return Ok(Relocation::default());
        };
        let listed = catalog.listed().await?;
        if original == Original::MayBeInUse {
            self.refuse_a_shared_warehouse(&listed, &from).await?;
        }
        let defs: Vec<TableDef> = listed
            .iter()
            .map(|(namespace, name, _)| TableDef::new(namespace, name, Vec::new()))
            .collect();
        let mut moves = Vec::new();
        for (def, table) in defs.iter().zip(&listed) {
            if let Some(to) = self.bring_in(def, table, original).await.context(def)? {
                moves.push(Repoint {
                    def,
                    from: &table.2,
                    to,
                });
            }
        }
        let tables = moves.iter().map(|moved| moved.def.to_string()).collect();
        match catalog.settle(moves).await? {
            Swap::Done => Ok(Relocation {
                from: Some(from),
                tables,
            }),
            Swap::Outrun => {
                Err(Conflict::TableChanged
                    .error("another tool wrote to a table meanwhile: run again"))
            }
        }
    }

    /// Gives the location of the table's new metadata. `None` if it stays where it is.
    async fn bring_in(
        &self,
        def: &TableDef,
        table: &Listed,
        original: Original,
    ) -> Result<Option<String>> {
        let warehouse = &self.env().settings.warehouse;
        let carried = place::carried(self.store(), table).await?;
        let folder = match &carried {
            Some(carried) => carried.to.clone(),
            None if original == Original::Gone || self.is_in_warehouse(table) => return Ok(None),
            None => def.new_location(warehouse),
        };
        let source = Source {
            store: self.store(),
            carried: carried.as_ref(),
        };
        let (_, _, metadata_file) = table;
        let metadata = source.metadata(metadata_file).await?;
        // The table of leases is always ours, so staging lies beside it.
        if def.name == LEASES.name
            && let Some(old) = warehouse_of(metadata.location())
        {
            copy_folder(
                self.store(),
                &Self::staging_in(old),
                &Self::staging_in(warehouse),
            )
            .await?;
        }
        Ok(Some(
            copy_table(source, def, &metadata, &folder).await?.location,
        ))
    }

    fn is_in_warehouse(&self, (_, _, metadata_file): &Listed) -> bool {
        let warehouse = &self.env().settings.warehouse;
        let folder = metadata_file
            .rsplit_once("/metadata/")
            .map(|(folder, _)| folder);
        let its_own = folder.and_then(warehouse_of);
        Store::key_within(warehouse, metadata_file).is_some()
            || its_own.is_some_and(|own| is_same_folder(own, warehouse))
    }

    /// Only the catalog was copied if no table was, and then the warehouse is the original's.
    async fn refuse_a_shared_warehouse(&self, listed: &[Listed], from: &str) -> Result<()> {
        for table in listed {
            if place::carried(self.store(), table).await?.is_some() {
                return Ok(());
            }
        }
        if !listed.iter().any(|table| self.is_in_warehouse(table)) {
            return Ok(());
        }
        let warehouse = &self.env().settings.warehouse;
        Err(Kind::Refused.error(format!(
            "this catalog shares the warehouse {warehouse} with its original, {from}. Set \
             SEONGBUN_WAREHOUSE to a new place, which the tables are then copied to. If the \
             original will never be used again, pass --moved"
        )))
    }
}
