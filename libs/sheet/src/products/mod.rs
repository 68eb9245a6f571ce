//! A file of products, in the layouts that people keep them in.
//!
//! A sheet is split into tables (`sections`), whose headers give the columns (`headers`, `layout`).
//! Each row is read (`entry`), and rows are gathered into products (`joining`).

mod entry;
mod fields;
mod headers;
mod joining;
mod labels;
mod layout;
mod options;
mod reader;
mod sections;
mod table;

pub use fields::{BRAND, LABEL, NAME, PRICE, SHOP};
pub use joining::Product;
pub use options::{Options, Purpose};
pub use reader::{ProductFile, read};
pub use table::ProductTable;
