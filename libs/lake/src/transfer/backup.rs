//! A backup: the tables as of one moment with their history, and the files that go with them.
//!
//! It is a folder that may be moved. `backup.json` is written last, so a backup without it is none.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use seongbun_runtime::{Conflict, Context, Kind, Result};
use serde::{Deserialize, Serialize};
use sqlx::Executor;

use super::folders::{copy_file, copy_folder};
use super::table_copy::{Source, copy_table};
use crate::catalog::place::Carried;
use crate::lake::Lake;
use crate::lease::LEASES;
use crate::read::Table;
use crate::schema::TableDef;
use crate::storage::{Store, database};

const INDEX: &str = "backup.json";
const FORMAT: u32 = 1;
const STAGING: &str = "staging";
/// The SQLite files in the home folder, but for the catalog.
const DATABASES: [&str; 2] = ["ledger.db", "collector.db"];
/// How often it starts over, when maintenance deletes a file that it was about to copy.
const TRIES: u32 = 3;
/// How often the tables are loaded, to see them twice the same.
const LOADS: u32 = 50;

/// A folder of files that belongs with the tables.
pub struct Folder {
    /// Its place in a backup.
    pub name: String,
    pub location: String,
}

#[derive(Serialize, Deserialize)]
pub struct Backup {
    format: u32,
    pub taken_at: DateTime<Utc>,
    /// Where it was written, which is what the locations in its tables start with.
    written_to: String,
    pub tables: Vec<Saved>,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    namespace: String,
    name: String,
    metadata_file: String,
}

impl Lake {
    /// Saves these tables, and all others of their namespaces that one of our writers has claimed.
    /// It takes no lease, and writes nothing to the lake.
    pub async fn back_up(
        &self,
        defs: &[&TableDef],
        folders: &[Folder],
        target: &str,
    ) -> Result<Backup> {
        if !self.store().list(target).await?.is_empty() {
            return Err(Kind::Refused.error(format!("{target} is not empty: give a new folder")));
        }
        let mut tries = 1;
        let backup = loop {
            match self.save(defs, folders, target).await {
                Err(error) if error.kind == Kind::NotFound && tries < TRIES => tries += 1,
                saved => break saved?,
            }
        };
        for name in DATABASES {
            self.save_database(name, target).await.context(name)?;
        }
        self.store()
            .put(
                &format!("{target}/{INDEX}"),
                serde_json::to_vec_pretty(&backup)?,
            )
            .await?;
        Ok(backup)
    }

    /// Copies a backup into this lake, which must not have its tables. It can be repeated.
    pub async fn restore(&self, folders: &[Folder], from: &str) -> Result<Backup> {
        let backup = Backup::read(self.store(), from).await?;
        let carried = Carried {
            from: backup.written_to.clone(),
            to: from.to_owned(),
        };
        let source = Source {
            store: self.store(),
            carried: Some(&carried),
        };
        let mut missing = Vec::new();
        for saved in &backup.tables {
            let def = TableDef::new(&saved.namespace, &saved.name, Vec::new());
            let metadata = source.metadata(&saved.metadata_file).await.context(&def)?;
            match self.load(&def).await? {
                None => missing.push((def, metadata)),
                Some(there)
                    if there.metadata().uuid() == metadata.uuid()
                        && there.metadata().last_updated_ms() == metadata.last_updated_ms() => {}
                Some(_) => {
                    return Err(Kind::Refused.error(format!(
                        "this lake has {def} already: restore into a new home or catalog"
                    )));
                }
            }
        }

        let settings = &self.env().settings;
        let mut copies = Vec::new();
        for (def, metadata) in missing {
            let folder = def.new_location(&settings.warehouse);
            let copy = copy_table(source, &def, &metadata, &folder)
                .await
                .context(&def)?;
            copies.push((def, copy));
        }
        for folder in folders.iter().chain([&self.staging()]) {
            copy_folder(
                self.store(),
                &format!("{from}/{}", folder.name),
                &folder.location,
            )
            .await?;
        }
        for name in DATABASES {
            let saved = format!("{from}/{name}");
            if self.store().size(&saved).await?.is_some() {
                copy_file(
                    self.store(),
                    &saved,
                    &format!("{}/{name}", settings.home.display()),
                )
                .await?;
            }
        }
        for (def, copy) in copies {
            self.catalog()
                .await?
                .register(&def, &copy)
                .await
                .context(&def)?;
        }
        Ok(backup)
    }

    async fn save(&self, defs: &[&TableDef], folders: &[Folder], target: &str) -> Result<Backup> {
        let tables = self.as_of_one_moment(defs).await?;
        let mut backup = Backup {
            format: FORMAT,
            taken_at: self.env().clock.now(),
            written_to: target.to_owned(),
            tables: Vec::new(),
        };
        let source = Source {
            store: self.store(),
            carried: None,
        };
        for table in tables {
            let def = &table.def;
            let folder = format!("{target}/tables/{}/{}", def.namespace, def.name);
            let copy = copy_table(source, def, table.metadata(), &folder)
                .await
                .context(def)?;
            backup.tables.push(Saved {
                namespace: def.namespace.clone(),
                name: def.name.clone(),
                metadata_file: copy.location,
            });
        }
        // A file is there before a table refers to it, so these are copied after the tables.
        for folder in folders.iter().chain([&self.staging()]) {
            copy_folder(
                self.store(),
                &folder.location,
                &format!("{target}/{}", folder.name),
            )
            .await?;
        }
        Ok(backup)
    }

    /// What a crash at some moment would have left, which the next batch knows how to finish.
    async fn as_of_one_moment(&self, defs: &[&TableDef]) -> Result<Vec<Table>> {
        // The leases are renewed all the time, and no other table depends on their moment.
        let versions = |tables: &[Table]| -> Vec<String> {
            let others = tables.iter().filter(|table| table.def.name != LEASES.name);
            others.map(|table| table.version.location.clone()).collect()
        };
        let mut last = self.our_tables(defs).await?;
        if last.is_empty() {
            return Err(
                Kind::Refused.error("this lake has no tables: check its home and its catalog")
            );
        }
        for _ in 0..LOADS {
            let tables = self.our_tables(defs).await?;
            if versions(&tables) == versions(&last) {
                return Ok(tables);
            }
            last = tables;
        }
        Err(Conflict::TableChanged.error("the tables never stood still for a moment: run again"))
    }

    async fn our_tables(&self, defs: &[&TableDef]) -> Result<Vec<Table>> {
        let mut listed = Vec::new();
        for namespace in defs.iter().map(|def| &def.namespace).unique() {
            let names = self
                .catalog()
                .await?
                .list(namespace)
                .await?
                .into_iter()
                .sorted();
            listed.extend(names.map(|name| TableDef::new(namespace, &name, Vec::new())));
        }
        let is_named = |table: &Table| {
            defs.iter()
                .any(|def| def.to_string() == table.def.to_string())
        };
        let tables = self
            .load_each(&Vec::from_iter(&listed))
            .await?
            .into_iter()
            .flatten();
        Ok(tables
            .filter(|table| is_named(table) || table.epoch().is_some())
            .collect())
    }

    /// SQLite copies itself as of one moment, while others write to it.
    async fn save_database(&self, name: &str, target: &str) -> Result<()> {
        if !self.env().settings.home.join(name).exists() {
            return Ok(());
        }
        let scratch = Store::scratch()?;
        let copy = scratch.path().join(name);
        let pool = database::connect(self.env(), None, name).await?;
        pool.execute(sqlx::query("VACUUM INTO $1").bind(copy.display().to_string()))
            .await?;
        pool.close().await;
        self.store()
            .upload(&format!("{target}/{name}"), &copy)
            .await
    }

    fn staging(&self) -> Folder {
        Folder {
            name: STAGING.to_owned(),
            location: Self::staging_in(&self.env().settings.warehouse),
        }
    }
}

impl Backup {
    async fn read(store: &Store, folder: &str) -> Result<Self> {
        let Some(json) = store.find(&format!("{folder}/{INDEX}")).await? else {
            return Err(Kind::NotFound.error(format!(
                "{folder} has no {INDEX}: it is no backup, or one that never finished"
            )));
        };
        let backup: Self = serde_json::from_slice(&json).or_kind(Kind::Invalid, INDEX)?;
        if backup.format > FORMAT {
            return Err(
                Kind::Refused.error("a newer release wrote this backup: restore it with that one")
            );
        }
        Ok(backup)
    }
}
