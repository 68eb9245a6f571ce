//! Reads the text of a cosmetics label into ingredients. No I/O, no async.
//!
//! [`Matcher::read`] takes a label through these steps, one module each:
//!
//! | Module | Step |
//! |---|---|
//! | `fold` | Normalise the text, keeping offsets into the original |
//! | `atoms` | Find names in a `trie` of every spelling, and choose those that cover whole words |
//! | `pieces` | Cut at commas, lines, colons and marks |
//! | `resolve` | Say what each piece is, with `respell` and `correct` for other spellings, and `notes` for what stands beside it |
//! | `layout` | Tell lists from headers, footnotes and prose |
//! | `formulas` | Group the lists into formulas |
//! | `main_formula` | Choose the one that the title sells |

mod atoms;
mod correct;
mod dictionary;
mod distance;
mod fold;
mod formulas;
mod layout;
mod main_formula;
mod names;
mod notes;
mod pieces;
mod reading;
mod resolve;
mod respell;
mod rules;
mod shelf;
mod trie;

use std::sync::OnceLock;

pub use dictionary::{CustomName, Dictionary, DictionaryError, Entry, EntryId, TypoRule};
pub use fold::{fold_name, without_brackets};
pub use reading::{Aside, Concentration, Formula, Ingredient, MatchKind, Reading, Reason, Span, Structure, Unknown};

use crate::correct::Speller;
use crate::fold::Text;
use crate::names::Names;

/// The longest label, title or brand that is read.
pub const MAX_LABEL_BYTES: usize = 256 * 1024;

/// A label, and the listing that helps to choose among its formulas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label<'a> {
    pub text: &'a str,
    pub title: &'a str,
    pub brand: &'a str,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {field} has {bytes} bytes, and the limit is {MAX_LABEL_BYTES}")]
pub struct TooLong {
    field: &'static str,
    bytes: usize,
}

/// A dictionary, compiled for matching.
pub struct Matcher {
    names: Names,
    /// Built when the first piece needs it: many labels have no typo.
    speller: OnceLock<Speller>,
}

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Result<Self, DictionaryError> {
        Ok(Self { names: Names::new(dictionary)?, speller: OnceLock::new() })
    }

    pub fn read(&self, label: Label<'_>) -> Result<Reading, TooLong> {
        for (field, value) in [("label", label.text), ("title", label.title), ("brand", label.brand)] {
            if value.len() > MAX_LABEL_BYTES {
                return Err(TooLong { field, bytes: value.len() });
            }
        }
        let text = Text::fold(label.text);
        let atoms = atoms::tile(&text, &self.names);
        let cut = pieces::cut(&text, &atoms);
        let resolver = resolve::Resolver { matcher: self, text: &text, atoms: &atoms, brand: fold_name(label.brand) };
        let parts = layout::arrange(&resolver, &cut);
        let mut reading = formulas::group(&text, parts);
        reading.main = main_formula::choose(&reading.formulas, label);
        Ok(reading)
    }

    /// The standard name of an entry.
    pub fn name(&self, entry: EntryId) -> &str {
        &self.names.standard[entry.index()]
    }

    /// How many entries there are: the dictionary's, in its order, then those that custom names add.
    pub fn entries(&self) -> usize {
        self.names.standard.len()
    }

    /// The entry at this place in the dictionary.
    pub fn entry(&self, index: usize) -> Option<EntryId> {
        u32::try_from(index).ok().filter(|_| index < self.entries()).map(EntryId)
    }

    /// The entries that go by this name in either language, the preferred one first.
    pub fn look_up(&self, name: &str) -> Vec<EntryId> {
        let Some(pattern) = self.names.get(fold_name(name).chars()) else {
            return Vec::new();
        };
        pattern.meanings.iter().map(|meaning| meaning.entry).collect()
    }

    /// The entries whose names are nearest to this text, nearest first.
    pub fn suggest(&self, text: &str, limit: usize) -> Vec<EntryId> {
        self.speller().nearest(&fold_name(text), limit)
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        self.speller();
    }

    pub fn is_warm(&self) -> bool {
        self.speller.get().is_some()
    }

    fn speller(&self) -> &Speller {
        self.speller.get_or_init(|| Speller::new(&self.names))
    }
}
