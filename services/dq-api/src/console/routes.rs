//! The console's HTTP routes.

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use seongbun_proto::dq_api::v1::console_service_server::ConsoleService;
use seongbun_runtime::api::body::{self, Body};
use seongbun_runtime::api::openapi::Document;
use seongbun_runtime::{Env, MAX_REQUEST_BYTES, Result};
use seongbun_sheet::Format;
use serde_json::json;

use super::rpc::Console;
use super::{files, guard, relay, sheets};
use crate::openapi;
use crate::replies::{download, query_routes};
use crate::service::Peers;

query_routes! { QUERIES, queries, Console:
    "/dq/dates" => "ListDates" list_dates,
    "/dq/search" => "Search" search,
    "/dq/product" => "GetProduct" get_product,
    "/dq/prices" => "ListPrices" list_prices,
    "/dq/ingredients" => "ListIngredients" list_ingredients,
}

pub fn routes(env: &Env, console: Console, peers: Peers) -> Router {
    let own = queries()
        .route("/dq/sheet", post(read_sheet))
        .route("/dq/workbook", post(write_workbook))
        .with_state(console);
    let access =
        async |State(env): State<Env>, request: Request| Json(guard::access(&env, &request));
    let writes = relay::writes().route_layer(from_fn_with_state(env.clone(), guard::admit));
    own.route("/dq/access", get(access).with_state(env.clone()))
        .merge(relay::reads().merge(writes).with_state(peers))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .merge(files::routes())
}

pub fn describe(document: &mut Document) {
    openapi::describe_queries(document, QUERIES);
    relay::describe(document);
    let read_sheet = document.post(&seongbun_runtime::api::openapi::rpc("ReadSheet"));
    document.add("/dq/sheet", "post", read_sheet);
    let workbook = json!({
        "operationId": "WriteWorkbook",
        "summary": "Turns `rows`, each a list of texts and numbers, into an .xlsx file.",
        "responses": { "200": { "description": "The file" } },
    });
    document.add("/dq/workbook", "post", workbook);
    let access = json!({
        "operationId": "GetAccess",
        "summary": "What keeps the caller from the routes under /act/, if anything does.",
        "responses": { "200": { "description": "The message seongbun.dq_api.v1.Access" } },
    });
    document.add("/dq/access", "get", access);
}

async fn read_sheet(State(console): State<Console>, body: Body) -> Result<Response> {
    let request = body::request("ReadSheet", body).await?;
    body::respond(console.read_sheet(request).await?.into_inner()).await
}

async fn write_workbook(State(console): State<Console>, body: Body) -> Result<Response> {
    let write = move || sheets::workbook(body::json(body)?);
    Ok(download(Format::Xlsx, console.on_a_workbook(write).await?))
}
