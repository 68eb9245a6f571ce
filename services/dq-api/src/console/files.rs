//! The console's files, which are inside the binary.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Redirect;
use axum::routing::get;

const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";

/// `make console` builds the last two, which are committed so that Rust builds without Node.
const FILES: [(&str, &str, &str); 3] = [
    (
        "/console/",
        "text/html; charset=utf-8",
        include_str!("../../console/index.html"),
    ),
    (
        "/console/console.css",
        "text/css; charset=utf-8",
        include_str!("../../console/built/console.css"),
    ),
    (
        "/console/console.js",
        "text/javascript; charset=utf-8",
        include_str!("../../console/built/console.js"),
    ),
];

pub fn routes() -> Router {
    let to_console = get(async || Redirect::temporary("console/"));
    let start = Router::new()
        .route("/", to_console.clone())
        .route("/console", to_console);
    FILES
        .into_iter()
        .fold(start, |router, (path, kind, content)| {
            let headers = [
                (CONTENT_TYPE, kind),
                (CONTENT_SECURITY_POLICY, POLICY),
                (X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (CACHE_CONTROL, "no-cache"),
            ];
            router.route(
                path,
                get(move || std::future::ready((headers.clone(), content))),
            )
        })
}
