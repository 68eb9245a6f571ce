//! Derives the change log, the frequency table and the mart from Silver, and feeds' rollups and the
//! trends.

mod build;
mod derive;
mod reread;
mod rollup;
mod rpc;
mod sql;
mod trends;

use seongbun_lake::Lake;
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderServiceServer;
use seongbun_runtime::{Channel, Server};

/// With no normalizer, every change of both a label's text and its ingredients is put down to the
/// label.
pub fn register(lake: &Lake, server: &mut Server) {
    register_with(lake, server, None);
}

pub fn register_with(lake: &Lake, server: &mut Server, normalizer: Option<Channel>) {
    server.add(GoldBuilderServiceServer::new(rpc::Service {
        lake: lake.clone(),
        normalizer,
    }));
}
