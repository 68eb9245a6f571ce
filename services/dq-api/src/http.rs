//! The HTTP routes. Each is an RPC of `QualityService`, with its request in the query string.

use std::collections::BTreeMap;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use seongbun_proto::dq_api::v1::quality_service_server::QualityService;
use seongbun_proto::normalizer::v1::{NormalizeRequest, NormalizeResponse};
use seongbun_runtime::{Context, Kind, Result};
use seongbun_tables::DQ_METRICS;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::openapi;
use crate::service::Service;

type Parameters = Result<Query<BTreeMap<String, String>>, QueryRejection>;

macro_rules! routes {
    ($($path:literal => $rpc:literal $method:ident,)*) => {
        /// Each route with its RPC.
        const ROUTES: &[(&str, &str)] = &[$(($path, $rpc),)*];

        fn quality_routes() -> Router<Service> {
            Router::new()$(.route($path, get(async |State(service): State<Service>, parameters: Parameters| {
                let reply = service.$method(tonic::Request::new(request(parameters)?)).await?.into_inner();
                Result::<_>::Ok(Json(openapi::shaped($rpc, serde_json::to_value(reply)?)))
            })))*
        }
    };
}

routes! {
    "/dq/latest" => "GetLatest" get_latest,
    "/dq/series" => "GetSeries" get_series,
    "/dq/rows" => "ListRows" list_rows,
    "/dq/freshness" => "GetFreshness" get_freshness,
    "/dq/pipeline-lag" => "GetPipelineLag" get_pipeline_lag,
    "/dq/error-types" => "GetErrorTypes" get_error_types,
    "/dq/batches" => "ListBatches" list_batches,
    "/dq/batch" => "GetBatch" get_batch,
    "/dq/products" => "ListProducts" list_products,
    "/dq/rejections" => "ListRejections" list_rejections,
    "/dq/changes" => "ListChanges" list_changes,
    "/dq/unknown-pieces" => "ListUnknownPieces" list_unknown_pieces,
    "/dq/product-history" => "GetProductHistory" get_product_history,
    "/dq/feeds" => "ListFeeds" list_feeds,
    "/dq/sources" => "ListSources" list_sources,
    "/dq/trends" => "ListTrends" list_trends,
    "/dq/explain" => "Explain" explain,
}

pub fn routes(service: Service) -> Router {
    quality_routes()
        .route("/health", get(health))
        .route(
            "/openapi.json",
            get(async || Json(openapi::document(ROUTES))),
        )
        .route("/dq/normalize", post(normalize))
        .with_state(service)
}

/// A message's JSON takes numbers as text, which is what a query string has.
fn request<T: DeserializeOwned>(parameters: Parameters) -> Result<T> {
    let Query(parameters) = parameters.or_kind(Kind::Invalid, "the query string")?;
    let mut fields = Map::new();
    for (name, text) in parameters.into_iter().filter(|(_, text)| !text.is_empty()) {
        serde_json::from_value::<T>(json!({ &name: text })).or_kind(Kind::Invalid, &name)?;
        fields.insert(name, text.into());
    }
    serde_json::from_value(fields.into()).or_kind(Kind::Invalid, "the query string")
}

/// It needs no token, so the cause of a failure goes to the log.
async fn health(State(service): State<Service>) -> (StatusCode, Json<Value>) {
    let table = DQ_METRICS.to_string();
    match service.cache.snapshot().await {
        Ok(_) => (
            StatusCode::OK,
            Json(json!({ "status": "ok", "table": table })),
        ),
        Err(error) => {
            tracing::warn!(%error, "the metrics cannot be read");
            (
                StatusCode::SERVICE_UNAVAILABLE,
                Json(
                    json!({ "status": "error", "table": table, "detail": "the table cannot be read" }),
                ),
            )
        }
    }
}

async fn normalize(
    State(service): State<Service>,
    label: Result<Json<NormalizeRequest>, JsonRejection>,
) -> Result<Json<NormalizeResponse>> {
    Ok(Json(
        service
            .read_label(label.or_kind(Kind::Invalid, "the body")?.0)
            .await?,
    ))
}
