//! The HTTP routes. Each is an RPC, with its request in the query string.

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use seongbun_proto::dq_api::v1::catalogue_service_server::CatalogueService;
use seongbun_proto::dq_api::v1::quality_service_server::QualityService;
use seongbun_proto::normalizer::v1::{NormalizeRequest, NormalizeResponse};
use seongbun_runtime::api::openapi::{Document, rpc as rpc_named};
use seongbun_runtime::api::query_string::{self, Parameters};
use seongbun_runtime::{Context, Error, Kind, Result, blocking};
use seongbun_sheet::Format;
use seongbun_tables::DQ_METRICS;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::catalogue::Catalogue;
use crate::catalogue::sheets::Sheet;
use crate::openapi;
use crate::replies::{download, query_routes};
use crate::service::Service;

type Body = Result<Json<Map<String, Value>>, JsonRejection>;

query_routes! { ROUTES, quality_routes, Service:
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

macro_rules! questions {
    ($($path:literal => $rpc:literal $method:ident,)*) => {
        /// Each also takes POST with its request as JSON, and `format=csv` or `xlsx`.
        const QUESTIONS: &[(&str, &str)] = &[$(($path, $rpc),)*];

        fn catalogue_routes() -> Router<Catalogue> {
            Router::new()$(.route($path, {
                let answer = async |catalogue: Catalogue, question: Result<Question<_>>| {
                    let Question { request, format } = question?;
                    let reply = catalogue.$method(tonic::Request::new(request)).await?.into_inner();
                    blocking(move || respond($rpc, &reply, format)).await
                };
                get(async move |State(catalogue), parameters| answer(catalogue, Question::read($rpc, parameters, None)).await)
                    .post(async move |State(catalogue), parameters, body| answer(catalogue, Question::read($rpc, parameters, Some(body))).await)
            }))*
        }
    };
}

questions! {
    "/dq/find" => "Find" find,
    "/dq/similar" => "FindSimilar" find_similar,
    "/dq/compare" => "Compare" compare,
    "/dq/ingredient" => "GetIngredient" get_ingredient,
    "/dq/rising" => "ListRising" list_rising,
    "/dq/reformulations" => "ListReformulations" list_reformulations,
}

struct Question<T> {
    request: T,
    /// `None` for JSON.
    format: Option<Format>,
}

impl<T: DeserializeOwned> Question<T> {
    fn read(rpc: &str, parameters: Parameters, body: Option<Body>) -> Result<Self> {
        let message = rpc_named(rpc).input();
        let mut pairs = query_string::pairs(parameters)?;
        let format = match pairs.extract_if(.., |(name, _)| name == "format").last() {
            Some((_, name)) if name != "json" => Some(
                Format::named(&name)
                    .ok_or_else(|| Error::field("format", "expected json, csv or xlsx"))?,
            ),
            _ => None,
        };
        let Some(body) = body else {
            query_string::refuse_unknown(pairs.iter().map(|(name, _)| name), &message)?;
            let request = query_string::request(pairs, &message)?;
            return Ok(Self { request, format });
        };
        if let Some((name, _)) = pairs.first() {
            return Err(Kind::Invalid.error(format!("{name}: with POST, it belongs in the body")));
        }
        let Json(fields) = body.or_kind(Kind::Invalid, "the body")?;
        query_string::refuse_unknown(fields.keys(), &message)?;
        let request = serde_json::from_value(fields.into()).or_kind(Kind::Invalid, "the body")?;
        Ok(Self { request, format })
    }
}

fn respond(
    rpc: &str,
    reply: &(impl Serialize + Sheet),
    format: Option<Format>,
) -> Result<Response> {
    let Some(format) = format else {
        return Ok(Json(openapi::shaped(rpc, serde_json::to_value(reply)?)).into_response());
    };
    Ok(download(format, format.write(reply.sheet())?))
}

pub fn describe(document: &mut Document) {
    openapi::describe(document, ROUTES, QUESTIONS);
}

pub fn routes(service: Service, catalogue: Catalogue) -> Router {
    quality_routes()
        .route("/health", get(health))
        .route("/dq/normalize", post(normalize))
        .with_state(service)
        .merge(catalogue_routes().with_state(catalogue))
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
