//! The console's files, which are inside the binary.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Redirect;
use axum::routing::get;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";

const FILES: [(&str, &str, &str); 9] = [
    (
        "/console/",
        "text/html; charset=utf-8",
        include_str!("../console/index.html"),
    ),
    (
        "/console/style.css",
        "text/css; charset=utf-8",
        include_str!("../console/style.css"),
    ),
    ("/console/app.js", SCRIPT, include_str!("../console/app.js")),
    (
        "/console/parts.js",
        SCRIPT,
        include_str!("../console/parts.js"),
    ),
    (
        "/console/chart.js",
        SCRIPT,
        include_str!("../console/chart.js"),
    ),
    (
        "/console/batches.js",
        SCRIPT,
        include_str!("../console/batches.js"),
    ),
    (
        "/console/rows.js",
        SCRIPT,
        include_str!("../console/rows.js"),
    ),
    (
        "/console/intake.js",
        SCRIPT,
        include_str!("../console/intake.js"),
    ),
    (
        "/console/label.js",
        SCRIPT,
        include_str!("../console/label.js"),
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
