//! Sequences batches, backfills, rollbacks and maintenance, one at a time per lake.
//!
//! Start with `batch`, which reads like "A batch" in `docs/architecture.md`.

mod attempt;
mod backfill;
mod batch;
mod bulk;
mod coordinator;
mod feeds;
mod held_lease;
mod ledger;
mod peers;
mod post_publish;
mod request;
mod rollback;
mod rpc;
mod silver_state;
mod spark;
mod stages;
mod standing;
mod status;
mod upkeep;

use std::sync::Arc;

pub use peers::Peers;
use seongbun_lake::Lake;
use seongbun_proto::coordinator::v1::coordinator_service_server::CoordinatorServiceServer;
use seongbun_proto::coordinator::v1::feed_service_server::FeedServiceServer;
use seongbun_runtime::Server;

use crate::coordinator::Coordinator;

pub fn register(lake: &Lake, server: &mut Server, peers: Peers) {
    let coordinator = Arc::new(Coordinator::new(lake, peers));
    let feeds = feeds::Service::new(coordinator.clone());
    server.add_background(feeds.clone().keep_checking());
    server.add(FeedServiceServer::new(feeds));
    server.add(CoordinatorServiceServer::new(rpc::Service::new(
        coordinator,
    )));
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-coordinator", |env, server| {
        let peers = Peers::new(|name| seongbun_runtime::Channel::to_peer(name, &env.settings))?;
        register(&Lake::new(env), server, peers);
        Ok(())
    })
}
