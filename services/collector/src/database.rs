//! The three tables, in SQL that SQLite, PostgreSQL and MySQL all take.

use itertools::Itertools;
use seongbun_lake::database;
use seongbun_proto::collector::v1::{Keyword, SetSourceRequest, Snapshot, Source};
use seongbun_runtime::{Context, Env, Kind, Result, Target, count};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyPool, FromRow};
use tokio::sync::OnceCell;

use crate::scrapers;

const MIGRATIONS: &[database::Step] = &[database::Step {
    version: 1001,
    name: "trends",
    sql: include_str!("../migrations/1001_trends.sql"),
}];

pub const SUCCESS: &str = "SUCCESS";
pub const FAILED: &str = "FAILED";
const DOING: &str = "the collector's database";
const SNAPSHOTS: &str = "SELECT id, collected_at, status, error_message, bronze_path, source_updated_at, content_type \
                         FROM trend_snapshots WHERE source_name = ?";

type Text = Option<String>;
type SnapshotRow = (String, String, String, Text, Text, Text, Text);

pub struct Database {
    env: Env,
    pool: OnceCell<AnyPool>,
}

/// A keyword as it was collected.
pub struct Collected {
    pub snapshot_id: String,
    pub source: String,
    pub keyword: String,
    pub rank: i32,
}

/// A snapshot whose keywords are not yet published.
pub struct Pending {
    id: String,
    mark: i32,
    pub collected_at: String,
}

fn bound<'a>(sql: &'a str, texts: &[&'a str]) -> Query<'a, Any, AnyArguments<'a>> {
    texts
        .iter()
        .fold(sqlx::query(sql), |query, text| query.bind(*text))
}

fn snapshot(row: SnapshotRow) -> (Snapshot, String) {
    let id = row.0;
    let collected_at = row.1;
    let status = row.2;
    let [error_message, bronze_path, source_updated_at, content_type] =
        [row.3, row.4, row.5, row.6].map(Option::unwrap_or_default);
    (
        Snapshot {
            id,
            collected_at,
            status,
            error_message,
            bronze_path,
            source_updated_at,
            keywords: Vec::new(),
        },
        content_type,
    )
}

impl Database {
    pub fn new(env: &Env) -> Self {
        Self {
            env: env.clone(),
            pool: OnceCell::new(),
        }
    }

    async fn pool(&self) -> Result<&AnyPool> {
        let connect = || async {
            let pool = database::connect(
                &self.env,
                self.env.settings.collector.database.as_ref(),
                "collector.db",
            )
            .await?;
            database::migrate(&pool, MIGRATIONS).await?;
            let names: Vec<String> = sqlx::query_scalar("SELECT name FROM trend_sources")
                .fetch_all(&pool)
                .await?;
            for source in scrapers::registered().filter(|source| !names.contains(&source.name)) {
                self.insert(&pool, &source).await?;
            }
            Result::<_>::Ok(pool)
        };
        self.pool.get_or_try_init(connect).await.context(DOING)
    }

    /// MySQL marks parameters with `?`, and the others number them.
    fn dialect(&self, sql: &str) -> String {
        let url = self
            .env
            .settings
            .collector
            .database
            .as_ref()
            .map_or("", |url| url.expose());
        if url.starts_with("mysql") || url.starts_with("mariadb") {
            return sql.into();
        }
        sql.split('?')
            .enumerate()
            .map(|(place, part)| {
                if place == 0 {
                    part.into()
                } else {
                    format!("${place}{part}")
                }
            })
            .collect()
    }

    async fn rows<T: for<'r> FromRow<'r, AnyRow>>(
        &self,
        sql: &str,
        texts: &[&str],
    ) -> Result<Vec<T>> {
        let rows = bound(&self.dialect(sql), texts)
            .fetch_all(self.pool().await?)
            .await
            .context(DOING)?;
        rows.iter()
            .map(|row| T::from_row(row).context(DOING))
            .collect()
    }

    /// Says whether it found a row.
    async fn update(&self, sql: &str, texts: &[&str]) -> Result<bool> {
        Ok(bound(&self.dialect(sql), texts)
            .execute(self.pool().await?)
            .await
            .context(DOING)?
            .rows_affected()
            > 0)
    }

    /// False when the name is taken.
    async fn insert(&self, pool: &AnyPool, source: &Source) -> Result<bool> {
        let active = source.is_active;
        let minutes = source.collect_interval_minutes;
        let options = serde_json::to_string(&source.options)?;
        let sql = self.dialect(&format!(
            "INSERT INTO trend_sources (name, kind, url, options, is_active, collect_interval_minutes) \
             VALUES (?, ?, ?, ?, {active}, {minutes})"
        ));
        match bound(&sql, &[&source.name, &source.kind, &source.url, &options])
            .execute(pool)
            .await
        {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(false),
            other => other.map(|_| true).context(DOING),
        }
    }

    pub async fn add(&self, source: &Source) -> Result<bool> {
        self.insert(self.pool().await?, source).await
    }

    /// Writes only the fields that the request has, from the source as it is to be.
    pub async fn set(&self, request: &SetSourceRequest, source: &Source) -> Result<()> {
        let options = (!request.options.is_empty())
            .then(|| serde_json::to_string(&source.options))
            .transpose()?;
        let texts = [
            ("kind", &request.kind),
            ("url", &request.url),
            ("options", &options),
        ];
        let (mut changes, mut values): (Vec<_>, Vec<_>) = texts
            .into_iter()
            .filter_map(|(column, text)| Some((format!("{column} = ?"), text.as_deref()?)))
            .unzip();
        changes.extend(
            request
                .is_active
                .map(|active| format!("is_active = {active}")),
        );
        changes.extend(
            request
                .collect_interval_minutes
                .map(|minutes| format!("collect_interval_minutes = {minutes}")),
        );
        values.push(&source.name);
        if !changes.is_empty() {
            self.update(
                &format!(
                    "UPDATE trend_sources SET {} WHERE name = ?",
                    changes.join(", ")
                ),
                &values,
            )
            .await?;
        }
        Ok(())
    }

    /// Options that are not a JSON object of texts are read as none, which the scraper then
    /// reports.
    pub async fn sources(&self) -> Result<Vec<Source>> {
        let sql = "SELECT name, kind, url, options, CASE WHEN is_active THEN 1 ELSE 0 END, \
                   CASE WHEN collect_interval_minutes > 1 THEN collect_interval_minutes ELSE 1 END, \
                   last_attempt_at, not_before FROM trend_sources ORDER BY name";
        let source = |(name, kind, url, options, active, minutes, last, held): (
            _,
            _,
            _,
            String,
            i32,
            i64,
            Text,
            Text,
        )| Source {
            options: serde_json::from_str(&options).unwrap_or_default(),
            is_active: active == 1,
            collect_interval_minutes: count(minutes),
            last_attempt_at: last.unwrap_or_default(),
            not_before: held.unwrap_or_default(),
            name,
            kind,
            url,
            ..Source::default()
        };
        Ok(self.rows(sql, &[]).await?.into_iter().map(source).collect())
    }

    pub async fn source(&self, name: &str) -> Result<Source> {
        let sources = self.sources().await?;
        let known = || sources.iter().map(|source| &source.name).join(", ");
        let found = sources.iter().find(|source| source.name == name).cloned();
        found.ok_or_else(|| {
            Kind::NotFound.error(format!(
                "there is no source {name:?}. The sources are: {}",
                known()
            ))
        })
    }

    /// Of all who read the same last attempt, one gets the turn.
    pub async fn claim_turn(&self, source: &Source, now: &str) -> Result<bool> {
        let sql = "UPDATE trend_sources SET last_attempt_at = ? WHERE name = ? AND COALESCE(last_attempt_at, '') = ?";
        self.update(sql, &[now, &source.name, &source.last_attempt_at])
            .await
    }

    pub async fn hold(&self, name: &str, until: &str) -> Result<()> {
        self.update(
            "UPDATE trend_sources SET not_before = ? WHERE name = ?",
            &[until, name],
        )
        .await
        .map(drop)
    }

    /// One transaction, which takes the place of an earlier one for the same id.
    pub async fn store(&self, source: &str, snapshot: &Snapshot, content_type: &str) -> Result<()> {
        let Snapshot {
            id,
            collected_at,
            status,
            error_message,
            bronze_path,
            source_updated_at,
            keywords,
        } = snapshot;
        let mark = if keywords.is_empty() {
            0
        } else {
            (uuid::Uuid::new_v4().as_fields().0 >> 1).max(1)
        };
        let insert = format!(
            "INSERT INTO trend_snapshots (id, source_name, collected_at, status, error_message, bronze_path, content_type, \
             source_updated_at, pending) VALUES (?, ?, ?, ?, NULLIF(?, ''), NULLIF(?, ''), NULLIF(?, ''), NULLIF(?, ''), {mark})"
        );
        let add_keyword = self.dialect("INSERT INTO trend_keywords (snapshot_id, keyword, status, place, keyword_rank) VALUES (?, ?, NULLIF(?, ''), ?, ?)");
        let store = async {
            let mut transaction = self.pool().await?.begin().await?;
            bound(
                &self.dialect("DELETE FROM trend_snapshots WHERE id = ?"),
                &[id],
            )
            .execute(&mut *transaction)
            .await?;
            let texts = [
                id,
                source,
                collected_at,
                status,
                error_message,
                bronze_path,
                content_type,
                source_updated_at,
            ];
            bound(&self.dialect(&insert), &texts)
                .execute(&mut *transaction)
                .await?;
            for (
                Keyword {
                    keyword,
                    rank,
                    status,
                },
                place,
            ) in keywords.iter().zip(1i32..)
            {
                bound(&add_keyword, &[id, keyword, status])
                    .bind(place)
                    .bind(i64::from(*rank))
                    .execute(&mut *transaction)
                    .await?;
            }
            Ok(transaction.commit().await?)
        };
        self.env
            .write(Target::Ledger, "trend_snapshots", store)
            .await
            .context(DOING)
    }

    pub async fn newest(&self, source: &str) -> Result<Option<Snapshot>> {
        let rows = self
            .rows(
                &format!("{SNAPSHOTS} ORDER BY collected_at DESC LIMIT 1"),
                &[source],
            )
            .await?;
        let Some((newest, _)) = rows.into_iter().next().map(snapshot) else {
            return Ok(None);
        };
        let sql = "SELECT keyword, keyword_rank, status FROM trend_keywords WHERE snapshot_id = ? ORDER BY place";
        let keyword = |(keyword, rank, status): (_, i32, Text)| Keyword {
            keyword,
            rank: count(rank),
            status: status.unwrap_or_default(),
        };
        Ok(Some(Snapshot {
            keywords: self
                .rows(sql, &[&newest.id])
                .await?
                .into_iter()
                .map(keyword)
                .collect(),
            ..newest
        }))
    }

    /// The snapshots whose pages were kept, each with its page's content type.
    pub async fn kept(&self, source: &str) -> Result<Vec<(Snapshot, String)>> {
        let rows = self
            .rows(
                &format!("{SNAPSHOTS} AND bronze_path IS NOT NULL ORDER BY collected_at"),
                &[source],
            )
            .await?;
        Ok(rows.into_iter().map(snapshot).collect())
    }

    pub async fn pending(&self) -> Result<Vec<Pending>> {
        let rows = self
            .rows(
                "SELECT id, pending, collected_at FROM trend_snapshots WHERE pending > 0",
                &[],
            )
            .await?;
        Ok(rows
            .into_iter()
            .map(|(id, mark, collected_at)| Pending {
                id,
                mark,
                collected_at,
            })
            .collect())
    }

    /// A snapshot that was rewritten since it was read stays pending.
    pub async fn published(&self, Pending { id, mark, .. }: &Pending) -> Result<()> {
        self.update(
            &format!("UPDATE trend_snapshots SET pending = 0 WHERE id = ? AND pending = {mark}"),
            &[id],
        )
        .await
        .map(drop)
    }

    /// From the first time, up to the second.
    pub async fn keywords_between(&self, from: &str, until: &str) -> Result<Vec<Collected>> {
        let sql = "SELECT id, source_name, keyword, keyword_rank FROM trend_snapshots JOIN trend_keywords ON snapshot_id = id \
                   WHERE collected_at >= ? AND collected_at < ? ORDER BY collected_at, id, place";
        let rows = self.rows(sql, &[from, until]).await?.into_iter();
        Ok(rows
            .map(|(snapshot_id, source, keyword, rank)| Collected {
                snapshot_id,
                source,
                keyword,
                rank,
            })
            .collect())
    }
}
