//! Iceberg tables over `object_store`. It knows no table but that of its own leases.
//!
//! Each layer imports only those above it:
//!
//! | Layer | Job |
//! |---|---|
//! | `storage` | Files in a folder or on S3, and SQL connections |
//! | `schema` | Table definitions, and structs as rows |
//! | `catalog` | Names each table's newest metadata, and swaps that name on condition |
//! | `read` | A loaded [`Table`], and scans of its snapshots |
//! | `write` | Data files, the [`Change`] that adds them, and the commit loop |
//! | `lake`, `fence`, `lease`, `maintain` | The [`Lake`], and the handles that commit to it |
//! | `transfer` | Copies of whole tables elsewhere: relocation, backup and restore |

mod catalog;
mod fence;
mod lake;
pub mod lease;
pub mod maintain;
mod read;
pub mod schema;
mod storage;
pub mod transfer;
mod write;

pub use fence::{Fenced, Unfenced};
pub use iceberg::spec::DataFile;
pub use lake::Lake;
pub use read::{Condition, Files, Filter, Part, Scan, Table, Test};
pub use schema::{Micros, Row, TableDef};
pub use storage::{Local, Object, Store, database};
pub use write::{Change, Handover, Remove, Writer};
