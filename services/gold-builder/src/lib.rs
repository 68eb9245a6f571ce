//! Derives the change log, the frequency table and the mart from Silver, and feeds' rollups and the
//! trends.

mod build;
mod derive;
mod reread;
mod rollup;
mod rpc;
mod sql;
mod tasks;
mod trends;

use seongbun_lake::Lake;
use seongbun_proto::gold_builder::v1::gold_builder_service_server::GoldBuilderServiceServer;
use seongbun_runtime::{Channel, Server};

pub use crate::tasks::run_task;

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

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-gold-builder", |env, server| {
        let has_normalizer = env.settings.network.peers.contains_key("normalizer");
        let normalizer = has_normalizer
            .then(|| Channel::to_peer("normalizer", &env.settings))
            .transpose()?;
        register_with(&Lake::new(env), server, normalizer);
        Ok(())
    })
}
