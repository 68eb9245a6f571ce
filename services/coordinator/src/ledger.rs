//! Attempts with their timings and errors. The lake is the record: losing this loses only those.

use seongbun_lake::database;
use seongbun_proto::coordinator::v1::Summary;
use seongbun_runtime::{BatchDate, Context, Env, Result, Target};
use sqlx::AnyPool;
use tokio::sync::OnceCell;

const MIGRATIONS: &[database::Step] = &[
    database::Step {
        version: 1,
        name: "attempts",
        sql: include_str!("../migrations/0001_attempts.sql"),
    },
    database::Step {
        version: 2,
        name: "arrivals",
        sql: include_str!("../migrations/0002_arrivals.sql"),
    },
];

const SAVE: &str = "
    INSERT INTO seongbun_attempts (id, kind, batch_date, started_at, outcome, summary)
    VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (id) DO UPDATE SET batch_date = $3, outcome = $5, summary = $6";
const NEWEST: &str = "
    SELECT summary FROM seongbun_attempts WHERE $1 IN ('', batch_date)
    ORDER BY started_at DESC LIMIT $2";

const LAST_OF_EACH_BATCH: &str = "
    SELECT summary FROM (
        SELECT summary, started_at,
            row_number() OVER (PARTITION BY kind, batch_date ORDER BY started_at DESC) AS place
        FROM seongbun_attempts
        WHERE kind = 'rollback' OR (kind = 'batch' AND $1 IN ('', batch_date))
    ) AS attempts
    WHERE place = 1 ORDER BY started_at DESC LIMIT $2";
/// Older dates have their states from the lake alone.
const MOST_DATES: u32 = 400;

pub struct Ledger {
    env: Env,
    pool: OnceCell<AnyPool>,
}

impl Ledger {
    pub fn new(env: &Env) -> Self {
        Self {
            env: env.clone(),
            pool: OnceCell::new(),
        }
    }

    pub async fn save(&self, id: &str, summary: &Summary) -> Result<()> {
        let pool = self.pool().await?;
        let query = sqlx::query(SAVE)
            .bind(id)
            .bind(&summary.kind)
            .bind(&summary.batch_date)
            .bind(&summary.started_at)
            .bind(summary.outcome().as_str_name())
            .bind(serde_json::to_string(summary)?);
        let save = async { query.execute(pool).await.context("the ledger") };
        self.env.write(Target::Ledger, &summary.kind, save).await?;
        Ok(())
    }

    /// The attempts of one date, or of all. Newest first.
    pub async fn attempts(&self, date: Option<BatchDate>, limit: u32) -> Result<Vec<Summary>> {
        self.summaries(NEWEST, date, limit).await
    }

    /// The last attempt at the batch of one date, or of each, and the last rollback to each date.
    /// Newest first.
    pub async fn last_of_each_batch(&self, date: Option<BatchDate>) -> Result<Vec<Summary>> {
        self.summaries(LAST_OF_EACH_BATCH, date, MOST_DATES).await
    }

    async fn summaries(
        &self,
        query: &str,
        date: Option<BatchDate>,
        limit: u32,
    ) -> Result<Vec<Summary>> {
        let summaries: Vec<String> = sqlx::query_scalar(query)
            .bind(date.map(|date| date.to_string()).unwrap_or_default())
            .bind(i64::from(limit))
            .fetch_all(self.pool().await?)
            .await
            .context("the ledger")?;
        summaries
            .iter()
            .map(|json| serde_json::from_str(json).context("the ledger"))
            .collect()
    }

    pub async fn pool(&self) -> Result<&AnyPool> {
        self.pool
            .get_or_try_init(|| self.connect())
            .await
            .context("the ledger")
    }

    async fn connect(&self) -> Result<AnyPool> {
        let pool =
            database::connect(&self.env, self.env.settings.ledger.as_ref(), "ledger.db").await?;
        database::migrate(&pool, MIGRATIONS).await?;
        Ok(pool)
    }
}
