//! Under a service's name, the command is that service. So an archive holds one binary, and links.

use std::path::PathBuf;
use std::process::ExitCode;

/// The `main` of the service whose name this process was started by.
pub fn service() -> Option<fn() -> ExitCode> {
    let program = PathBuf::from(std::env::args_os().next()?);
    Some(match program.file_name()?.to_str()? {
        "seongbun-collector" => seongbun_collector::main,
        "seongbun-coordinator" => seongbun_coordinator::main,
        "seongbun-dq-api" => seongbun_dq_api::main,
        "seongbun-gold-builder" => seongbun_gold_builder::main,
        "seongbun-graph-sync" => seongbun_graph_sync::main,
        "seongbun-ingest-gate" => seongbun_ingest_gate::main,
        "seongbun-normalizer" => seongbun_normalizer::main,
        "seongbun-silver-writer" => seongbun_silver_writer::main,
        _ => return None,
    })
}
