//! DuckDB over the lake's files. Everything here blocks, so use it inside `blocking`.

mod connection;
mod text;
mod view;

pub use connection::{Described, Duck};
pub use text::{identifier, quoted};
