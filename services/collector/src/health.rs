//! `/health`: the last tick, and each source's state. It needs no token, so it shows no URL.

use std::sync::{Arc, PoisonError};

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use seongbun_proto::collector::v1::{Source, State as SourceState};
use serde_json::{Value, json};

use crate::collector::Collector;
use crate::stored::stamp;

pub fn routes(collector: Arc<Collector>) -> Router {
    Router::new()
        .route("/health", get(health))
        .with_state(collector)
}

async fn health(State(collector): State<Arc<Collector>>) -> (StatusCode, Json<Value>) {
    let last_tick = collector
        .last_tick
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .map(stamp);
    match collector.list().await {
        Ok(sources) => {
            let sources: Vec<_> = sources.into_iter().map(state).collect();
            (
                StatusCode::OK,
                Json(json!({ "status": "ok", "last_tick": last_tick, "sources": sources })),
            )
        }
        Err(error) => {
            tracing::warn!(%error, "the sources cannot be read");
            let body = json!({ "status": "error", "last_tick": last_tick, "detail": "the database cannot be read" });
            (StatusCode::SERVICE_UNAVAILABLE, Json(body))
        }
    }
}

fn state(source: Source) -> Value {
    let state = source.state();
    let has_ended = !matches!(state, SourceState::Collecting | SourceState::Abandoned);
    let last = source.last.filter(|_| has_ended).unwrap_or_default();
    let known = |text: String| Some(text).filter(|text| !text.is_empty());
    json!({
        "name": source.name,
        "state": state.word(),
        "is_active": source.is_active,
        "collect_interval_minutes": source.collect_interval_minutes,
        "last_attempt_at": known(source.last_attempt_at),
        "not_before": known(source.not_before),
        "last_status": known(last.status),
        "last_error": known(last.error_message),
        "keywords": last.keywords.len(),
    })
}
