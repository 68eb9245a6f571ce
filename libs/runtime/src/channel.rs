//! One client type that reaches a service in this process or over the network.

use std::sync::{Arc, OnceLock};
use std::task::{Context as TaskContext, Poll};
use std::time::Duration;

use axum::Router;
use backon::{ExponentialBuilder, Retryable};
use futures::future::BoxFuture;
use http::header::AUTHORIZATION;
use http::{HeaderValue, Request, Response};
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;
use tonic::body::Body;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tower::{Service, ServiceExt};

use crate::{Context, Error, Kind, Result, Settings, telemetry};

#[derive(Clone)]
pub struct Channel(Route);

#[derive(Clone)]
enum Route {
    /// Filled once all services exist, so that they can be given channels to each other. It is
    /// weak because they then own it.
    Local(Arc<OnceLock<std::sync::Weak<Router>>>),
    Remote {
        peer: &'static str,
        channel: tonic::transport::Channel,
        authorization: Option<HeaderValue>,
    },
}

impl Channel {
    /// A channel to the services of this process, which speaks gRPC with no socket.
    pub(crate) fn local(slot: Arc<OnceLock<std::sync::Weak<Router>>>) -> Self {
        Self(Route::Local(slot))
    }

    /// A channel to the service whose address the setting `peer` gives. It connects on first use.
    /// Several addresses, comma-separated, share the calls.
    pub fn to_peer(peer: &'static str, settings: &Settings) -> Result<Self> {
        let network = &settings.network;
        let Some(urls) = network.peers.get(peer) else {
            return Err(Error::field(
                peer,
                format!("set SEONGBUN_{} to that service's URL", peer.to_uppercase()),
            ));
        };
        let endpoints = urls
            .split(',')
            .map(|url| endpoint(url.trim(), settings).or_kind(Kind::Invalid, peer));
        let endpoints = endpoints.collect::<Result<Vec<_>>>()?;
        let channel = match endpoints.as_slice() {
            [only] => only.connect_lazy(),
            _ => tonic::transport::Channel::balance_list(endpoints.into_iter()),
        };
        let bearer = network
            .token
            .as_ref()
            .map(|token| HeaderValue::try_from(format!("Bearer {}", token.expose())));
        let mut authorization = bearer.transpose().or_kind(Kind::Invalid, "token")?;
        for value in authorization.iter_mut() {
            value.set_sensitive(true);
        }
        Ok(Self(Route::Remote {
            peer,
            channel,
            authorization,
        }))
    }
}

fn endpoint(url: &str, settings: &Settings) -> Result<Endpoint> {
    let url = if url.contains("://") {
        url.to_owned()
    } else {
        format!("http://{url}")
    };
    // Stages can be silent for long, so only keepalives tell a slow peer from a dead one.
    let endpoint = Endpoint::from_shared(url.clone())?
        .connect_timeout(Duration::from_secs(5))
        .http2_keep_alive_interval(Duration::from_secs(20))
        .keep_alive_timeout(Duration::from_secs(20));
    if !url.starts_with("https://") {
        return Ok(endpoint);
    }
    let Some(authority) = &settings.network.tls_ca else {
        return Err(Error::field(
            "tls_ca",
            "an https address needs the certificate that signed it",
        ));
    };
    let authority = Certificate::from_pem(std::fs::read(authority).context(authority.display())?);
    Ok(endpoint.tls_config(ClientTlsConfig::new().ca_certificate(authority))?)
}

impl Service<Request<Body>> for Channel {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut TaskContext<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        telemetry::inject(request.headers_mut());
        match self.0.clone() {
            Route::Local(slot) => Box::pin(async move {
                let router = slot.get().and_then(std::sync::Weak::upgrade);
                let router =
                    router.ok_or_else(|| Status::unavailable("the services are not running"))?;
                // As over a network, the call is a task of its own, which ends if its caller goes
                // away.
                let call =
                    AbortOnDropHandle::new(tokio::spawn(Router::clone(&router).oneshot(request)));
                let Ok(response) = call.await.map_err(Error::from)?;
                Ok(response.map(Body::new))
            }),
            Route::Remote {
                peer,
                channel,
                authorization,
            } => Box::pin(async move {
                // A call that is made for a user has that user's token.
                if let Some(token) = authorization {
                    request.headers_mut().entry(AUTHORIZATION).or_insert(token);
                }
                let doing = format!("cannot reach the {}", peer.replace('_', "-"));
                Ok(channel
                    .oneshot(request)
                    .await
                    .or_kind(Kind::Unavailable, doing)?)
            }),
        }
    }
}

/// Repeats a call that is safe to repeat, since a balanced channel keeps choosing a dead replica
/// for a while.
pub async fn retried<T, F: Future<Output = Result<T>>>(call: impl Fn() -> F) -> Result<T> {
    const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(20))
        .with_max_times(7);
    call.retry(BACKOFF)
        .when(|error| {
            matches!(
                error.kind,
                Kind::Unavailable | Kind::Overloaded | Kind::Cancelled
            )
        })
        .notify(|error, _| tracing::warn!(%error, "trying again"))
        .await
}
