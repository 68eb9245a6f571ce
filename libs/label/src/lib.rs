//! Reads the text of a cosmetics label into ingredients. No I/O, no async.
//!
//! [`Matcher::read`] takes a label through these steps, one module each:
//!
//! | Module | Step |
//! |---|---|
//! | `fold` | Normalise the text and drop a page's `leavings`, keeping offsets into the original |
//! | `finder` | Find every spelling of the `table` of names, with Aho-Corasick automata |
//! | `atoms` | Choose the names that cover whole words |
//! | `pieces` | Cut at commas, lines, colons and marks |
//! | `denials` | Find what the label says that it lacks |
//! | `resolve` | Say what each piece is: `respell`, `botanical` and `correct` know other spellings, `sides` and `unseparated` several names in one piece, and `notes` what stands beside a name |
//! | `layout` | Tell lists from `headers`, footnotes and prose |
//! | `declared` | Take allergens and active ingredients out of the notes that declare them |
//! | `formulas` | Group the lists into formulas, one for each of the `sections` |
//! | `main_formula` | Choose the one that the `title` sells |
//! | `doubts` | Cast the `net` over what was set aside, and say why the reading may not be complete |

mod acids;
mod alphabet;
mod amounts;
mod atoms;
mod botanical;
mod botany;
mod brackets;
mod correct;
mod cut_off;
mod declared;
mod denials;
mod dictionary;
mod distance;
mod doubts;
mod finder;
mod fold;
mod formulas;
mod headers;
mod joint;
mod layout;
mod leavings;
mod list_end;
mod main_formula;
mod misprints;
mod names;
mod net;
mod notes;
mod part;
mod pieces;
mod reading;
mod resolve;
mod respell;
mod rules;
mod runs;
mod sections;
mod shelf;
mod sides;
mod slips;
mod sound;
mod synonymy;
mod table;
mod title;
mod unseparated;
mod variants;
mod words;

use std::sync::OnceLock;

pub use dictionary::{
    Concern, CustomName, Dictionary, DictionaryError, Entry, EntryId, OtherName, Supplement,
    TypoRule,
};
pub use fold::{fold_name, without_brackets};
pub use reading::{
    Aside, Bound, Concentration, Doubt, DoubtKind, Formula, Ingredient, MatchKind, Mention,
    Reading, Reason, Span, Structure, Unknown,
};
pub use rules::RULE_FILES;
pub use variants::fold_variants;

use crate::botany::Botany;
use crate::correct::Speller;
use crate::finder::{Finder, Script};
use crate::fold::Text;
use crate::names::Names;
use crate::resolve::Resolver;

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
    finder: Finder,
    /// By script. These and the botany are built when the first label needs them.
    spellers: [OnceLock<Speller>; 2],
    botany: OnceLock<Botany>,
}

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Result<Self, DictionaryError> {
        Self::with_supplement(dictionary, &Supplement::default())
    }

    pub fn with_supplement(
        dictionary: &Dictionary,
        supplement: &Supplement,
    ) -> Result<Self, DictionaryError> {
        Ok(Self {
            names: table::build(dictionary, supplement)?,
            finder: Finder::default(),
            spellers: Default::default(),
            botany: OnceLock::new(),
        })
    }

    /// Reads a label with no list of allergens, so that any name outside its formula raises a doubt.
    pub fn read(&self, label: Label<'_>) -> Result<Reading, TooLong> {
        self.read_with(label, &|_| Concern::NotKnown)
    }

    /// Reads a label. `concern` says which ingredients matter even where the label only speaks of them.
    pub fn read_with(
        &self,
        label: Label<'_>,
        concern: &dyn Fn(EntryId) -> Concern,
    ) -> Result<Reading, TooLong> {
        for (field, value) in [
            ("label", label.text),
            ("title", label.title),
            ("brand", label.brand),
        ] {
            if value.len() > MAX_LABEL_BYTES {
                return Err(TooLong {
                    field,
                    bytes: value.len(),
                });
            }
        }
        self.warm_up_for(Script::of(label.text));
        let text = Text::fold(label.text);
        let found = self.finder.find(&self.names, &text);
        let atoms = atoms::tile(&text, &self.names, &found);
        let cut = pieces::cut(&text, &atoms);
        let brand = fold_name(label.brand);
        let resolver = Resolver {
            matcher: self,
            text: &text,
            found: &found,
            atoms: &atoms,
            brand,
            concern,
        };
        let parts = layout::arrange(&resolver, runs::gather(&resolver, &cut));
        let parts = declared::take_from_notes(&resolver, parts);
        let grouped = formulas::group(&text, &self.names, parts);
        let choice = main_formula::choose(&grouped.formulas, label);
        Ok(doubts::finish(&resolver, label.text, grouped, choice))
    }

    /// The standard name of an entry.
    pub fn name(&self, entry: EntryId) -> &str {
        &self.names.standard[entry.index()]
    }

    /// How many entries there are: the dictionary's and the supplement's, in order, then those that rules add.
    pub fn entries(&self) -> usize {
        self.names.standard.len()
    }

    /// The entry at this place in the dictionary.
    pub fn entry(&self, index: usize) -> Option<EntryId> {
        u32::try_from(index)
            .ok()
            .filter(|_| index < self.entries())
            .map(EntryId)
    }

    /// The entries that go by this name in either language, the preferred one first.
    pub fn look_up(&self, name: &str) -> Vec<EntryId> {
        let Some(pattern) = self.names.get(&fold_name(name)) else {
            return Vec::new();
        };
        pattern
            .meanings
            .iter()
            .map(|meaning| meaning.entry)
            .collect()
    }

    /// The entries that this one stands for, if it is a name for several, such as iron oxides.
    pub fn members(&self, entry: EntryId) -> &[EntryId] {
        self.names.members(entry)
    }

    /// The entries whose names are nearest to this text, nearest first.
    pub fn suggest(&self, text: &str, limit: usize) -> Vec<EntryId> {
        let letters = fold_name(text);
        self.speller(&letters).nearest(&letters, limit)
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        for script in Script::BOTH {
            self.warm_up_for(script);
        }
    }

    pub fn is_warm(&self) -> bool {
        Script::BOTH
            .into_iter()
            .all(|script| self.is_warm_for(script))
    }

    /// Builds a script's automaton, and beside it what mends that script's spellings.
    fn warm_up_for(&self, script: Script) {
        if !self.is_warm_for(script) {
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    self.speller_of(script);
                    if script == Script::Latin {
                        self.botany();
                    }
                });
                self.finder.warm_up(&self.names, script);
            });
        }
    }

    fn is_warm_for(&self, script: Script) -> bool {
        let has_botany = script == Script::Korean || self.botany.get().is_some();
        self.finder.is_warm(script) && self.spellers[script as usize].get().is_some() && has_botany
    }

    fn botany(&self) -> &Botany {
        self.botany.get_or_init(|| Botany::new(&self.names))
    }

    /// The speller for the script of these letters.
    fn speller(&self, letters: &str) -> &Speller {
        self.speller_of(Script::of(letters))
    }

    fn speller_of(&self, script: Script) -> &Speller {
        self.spellers[script as usize].get_or_init(|| Speller::new(&self.names, script))
    }
}
