//! Says what a piece is, from the piece alone.

use std::ops::Range;

use smallvec::smallvec;

use crate::EntryId;
use crate::atom::{Atom, AtomKind};
use crate::dictionary::Concern;
use crate::finder::Found;
use crate::fold::{Glyphs, Text};
use crate::lexicon::Lexicon;
use crate::part::{Hit, Part, Parts, Role};
use crate::pieces::{Gap, Item, extent};
use crate::reading::{DoubtKind, Reason};
use crate::rules::WORDS;
use crate::words::{Phrase, WordList};

/// One label, and all that is known of it before its pieces are judged.
pub struct Resolver<'a> {
    pub lexicon: &'a Lexicon,
    pub text: &'a Text,
    pub found: &'a Found,
    pub atoms: &'a [Atom],
    /// Folded.
    pub brand: String,
    pub concern: &'a dyn Fn(EntryId) -> Concern,
}

impl Resolver<'_> {
    /// The parts of a piece that is made of ingredients, or None.
    pub fn resolve(&self, items: &[Item]) -> Option<Parts> {
        if let [item] = items
            && self.is_sure_name(item)
        {
            // KCIA lists 기타 성분, which on a label is a heading.
            let is_heading = matches!(self.text.at(item.glyphs.end), ':' | ']' | '\n')
                && self.is_among(&WORDS.list_intro, item);
            return (!is_heading).then(|| smallvec![self.name_part(&self.atoms[item.atoms.start])]);
        }
        let core = self.core(items);
        match core.as_slice() {
            [] => return None,
            [only] if self.is_name(only) => {
                return self.as_plant(items).or_else(|| self.as_names(items));
            }
            _ => {}
        }
        let whole = |role| self.as_one(items, &core, role);
        let is_blend = items
            .iter()
            .any(|item| item.bracket.is_some() && self.is_joiner(item));
        if is_blend {
            return self.as_cut_off(items).or_else(|| self.as_joined(items));
        }
        self.spelled_otherwise(&core)
            .map(whole)
            .or_else(|| self.as_plant(items))
            .or_else(|| self.as_cut_off(items))
            .or_else(|| self.after_glued_heading(items))
            .or_else(|| self.as_joined(items))
            .or_else(|| self.as_sides(items))
            .or_else(|| self.as_separate_names(items, &core))
            .or_else(|| self.misspelt(&core).map(whole))
            .or_else(|| self.as_misspelt_sides(items))
            .or_else(|| self.named_in_brackets(items))
            .or_else(|| self.as_list_without_commas(items, &core))
    }

    /// The parts of two unknown pieces that are one name, with a stray comma or line break in it.
    pub fn resolve_joined(&self, items: &[Item]) -> Option<Parts> {
        let core = self.core(items);
        let whole = self
            .spelled_otherwise(&core)
            .or_else(|| self.misspelt(&core))?;
        Some(self.as_one(items, &core, whole))
    }

    /// The same where one of them is a name by itself, which no typo may explain away.
    pub fn resolve_respelt(&self, items: &[Item]) -> Option<Parts> {
        let core = self.core(items);
        let letters = self.letters(&core);
        let respelt = || {
            self.lexicon
                .speller(&letters)
                .in_other_spelling(&letters)
                .map(Hit::corrected)
                .map(Role::Ingredient)
        };
        Some(self.as_one(items, &core, self.look_up(&letters).or_else(respelt)?))
    }

    /// `판테놀 등`: a last name, and the words that say that the list is not whole.
    fn as_cut_off(&self, items: &[Item]) -> Option<Parts> {
        let words = self.find_words(&WORDS.and_so_on, items)?;
        let (names, rest) = items.split_at(words.start);
        let (mut parts, glyphs) = if !names.is_empty() && self.says_and_so_on(rest) {
            (self.resolve(names)?, extent(rest))
        } else {
            self.without_last_syllable(items)?
        };
        parts.push(Part::aside(glyphs.clone(), Reason::Prose));
        parts.push(Part::doubt(glyphs, DoubtKind::CutOff));
        Some(parts)
    }

    /// `전성분정제수`.
    fn after_glued_heading(&self, items: &[Item]) -> Option<Parts> {
        let (word, notes) = items
            .split_first()
            .filter(|(first, _)| self.is_word(first))?;
        let letters = WORDS
            .list_intro
            .find(&Phrase::of(self.text, &word.glyphs))
            .filter(|letters| letters.start == 0)?;
        let name = word.glyphs.start + letters.end..word.glyphs.end;
        let role = self.look_up(&String::from_iter(self.text.letters_in(&name)))?;
        let heading = Part::aside(word.glyphs.start..name.start, Reason::Header);
        let mut parts: Parts = smallvec![heading, Part { glyphs: name, role }];
        for note in notes {
            (!self.is_text(note)).then(|| self.add_note(note, &mut parts))?;
        }
        Some(parts)
    }

    /// The name in `판테놀등`, and the glyphs of its 등.
    fn without_last_syllable(&self, items: &[Item]) -> Option<(Parts, Glyphs)> {
        let [word] = items else { return None };
        let last = word.glyphs.end - 1..word.glyphs.end;
        let name = word.glyphs.start..last.start;
        WORDS
            .and_so_on
            .has(&self.text.at(last.start).to_string())
            .then_some(())?;
        let role = self.look_up(&String::from_iter(self.text.letters_in(&name)))?;
        Some((smallvec![Part { glyphs: name, role }], last))
    }

    /// Whether these items are such as `등`, `외 20종` or `and more`, with any notes.
    pub fn says_and_so_on(&self, items: &[Item]) -> bool {
        let outside = items.iter().filter(|item| item.bracket.is_none());
        let phrase = Phrase::of_each(self.text, outside.map(|item| &item.glyphs));
        let is_count = |word: &&str| word.starts_with(|glyph: char| glyph.is_ascii_digit());
        let words = Phrase::from_words(phrase.words().filter(|word| !is_count(word)));
        !words.is_empty() && WORDS.and_so_on.covers(&words)
    }

    /// The piece as one ingredient, from its first word to its last, with notes around it.
    pub fn as_one(&self, items: &[Item], core: &[&Item], role: Role) -> Parts {
        let glyphs = core[0].glyphs.start..core[core.len() - 1].glyphs.end;
        let mut parts = Parts::new();
        for item in items.iter().filter(|item| item.glyphs.end <= glyphs.start) {
            self.add_note(item, &mut parts);
        }
        self.add_name(
            Part {
                glyphs: glyphs.clone(),
                role,
            },
            &mut parts,
        );
        for item in items
            .iter()
            .filter(|item| glyphs.contains(&item.glyphs.start) && item.bracket.is_some())
        {
            self.check_inner_bracket(item, &mut parts);
        }
        for item in items.iter().filter(|item| item.glyphs.start >= glyphs.end) {
            self.add_note(item, &mut parts);
        }
        parts
    }

    /// The piece as an unknown name, with the notes after it.
    pub fn as_unknown(&self, items: &[Item]) -> Parts {
        let end = items
            .iter()
            .rposition(|item| self.is_text(item))
            .map_or(items.len(), |last| last + 1);
        let mut parts: Parts = smallvec![Part::unknown(extent(&items[..end]))];
        for note in &items[end..] {
            self.add_note(note, &mut parts);
        }
        parts
    }

    /// The names and words of a piece, without its brackets, amounts and codes.
    pub fn core<'i>(&self, items: &'i [Item]) -> Vec<&'i Item> {
        items.iter().filter(|item| self.is_text(item)).collect()
    }

    pub fn is_name(&self, item: &Item) -> bool {
        item.bracket.is_none() && matches!(self.atoms[item.atoms.start].kind, AtomKind::Name { .. })
    }

    /// Whether it is a name, and not one that several plants or entries share.
    pub fn is_sure_name(&self, item: &Item) -> bool {
        let AtomKind::Name { pattern, .. } = self.atoms[item.atoms.start].kind else {
            return false;
        };
        item.bracket.is_none() && !self.lexicon.names.patterns[pattern as usize].is_ambiguous()
    }

    pub fn is_word(&self, item: &Item) -> bool {
        item.bracket.is_none() && self.atoms[item.atoms.start].kind == AtomKind::Word
    }

    pub fn is_text(&self, item: &Item) -> bool {
        self.is_name(item) || self.is_word(item)
    }

    /// Whether the item is, whole, an entry of this list.
    pub fn is_among(&self, list: &WordList, item: &Item) -> bool {
        list.has(&self.letters(&[item]))
    }

    /// Whether the item is a word that has an entry of this list.
    pub fn is_word_of(&self, list: &WordList, item: &Item) -> bool {
        self.is_word(item) && list.found_in(&Phrase::of(self.text, &item.glyphs))
    }

    /// Whether it is an ingredient with which formulas begin, such as water.
    pub fn is_base(&self, item: &Item) -> bool {
        self.entry(item)
            .is_some_and(|entry| self.lexicon.names.bases.contains(&entry))
    }

    /// Whether a list says that it is an allergen or a UV filter.
    pub fn is_of_concern(&self, entry: EntryId) -> bool {
        matches!((self.concern)(entry), Concern::Allergen | Concern::UvFilter)
    }

    /// The items that hold the first entry of this list, outside brackets and names.
    pub fn find_words(&self, list: &WordList, items: &[Item]) -> Option<Range<usize>> {
        let mut start = 0;
        for run in items.chunk_by(|left, right| self.is_word(left) == self.is_word(right)) {
            if self.is_word(&run[0])
                && let Some(letters) = list.find(&self.phrase(run))
            {
                let first = self.text.letter_range(&run[0].glyphs).start;
                let item_at = |letter: usize| {
                    let glyph = self.text.glyph_of(first + letter);
                    start + run.partition_point(|item| item.glyphs.end <= glyph)
                };
                return Some(item_at(letters.start)..item_at(letters.end - 1) + 1);
            }
            start += run.len();
        }
        None
    }

    pub fn phrase(&self, items: &[Item]) -> Phrase {
        Phrase::of(self.text, &extent(items))
    }

    /// The entry of an item that is a name.
    pub fn entry(&self, item: &Item) -> Option<EntryId> {
        self.entry_of(&self.atoms[item.atoms.start])
            .filter(|_| item.bracket.is_none())
    }

    pub fn entry_of(&self, atom: &Atom) -> Option<EntryId> {
        let AtomKind::Name { pattern, meaning } = atom.kind else {
            return None;
        };
        Some(self.lexicon.names.patterns[pattern as usize].meanings[meaning as usize].entry)
    }

    pub fn name_part(&self, atom: &Atom) -> Part {
        let AtomKind::Name { pattern, meaning } = atom.kind else {
            return Part::unknown(atom.glyphs.clone());
        };
        let names = &self.lexicon.names;
        Part {
            glyphs: atom.glyphs.clone(),
            role: names.role_of(&names.patterns[pattern as usize], meaning),
        }
    }

    pub fn letters(&self, core: &[&Item]) -> String {
        core.iter()
            .flat_map(|item| self.text.letters_in(&item.glyphs))
            .collect()
    }

    pub fn look_up(&self, letters: &str) -> Option<Role> {
        let names = &self.lexicon.names;
        names.get(letters).map(|pattern| names.role_of(pattern, 0))
    }
}

/// The stretches of a piece between gaps of this kind.
pub fn split_at(items: &[Item], gap: Gap) -> Vec<&[Item]> {
    items.chunk_by(|_, next| !next.gap.has(gap)).collect()
}
