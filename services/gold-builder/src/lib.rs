//! Derives the change log, the frequency table and the mart from Silver, and feeds' rollups and the trends.

mod build;
mod rollup;
mod rpc;
mod trends;

use seongbun_lake::Lake;
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderServiceServer;
use seongbun_runtime::Server;

pub fn register(lake: &Lake, server: &mut Server) {
    server.add(GoldBuilderServiceServer::new(rpc::Service(lake.clone())));
}
