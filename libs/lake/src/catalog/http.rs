//! JSON over HTTP, for Glue and REST catalogs.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, StatusCode};
use seongbun_runtime::{Context, Kind, Result};
use serde_json::Value;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How much of a reply that is not JSON, such as a proxy's error page, goes into an error.
const QUOTED_CHARS: usize = 300;

pub struct Reply {
    pub status: StatusCode,
    /// A body that is not JSON becomes a JSON string.
    pub body: Value,
}

pub fn client() -> Result<Client> {
    let builder = Client::builder()
        .user_agent(concat!("seongbun/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT);
    Ok(builder.build()?)
}

pub async fn send(request: RequestBuilder) -> Result<Reply> {
    // The URL may hold a secret.
    let reply = exchange(request).await.map_err(reqwest::Error::without_url);
    reply.or_kind(Kind::Unavailable, "no answer")
}

async fn exchange(request: RequestBuilder) -> reqwest::Result<Reply> {
    let response = request.send().await?;
    let status = response.status();
    let text = response.text().await?;
    let body = serde_json::from_str(&text)
        .unwrap_or_else(|_| Value::String(text.chars().take(QUOTED_CHARS).collect()));
    Ok(Reply { status, body })
}
