//! The tower layers around every gRPC service and HTTP route.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use http::Method;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use tokio::sync::Semaphore;
use tonic::{Code, Status};
use tower_http::cors::{AllowOrigin, CorsLayer};
use tracing::Instrument;

use crate::access::Role;
use crate::{Env, Error, Kind, telemetry};

/// Until the reply begins. A caller's own deadline applies if it is shorter.
const READ_DEADLINE: Duration = Duration::from_secs(60);
const WRITE_DEADLINE: Duration = Duration::from_secs(12 * 3600);
/// A read that takes as long as a batch may.
const SLOW_READ: &str = "/seongbun.normalizer.v1.MarketService/CheckCatalogue";
const PREFLIGHT_KEPT: Duration = Duration::from_secs(3600);

/// For every call, from this process too: tracing, metrics, a deadline and panics as errors.
pub fn observed(router: Router, env: &Env) -> Router {
    router
        .layer(from_fn(deadline))
        .layer(from_fn_with_state(env.clone(), observe))
}

/// For calls from the network: tokens, their rates, and the limit on concurrency.
pub fn guarded(router: Router, env: &Env) -> Router {
    let limit = env
        .settings
        .network
        .max_concurrent_requests
        .min(Semaphore::MAX_PERMITS);
    let guard = Guard {
        env: env.clone(),
        readers: Semaphore::new(limit),
        writers: Semaphore::new(limit),
    };
    router.layer(from_fn_with_state(Arc::new(guard), admit))
}

/// Lets pages of the allowed origins call. It goes outside of [`guarded`]: a browser's preflight
/// has no token, and a page must be able to read a refusal.
pub fn cross_origin(router: Router, env: &Env) -> Router {
    let origins = match env.settings.network.cors_origins.as_slice() {
        [] => return router,
        origins if origins.iter().any(|origin| origin == "*") => AllowOrigin::any(),
        origins => AllowOrigin::list(origins.iter().cloned()),
    };
    let layer = CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([AUTHORIZATION, CONTENT_TYPE])
        .max_age(PREFLIGHT_KEPT);
    router.layer(layer)
}

/// Readers have slots of their own, so that a flood of them cannot starve a batch.
struct Guard {
    env: Env,
    readers: Semaphore,
    writers: Semaphore,
}

async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let authorization = request
        .headers()
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    let role = guard
        .env
        .settings
        .network
        .tokens
        .admit(authorization, Role::needed_for(request.uri().path()));
    let slot = role.and_then(|role| {
        let slots = match role {
            Role::Anyone => return Ok(None),
            Role::Read => &guard.readers,
            Role::Write => &guard.writers,
        };
        slots
            .try_acquire()
            .map(Some)
            .map_err(|_| Kind::Overloaded.error("too many requests at once: try again"))
    });
    match slot {
        Ok(_slot) => next.run(request).await,
        Err(error) => {
            guard
                .env
                .metrics
                .request("refused", &format!("{:?}", error.kind), Duration::ZERO);
            reply(is_grpc(&request), error)
        }
    }
}

async fn deadline(request: Request, next: Next) -> Response {
    let grpc = is_grpc(&request);
    let path = request.uri().path();
    let limit = if Role::needed_for(path) == Role::Write || path == SLOW_READ {
        WRITE_DEADLINE
    } else {
        READ_DEADLINE
    };
    match tokio::time::timeout(limit, AssertUnwindSafe(next.run(request)).catch_unwind()).await {
        Ok(Ok(response)) => response,
        Ok(Err(_)) => reply(
            grpc,
            Kind::Internal.error("the request hit a bug: see the service's log"),
        ),
        Err(_) => reply(
            grpc,
            Kind::Unavailable.error(format!("no answer within {} s", limit.as_secs())),
        ),
    }
}

async fn observe(State(env): State<Env>, request: Request, next: Next) -> Response {
    let grpc = is_grpc(&request);
    let path = request.uri().path().to_owned();
    let started = Instant::now();
    let route = request
        .extensions()
        .get::<axum::extract::MatchedPath>()
        .map(|route| route.as_str().to_owned());
    let span = telemetry::server_span(&path, request.headers());
    let response = next.run(request).instrument(span).await;
    // A status in the headers is an error: success comes in the trailers.
    let code = response
        .headers()
        .get("grpc-status")
        .map_or(Code::Ok, |code| Code::from_bytes(code.as_bytes()));
    // Callers choose paths, so only those that exist may become labels.
    let (method, status) = match (grpc, code) {
        (true, Code::Unimplemented) => ("unknown".to_owned(), format!("{code:?}")),
        (true, _) => (path, format!("{code:?}")),
        (false, _) => (
            route.unwrap_or_else(|| "unknown".into()),
            response.status().as_u16().to_string(),
        ),
    };
    env.metrics.request(&method, &status, started.elapsed());
    response
}

fn is_grpc(request: &Request) -> bool {
    request
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"))
}

fn reply(grpc: bool, error: Error) -> Response {
    if grpc {
        Status::from(error).into_http()
    } else {
        error.into_response()
    }
}
