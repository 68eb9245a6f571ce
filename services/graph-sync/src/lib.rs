//! Keeps the products in Neo4j equal to Silver.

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
use seongbun_runtime::Server;

pub fn register(lake: &Lake, server: &mut Server) {
    server.add(GraphSyncServiceServer::new(rpc::Service(lake.clone())));
}
