//! The ingredient matcher as a service, and the reference tables that it is built from.

mod adding;
mod aliases;
mod cache;
mod catalogue;
mod checks;
mod content;
mod dictionary_rows;
mod edit;
mod effect;
mod history;
mod http;
mod idle_entries;
mod import;
mod ingredient_rows;
mod kept;
mod list_changes;
mod lists;
mod mapping;
mod market_rpc;
mod normalizer_rpc;
mod plan;
mod reference_rpc;
mod service;
mod sizes;
mod suggestions;
mod sync;
mod user_files;

use std::sync::Arc;

use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::market_service_server::MarketServiceServer;
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerServiceServer;
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceServiceServer;
use seongbun_runtime::{MAX_REQUEST_BYTES, Server};

pub use kept::keep_compiled_versions;

pub fn register(lake: &Lake, server: &mut Server) {
    let cache = Arc::new(cache::ReferenceCache::new(lake));
    server.add_background(cache.clone().watch(server.health()));
    let service = service::Service::new(cache);
    server.add(
        NormalizerServiceServer::new(service.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
    );
    server.add(
        MarketServiceServer::new(service.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
    );
    server.add(
        ReferenceServiceServer::new(service.clone()).max_decoding_message_size(MAX_REQUEST_BYTES),
    );
    server.add_routes(http::routes(service));
    server.describe(http::describe);
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-normalizer", |env, server| {
        register(&Lake::new(env), server);
        server.offer_http(([127, 0, 0, 1], 8001).into());
        Ok(())
    })
}
