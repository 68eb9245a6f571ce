//! The smallest parts of a label that mean something.

use crate::fold::Glyphs;
use crate::reading::Concentration;

#[derive(Clone, Debug)]
pub struct Atom {
    pub glyphs: Glyphs,
    pub kind: AtomKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomKind {
    /// Indexes of a pattern, and of the meaning whose punctuation fits best.
    Name {
        pattern: u32,
        meaning: u32,
    },
    Amount(Concentration),
    /// A formula code such as `ILN39639`, or a numbering such as `2)`.
    Code,
    Word,
}
