//! The ingredient matcher as a service, and the reference tables that it is built from.

mod content;
mod dictionaries;
mod engine;
mod import;
mod keepers;
mod library;
mod lists;
mod rpc;
mod sync;
mod to_proto;

use std::sync::Arc;

use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::normalizer_service_server::NormalizerServiceServer;
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceServiceServer;
use seongbun_runtime::{MAX_REQUEST_BYTES, Server};

pub fn register(lake: &Lake, server: &mut Server) {
    let library = Arc::new(library::Library::new(lake));
    server.add_background(library.clone().watch(server.health()));
    server.add(
        NormalizerServiceServer::new(rpc::Service(library.clone()))
            .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
    server.add(
        ReferenceServiceServer::new(rpc::Service(library))
            .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
}
