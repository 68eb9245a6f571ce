//! Reads reference files as their publishers and users save them. A file's header tells its kind.

mod annexes;
mod cells;
mod file;
mod ingredients;
mod join;
mod lists;
mod loaded;

pub use file::{FileError, UserFile};
pub use ingredients::{Allergen, ListedIngredient, place_in_list};
pub use join::join;
pub use loaded::{FileReport, Loaded};
