//! End-to-end tests that need no server.

mod backfill;
mod batches;
mod catalogue;
mod command;
mod faults;
mod feeds;
mod identity;
mod input;
mod limits;
mod manual;
mod markets;
mod normalize;
mod operator;
mod places;
mod processes;
mod product_files;
mod protocol;
mod reference;
mod reference_changes;
mod released;
mod rows;
mod shards;
mod sources;
mod upgrades;
mod upkeep;
