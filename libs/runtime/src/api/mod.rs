//! RPCs as HTTP routes: their requests, and their description.

pub mod body;
pub mod openapi;
pub mod query_string;
