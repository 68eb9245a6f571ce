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
mod counterparts;
pub mod dictionaries;
pub mod files;
mod from_files;
mod identity;
mod ingredient;
mod limits;
mod list;
mod list_index;
mod markets;
mod supplement;
mod version;

pub use allergens::{LabelAllergen, Presence};
pub use annexes::{ANNEXES, AnnexEntry, AnnexMatch, AnnexStatus, JoinedBy};
pub use cells::{cas_numbers, split_at_commas};
pub use compiled::{CompiledReference, Facts, ReferenceError, Sources};
pub use counterparts::Counterpart;
pub use ingredient::{CosingName, Ingredient};
pub use limits::{Allowance, Comparison, ProductType, figures};
pub use list::{
    CHINESE_INVENTORY, IMPORTED_ALLERGENS, KOREAN_ALLERGENS, List, ListEntry, ListError, ListKind,
};
pub use list_index::Membership;
pub use markets::{Citation, Ground, Market, Ruling, Standing};
pub use version::matcher_version;
