//! Messages as JSON bodies. A misspelt field is refused, and never passed over.

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use prost_reflect::MessageDescriptor;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tonic::Request;

use super::openapi::rpc;
use super::query_string::{field_of, refuse_unknown};
use crate::{Context, Kind, MAX_REQUEST_BYTES, Result, blocking};

/// A parsed value takes far more memory than its text. 10,000 labels have under half as many.
const MOST_COMMAS: usize = 2_000_000;

pub type Body = Result<Bytes, BytesRejection>;

/// The request of the RPC of this name.
pub async fn request<T>(name: &'static str, body: Body) -> Result<Request<T>>
where
    T: DeserializeOwned + Send + 'static,
{
    blocking(move || message(body, &rpc(name).input()))
        .await
        .map(Request::new)
}

pub async fn respond(reply: impl Serialize + Send + 'static) -> Result<Response> {
    blocking(move || Ok(Json(reply).into_response())).await
}

/// Whatever its content type: `curl -d` sends that of a form.
fn message<T: DeserializeOwned>(body: Body, message: &MessageDescriptor) -> Result<T> {
    let mut fields = json(body)?;
    tidy(&mut fields, message)?;
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| Kind::Invalid.error(error))
}

/// A JSON object that is no message, within the same limits.
pub fn json<T: DeserializeOwned>(body: Body) -> Result<T> {
    let body = body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => {
            Kind::TooLarge.error(format!("the body is over {} MiB", MAX_REQUEST_BYTES >> 20))
        }
        _ => Kind::Invalid.error(rejection),
    })?;
    if body
        .iter()
        .filter(|byte| matches!(byte, b',' | b'[' | b'{'))
        .count()
        > MOST_COMMAS
    {
        return Err(Kind::TooLarge.error(format!(
            "the body has over {MOST_COMMAS} commas and brackets: send less at a time"
        )));
    }
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    serde_json::from_slice(json).or_kind(Kind::Invalid, "the body is no JSON object in UTF-8")
}

/// Refuses unknown fields at any depth, and drops those that are null.
fn tidy(fields: &mut Map<String, Value>, message: &MessageDescriptor) -> Result<()> {
    refuse_unknown(fields.keys(), message)?;
    fields.retain(|_, value| !value.is_null());
    for (name, value) in fields {
        let kind = field_of(message, name).map(|field| field.kind());
        let (Some(prost_reflect::Kind::Message(inner)), Value::Array(items)) = (kind, value) else {
            continue;
        };
        for (place, item) in items.iter_mut().enumerate() {
            if let Value::Object(fields) = item {
                tidy(fields, &inner).context(format_args!("{name}[{place}]"))?;
            }
        }
    }
    Ok(())
}
