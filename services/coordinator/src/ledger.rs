//! Attempts with their timings and errors. The lake is the record: losing this loses only those.

use seongbun_lake::database;
use seongbun_proto::coordinator::v1::Summary;
use seongbun_runtime::{Context, Env, Result, Target};
use sqlx::AnyPool;
use tokio::sync::OnceCell;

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

    async fn pool(&self) -> Result<&AnyPool> {
        let connect = || async {
            let pool = database::connect(&self.env, self.env.settings.ledger.as_ref(), "ledger.db")
                .await?;
            database::migrate(&pool, sqlx::migrate!()).await?;
            Result::<_>::Ok(pool)
        };
        self.pool
            .get_or_try_init(connect)
            .await
            .context("the ledger")
    }

    pub async fn save(&self, id: &str, summary: &Summary) -> Result<()> {
        let upsert = "INSERT INTO seongbun_attempts (id, kind, batch_date, started_at, outcome, summary) \
                      VALUES ($1, $2, $3, $4, $5, $6) \
                      ON CONFLICT (id) DO UPDATE SET batch_date = $3, outcome = $5, summary = $6";
        let query = sqlx::query(upsert)
            .bind(id)
            .bind(&summary.kind)
            .bind(&summary.batch_date)
            .bind(&summary.started_at);
        let query = query
            .bind(summary.outcome().as_str_name())
            .bind(serde_json::to_string(summary)?);
        let pool = self.pool().await?;
        self.env
            .write(Target::Ledger, &summary.kind, async {
                query.execute(pool).await.map(drop).context("the ledger")
            })
            .await
    }

    /// Newest first. An empty date matches all.
    pub async fn attempts(&self, date: &str, limit: u32) -> Result<Vec<Summary>> {
        let select = "SELECT summary FROM seongbun_attempts WHERE $1 IN ('', batch_date) ORDER BY started_at DESC LIMIT $2";
        let rows = sqlx::query_scalar::<_, String>(select)
            .bind(date)
            .bind(i64::from(limit))
            .fetch_all(self.pool().await?)
            .await;
        rows.context("the ledger")?
            .iter()
            .map(|json| serde_json::from_str(json).context("the ledger"))
            .collect()
    }
}
