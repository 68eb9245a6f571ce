//! How a file is to be read.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Each row is answered where it stands, so only the label is needed.
    Labels,
    /// Products are stored, so each needs a brand and a name.
    Products,
}

pub struct Options {
    pub purpose: Purpose,
    /// Headers by field, where the usual ones do not fit.
    pub mapped: BTreeMap<String, String>,
    /// The worksheets to read. Empty for all.
    pub sheets: Vec<String>,
    /// For products that have none. It may be empty.
    pub brand: String,
}
