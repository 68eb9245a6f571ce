//! A proxy that makes a server on this machine as slow to reach as one in a data centre.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::TRANSFER_ENCODING;
use axum::response::Response;
use seongbun_runtime::Result;
use tokio::net::TcpListener;

pub const DELAY: Duration = Duration::from_millis(30);

/// The requests that have passed the proxy.
#[derive(Clone, Default)]
pub struct Traffic {
    calls: Arc<Mutex<Vec<Call>>>,
    is_quick: Arc<AtomicBool>,
}

pub struct Call {
    pub started: Instant,
    pub ended: Instant,
    /// Its method and address.
    pub what: String,
}

#[derive(Clone)]
struct Proxy {
    server: String,
    client: reqwest::Client,
    traffic: Traffic,
}

impl Traffic {
    /// Starts a proxy before a server, and gives its URL.
    pub async fn proxy_for(&self, server: &str) -> Result<String> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let proxy = Proxy {
            server: server.to_owned(),
            client: client()?,
            traffic: self.clone(),
        };
        let router = axum::Router::new().fallback(forward).with_state(proxy);
        let listener = axum::serve::ListenerExt::tap_io(listener, |socket| {
            let _ = socket.set_nodelay(true);
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(url)
    }

    /// Those since the last time, in the order in which they ended.
    pub fn take(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// For work that only prepares a measurement.
    pub fn without_delay<T>(&self, work: impl FnOnce() -> T) -> T {
        self.is_quick.store(true, Ordering::Relaxed);
        let result = work();
        self.is_quick.store(false, Ordering::Relaxed);
        result
    }

    fn add(&self, started: Instant, what: String) {
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        calls.push(Call {
            started,
            ended: Instant::now(),
            what,
        });
    }
}

/// For servers on this machine.
pub fn client() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().no_proxy().build()?)
}

/// The most requests of which each began after the one before had ended.
pub fn longest_chain(calls: &[Call]) -> usize {
    let mut length = 0;
    let mut last_ended = None;
    for call in calls {
        if Some(call.started) >= last_ended {
            length += 1;
            last_ended = Some(call.ended);
        }
    }
    length
}

/// The headers stay as they are, since the request's signature covers them.
async fn forward(State(proxy): State<Proxy>, request: Request) -> Result<Response> {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let what = format!("{} {}", head.method, head.uri);
    let body = to_bytes(body, usize::MAX).await?;
    if !proxy.traffic.is_quick.load(Ordering::Relaxed) {
        tokio::time::sleep(DELAY).await;
    }
    let url = format!("{}{}", proxy.server, head.uri);
    let sent = proxy.client.request(head.method, url).headers(head.headers);
    let reply = sent.body(body).send().await?;

    let status = reply.status();
    let mut headers = reply.headers().clone();
    headers.remove(TRANSFER_ENCODING);
    let mut response = Response::new(Body::from(reply.bytes().await?));
    *response.status_mut() = status;
    *response.headers_mut() = headers;
    proxy.traffic.add(started, what);
    Ok(response)
}
