//! The names that are known, and what is built from them to find them and to mend their typos.

use std::sync::OnceLock;

use crate::botany::Botany;
use crate::correct::Speller;
use crate::dictionary::EntryId;
use crate::finder::{Finder, Script};
use crate::names::Names;

pub struct Lexicon {
    pub names: Names,
    pub finder: Finder,
    /// By script. These and the botany are built when the first label needs them.
    spellers: [OnceLock<Speller>; 2],
    botany: OnceLock<Botany>,
}

impl Lexicon {
    pub fn new(names: Names) -> Self {
        Self {
            names,
            finder: Finder::default(),
            spellers: Default::default(),
            botany: OnceLock::new(),
        }
    }

    /// The standard name of an entry.
    pub fn name(&self, entry: EntryId) -> &str {
        &self.names.standard[entry.index()]
    }

    /// Builds a script's automaton, and beside it what mends that script's spellings.
    pub fn warm_up_for(&self, script: Script) {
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

    pub fn is_warm_for(&self, script: Script) -> bool {
        let has_botany = script == Script::Korean || self.botany.get().is_some();
        self.finder.is_warm(script) && self.spellers[script as usize].get().is_some() && has_botany
    }

    pub fn botany(&self) -> &Botany {
        self.botany.get_or_init(|| Botany::new(&self.names))
    }

    /// The speller for the script of these letters.
    pub fn speller(&self, letters: &str) -> &Speller {
        self.speller_of(Script::of(letters))
    }

    fn speller_of(&self, script: Script) -> &Speller {
        self.spellers[script as usize].get_or_init(|| Speller::new(&self.names, script))
    }
}
