//! Feeds as their TOML files declare them. `docs/feeds.md` describes the format.

mod column;
mod definition;
mod feed;
mod folder;
mod generate;
mod period;
mod time_zone;

pub use column::{Column, Type, Value};
pub use feed::{Feed, Rollup, is_whole};
pub use period::{Pattern, Period};
