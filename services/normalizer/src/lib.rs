//! The ingredient matcher as a service, and the reference tables that it is built from.

mod aliases;
mod cache;
mod checks;
mod content;
mod dictionary_rows;
mod import;
mod ingredient_rows;
mod keepers;
mod lists;
mod meaning;
mod offsets;
mod responder;
mod rpc;
mod summary;
mod sync;
mod to_proto;
mod user_files;

use std::sync::Arc;

use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerServiceServer;
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceServiceServer;
use seongbun_runtime::{MAX_REQUEST_BYTES, Server};

pub fn register(lake: &Lake, server: &mut Server) {
    let cache = Arc::new(cache::ReferenceCache::new(lake));
    server.add_background(cache.clone().watch(server.health()));
    server.add(
        NormalizerServiceServer::new(rpc::Service {
            cache: cache.clone(),
        })
        .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
    server.add(
        ReferenceServiceServer::new(rpc::Service { cache })
            .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
}
