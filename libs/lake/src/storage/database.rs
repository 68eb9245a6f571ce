//! Connections to SQL databases: the catalog's, the ledger's and the collector's.

use std::time::Duration;

use futures::future::BoxFuture;
use seongbun_runtime::settings::Secret;
use seongbun_runtime::{Context, Env, Kind, Result};
use sqlx::any::AnyPoolOptions;
use sqlx::error::BoxDynError;
use sqlx::migrate::{Migration, MigrationSource, MigrationType, Migrator};
use sqlx::{AnyConnection, AnyPool, Connection, Executor};

const MAX_CONNECTIONS: u32 = 4;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Connects to `url`, or else to the SQLite file of this name in the home folder.
pub async fn connect(env: &Env, url: Option<&Secret>, file: &str) -> Result<AnyPool> {
    sqlx::any::install_default_drivers();
    let url = match url {
        Some(url) if url.expose().starts_with("sqlite:") && !url.expose().contains('?') => {
            format!("{}?mode=rwc", url.expose())
        }
        Some(url) => url.expose().to_owned(),
        None => {
            let home = &env.settings.home;
            tokio::fs::create_dir_all(home)
                .await
                .context(home.display())?;
            let path = url::Url::from_file_path(home.join(file))
                .map_err(|()| Kind::Invalid.error("home is not absolute"))?;
            format!("sqlite://{}?mode=rwc", path.path())
        }
    };
    let is_sqlite = url.starts_with("sqlite:");
    let pool = AnyPoolOptions::new()
        .max_connections(MAX_CONNECTIONS)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(!is_sqlite)
        .after_connect(|connection, _| Box::pin(set_up(connection)));
    let error = match pool.connect(&url).await {
        Ok(pool) => return Ok(pool),
        Err(sqlx::Error::PoolTimedOut) => cause_of_failure(&url).await,
        Err(error) => error,
    };
    let hint = if is_sqlite {
        format!(" to {file} (is its disk full, or read-only?)")
    } else {
        String::new()
    };
    Err(error).or_kind(Kind::Unavailable, format!("cannot connect{hint}"))
}

/// The pool tries again when this fails, as it does when two processes turn on WAL at once.
async fn set_up(connection: &mut AnyConnection) -> sqlx::Result<()> {
    if connection.backend_name() == "SQLite" {
        connection
            .execute("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL")
            .await?;
    }
    Ok(())
}

/// A pool that gives up does not say why its tries failed. One more try does.
async fn cause_of_failure(url: &str) -> sqlx::Error {
    let connect = async { set_up(&mut AnyConnection::connect(url).await?).await };
    match tokio::time::timeout(CONNECT_TIMEOUT, connect).await {
        Ok(Err(cause)) => cause,
        Ok(Ok(())) | Err(_) => sqlx::Error::PoolTimedOut,
    }
}

/// A migration. Once it is released, none of its fields may change.
#[derive(Debug)]
pub struct Step {
    pub version: i64,
    pub name: &'static str,
    pub sql: &'static str,
}

#[derive(Debug)]
struct Steps(&'static [Step]);

impl MigrationSource<'static> for Steps {
    fn resolve(self) -> BoxFuture<'static, Result<Vec<Migration>, BoxDynError>> {
        let migration = |step: &Step| {
            let outside_a_transaction = false;
            Migration::new(
                step.version,
                step.name.into(),
                MigrationType::Simple,
                step.sql.into(),
                outside_a_transaction,
            )
        };
        Box::pin(std::future::ready(Ok(self
            .0
            .iter()
            .map(migration)
            .collect())))
    }
}

/// Brings a service's tables up to date. The database may hold those of other services too.
pub async fn migrate(pool: &AnyPool, steps: &'static [Step]) -> Result<()> {
    let mut migrator = Migrator::new(Steps(steps)).await?;
    migrator.set_ignore_missing(true);
    // SQLite has no lock for migrations, so the slower of two processes fails once.
    if migrator.run(pool).await.is_err() {
        migrator.run(pool).await?;
    }
    Ok(())
}
