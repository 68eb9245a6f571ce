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
mod atom;
mod atoms;
mod botanical;
mod botany;
mod brackets;
mod candidates;
mod correct;
mod cut_off;
mod declared;
mod denials;
mod dictionary;
mod distance;
mod doubts;
mod finder;
mod fit;
mod fold;
mod formulas;
mod headers;
mod input;
mod joint;
mod layout;
mod leavings;
mod lexicon;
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
mod sides;
mod slips;
mod sound;
mod source;
mod synonymy;
mod table;
mod title;
mod unseparated;
mod variants;
mod words;

pub use botany::other_spellings as with_other_botanical_names;
pub use dictionary::{
    Concern, CustomName, Dictionary, DictionaryError, Entry, EntryId, OtherName, Supplement,
    TypoRule,
};
pub use fold::{fold_name, has_hangul, without_brackets};
pub use input::{Label, MAX_LABEL_BYTES, TooLong};
pub use reading::{
    Aside, Assessment, Bound, Concentration, Doubt, DoubtKind, Formula, FormulaRole, Ingredient,
    MatchKind, Mention, Reading, Reason, Span, Structure, Unknown,
};
pub use rules::RULE_FILES;
pub use variants::fold_variants;

use crate::finder::Script;
use crate::fold::Text;
use crate::lexicon::Lexicon;
use crate::resolve::Resolver;

/// A dictionary, compiled for matching.
pub struct Matcher {
    lexicon: Lexicon,
}

impl Matcher {
    pub fn new(dictionary: &Dictionary) -> Result<Self, DictionaryError> {
        Self::with_supplement(dictionary, &Supplement::default())
    }

    pub fn with_supplement(
        dictionary: &Dictionary,
        supplement: &Supplement,
    ) -> Result<Self, DictionaryError> {
        let names = table::build(dictionary, supplement)?;
        Ok(Self {
            lexicon: Lexicon::new(names),
        })
    }

    /// Reads a label with no list of allergens, so that any name outside its formula raises a
    /// doubt.
    pub fn read(&self, label: Label<'_>) -> Result<Reading, TooLong> {
        self.read_with(label, &|_| Concern::NotKnown)
    }

    /// Reads a label. `concern` says which ingredients matter even where the label only speaks of
    /// them.
    pub fn read_with(
        &self,
        label: Label<'_>,
        concern: &dyn Fn(EntryId) -> Concern,
    ) -> Result<Reading, TooLong> {
        label.check_length()?;
        self.lexicon.warm_up_for(Script::of(label.text));
        let text = Text::fold(label.text);
        let found = self.lexicon.finder.find(&self.lexicon.names, &text);
        let atoms = atoms::tile(&text, &self.lexicon.names, &found);
        let cut = pieces::cut(&text, &atoms);
        let brand = fold_name(label.brand);
        let resolver = Resolver {
            lexicon: &self.lexicon,
            text: &text,
            found: &found,
            atoms: &atoms,
            brand,
            concern,
        };
        let parts = layout::arrange(&resolver, runs::gather(&resolver, &cut));
        let parts = declared::take_from_notes(&resolver, parts);
        let grouped = formulas::group(&text, &self.lexicon.names, parts);
        let choice = main_formula::choose(&grouped.formulas, label);
        let roles = main_formula::roles(&grouped.formulas, label, choice);
        Ok(doubts::finish(
            &resolver, label.text, grouped, choice, roles,
        ))
    }

    /// The standard name of an entry.
    pub fn name(&self, entry: EntryId) -> &str {
        self.lexicon.name(entry)
    }

    /// How many entries there are:
    /// the dictionary's and the supplement's, in order, then those that rules add.
    pub fn entries(&self) -> usize {
        self.lexicon.names.standard.len()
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
        let Some(pattern) = self.lexicon.names.get(&fold_name(name)) else {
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
        self.lexicon.names.members(entry)
    }

    /// The entries whose names are nearest to this text, nearest first.
    pub fn suggest(&self, text: &str, limit: usize) -> Vec<EntryId> {
        let letters = fold_name(text);
        self.lexicon.speller(&letters).nearest(&letters, limit)
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        for script in Script::BOTH {
            self.lexicon.warm_up_for(script);
        }
    }

    pub fn is_warm(&self) -> bool {
        Script::BOTH
            .into_iter()
            .all(|script| self.lexicon.is_warm_for(script))
    }
}
