//! `dq_metrics`: records, logs and reports them, and serves them with the rows behind them.
//! It also answers questions about the catalogue, and serves the console.

mod anomalies;
mod catalogue;
mod console;
mod discord;
mod drill;
mod explain;
mod http;
mod intake;
mod limits;
mod metrics;
mod names;
mod openapi;
mod queries;
mod record;
mod replies;
mod rpc;
mod service;

use std::sync::Arc;

pub use catalogue::sheets::Sheet;
use seongbun_lake::Lake;
use seongbun_proto::dq_api::v1::catalogue_service_server::CatalogueServiceServer;
use seongbun_proto::dq_api::v1::console_service_server::ConsoleServiceServer;
use seongbun_proto::dq_api::v1::quality_service_server::QualityServiceServer;
use seongbun_proto::dq_api::v1::recorder_service_server::RecorderServiceServer;
use seongbun_runtime::{MAX_REQUEST_BYTES, Server};
pub use service::Peers;

pub const DEFAULT_PORT: u16 = 8000;

pub fn register(lake: &Lake, server: &mut Server, peers: Peers) {
    let drill = Arc::new(drill::Drill::new(lake, peers.normalizer.clone()));
    let catalogue = catalogue::Catalogue::new(lake, drill.clone(), peers.normalizer.clone());
    let console = console::Console::new(drill.clone(), catalogue.clone());
    let console_routes = console::routes(lake.env(), console.clone(), peers.clone());
    let service = service::Service {
        cache: Arc::new(metrics::MetricsCache::new(lake)),
        drill,
        peers,
    };
    server.add(RecorderServiceServer::new(service.clone()));
    server.add(QualityServiceServer::new(service.clone()));
    server.add(CatalogueServiceServer::new(catalogue.clone()));
    server.add(ConsoleServiceServer::new(console).max_decoding_message_size(MAX_REQUEST_BYTES));
    server.describe(http::describe);
    server.describe(console::describe);
    server.add_http(
        http::routes(service, catalogue).merge(console_routes),
        ([127, 0, 0, 1], DEFAULT_PORT).into(),
    );
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-dq-api", |env, server| {
        let peer = |name| seongbun_runtime::Channel::to_peer(name, &env.settings);
        let peers = Peers {
            collector: peer("collector"),
            coordinator: peer("coordinator"),
            ingest_gate: peer("ingest_gate"),
            normalizer: peer("normalizer"),
        };
        register(&Lake::new(env), server, peers);
        Ok(())
    })
}
