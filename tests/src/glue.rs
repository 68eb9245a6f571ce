//! Glue refuses an `UpdateTable` whose `VersionId` is out of date, and fencing rests on that.
//! moto ignores the field, so this stands in front of it and compares.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::response::IntoResponse;
use http::{HeaderMap, StatusCode};
use tokio::sync::Mutex;

use crate::{Value, json};

/// Gives the URL to use in place of moto's.
pub async fn with_versions(moto: &str) -> String {
    let moto = moto.to_owned();
    let client = reqwest::Client::new();
    let turn = Arc::new(Mutex::new(()));
    let answer = async move |mut headers: HeaderMap, body: Bytes| {
        let _turn = turn.lock().await;
        let request = serde_json::from_slice::<Value>(&body).unwrap();
        headers.remove("content-length");
        if headers["x-amz-target"] == "AWSGlue.UpdateTable" {
            let mut headers = headers.clone();
            headers.insert("x-amz-target", "AWSGlue.GetTable".parse().unwrap());
            let name = json!({ "DatabaseName": request["DatabaseName"], "Name": request["TableInput"]["Name"] });
            let found = client
                .post(&moto)
                .headers(headers)
                .json(&name)
                .send()
                .await
                .unwrap();
            if found.json::<Value>().await.unwrap()["Table"]["VersionId"] != request["VersionId"] {
                let error = json!({ "__type": "ConcurrentModificationException", "Message": "another version" });
                return (StatusCode::BAD_REQUEST, Json(error)).into_response();
            }
        }
        let reply = client
            .post(&moto)
            .headers(headers)
            .body(body)
            .send()
            .await
            .unwrap();
        (
            reply.status(),
            reply.headers().clone(),
            reply.bytes().await.unwrap(),
        )
            .into_response()
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    url
}
