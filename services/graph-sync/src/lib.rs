//! Keeps the products in Neo4j equal to Silver.

mod apply;
mod checkpoint;
mod diff;
mod export;
mod logs;
mod neo4j;
mod nodes;
mod removed;
mod returns;
mod rpc;
mod source;
mod sync;
mod upsert;
mod wanted;

use seongbun_lake::Lake;
use seongbun_proto::graph_sync::v1::graph_sync_service_server::GraphSyncServiceServer;
use seongbun_runtime::{Channel, Env, Result, Server};

/// It asks the normalizer that the settings name, if they name one.
pub fn register(lake: &Lake, server: &mut Server) {
    let normalizer = Channel::to_peer("normalizer", &lake.env().settings);
    register_with(lake, server, normalizer.ok());
}

/// Without a normalizer, ingredients' families and allergen flags are not known.
pub fn register_with(lake: &Lake, server: &mut Server, normalizer: Option<Channel>) {
    server.add(GraphSyncServiceServer::new(rpc::Service {
        lake: lake.clone(),
        normalizer,
    }));
}

/// Says whether Neo4j answers. It reads and writes nothing.
pub async fn ping(env: &Env) -> Result<String> {
    match &env.settings.neo4j {
        Some(address) => neo4j::Neo4j::connect(env, address)
            .await
            .map(|_| format!("{} answers", address.uri)),
        None => Ok("none is configured, so the graph stage is skipped".into()),
    }
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-graph-sync", |env, server| {
        register(&Lake::new(env), server);
        Ok(())
    })
}
