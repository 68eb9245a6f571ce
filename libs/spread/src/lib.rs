//! Cuts a stage's work into shards, for this process or for an engine's executors.
//!
//! A stage **maps** its input, by sending each row through a [`Router`] to the shard of its key, and
//! then **reduces** each [`Shard`] by itself. In one process the rows wait in a [`Shuffle`]. On an
//! engine each map and each shard is a task, and the engine's own shuffle carries the blocks of rows
//! between them. So the engine knows no rule and no column.

mod assignment;
mod block;
mod executors;
mod router;
mod shards;
mod share;
mod shuffle;
mod task_files;

pub use assignment::Assignment;
pub use block::{Outlet, Shard, Side};
pub use executors::{Executors, Steps, serve};
pub use router::Router;
pub use shards::{Key, Shards, rows_per_shard, rows_per_task};
pub use share::Share;
pub use shuffle::{Shuffle, locked};
pub use task_files::{Phase, ROUNDS, Work};
