//! Who may write from a browser.
//!
//! Where tokens are set, the server has checked the caller's role before this runs. Where none are,
//! only a page that this machine was asked for by a name of its own may write: another site can
//! point its own name at 127.0.0.1.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, FORWARDED, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri};
use axum::middleware::Next;
use axum::response::Response;
use seongbun_proto::dq_api::v1::Access;
use seongbun_runtime::{Env, Kind, Result};
use tonic::metadata::MetadataMap;

const READ_TOKEN: &str = "read_token";
const NOT_LOOPBACK: &str = "not_loopback";

pub fn access(env: &Env, request: &Request) -> Access {
    let tokens = &env.settings.network.tokens;
    let token = header(request.headers(), AUTHORIZATION.as_str());
    let obstacle = match tokens.is_empty() {
        true if !is_from_this_machine(request) => NOT_LOOPBACK,
        false if !tokens.may_write(token) => READ_TOKEN,
        _ => "",
    };
    Access {
        obstacle: obstacle.to_owned(),
        team: tokens.team(token).unwrap_or_default().to_owned(),
    }
}

pub async fn admit(State(env): State<Env>, mut request: Request, next: Next) -> Result<Response> {
    if is_from_another_site(&request) {
        return Err(Kind::Denied.error("another site's page may not write here"));
    }
    // A page can send a form to another site unasked, but not JSON.
    let content_type = header(request.headers(), CONTENT_TYPE.as_str());
    if !content_type.is_some_and(|kind| kind.starts_with("application/json")) {
        return Err(Kind::Denied.error("a write needs the content type application/json"));
    }
    let access = access(&env, &request);
    if !access.obstacle.is_empty() {
        return Err(Kind::Denied.error(
            "a write needs a write token, or where no tokens are set, a call from this machine to localhost",
        ));
    }
    // Only a token that was checked here is passed on.
    if access.team.is_empty() {
        request.headers_mut().remove(AUTHORIZATION);
    }
    Ok(next.run(request).await)
}

/// A proxy may rewrite the host, so a browser's own word counts first. A program sends neither.
fn is_from_another_site(request: &Request) -> bool {
    let headers = request.headers();
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin";
    }
    headers.get(ORIGIN).is_some_and(|origin| {
        let origin = Uri::try_from(origin.as_bytes()).unwrap_or_default();
        origin.authority().is_none() || origin.authority() != host(request).as_ref()
    })
}

fn is_from_this_machine(request: &Request) -> bool {
    let headers = request.headers();
    let connection =
        tonic::Request::from_parts(MetadataMap::new(), request.extensions().clone(), ());
    let caller = connection.remote_addr();
    let is_proxied = headers.contains_key(FORWARDED) || headers.contains_key("x-forwarded-for");
    caller.is_some_and(|caller| caller.ip().to_canonical().is_loopback())
        && host(request).is_some_and(|host| is_loopback(host.host()))
        && !is_proxied
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// HTTP/2 has it in the URI.
fn host(request: &Request) -> Option<Authority> {
    let named = || header(request.headers(), HOST.as_str())?.parse().ok();
    request.uri().authority().cloned().or_else(named)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
