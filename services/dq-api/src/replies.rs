//! An RPC's reply as a route gives it: as JSON, or as a file.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use seongbun_sheet::Format;

const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

/// GET routes that each are an RPC of `$service`, with its request in the query string.
macro_rules! query_routes {
    ($table:ident, $router:ident, $service:ty: $($path:literal => $rpc:literal $method:ident,)*) => {
        /// Each route with its RPC.
        const $table: &[(&str, &str)] = &[$(($path, $rpc),)*];

        fn $router() -> axum::Router<$service> {
            use axum::extract::State;
            use seongbun_runtime::api::{openapi::rpc, query_string};

            axum::Router::new()$(.route($path, axum::routing::get(async |State(service): State<$service>, parameters| {
                let request = query_string::request(query_string::pairs(parameters)?, &rpc($rpc).input())?;
                let reply = service.$method(tonic::Request::new(request)).await?.into_inner();
                let reply = crate::openapi::shaped($rpc, serde_json::to_value(reply)?);
                seongbun_runtime::Result::<_>::Ok(axum::Json(reply))
            })))*
        }
    };
}

pub(crate) use query_routes;

pub fn download(format: Format, content: Vec<u8>) -> Response {
    let (kind, ending) = match format {
        Format::Csv => ("text/csv; charset=utf-8", "csv"),
        Format::Xlsx => (XLSX, "xlsx"),
    };
    let name = format!("attachment; filename=seongbun.{ending}");
    let headers = [(CONTENT_TYPE, kind.to_owned()), (CONTENT_DISPOSITION, name)];
    (headers, content).into_response()
}
