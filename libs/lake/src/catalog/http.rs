//! JSON over HTTP, for Glue and REST catalogs.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::DATE;
use reqwest::{Client, Request, StatusCode};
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
    /// By the server's clock, to the second.
    pub time: Option<DateTime<Utc>>,
}

impl Reply {
    /// The kind of its failure, which tells whether another try could help.
    pub fn kind(&self) -> Kind {
        match self.status {
            StatusCode::TOO_MANY_REQUESTS => Kind::Overloaded,
            StatusCode::REQUEST_TIMEOUT => Kind::Unavailable,
            status if status.is_server_error() => Kind::Unavailable,
            _ => Kind::Internal,
        }
    }
}

pub fn client() -> Result<Client> {
    let builder = Client::builder()
        .user_agent(concat!("seongbun/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(REQUEST_TIMEOUT);
    Ok(builder.build()?)
}

pub async fn send(client: &Client, request: Request) -> Result<Reply> {
    // The URL may hold a secret.
    let reply = exchange(client, request)
        .await
        .map_err(reqwest::Error::without_url);
    reply.or_kind(Kind::Unavailable, "no answer")
}

async fn exchange(client: &Client, request: Request) -> reqwest::Result<Reply> {
    let response = client.execute(request).await?;
    let status = response.status();
    let date = response
        .headers()
        .get(DATE)
        .and_then(|date| date.to_str().ok());
    let time = date
        .and_then(|date| DateTime::parse_from_rfc2822(date).ok())
        .map(Into::into);
    let text = response.text().await?;
    let body = serde_json::from_str(&text)
        .unwrap_or_else(|_| Value::String(text.chars().take(QUOTED_CHARS).collect()));
    Ok(Reply { status, body, time })
}
