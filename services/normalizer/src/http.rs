//! The HTTP routes. Each is an RPC, with its messages as JSON.

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::routing::{get, post};
use seongbun_proto::normalizer::v1::market_service_server::MarketService;
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerService;
use seongbun_runtime::api::body::{request, respond};
use seongbun_runtime::api::openapi::{Document, rpc};
use seongbun_runtime::api::query_string::{self, Parameters};
use seongbun_runtime::{MAX_REQUEST_BYTES, Result};
use serde::de::DeserializeOwned;
use tonic::Request;

use crate::service::Service;

macro_rules! routes {
    ($table:ident, $router:ident, $verb:ident, $read:ident: $($path:literal => $rpc:literal $method:ident,)*) => {
        /// Each route with its RPC.
        const $table: &[(&str, &str)] = &[$(($path, $rpc),)*];

        fn $router() -> Router<Service> {
            Router::new()$(.route($path, $verb(async |State(service): State<Service>, input| {
                let reply = service.$method($read($rpc, input).await?).await?;
                respond(reply.into_inner()).await
            })))*
        }
    };
}

routes! { POSTED, posted, post, request:
    "/v1/normalize" => "Normalize" normalize,
    "/v1/normalize/batch" => "NormalizeBatch" normalize_batch,
    "/v1/lookup" => "LookUp" look_up,
    "/v1/translate" => "Translate" translate,
    "/v1/translate/batch" => "TranslateBatch" translate_batch,
    "/v1/check" => "Check" check,
    "/v1/check/batch" => "CheckBatch" check_batch,
}

routes! { QUERIED, queried, get, from_query:
    "/v1/lookup" => "LookUp" look_up,
    "/v1/lists" => "GetLists" get_lists,
}

pub fn routes(service: Service) -> Router {
    posted()
        .merge(queried())
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(service)
}

pub fn describe(document: &mut Document) {
    for (path, name) in POSTED {
        let post = document.post(&rpc(name));
        document.add(path, "post", post);
    }
    for (path, name) in QUERIED {
        let get = document.get(&rpc(name));
        document.add(path, "get", get);
    }
}

async fn from_query<T: DeserializeOwned>(name: &str, parameters: Parameters) -> Result<Request<T>> {
    let message = rpc(name).input();
    let pairs = query_string::pairs(parameters)?;
    query_string::refuse_unknown(pairs.iter().map(|(name, _)| name), &message)?;
    query_string::request(pairs, &message).map(Request::new)
}
