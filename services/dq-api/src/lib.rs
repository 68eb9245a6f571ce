//! `dq_metrics`: records, logs and reports them, and serves them with the rows behind them.
//! It also answers questions about the catalogue.

mod anomalies;
mod catalogue;
mod console;
mod discord;
mod drill;
mod explain;
mod http;
mod intake;
mod metrics;
mod openapi;
mod queries;
mod record;
mod rpc;
mod service;

use std::sync::Arc;

pub use catalogue::sheets::Sheet;
use seongbun_lake::Lake;
use seongbun_proto::dq_api::v1::catalogue_service_server::CatalogueServiceServer;
use seongbun_proto::dq_api::v1::quality_service_server::QualityServiceServer;
use seongbun_proto::dq_api::v1::recorder_service_server::RecorderServiceServer;
use seongbun_runtime::Server;
pub use service::Peers;

pub const DEFAULT_PORT: u16 = 8000;

pub fn register(lake: &Lake, server: &mut Server, peers: Peers) {
    let drill = Arc::new(drill::Drill::new(lake));
    let catalogue = catalogue::Catalogue::new(lake, drill.clone(), peers.normalizer.clone());
    let service = service::Service {
        cache: Arc::new(metrics::MetricsCache::new(lake)),
        drill,
        peers,
    };
    server.add(RecorderServiceServer::new(service.clone()));
    server.add(QualityServiceServer::new(service.clone()));
    server.add(CatalogueServiceServer::new(catalogue.clone()));
    server.describe(http::describe);
    server.add_http(
        http::routes(service, catalogue).merge(console::routes()),
        ([127, 0, 0, 1], DEFAULT_PORT).into(),
    );
}
