//! The code generated from `proto/`.

mod gate;
mod generated;
mod shared;
mod words;

pub use gate::GateStatus;
pub use generated::{
    DESCRIPTORS, collector, common, coordinator, dq_api, gold_builder, graph_sync, ingest_gate,
    normalizer, silver_writer,
};
pub use shared::Shared;
pub use words::marked;
