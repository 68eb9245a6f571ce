//! Turns staged listings into the Silver tables: clean, match, deduplicate, audit, publish.

mod audit;
mod base;
mod claim;
mod dedupe;
mod duplicates;
mod error_rows;
mod export;
mod judged;
mod labels;
mod lineage;
mod listing_rows;
mod matching;
mod notes;
mod output;
mod product_rows;
mod publish;
mod reading;
mod refine;
mod renames;
mod request;
mod reuse;
mod roll;
mod rollback;
mod route;
mod rpc;
mod shard;
mod spool;
mod state;
mod tasks;

use seongbun_lake::Lake;
use seongbun_proto::silver_writer::v1::silver_writer_service_server::SilverWriterServiceServer;
use seongbun_runtime::{Channel, MAX_REQUEST_BYTES, Server};

pub use crate::tasks::run_task;

pub fn register(lake: &Lake, server: &mut Server, normalizer: Channel) {
    server.add(
        SilverWriterServiceServer::new(rpc::Service {
            lake: lake.clone(),
            normalizer,
        })
        .max_decoding_message_size(MAX_REQUEST_BYTES),
    );
}

/// This service as a process of its own.
pub fn main() -> std::process::ExitCode {
    seongbun_runtime::main("seongbun-silver-writer", |env, server| {
        let normalizer = Channel::to_peer("normalizer", &env.settings)?;
        register(&Lake::new(env), server, normalizer);
        Ok(())
    })
}
