//! For those who keep the dictionaries: what to add next.

mod accept;
pub mod dismissed;
mod entry;
mod pieces;
mod ranking;

pub use accept::accept;
pub use ranking::suggest;
