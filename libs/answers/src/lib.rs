//! The normalizer's replies: readings, translations and checks. No I/O, no async.
//!
//! The service and the Python package both answer from here, so they cannot differ.
//!
//! ```
//! use seongbun_answers::{AvoidList, Responder};
//! use seongbun_proto::normalizer::v1::NormalizeRequest;
//!
//! let responder = Responder::from_files(&[])?;
//! let label = NormalizeRequest { text: "정제수, 리날룰".into(), ..Default::default() };
//! assert_eq!(responder.normalize(&label, &AvoidList::default())?.allergens[0].name, "리날룰");
//! # Ok::<(), seongbun_answers::Refusal>(())
//! ```

mod avoid;
mod check;
mod contents;
mod finding;
pub mod meaning;
mod nano;
mod offsets;
mod refusal;
mod reply;
mod responder;
mod summary;
mod to_proto;
mod translation;
mod version;

pub use avoid::AvoidList;
pub use check::CheckOptions;
pub use contents::Contents;
pub use refusal::{MAX_NAME_BYTES, MAX_TYPED_NAMES, Refusal};
pub use reply::ReadLabel;
pub use responder::Responder;
pub use summary::{Detail, Summarizer};
pub use translation::Language;
pub use version::{built_in_version, reference};
