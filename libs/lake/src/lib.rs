//! Iceberg tables over `object_store`: definitions, catalogs, scans, fenced commits, maintenance.

mod catalog;
mod column;
mod commit;
pub mod database;
mod duck;
mod file_io;
mod filter;
pub mod lease;
mod maintain;
mod micros;
mod overwrite;
pub mod record;
#[doc(hidden)]
pub mod row;
mod scan;
pub mod schema;
mod store;
mod table;
pub mod tables;
mod twin;
mod writer;

use std::sync::Arc;

pub use commit::{Change, Remove};
pub use duck::{Described, Duck, identifier, quoted};
pub use filter::Filter;
use futures::future::try_join_all;
pub use iceberg::spec::DataFile;
pub use micros::Micros;
pub use row::Row;
pub use scan::{Files, Scan};
pub use schema::TableDef;
use seongbun_proto::common::v1::RollbackResponse;
use seongbun_runtime::{Context, Env, Epoch, Kind, Result, count};
pub use store::{Local, Object, Store};
pub use table::Table;
use tokio::sync::OnceCell;
pub use writer::Writer;

use crate::catalog::Catalog;
use crate::file_io::Metadata;

/// The tables of one catalog, and the storage under them. Clones share their connections.
#[derive(Clone)]
pub struct Lake {
    env: Env,
    store: Store,
    metadata: Metadata,
    catalog: Arc<OnceCell<Box<dyn Catalog>>>,
}

impl Lake {
    /// Connects on first use, so that a service starts while its catalog is down.
    pub fn new(env: &Env) -> Self {
        let store = Store::new(env);
        Self {
            env: env.clone(),
            metadata: Metadata::new(&store),
            store,
            catalog: Arc::default(),
        }
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    async fn catalog(&self) -> Result<&dyn Catalog> {
        let connect = || catalog::connect(&self.env, &self.store, &self.metadata);
        Ok(self
            .catalog
            .get_or_try_init(connect)
            .await
            .context("the catalog")?
            .as_ref())
    }

    /// `None` when the table does not exist.
    pub async fn load(&self, def: &'static TableDef) -> Result<Option<Table>> {
        Ok(self.load_each(&[def]).await?.pop().flatten())
    }

    /// On a SQL catalog, the tables are all as of one moment.
    pub async fn load_each(&self, defs: &[&'static TableDef]) -> Result<Vec<Option<Table>>> {
        let entries = self
            .catalog()
            .await?
            .load(defs)
            .await
            .context("the catalog")?;
        Ok(defs
            .iter()
            .zip(entries)
            .map(|(def, entry)| Some(Table::new(self, def, entry?)))
            .collect())
    }

    /// [`Self::load_each`], for taking apart.
    pub async fn load_all<const N: usize>(
        &self,
        defs: [&'static TableDef; N],
    ) -> Result<[Option<Table>; N]> {
        let mut tables = self.load_each(&defs).await?.into_iter();
        Ok(std::array::from_fn(|_| tables.next().flatten()))
    }

    /// Loads a table that must exist.
    pub async fn require(&self, def: &'static TableDef) -> Result<Table> {
        self.load(def)
            .await?
            .ok_or_else(|| Kind::NotFound.error(format!("{def} does not exist: run a batch first")))
    }

    /// Loads a table, after creating it or adding the columns that it lacks.
    pub async fn ensure(&self, def: &'static TableDef) -> Result<Table> {
        let table = self.load_or_create(def, None).await?;
        if table.missing_columns().is_empty() {
            return Ok(table);
        }
        self.commit(None, vec![Change::to(def).evolving()]).await?;
        self.require(def).await
    }

    /// Ensures the tables, and stamps an epoch on them: no commit under an older one lands after this.
    pub async fn claim(&self, defs: &[&'static TableDef], epoch: Epoch) -> Result<()> {
        let tables =
            try_join_all(defs.iter().map(|def| self.load_or_create(def, Some(epoch)))).await?;
        let stale = tables
            .iter()
            .filter(|table| table.epoch() != epoch.get() || !table.missing_columns().is_empty());
        self.commit(
            Some(epoch),
            stale
                .map(|table| Change::to(table.def).evolving())
                .collect(),
        )
        .await
    }

    async fn load_or_create(&self, def: &'static TableDef, epoch: Option<Epoch>) -> Result<Table> {
        if let Some(table) = self.load(def).await? {
            return Ok(table);
        }
        let metadata = def.new_metadata(&self.env.settings.warehouse, epoch)?;
        let created = self.catalog().await?.create(def, metadata).await;
        // Another process may have won the race, or our own reply may have been lost.
        match self.load(def).await? {
            Some(table) => Ok(table),
            None => created
                .and(Err(Kind::Internal.error("the catalog lost it")))
                .context(format!("creating {def}")),
        }
    }

    /// Every row of a small table. One that does not exist has none.
    pub async fn rows<R: Row>(&self, def: &'static TableDef) -> Result<Vec<R>> {
        self.rows_where(def, Filter::default()).await
    }

    pub async fn rows_where<R: Row>(
        &self,
        def: &'static TableDef,
        filter: Filter,
    ) -> Result<Vec<R>> {
        match self.load(def).await? {
            Some(table) => table.scan().only(filter).rows().await,
            None => Ok(Vec::new()),
        }
    }

    /// For a rollback: counts the matching rows, and gives the change that removes them if there are any.
    pub async fn removal(
        &self,
        def: &'static TableDef,
        filter: Filter,
        tally: &mut RollbackResponse,
    ) -> Result<Option<Change>> {
        let rows = self.count(def, filter.clone()).await?;
        tally.rows_removed.insert(def.name.into(), count(rows));
        Ok((rows > 0).then(|| Change::rows(def, Remove::Where(filter), Vec::new())))
    }

    /// A table that does not exist has no rows.
    pub async fn count(&self, def: &'static TableDef, filter: Filter) -> Result<u64> {
        match self.load(def).await? {
            Some(table) => table.scan().only(filter).count().await,
            None => Ok(0),
        }
    }

    /// The location of a staged file. Names come from requests, so none may leave the folder.
    pub fn staged(&self, name: &str) -> Result<String> {
        let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if name
            .split('/')
            .any(|part| part.is_empty() || part.starts_with('.') || !part.chars().all(plain))
        {
            return Err(Kind::Invalid.error(format!("{name:?} is not the name of a staged file")));
        }
        Ok(format!("{}/_seongbun/{name}", self.env.settings.warehouse))
    }
}
