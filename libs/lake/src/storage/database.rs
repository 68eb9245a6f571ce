//! Connections to SQL databases: the catalog's, the ledger's and the collector's.

use std::time::Duration;

use seongbun_runtime::settings::Secret;
use seongbun_runtime::{Context, Env, Kind, Result};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::Migrator;
use sqlx::{AnyPool, Executor};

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
    let sqlite = url.starts_with("sqlite:");
    let options = AnyPoolOptions::new()
        .max_connections(4)
        .acquire_timeout(Duration::from_secs(10));
    // The pool tries again when this fails, as it does when two processes turn on WAL at once.
    let options = options
        .test_before_acquire(!sqlite)
        .after_connect(move |connection, _| {
            Box::pin(async move {
                if sqlite {
                    connection
                        .execute("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL")
                        .await?;
                }
                Ok(())
            })
        });
    options
        .connect(&url)
        .await
        .or_kind(Kind::Unavailable, "cannot connect")
}

/// Brings a service's tables up to date. The database may hold those of other services too.
pub async fn migrate(pool: &AnyPool, mut migrator: Migrator) -> Result<()> {
    migrator.set_ignore_missing(true);
    // SQLite has no lock for migrations, so the slower of two processes fails once.
    if migrator.run(pool).await.is_err() {
        migrator.run(pool).await?;
    }
    Ok(())
}
