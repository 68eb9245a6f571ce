//! End-to-end tests on real servers, and on real listings.

mod catalogs;
mod corpus;
mod graph;
mod intake;
mod lake;
