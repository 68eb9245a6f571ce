//! The only reader of Bronze: picks a run per category, guards against changed input, stages rows.

mod admit;
mod bronze;
mod decide;
mod earlier;
mod exclusions;
mod feed;
mod guard;
mod import;
mod keys;
mod manifest;
mod offer_cells;
mod part;
mod piece;
mod reader;
mod rpc;
mod shop_file;
mod staging;

use seongbun_lake::Lake;
use seongbun_proto::ingest_gate::v1::ingest_gate_service_server::IngestGateServiceServer;
use seongbun_runtime::{MAX_REQUEST_BYTES, Server};

pub use crate::piece::run_task;

pub fn register(lake: &Lake, server: &mut Server) {
    server.add(
        IngestGateServiceServer::new(rpc::Service { lake: lake.clone() })
            .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-ingest-gate", |env, server| {
        register(&Lake::new(env), server);
        Ok(())
    })
}
