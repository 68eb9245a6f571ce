//! What the end-to-end tests stand on: a lake to run batches in, faults, servers and invariants.

pub mod crash;
pub mod engine;
pub mod faults;
mod glue;
pub mod graph;
pub mod layouts;
pub mod manual;
pub mod processes;
pub mod servers;
pub mod shop;
pub mod simulation;
pub mod site;
pub mod state;
pub mod work;
pub mod world;

pub use seongbun_proto::coordinator::v1::{Outcome, RunBatchRequest, Stage, Summary};
pub use serde_json::{Value, json};
pub use world::{World, batch, listing, listings};
