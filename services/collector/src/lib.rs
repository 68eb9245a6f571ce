//! Collects trend keywords from pages, each on its schedule, and publishes the ingredients that
//! they name.

mod address;
mod collect;
mod collector;
mod database;
mod fetch;
mod health;
mod mentions;
mod naming;
mod page;
mod rpc;
mod schedule;
mod scrapers;
mod stored;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use seongbun_lake::Lake;
use seongbun_proto::collector::v1::collector_service_server::CollectorServiceServer;
use seongbun_runtime::{Channel, Server};

use crate::collector::Collector;

/// Where `/health` is served when no setting says.
pub const DEFAULT_HTTP: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 18090);

/// Gives the `/health` route, for the caller to serve.
pub fn register(
    lake: &Lake,
    server: &mut Server,
    normalizer: Channel,
    gold: Channel,
) -> axum::Router {
    let collector = Arc::new(Collector {
        lake: lake.clone(),
        database: database::Database::new(lake.env()),
        fetcher: fetch::Fetcher::new(lake.env()),
        normalizer,
        gold,
        last_tick: Mutex::default(),
        publishing: tokio::sync::Mutex::default(),
    });
    server.add_background(collector.clone().keep_ticking());
    server.add(CollectorServiceServer::new(rpc::Service {
        collector: collector.clone(),
    }));
    health::routes(collector)
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-collector", |env, server| {
        let peer = |name| Channel::to_peer(name, &env.settings);
        let lake = Lake::new(env);
        let health = register(&lake, server, peer("normalizer")?, peer("gold_builder")?);
        let address = env.settings.collector.http;
        server.add_http(health, address.unwrap_or(DEFAULT_HTTP));
        Ok(())
    })
}
