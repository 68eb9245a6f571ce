//! The SQL catalog, in the two tables that pyiceberg and Iceberg's JDBC catalog use.

use async_trait::async_trait;
use futures::future::try_join_all;
use iceberg::spec::TableMetadata;
use itertools::Itertools;
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use sqlx::{AnyPool, Executor};

use super::contract::{Catalog, Swap, TableUpdates, Version};
use super::metadata_files::MetadataFiles;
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

pub struct Sql {
    env: Env,
    files: MetadataFiles,
    pool: AnyPool,
}

/// A table's namespace, name and metadata location.
type Listed = (String, String, String);

impl Sql {
    pub async fn connect(env: &Env, store: &Store) -> Result<Self> {
        let pool = database::connect(env, env.settings.catalog.as_ref(), "catalog.db").await?;
        create_schema(&pool).await?;
        Ok(Self {
            env: env.clone(),
            files: MetadataFiles::new(store),
            pool,
        })
    }

    fn name(&self) -> &str {
        &self.env.settings.catalog_name
    }

    async fn load_one(&self, def: &TableDef, listed: &[Listed]) -> Result<Option<Version>> {
        let found = listed
            .iter()
            .find(|(namespace, name, _)| *namespace == def.namespace && *name == def.name);
        let Some((_, _, location)) = found else {
            return Ok(None);
        };
        let metadata = self.files.read(def, location).await?;
        Ok(Some(Version::new(location.clone(), metadata)))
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
        Ok(transaction.commit().await?)
    }

    /// Gives the table with the location of its next metadata file.
    async fn write_next<'a>(&self, table: &'a TableUpdates) -> Result<(&'a TableUpdates, String)> {
        let previous = Some(table.loaded.location.as_str());
        let location = self
            .files
            .write(&table.def, previous, table.next_metadata()?)
            .await?;
        Ok((table, location))
    }

    async fn point_to(&self, mut next: Vec<(&TableUpdates, String)>) -> Result<Swap> {
        // Two transactions that lock rows in one order cannot deadlock.
        next.sort_by_key(|(table, _)| &table.def.name);
        let mut transaction = self.pool.begin().await?;
        for (table, location) in next {
            let updated = sqlx::query(SWAP)
                .bind(location)
                .bind(&table.loaded.location)
                .bind(self.name())
                .bind(&table.def.namespace)
                .bind(&table.def.name)
                .execute(&mut *transaction)
                .await?;
            if updated.rows_affected() != 1 {
                transaction.rollback().await?;
                return Ok(Swap::Outrun);
            }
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
        let listed: Vec<Listed> = sqlx::query_as(LIST_TABLES)
            .bind(self.name())
            .fetch_all(&self.pool)
            .await
            .or_kind(Kind::Unavailable, "cannot read")?;
        try_join_all(defs.iter().map(|def| self.load_one(def, &listed))).await
    }

    async fn create(&self, def: &TableDef, metadata: TableMetadata) -> Result<()> {
        let location = self.files.write(def, None, metadata).await?;
        self.env
            .write(Target::Catalog, &def.name, self.insert(def, &location))
            .await
    }

    async fn swap(&self, tables: &[TableUpdates]) -> Result<Swap> {
        let next = try_join_all(tables.iter().map(|table| self.write_next(table))).await?;
        let names = tables.iter().map(|table| &table.def.name).join(" ");
        self.env
            .write(Target::Catalog, &names, self.point_to(next))
            .await
    }
}
