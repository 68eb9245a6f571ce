//! Copies of whole tables elsewhere, with their history: relocation, backup and restore.

mod backup;
mod folders;
mod relocate;
mod table_copy;

pub use backup::{Backup, Folder};
pub use relocate::{Original, Relocation};
