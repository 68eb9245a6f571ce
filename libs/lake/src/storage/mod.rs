//! Where bytes are kept: files in a folder or on S3, and SQL databases.

pub mod database;
mod file_io;
mod store;

pub use store::{Local, Object, Store};
