//! Questions about the products of a batch, which is held in memory for them.

mod cache;
mod compare;
mod edition;
mod find;
mod glossary;
mod ingredient;
mod item;
mod load;
mod product;
mod questions;
mod reformulations;
mod rising;
mod rpc;
pub mod sheets;
mod similar;
mod terms;

pub use questions::Catalogue;
