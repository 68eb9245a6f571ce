//! Routes that hand a request to the service that owns it, and its reply back.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body as Stream;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures::StreamExt;
use seongbun_proto::coordinator::v1::coordinator_service_client::CoordinatorServiceClient;
use seongbun_proto::ingest_gate::v1::ingest_gate_service_client::IngestGateServiceClient;
use seongbun_proto::normalizer::v1::market_service_client::MarketServiceClient;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_runtime::api::body::{Body, request, respond};
use seongbun_runtime::api::openapi::{Document, rpc};
use seongbun_runtime::{Error, MAX_REPLY_BYTES, Result};
use serde_json::json;
use tonic::{Request, Status};
use tower::limit::GlobalConcurrencyLimitLayer;

use crate::service::Peers;

/// One may read thousands of labels, or build a matcher to try suggestions. Further requests wait.
const READINGS_AT_ONCE: usize = 4;
const RUN: (&str, &str) = ("/act/run", "CoordinatorService/RunBatch");

macro_rules! call {
    ($peers:ident.$peer:ident, $client:ident.$method:ident($request:expr)) => {
        $client::new($peers.$peer.clone()?)
            .max_decoding_message_size(MAX_REPLY_BYTES)
            .$method($request)
            .await?
            .into_inner()
    };
}

/// `$route` makes the handler of one.
macro_rules! routes {
    ($table:ident, $router:ident, $route:ident: $($path:literal => $rpc:literal $peer:ident $client:ident.$method:ident,)*) => {
        /// Each route with its RPC.
        const $table: &[(&str, &str)] = &[$(($path, $rpc),)*];

        fn $router() -> Router<Peers> {
            Router::new()$(.route($path, $route!($rpc, $peer, $client, $method)))*
        }
    };
}

/// The request is always empty: with another, some of these RPCs would write.
macro_rules! listing {
    ($rpc:literal, $peer:ident, $client:ident, $method:ident) => {
        get(async |State(peers): State<Peers>| {
            respond(call!(
                peers.$peer,
                $client.$method(Request::new(Default::default()))
            ))
            .await
        })
    };
}

macro_rules! reading {
    ($rpc:literal, $peer:ident, $client:ident, $method:ident) => {
        post(async |State(peers): State<Peers>, body: Body| {
            respond(call!(
                peers.$peer,
                $client.$method(request($rpc, body).await?)
            ))
            .await
        })
    };
}

macro_rules! writing {
    ($rpc:literal, $peer:ident, $client:ident, $method:ident) => {
        post(
            async |State(peers): State<Peers>, headers: HeaderMap, body: Body| {
                let request = as_the_caller(request($rpc, body).await?, &headers)?;
                respond(call!(peers.$peer, $client.$method(request))).await
            },
        )
    };
}

routes! { LISTINGS, listings, listing:
    "/dq/status" => "CoordinatorService/GetStatus" coordinator CoordinatorServiceClient.get_status,
    "/dq/bars" => "IngestGateService/Exclude" ingest_gate IngestGateServiceClient.exclude,
    "/dq/lists" => "GetLists" normalizer NormalizerServiceClient.get_lists,
    "/dq/dictionaries" => "ReferenceService/Export" normalizer ReferenceServiceClient.export,
    "/dq/dismissed" => "ReferenceService/Dismiss" normalizer ReferenceServiceClient.dismiss,
}

routes! { READINGS, readings, reading:
    "/dq/normalize/batch" => "NormalizeBatch" normalizer NormalizerServiceClient.normalize_batch,
    "/dq/check/batch" => "CheckBatch" normalizer MarketServiceClient.check_batch,
    "/dq/suggestions" => "ReferenceService/Suggest" normalizer ReferenceServiceClient.suggest,
    "/dq/reference-changes" => "ReferenceService/ListChanges" normalizer ReferenceServiceClient.list_changes,
}

routes! { WRITINGS, writings, writing:
    "/act/import" => "IngestGateService/ImportProducts" ingest_gate IngestGateServiceClient.import_products,
    "/act/bar" => "IngestGateService/Exclude" ingest_gate IngestGateServiceClient.exclude,
    "/act/cancel" => "CoordinatorService/CancelBatch" coordinator CoordinatorServiceClient.cancel_batch,
    "/act/rollback" => "CoordinatorService/Rollback" coordinator CoordinatorServiceClient.rollback,
    "/act/accept" => "ReferenceService/Accept" normalizer ReferenceServiceClient.accept,
    "/act/dismiss" => "ReferenceService/Dismiss" normalizer ReferenceServiceClient.dismiss,
    "/act/plan" => "ReferenceService/Plan" normalizer ReferenceServiceClient.plan,
    "/act/sync" => "ReferenceService/Sync" normalizer ReferenceServiceClient.sync,
    "/act/revert" => "ReferenceService/Revert" normalizer ReferenceServiceClient.revert,
}

pub fn reads() -> Router<Peers> {
    listings().merge(readings().route_layer(GlobalConcurrencyLimitLayer::new(READINGS_AT_ONCE)))
}

pub fn writes() -> Router<Peers> {
    writings().route(RUN.0, post(run))
}

pub fn describe(document: &mut Document) {
    for (path, name) in LISTINGS {
        let mut get = document.get(&rpc(name));
        get["operationId"] = (*path).into();
        get["parameters"] = json!([]);
        document.add(path, "get", get);
    }
    for (path, name) in READINGS.iter().chain(WRITINGS).chain([&RUN]) {
        let mut post = document.post(&rpc(name));
        post["operationId"] = (*path).into();
        document.add(path, "post", post);
    }
}

/// Each event is a line of JSON. If the coordinator is lost, the last has only a `detail`.
async fn run(State(peers): State<Peers>, headers: HeaderMap, body: Body) -> Result<Response> {
    let request = as_the_caller(request(RUN.1, body).await?, &headers)?;
    let events = call!(
        peers.coordinator,
        CoordinatorServiceClient.run_batch(request)
    );
    let line = |event: Result<_, Status>| {
        let event = match event {
            Ok(event) => json!(event),
            Err(status) => json!({ "detail": Error::from(status).message }),
        };
        Ok::<_, Infallible>(format!("{event}\n"))
    };
    let headers = [
        (CONTENT_TYPE, "application/x-ndjson"),
        (CACHE_CONTROL, "no-store, no-transform"),
    ];
    Ok((headers, Stream::from_stream(events.map(line))).into_response())
}

/// The owning service then checks the user's own token, and records its team.
fn as_the_caller<T>(mut request: Request<T>, headers: &HeaderMap) -> Result<Request<T>> {
    if let Some(token) = headers.get(AUTHORIZATION) {
        let mut token = tonic::metadata::MetadataValue::try_from(token.as_bytes())?;
        token.set_sensitive(true);
        request.metadata_mut().insert(AUTHORIZATION.as_str(), token);
    }
    Ok(request)
}
