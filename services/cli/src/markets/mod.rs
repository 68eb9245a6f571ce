//! `translate` and `check`.

mod args;
mod catalogue;
mod check;
mod findings;
mod translate;

pub use args::{Check, Translate};
pub use check::run as check;
pub use translate::run as translate;
