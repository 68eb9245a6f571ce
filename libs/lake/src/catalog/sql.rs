//! The SQL catalog, in the two tables that pyiceberg and Iceberg's JDBC catalog use.

use async_trait::async_trait;
use futures::future::{OptionFuture, try_join_all};
use iceberg::spec::TableMetadata;
use seongbun_runtime::{Context, Env, Kind, Result, Target};
use sqlx::{AnyPool, Executor};

use super::{Catalog, Entry, Step};
use crate::file_io::Metadata;
use crate::{TableDef, database};

pub struct Sql {
    env: Env,
    metadata: Metadata,
    pool: AnyPool,
}

impl Sql {
    pub async fn connect(env: &Env, metadata: &Metadata) -> Result<Self> {
        let pool = database::connect(env, env.settings.catalog.as_ref(), "catalog.db").await?;
        // A user who may only read cannot create tables, and two creators can collide in PostgreSQL.
        let exists =
            || pool.execute("SELECT 1 FROM iceberg_tables, iceberg_namespace_properties LIMIT 1");
        if exists().await.is_err()
            && let Err(error) = pool.execute(include_str!("sql_schema.sql")).await
        {
            exists().await.map_err(|_| error)?;
        }
        Ok(Self {
            env: env.clone(),
            metadata: metadata.clone(),
            pool,
        })
    }

    fn name(&self) -> &str {
        &self.env.settings.catalog_name
    }
}

#[async_trait]
impl Catalog for Sql {
    fn is_atomic(&self) -> bool {
        true
    }

    async fn load(&self, defs: &[&'static TableDef]) -> Result<Vec<Option<Entry>>> {
        let all = "SELECT table_namespace, table_name, metadata_location FROM iceberg_tables \
                   WHERE catalog_name = $1 AND metadata_location IS NOT NULL";
        let rows = sqlx::query_as::<_, (String, String, String)>(all)
            .bind(self.name())
            .fetch_all(&self.pool)
            .await;
        let rows = &rows.or_kind(Kind::Unavailable, "cannot read")?;
        try_join_all(defs.iter().map(|def| async move {
            let row = rows
                .iter()
                .find(|(namespace, name, _)| namespace == def.namespace && name == def.name);
            let entry = row.map(|(.., location)| async move {
                let metadata = self.metadata.read(def, location).await?;
                Ok(Entry {
                    location: location.clone(),
                    metadata,
                    record: serde_json::Value::Null,
                })
            });
            OptionFuture::from(entry).await.transpose()
        }))
        .await
    }

    async fn create(&self, def: &'static TableDef, metadata: TableMetadata) -> Result<()> {
        let location = self.metadata.write(def, None, metadata).await?;
        let namespace = "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) \
                         VALUES ($1, $2, 'exists', 'true') ON CONFLICT DO NOTHING";
        let table = "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location) \
                     VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        let insert = async {
            let mut transaction = self.pool.begin().await?;
            sqlx::query(namespace)
                .bind(self.name())
                .bind(def.namespace)
                .execute(&mut *transaction)
                .await?;
            let table = sqlx::query(table)
                .bind(self.name())
                .bind(def.namespace)
                .bind(def.name)
                .bind(&location);
            table.execute(&mut *transaction).await?;
            Ok(transaction.commit().await?)
        };
        self.env.write(Target::Catalog, def.name, insert).await
    }

    async fn swap(&self, steps: &[Step]) -> Result<bool> {
        let locations = try_join_all(
            steps
                .iter()
                .map(|step| async { step.write(step.next_metadata()?).await }),
        )
        .await?;
        let mut swaps: Vec<_> = steps
            .iter()
            .map(|step| &step.table)
            .zip(locations)
            .collect();
        // Two transactions that lock rows in one order cannot deadlock.
        swaps.sort_by_key(|(table, _)| table.def.name);
        let update = "UPDATE iceberg_tables SET metadata_location = $1, previous_metadata_location = $2 \
                      WHERE catalog_name = $3 AND table_namespace = $4 AND table_name = $5 AND metadata_location = $2";
        let swap = async {
            let mut transaction = self.pool.begin().await?;
            for (table, location) in &swaps {
                let update = sqlx::query(update)
                    .bind(location)
                    .bind(&table.entry.location)
                    .bind(self.name());
                let update = update.bind(table.def.namespace).bind(table.def.name);
                if update.execute(&mut *transaction).await?.rows_affected() != 1 {
                    transaction.rollback().await?;
                    return Ok(false);
                }
            }
            transaction.commit().await?;
            Ok(true)
        };
        let names: Vec<_> = steps.iter().map(|step| step.table.def.name).collect();
        self.env
            .write(Target::Catalog, &names.join(" "), swap)
            .await
    }
}
