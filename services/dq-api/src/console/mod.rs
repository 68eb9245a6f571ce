//! The console: its files, the answers that only it asks for, and its way to the other services.

mod files;
mod guard;
mod relay;
mod routes;
mod rpc;
mod sheets;

pub use routes::{describe, routes};
pub use rpc::Console;
