//! What was read from a label.

use crate::EntryId;

/// Byte offsets into the label.
pub type Span = std::ops::Range<usize>;

/// Every letter of the label is in exactly one ingredient, unknown piece or aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// The distinct formulas, in the label's order.
    pub formulas: Vec<Formula>,
    /// The index of the formula that the listing sells, when that is clear.
    pub main: Option<usize>,
    pub asides: Vec<Aside>,
    /// Every known name in the asides, in the label's order.
    pub mentions: Vec<Mention>,
    /// The known names inside unknown pieces, which may be ingredients or parts of longer names.
    pub in_unknown_pieces: Vec<EntryId>,
    /// Why an ingredient that the main formula lacks may be in the product all the same.
    pub doubts: Vec<Doubt>,
    /// One for each of `formulas`.
    pub assessments: Vec<Assessment>,
}

/// What a formula is to its listing, and how well it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assessment {
    pub role: FormulaRole,
    /// Whether a caller may conclude that what this formula lacks is absent from it.
    pub is_complete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaRole {
    Main,
    Gift,
    /// A part of a kit, in which no formula is the main one.
    Step,
    /// One of several that a buyer chooses from, or that of a sister product on the same label.
    Option,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// No ingredient was recognised.
    Empty,
    Single,
    /// Several formulas, at least one under a header.
    Bundle,
    /// Several formulas that run together with no header.
    HiddenBundle,
}

impl Reading {
    /// Whether a caller may conclude that what the main formula lacks is absent.
    pub fn is_complete(&self) -> bool {
        self.main.is_some() && self.doubts.is_empty()
    }

    pub fn main_formula(&self) -> Option<&Formula> {
        self.main.map(|index| &self.formulas[index])
    }

    pub fn structure(&self) -> Structure {
        match self.formulas.as_slice() {
            all if all.iter().all(|formula| formula.ingredients.is_empty()) => Structure::Empty,
            [_] => Structure::Single,
            all if all.iter().any(|formula| !formula.headers.is_empty()) => Structure::Bundle,
            _ => Structure::HiddenBundle,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    /// More than one when the formula is printed more than once.
    pub headers: Vec<Span>,
    /// Each once, where it first stands.
    pub ingredients: Vec<Ingredient>,
    pub unknown: Vec<Unknown>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ingredient {
    pub entry: EntryId,
    pub span: Span,
    pub kind: MatchKind,
    pub concentration: Option<Concentration>,
    /// Listed after "may contain": only some shades have it.
    pub may_contain: bool,
    /// A note declares it as an allergen or an active ingredient.
    pub declared: bool,
    /// Other entries that the printed name may mean.
    pub alternatives: Vec<EntryId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchKind {
    /// The standard name, in Korean or English, or the INCI name.
    Exact,
    FormerName,
    Custom,
    /// A built-in synonym, such as a Colour Index number, or a plant's common name.
    Synonym,
    /// By a typo rule, or by being clearly nearest.
    Corrected,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Concentration {
    pub value: f64,
    pub unit: &'static str,
    /// None when the value is the amount itself.
    pub bound: Option<Bound>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Below,
    AtMost,
    AtLeast,
    Above,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub span: Span,
    /// Not empty when the piece is a former name of all of these entries.
    pub candidates: Vec<EntryId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aside {
    pub span: Span,
    pub reason: Reason,
}

/// A known name in text that was set aside.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub entry: EntryId,
    pub span: Span,
    /// That of its aside.
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// The text that raises it. None when that is the whole label.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DoubtKind {
    UnknownPiece,
    NoMainFormula,
    /// The label says that it goes on, or stops in the middle.
    CutOff,
    KeyIngredientsOnly,
    /// An allergen or a UV filter is mentioned outside the formula, and not denied.
    MentionedOutside,
    /// The main formula was chosen on weak evidence.
    WeakMainFormula,
    /// Names that the formula lacks stand like a list in text that was set aside.
    ListSetAside,
    /// A denial touches the list, and how many names it covers is not clear.
    UnclearDenial,
}

/// Why text is not an ingredient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Header,
    Concentration,
    /// A synonym, origin or grade beside a name.
    Annotation,
    /// A maker's formula code, or a page's markup.
    Code,
    Footnote,
    FreeFrom,
    /// Marketing text or a disclaimer.
    Prose,
    /// An ingredient or a whole formula that already stands earlier.
    Repeat,
}
