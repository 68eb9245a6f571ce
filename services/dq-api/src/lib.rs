//! `dq_metrics`: records, logs and reports them, and serves them with the rows behind them.

mod anomalies;
mod book;
mod console;
mod discord;
mod drill;
mod explain;
mod http;
mod intake;
mod openapi;
mod queries;
mod record;
mod rpc;

use std::sync::Arc;

use seongbun_lake::Lake;
use seongbun_proto::dq_api::v1::quality_service_server::QualityServiceServer;
use seongbun_proto::dq_api::v1::recorder_service_server::RecorderServiceServer;
use seongbun_runtime::{Channel, Result, Server};

/// The services that a drill-down asks. It goes on without one that has no address, and says so.
#[derive(Clone)]
pub struct Peers {
    pub collector: Result<Channel>,
    pub coordinator: Result<Channel>,
    pub ingest_gate: Result<Channel>,
    pub normalizer: Result<Channel>,
}

pub fn register(lake: &Lake, server: &mut Server, peers: Peers) {
    let service = rpc::Service {
        shelf: Arc::new(book::Shelf::new(lake)),
        drill: Arc::new(drill::Drill::new(lake)),
        peers,
    };
    server.add(RecorderServiceServer::new(service.clone()));
    server.add(QualityServiceServer::new(service.clone()));
    server.add_http(
        http::routes(service).merge(console::routes()),
        ([127, 0, 0, 1], 8000).into(),
    );
}
