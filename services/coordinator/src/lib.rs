//! Sequences batches, backfills, rollbacks and maintenance, one at a time per lake.

mod attempt;
mod backfill;
mod batch;
mod feeds;
mod ledger;
mod peers;
mod rpc;
mod settle;
mod spread;
mod turn;
mod upkeep;

use std::sync::Arc;

pub use peers::Peers;
use seongbun_lake::Lake;
use seongbun_proto::coordinator::v1::coordinator_service_server::CoordinatorServiceServer;
use seongbun_proto::coordinator::v1::feed_service_server::FeedServiceServer;
use seongbun_runtime::Server;

struct Coordinator {
    lake: Lake,
    peers: Peers,
    ledger: ledger::Ledger,
}

pub fn register(lake: &Lake, server: &mut Server, peers: Peers) {
    let coordinator = Arc::new(Coordinator {
        lake: lake.clone(),
        peers,
        ledger: ledger::Ledger::new(lake.env()),
    });
    server.add_background(feeds::Service(coordinator.clone()).keep_checking());
    server.add(FeedServiceServer::new(feeds::Service(coordinator.clone())));
    server.add(CoordinatorServiceServer::new(rpc::Service {
        coordinator,
        running: Arc::default(),
    }));
}
