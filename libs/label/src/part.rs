//! Stretches of a label with a meaning, as the steps hand them on.

use smallvec::SmallVec;

use crate::EntryId;
use crate::fold::Glyphs;
use crate::reading::{Concentration, DoubtKind, MatchKind, Reason};
use crate::source::Source;

#[derive(Clone, Debug)]
pub struct Part {
    pub glyphs: Glyphs,
    pub role: Role,
}

/// The parts of a piece. Most pieces are one name.
pub type Parts = SmallVec<[Part; 1]>;

#[derive(Clone, Debug)]
pub enum Role {
    Ingredient(Hit),
    /// With the entries among which it is ambiguous, if any.
    Unknown(Vec<EntryId>),
    Aside(Reason),
    Header(Header),
    /// A place where another formula may start, though nothing says so. It claims no text.
    Seam,
    /// A doubt about the formula in which it stands. It claims no text.
    Doubt(DoubtKind),
}

/// How far a header shows, by itself, that a formula starts there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// It names a kind of product, a step or a gift.
    Product,
    /// It has the shape of a header, as a subheading has too.
    Plain,
    /// It is more like a note: it has a footnote mark, an amount or round brackets.
    Note,
    /// Only a space parts it from the list. If it is no header, it is an unknown piece.
    Inline,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub entry: EntryId,
    pub kind: MatchKind,
    pub alternatives: Vec<EntryId>,
    pub concentration: Option<Concentration>,
    pub standing: Standing,
    /// Where the printed name comes from.
    pub source: Source,
}

/// Where on the label an ingredient stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Listed,
    MayContain,
    /// In a list of allergens or active ingredients.
    Declared,
    /// Declared in a sentence. Where a list has it too, that is its place.
    InNote,
    /// Among the key ingredients of a label that gives no others.
    Key,
}

impl Hit {
    pub fn new(entry: EntryId, source: Source) -> Self {
        Self {
            entry,
            kind: source.kind(),
            alternatives: Vec::new(),
            concentration: None,
            standing: Standing::Listed,
            source,
        }
    }

    pub fn corrected(entry: EntryId) -> Self {
        Self::new(entry, Source::TypoRule)
    }

    /// The entry and its alternatives.
    pub fn entries(&self) -> impl Iterator<Item = EntryId> {
        std::iter::once(self.entry).chain(self.alternatives.iter().copied())
    }
}

impl Role {
    /// The same ingredient, as reached by a rule and not by its own name.
    pub fn reached_as(self, kind: MatchKind) -> Option<Self> {
        match self {
            Self::Ingredient(hit) => Some(Self::Ingredient(Hit { kind, ..hit })),
            _ => None,
        }
    }
}

impl Part {
    pub fn aside(glyphs: Glyphs, reason: Reason) -> Self {
        Self {
            glyphs,
            role: Role::Aside(reason),
        }
    }

    pub fn unknown(glyphs: Glyphs) -> Self {
        Self {
            glyphs,
            role: Role::Unknown(Vec::new()),
        }
    }

    pub fn doubt(glyphs: Glyphs, kind: DoubtKind) -> Self {
        Self {
            glyphs,
            role: Role::Doubt(kind),
        }
    }

    pub fn hit(&self) -> Option<&Hit> {
        match &self.role {
            Role::Ingredient(hit) => Some(hit),
            _ => None,
        }
    }

    pub fn hit_mut(&mut self) -> Option<&mut Hit> {
        match &mut self.role {
            Role::Ingredient(hit) => Some(hit),
            _ => None,
        }
    }

    /// Its entry, if it is an ingredient of the list proper.
    pub fn listed(&self) -> Option<EntryId> {
        self.hit()
            .filter(|hit| matches!(hit.standing, Standing::Listed | Standing::Key))
            .map(|hit| hit.entry)
    }
}
