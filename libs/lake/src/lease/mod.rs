//! Writers' leases, kept in the catalog so that all who share a lake share them.
//!
//! Batches have one, and so has each table that is written apart from batches, such as a feed's.
//! A lease only keeps writers from getting in each other's way. Safety comes from its epoch, which
//! every [`Fenced`](crate::Fenced) commit compares.

mod acquire;
mod home_lock;
mod record;
mod wait;

pub use acquire::{Lease, Queue};
pub use record::{BATCHES, LEASES, LeaseRecord};
