//! The SQL catalog, in the two tables that pyiceberg and Iceberg's JDBC catalog use.

use async_trait::async_trait;
use futures::future::try_join_all;
use iceberg::spec::TableMetadata;
use itertools::Itertools;
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use sqlx::{Any, AnyPool, Executor, Transaction};

use super::contract::{Catalog, Swap, TableUpdates, Version};
use super::metadata_files::MetadataFiles;
use super::retry;
use crate::schema::TableDef;
use crate::storage::{Store, database};

const PROBE: &str = "SELECT 1 FROM iceberg_tables, iceberg_namespace_properties LIMIT 1";
const LIST_TABLES: &str = "
    SELECT table_namespace, table_name, metadata_location FROM iceberg_tables
    WHERE catalog_name = $1 AND metadata_location IS NOT NULL";
const ADD_NAMESPACE: &str = "
    INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
    VALUES ($1, $2, 'exists', 'true') ON CONFLICT DO NOTHING";
const ADD_TABLE: &str = "
    INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)
    VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
const SWAP: &str = "
    UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = $2
    WHERE catalog_name = $3 AND table_namespace = $4 AND table_name = $5
        AND metadata_location = $2";

/// A namespace's property, which tells a catalog that was copied or moved from its original.
const ADD_ADDRESS: &str = "
    INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value)
    VALUES ($1, $2, 'seongbun.catalog-address', $3) ON CONFLICT DO NOTHING";
const READ_ADDRESS: &str = "
    SELECT property_value FROM iceberg_namespace_properties
    WHERE catalog_name = $1 AND property_key = 'seongbun.catalog-address'";
const SET_ADDRESS: &str = "
    UPDATE iceberg_namespace_properties SET property_value = $2
    WHERE catalog_name = $1 AND property_key = 'seongbun.catalog-address'";
const SQLITE_ADDRESS: &str =
    "SELECT CAST(file AS TEXT) FROM pragma_database_list WHERE name = 'main'";
const POSTGRES_ADDRESS: &str = "SELECT 'the database ' || current_database()";

pub struct Sql {
    env: Env,
    files: MetadataFiles,
    pool: AnyPool,
    /// Its file, or the name of its database.
    pub address: String,
}

/// A table's namespace, name and metadata location.
pub type Listed = (String, String, String);

/// Moves a table's pointer, on condition that it is still `from`.
pub struct Repoint<'a> {
    pub def: &'a TableDef,
    pub from: &'a str,
    pub to: String,
}

impl Sql {
    pub async fn connect(env: &Env, store: &Store) -> Result<Self> {
        let pool = database::connect(env, env.settings.catalog.as_ref(), "catalog.db").await?;
        create_schema(&pool).await?;
        let is_sqlite = pool.connect_options().database_url.scheme() == "sqlite";
        let address = if is_sqlite {
            SQLITE_ADDRESS
        } else {
            POSTGRES_ADDRESS
        };
        Ok(Self {
            address: sqlx::query_scalar(address).fetch_one(&pool).await?,
            env: env.clone(),
            files: MetadataFiles::new(store),
            pool,
        })
    }

    fn name(&self) -> &str {
        &self.env.settings.catalog_name
    }

    pub async fn listed(&self) -> Result<Vec<Listed>> {
        retry::reading(|| async {
            let query = sqlx::query_as(LIST_TABLES).bind(self.name());
            query
                .fetch_all(&self.pool)
                .await
                .or_kind(Kind::Unavailable, "cannot read")
        })
        .await
    }

    /// The address that it had when it was first written. `None` in format version 1.
    pub async fn recorded_address(&self) -> Result<Option<String>> {
        let query = sqlx::query_scalar(READ_ADDRESS).bind(self.name());
        Ok(query.fetch_optional(&self.pool).await?)
    }

    /// Moves the pointers and records the present address, in one transaction.
    pub async fn settle(&self, moves: Vec<Repoint<'_>>) -> Result<Swap> {
        let settle = async {
            let mut transaction = self.pool.begin().await?;
            sqlx::query(SET_ADDRESS)
                .bind(self.name())
                .bind(&self.address)
                .execute(&mut *transaction)
                .await?;
            self.point_to(transaction, moves).await
        };
        self.env.write(Target::Catalog, "address", settle).await
    }

    async fn add_address(
        &self,
        transaction: &mut Transaction<'_, Any>,
        def: &TableDef,
    ) -> Result<()> {
        sqlx::query(ADD_ADDRESS)
            .bind(self.name())
            .bind(&def.namespace)
            .bind(&self.address)
            .execute(&mut **transaction)
            .await?;
        Ok(())
    }

    async fn load_one(&self, def: &TableDef, listed: &[Listed]) -> Result<Option<Version>> {
        let found = listed
            .iter()
            .find(|(namespace, name, _)| *namespace == def.namespace && *name == def.name);
        let Some((_, _, location)) = found else {
            return Ok(None);
        };
        let metadata = self.files.read(def, location).await?;
        Ok(Some(Version::new(
            location.clone(),
            metadata,
            self.env.clock.now(),
        )))
    }

    async fn insert(&self, def: &TableDef, location: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query(ADD_NAMESPACE)
            .bind(self.name())
            .bind(&def.namespace)
            .execute(&mut *transaction)
            .await?;
        sqlx::query(ADD_TABLE)
            .bind(self.name())
            .bind(&def.namespace)
            .bind(&def.name)
            .bind(location)
            .execute(&mut *transaction)
            .await?;
        self.add_address(&mut transaction, def).await?;
        Ok(transaction.commit().await?)
    }

    async fn write_next<'a>(&self, table: &'a TableUpdates) -> Result<Repoint<'a>> {
        let location = self.files.write_next(table, table.next_metadata()?).await?;
        Ok(Repoint {
            def: &table.def,
            from: &table.loaded.location,
            to: location,
        })
    }

    async fn point_to(
        &self,
        mut transaction: Transaction<'_, Any>,
        mut moves: Vec<Repoint<'_>>,
    ) -> Result<Swap> {
        // Two transactions that lock rows in one order cannot deadlock.
        moves.sort_by_key(|repoint| &repoint.def.name);
        for repoint in &moves {
            let updated = sqlx::query(SWAP)
                .bind(&repoint.to)
                .bind(repoint.from)
                .bind(self.name())
                .bind(&repoint.def.namespace)
                .bind(&repoint.def.name)
                .execute(&mut *transaction)
                .await?;
            if updated.rows_affected() != 1 {
                transaction.rollback().await?;
                return Ok(Swap::Outrun);
            }
        }
        if let Some(first) = moves.first() {
            self.add_address(&mut transaction, first.def).await?;
        }
        transaction.commit().await?;
        Ok(Swap::Done)
    }
}

/// Looks first, since a user who may only read cannot create tables.
async fn create_schema(pool: &AnyPool) -> Result<()> {
    if pool.execute(PROBE).await.is_ok() {
        return Ok(());
    }
    let created = pool.execute(include_str!("sql_schema.sql")).await;
    if let Err(error) = created {
        // In PostgreSQL two creators can collide, and then the other has made the tables.
        pool.execute(PROBE).await.map_err(|_| error)?;
    }
    Ok(())
}

#[async_trait]
impl Catalog for Sql {
    fn is_atomic(&self) -> bool {
        true
    }

    async fn load(&self, defs: &[&TableDef]) -> Result<Vec<Option<Version>>> {
        let listed = self.listed().await?;
        try_join_all(defs.iter().map(|def| self.load_one(def, &listed))).await
    }

    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()> {
        let location = self.files.write_first(def, metadata).await?;
        self.env
            .write(Target::Catalog, &def.name, self.insert(def, &location))
            .await
    }

    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap> {
        let next = try_join_all(tables.iter().map(|table| self.write_next(table))).await?;
        let names = tables.iter().map(|table| &table.def.name).join(" ");
        let swap = async { self.point_to(self.pool.begin().await?, next).await };
        self.env.write(Target::Catalog, &names, swap).await
    }

    async fn list(&self, namespace: &str) -> Result<Vec<String>> {
        let mut listed = self.listed().await?;
        listed.retain(|(its_namespace, ..)| its_namespace == namespace);
        Ok(listed.into_iter().map(|(_, name, _)| name).collect())
    }

    async fn register(&self, def: &TableDef, version: &Version) -> Result<()> {
        self.env
            .write(
                Target::Catalog,
                &def.name,
                self.insert(def, &version.location),
            )
            .await
    }
}
