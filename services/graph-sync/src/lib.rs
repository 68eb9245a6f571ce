//! Keeps the products in Neo4j equal to Silver.

mod apply;
mod checkpoint;
mod diff;
mod export;
mod logs;
mod neo4j;
mod rpc;
mod sync;
mod wanted;

use seongbun_lake::Lake;
use seongbun_proto::graph_sync::v1::graph_sync_service_server::GraphSyncServiceServer;
use seongbun_runtime::{Env, Result, Server};

pub fn register(lake: &Lake, server: &mut Server) {
    server.add(GraphSyncServiceServer::new(rpc::Service {
        lake: lake.clone(),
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
