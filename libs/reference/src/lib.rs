//! The built-in ingredient lists, and what reference data says of a label's ingredients.
//! No I/O, no async.
//!
//! ```
//! use seongbun_label::Label;
//! use seongbun_reference::{CompiledReference, Sources};
//!
//! let reference = CompiledReference::new(Sources::default())?;
//! let reading = reference.read(Label { text: "정제수, 향료(시트랄 포함)", ..Label::default() })?;
//! assert!(reading.is_complete());
//! assert_eq!(reference.name(reference.allergens(&reading)[0].entry), "시트랄");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allergens;
mod annexes;
pub mod built_in;
mod cells;
mod compiled;
pub mod dictionaries;
pub mod files;
mod identity;
mod ingredient;
mod list;
mod list_index;
mod supplement;
mod version;

pub use allergens::{LabelAllergen, Presence};
pub use annexes::{ANNEXES, AnnexEntry, AnnexMatch, AnnexStatus, JoinedBy};
pub use cells::{cas_numbers, split_at_commas};
pub use compiled::{CompiledReference, Facts, ReferenceError, Sources};
pub use ingredient::{CosingName, Ingredient};
pub use list::{KOREAN_ALLERGENS, List, ListEntry, ListError, ListKind};
pub use list_index::Membership;
pub use version::matcher_version;
