//! Calls a REST catalog as whoever the settings say: with a token, by OAuth or by SigV4.

use std::time::{Duration, Instant};

use reqwest::header::AUTHORIZATION;
use reqwest::{Client, Method, Request, StatusCode};
use seongbun_runtime::settings::{CatalogLogin, OAuth};
use seongbun_runtime::{Context, Kind, Result};
use serde_json::Value;
use tokio::sync::Mutex;

use super::http::{Reply, client, send};
use crate::storage::Store;

/// The status with which Iceberg's specification says that a token has expired.
const AUTHENTICATION_TIMEOUT: u16 = 419;
/// The share of its lifetime after which a token is renewed.
const RENEW_AT: f64 = 0.8;
const DEFAULT_LIFETIME_SECONDS: u32 = 3600;

pub struct RestClient {
    client: Client,
    store: Store,
    login: Option<CatalogLogin>,
    /// The catalog's own route for tokens.
    default_token_url: String,
    token: Mutex<Option<Token>>,
}

struct Token {
    text: String,
    renew_at: Instant,
}

impl RestClient {
    /// `root` ends with `/v1`.
    pub fn new(store: &Store, root: &str) -> Result<Self> {
        Ok(Self {
            client: client()?,
            store: store.clone(),
            login: store.env.settings.catalog_login.clone(),
            default_token_url: format!("{root}/oauth/tokens"),
            token: Mutex::default(),
        })
    }

    pub async fn send(&self, method: Method, url: &str, body: Option<&Value>) -> Result<Reply> {
        let request = self.request(method.clone(), url, body).await?;
        let authorization = request.headers().get(AUTHORIZATION).cloned();
        let reply = send(&self.client, request).await?;
        let is_turned_away =
            reply.status == StatusCode::UNAUTHORIZED || reply.status == AUTHENTICATION_TIMEOUT;
        if !is_turned_away || !matches!(self.login, Some(CatalogLogin::OAuth(_))) {
            return Ok(reply);
        }
        // Of the calls that are turned away together, only the first renews the token. A server may
        // revoke each token when it gives out the next.
        let is_refused = |token: &mut Token| {
            authorization.is_some_and(|sent| sent == format!("Bearer {}", token.text))
        };
        self.token.lock().await.take_if(is_refused);
        send(&self.client, self.request(method, url, body).await?).await
    }

    async fn request(&self, method: Method, url: &str, body: Option<&Value>) -> Result<Request> {
        let mut request = self.client.request(method, url);
        if let Some(body) = body {
            request = request.json(body);
        }
        request = match &self.login {
            Some(CatalogLogin::Token(token)) => request.bearer_auth(token.expose()),
            Some(CatalogLogin::OAuth(oauth)) => {
                request.bearer_auth(self.token(oauth).await.context("OAuth")?)
            }
            Some(CatalogLogin::SigV4 { .. }) | None => request,
        };
        let mut request = request.build().map_err(reqwest::Error::without_url)?;
        if let Some(CatalogLogin::SigV4 { service }) = &self.login {
            self.store.aws().await.sign(service, &mut request).await?;
        }
        Ok(request)
    }

    async fn token(&self, oauth: &OAuth) -> Result<String> {
        let mut held = self.token.lock().await;
        let token = match held.take().filter(|token| Instant::now() < token.renew_at) {
            Some(token) => token,
            None => self.fetch_token(oauth).await?,
        };
        Ok(held.insert(token).text.clone())
    }

    async fn fetch_token(&self, oauth: &OAuth) -> Result<Token> {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .append_pair("client_id", &oauth.client_id)
            .append_pair("client_secret", oauth.client_secret.expose())
            .append_pair("scope", &oauth.scope)
            .finish();
        let request = self
            .client
            .post(oauth.url.as_ref().unwrap_or(&self.default_token_url))
            .header("content-type", "application/x-www-form-urlencoded")
            .body(form)
            .build()
            .map_err(reqwest::Error::without_url)
            .or_kind(Kind::Invalid, "catalog_oauth_url")?;
        let asked_at = Instant::now();
        let reply = send(&self.client, request).await?;
        let Some(text) = reply.body["access_token"].as_str() else {
            // The rest of the reply may quote the secret.
            let code = reply.body["error"].as_str().unwrap_or("no token");
            return Err(reply
                .kind()
                .error(format!("the server answered {}: {code}", reply.status)));
        };
        let seconds = reply.body["expires_in"]
            .as_u64()
            .and_then(|seconds| seconds.try_into().ok());
        let lifetime = Duration::from_secs(seconds.unwrap_or(DEFAULT_LIFETIME_SECONDS).into());
        Ok(Token {
            text: text.to_owned(),
            renew_at: asked_at + lifetime.mul_f64(RENEW_AT),
        })
    }
}
