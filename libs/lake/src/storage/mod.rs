//! Where bytes are kept: files in a folder or on S3, and SQL databases.

mod aws;
pub mod database;
mod file_io;
mod listing;
mod store;
mod unchanging;
mod unstored;
mod walk;

pub use store::{Local, Store};
pub(crate) use unstored::Unstored;
pub use walk::Object;
