//! The lake: loads and creates tables. To commit to them, take a handle from `fence`.

use std::collections::HashMap;
use std::sync::Arc;

use seongbun_runtime::{Context, Env, Epoch, Kind, Result};
use tokio::sync::OnceCell;

use crate::catalog::{self, Catalog};
use crate::read::{EPOCH_PROPERTY, Filter, Table};
use crate::schema::{Row, TableDef};
use crate::storage::Store;
use crate::write::{Change, Committer};

/// The tables of one catalog, and the storage under them. Clones share their connections.
#[derive(Clone)]
pub struct Lake {
    env: Env,
    store: Store,
    catalog: Arc<OnceCell<Box<dyn Catalog>>>,
}

impl Lake {
    /// Connects on first use, so that a service starts while its catalog is down.
    pub fn new(env: &Env) -> Self {
        Self {
            env: env.clone(),
            store: Store::new(env),
            catalog: Arc::default(),
        }
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    /// Whether a catalog is named, or the home folder has one. Asking creates nothing.
    pub fn exists(&self) -> bool {
        let settings = &self.env.settings;
        settings.catalog.is_some() || settings.home.join("catalog.db").exists()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// `None` when the table does not exist.
    pub async fn load(&self, def: &TableDef) -> Result<Option<Table>> {
        let [table] = self.load_all([def]).await?;
        Ok(table)
    }

    /// On a SQL catalog, the tables are all as of one moment.
    pub async fn load_each(&self, defs: &[&TableDef]) -> Result<Vec<Option<Table>>> {
        let versions = self
            .catalog()
            .await?
            .load(defs)
            .await
            .context("the catalog")?;
        let pairs = defs.iter().zip(versions);
        Ok(pairs
            .map(|(def, version)| Some(Table::new(&self.store, def, version?)))
            .collect())
    }

    /// [`Self::load_each`], as an array that a pattern can take apart.
    pub async fn load_all<const N: usize>(
        &self,
        defs: [&TableDef; N],
    ) -> Result<[Option<Table>; N]> {
        let mut tables = self.load_each(&defs).await?.into_iter();
        Ok(std::array::from_fn(|_| tables.next().flatten()))
    }

    /// Loads a table that must exist.
    pub async fn require(&self, def: &TableDef) -> Result<Table> {
        let table = self.load(def).await?;
        table
            .ok_or_else(|| Kind::NotFound.error(format!("{def} does not exist: run a batch first")))
    }

    /// Loads a table, after creating it or adding the columns that it lacks.
    pub async fn ensure(&self, def: &TableDef) -> Result<Table> {
        let table = self.load_or_create(def, None).await?;
        if table.missing_columns().is_empty() {
            return Ok(table);
        }
        // An optional column disturbs no other writer, so adding one needs no lease.
        let add_columns = Change::to(def).adding_missing_columns();
        self.committer(None).await?.commit(&[add_columns]).await?;
        self.require(def).await
    }

    /// Every row of a small table. One that does not exist has none.
    pub async fn rows<R: Row>(&self, def: &TableDef) -> Result<Vec<R>> {
        self.rows_where(def, Filter::default()).await
    }

    pub async fn rows_where<R: Row>(&self, def: &TableDef, filter: Filter) -> Result<Vec<R>> {
        match self.load(def).await? {
            Some(table) => table.scan().only(filter).rows().await,
            None => Ok(Vec::new()),
        }
    }

    /// A table that does not exist has no rows.
    pub async fn count(&self, def: &TableDef, filter: Filter) -> Result<u64> {
        match self.load(def).await? {
            Some(table) => table.scan().only(filter).count().await,
            None => Ok(0),
        }
    }

    /// The location of a staged file. Names come from requests, so none may leave the folder.
    pub fn staged(&self, name: &str) -> Result<String> {
        if !name.split('/').all(is_plain_name) {
            return Err(Kind::Invalid.error(format!("{name:?} is not the name of a staged file")));
        }
        Ok(format!(
            "{}/{name}",
            Self::staging_in(&self.env.settings.warehouse)
        ))
    }

    pub(crate) fn staging_in(warehouse: &str) -> String {
        format!("{warehouse}/_seongbun")
    }

    /// A table that this creates is claimed for `epoch` from the start.
    pub(crate) async fn load_or_create(
        &self,
        def: &TableDef,
        epoch: Option<Epoch>,
    ) -> Result<Table> {
        if let Some(table) = self.load(def).await? {
            return Ok(table);
        }
        let stamp = epoch.map(|epoch| (EPOCH_PROPERTY.to_owned(), epoch.to_string()));
        let metadata = def.new_metadata(&self.env.settings.warehouse, HashMap::from_iter(stamp))?;
        let created = self.catalog().await?.create(def, metadata).await;
        // After an error, another process may have won the race, or our own reply may be lost.
        if let Some(table) = self.load(def).await? {
            return Ok(table);
        }
        created.context(format!("creating {def}"))?;
        Err(Kind::Internal.error(format!("creating {def}: the catalog lost it")))
    }

    pub(crate) async fn committer(&self, fence: Option<Epoch>) -> Result<Committer<'_>> {
        Ok(Committer {
            catalog: self.catalog().await?,
            store: &self.store,
            fence,
        })
    }

    pub(crate) async fn catalog(&self) -> Result<&dyn Catalog> {
        let connect = || catalog::connect(&self.env, &self.store);
        let catalog = self
            .catalog
            .get_or_try_init(connect)
            .await
            .context("the catalog")?;
        Ok(catalog.as_ref())
    }
}

fn is_plain_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_plain)
}
