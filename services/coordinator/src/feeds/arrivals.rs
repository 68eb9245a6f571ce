//! Every file that arrives, and what became of it. It is kept in the ledger, so that a repeat or a
//! refusal still writes nothing to the lake.

use chrono::SecondsFormat;
use seongbun_feed::Feed;
use seongbun_proto::coordinator::v1::{Arrival, Fate};
use seongbun_proto::ingest_gate::v1::{FeedFile, Load};
use seongbun_runtime::{Context, Kind, Result};

use crate::coordinator::Coordinator;

/// A month of an hourly feed, a few times over.
const MOST_READ: i64 = 3000;

const SAVE: &str = "
    INSERT INTO seongbun_feed_arrivals (id, feed, arrived_at, arrival) VALUES ($1, $2, $3, $4)";
const NEWEST: &str = "
    SELECT arrival FROM seongbun_feed_arrivals WHERE feed = $1 ORDER BY arrived_at DESC LIMIT $2";

pub async fn record(
    coordinator: &Coordinator,
    feed: &Feed,
    file_name: String,
    result: &Result<FeedFile>,
) -> Result<()> {
    let period = feed.file.period_of(&file_name);
    let mut arrival = Arrival {
        arrived_at: coordinator
            .now()
            .to_rfc3339_opts(SecondsFormat::Micros, true),
        batch_id: period.map(|period| period.to_string()).unwrap_or_default(),
        file_name,
        ..Arrival::default()
    };
    let fate = match result {
        Ok(file) => {
            arrival.rows = file.rows;
            arrival.cause = file.warnings.join("; ");
            match file.load() {
                Load::Skipped => Fate::Repeated,
                Load::Replaced => Fate::Replaced,
                Load::Loaded | Load::Unspecified => Fate::Loaded,
            }
        }
        Err(error) => {
            arrival.cause = error.message.clone();
            let is_loaded = async || {
                let logged = feed.logged(&coordinator.lake).await.unwrap_or_default();
                period.is_some_and(|period| logged.contains_key(&period))
            };
            match error.kind {
                Kind::Refused if is_loaded().await => Fate::InConflict,
                Kind::Refused | Kind::Invalid | Kind::TooLarge => Fate::Refused,
                _ => Fate::Failed,
            }
        }
    };
    arrival.set_fate(fate);
    let query = sqlx::query(SAVE)
        .bind(uuid::Uuid::new_v4().to_string())
        .bind(&feed.name)
        .bind(&arrival.arrived_at)
        .bind(serde_json::to_string(&arrival)?);
    query
        .execute(coordinator.ledger.pool().await?)
        .await
        .context("the ledger")?;
    Ok(())
}

/// Newest first.
pub async fn of(coordinator: &Coordinator, feed: &Feed) -> Result<Vec<Arrival>> {
    let query = sqlx::query_scalar(NEWEST).bind(&feed.name).bind(MOST_READ);
    let rows: Vec<String> = query
        .fetch_all(coordinator.ledger.pool().await?)
        .await
        .context("the ledger")?;
    let parse = |json: &String| serde_json::from_str(json).context("the ledger");
    rows.iter().map(parse).collect()
}
