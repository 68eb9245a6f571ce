//! Where a spelling comes from.

/// Where a spelling comes from. Where two fold to the same letters, the earlier source wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Override,
    Standard,
    English,
    /// Before INCI names, which are wrong for a few colourants.
    BuiltIn,
    Inci,
    Former,
    Added,
    /// What another list calls an entry of the dictionary.
    OtherName,
    /// The name of an entry that only the supplement has.
    Supplement,
    /// A loose name such as "Vitamin E", which also describes that ingredient's relatives.
    Everyday,
    CommonName,
    TypoRule,
}
