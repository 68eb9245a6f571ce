//! Names with only a space between them, or nothing.

use crate::EntryId;
use crate::fold::{fold_name, is_hangul};
use crate::joint::{Joint, SURE_NAME};
use crate::part::{Header, Hit, Part, Parts, Role};
use crate::pieces::{Gap, Item, extent};
use crate::reading::Reason;
use crate::resolve::{Resolver, split_at};
use crate::rules::WORDS;

/// With this many names, a piece is a list that has other separators than commas.
pub const NAMES_IN_A_LIST: usize = 4;
/// No two names that lack a comma are longer.
const LONGEST_GLUED: usize = 80;

impl Resolver<'_> {
    /// A piece that has no other words than names.
    pub fn as_names(&self, items: &[Item]) -> Option<Parts> {
        self.as_list(items, |_, _| None)
    }

    pub fn as_separate_names(&self, items: &[Item], core: &[&Item]) -> Option<Parts> {
        let are_names = core.iter().all(|item| self.is_name(item));
        if are_names && self.are_separate(core) {
            self.as_names(items)
        } else {
            None
        }
    }

    /// A piece of names and other words: a list without commas, or a name beside one with a typo.
    pub fn as_list_without_commas(&self, items: &[Item], core: &[&Item]) -> Option<Parts> {
        let names = core.iter().filter(|item| self.is_name(item)).count();
        let slashes = core
            .iter()
            .skip(1)
            .filter(|item| item.gap.has(Gap::SLASH))
            .count();
        let has_spaces = core.iter().skip(1).any(|item| item.gap.has(Gap::SPACE))
            || names >= 2 * NAMES_IN_A_LIST;
        if names >= NAMES_IN_A_LIST
            && names * 2 > core.len()
            && has_spaces
            && slashes * NAMES_IN_A_LIST < names
        {
            return self.as_list(items, |run, parts| {
                self.add_leftover(run, parts);
                Some(())
            });
        }
        let is_spaced = core
            .iter()
            .skip(1)
            .all(|item| item.gap.has(Gap::SPACE) || self.is_word(item));
        let with_typos = || {
            self.as_list(items, |run, parts| {
                let role = self
                    .respelt_or_misspelt(run)
                    .filter(|_| extent(run).len() > 4)?;
                self.add_name(
                    Part {
                        glyphs: extent(run),
                        role,
                    },
                    parts,
                );
                Some(())
            })
        };
        let are_apart = || {
            core.windows(2).all(|pair| {
                self.is_word(pair[0]) == self.is_word(pair[1])
                    || !self.could_be_one(pair[0], pair[1])
            })
        };
        let has_both = (1..core.len()).contains(&names);
        let parts = if has_both && slashes == 0 && is_spaced && are_apart() {
            with_typos()
        } else {
            None
        };
        parts.or_else(|| self.as_glued(items, core))
    }

    /// Whether the end of one item and the start of the next stand together in listed names.
    pub fn could_be_one(&self, left: &Item, right: &Item) -> bool {
        let left = self.letters(&[left]);
        self.lexicon
            .speller(&left)
            .joins_as_names_do(&left, &self.letters(&[right]))
    }

    /// Whether names that fill a piece are ingredients each, rather than the parts of one unknown
    /// name.
    fn are_separate(&self, names: &[&Item]) -> bool {
        let is_list = names.len() >= NAMES_IN_A_LIST;
        names.windows(2).all(|pair| match pair[1].gap {
            _ if self.is_among(&WORDS.product_forms, pair[0]) => false,
            gap if gap.has(Gap::SLASH | Gap::DASH) => names.len() >= 2 * NAMES_IN_A_LIST,
            _ if pair[0].atoms.end != pair[1].atoms.start => true,
            gap if is_list
                && (gap.has(Gap::SPACE) || !self.text.before(pair[0].glyphs.end).is_numeric()) =>
            {
                true
            }
            gap if gap.has(Gap::OPEN) => true,
            gap => {
                let left = self.letters(&[pair[0]]);
                let right = self.letters(&[pair[1]]);
                Joint::new(self, &left, &right).parts_two_names(gap.has(Gap::SPACE))
            }
        })
    }

    /// One Korean word that is two names, of which one is spelled otherwise.
    fn as_glued(&self, items: &[Item], core: &[&Item]) -> Option<Parts> {
        let glyphs = core[0].glyphs.start..core[core.len() - 1].glyphs.end;
        let letters: Vec<char> = self.text.letters_in(&glyphs).collect();
        let has_inner_notes = core[core.len() - 1].atoms.end - core[0].atoms.start != core.len();
        if letters.len() > LONGEST_GLUED
            || has_inner_notes
            || !letters.iter().copied().any(is_hangul)
        {
            return None;
        }
        let first = self.text.letter_range(&glyphs).start;
        let from_start = self.found.starting_at(first).map(|(end, _)| end - first);
        let reaches_end = |at: &usize| {
            self.found
                .starting_at(first + at)
                .any(|(end, _)| end == first + letters.len())
        };
        let joints = from_start.chain((1..letters.len()).filter(reaches_end));
        let named = |letters: &str| {
            // The start of a longer name, such as 하이드로제네이티드, is no name with a typo.
            let speller = self.lexicon.speller(letters);
            let is_whole = |entry: &EntryId| {
                !fold_name(self.lexicon.name(*entry)).starts_with(letters)
                    && !speller.starts_many_names(letters)
            };
            let corrected = || {
                let entry = speller.correct_korean(letters).filter(is_whole)?;
                Some(Role::Ingredient(Hit::corrected(entry)))
            };
            self.look_up(letters).or_else(corrected)
        };
        let has_no_slash = |&at: &usize| self.text.before(self.text.glyph_of(first + at)) != '/';
        joints
            .filter(|&at| at >= SURE_NAME && at + SURE_NAME <= letters.len())
            .filter(has_no_slash)
            .take(4)
            .find_map(|at| {
                let left = String::from_iter(&letters[..at]);
                let right = String::from_iter(&letters[at..]);
                let roles = (named(&left)?, named(&right)?);
                Joint::new(self, &left, &right)
                    .parts_two_names(false)
                    .then_some(())?;
                let mut parts = self.as_one(items, core, roles.1);
                let place = parts.iter().position(|part| part.glyphs == glyphs)?;
                parts[place].glyphs.start = self.text.glyph_of(first + at);
                let glyphs = glyphs.start..self.text.glyph_of(first + at - 1) + 1;
                parts.insert(
                    place,
                    Part {
                        glyphs,
                        role: roles.0,
                    },
                );
                Some(parts)
            })
    }

    /// The piece as several ingredients. `add_words` judges what stands between its names.
    fn as_list(
        &self,
        items: &[Item],
        add_words: impl Fn(&[Item], &mut Parts) -> Option<()>,
    ) -> Option<Parts> {
        let mut parts = Parts::with_capacity(items.len());
        let is_few = items.iter().filter(|item| self.is_name(item)).count() < NAMES_IN_A_LIST;
        // Words that touch a name by a slash or a dash are one unknown name with it.
        let together = |left: &Item, right: &Item| {
            let touch = right.gap.has(Gap::SLASH | Gap::DASH) && !right.gap.has(Gap::SPACE);
            match (self.is_word(left), self.is_word(right)) {
                (true, true) => true,
                (false, false) => false,
                _ => touch && self.is_text(left) && self.is_text(right),
            }
        };
        for run in items.chunk_by(together) {
            match run {
                [name] if self.is_name(name) => {
                    let mut part = self.name_part(&self.atoms[name.atoms.start]);
                    match parts
                        .iter()
                        .rev()
                        .take(NAMES_IN_A_LIST)
                        .find(|part| part.hit().is_some())
                    {
                        Some(last) if self.are_kin(last, &part) => {
                            part.role = Role::Aside(Reason::Annotation)
                        }
                        Some(_) if is_few => self.mark_seam(name, &mut parts),
                        _ => {}
                    }
                    self.add_name(part, &mut parts);
                }
                [note] if !self.is_word(note) => self.add_note(note, &mut parts),
                words => add_words(words, &mut parts)?,
            }
        }
        Some(parts)
    }

    /// In a list with commas, two names that lack one may be the end of a formula and the start of
    /// the next.
    fn mark_seam(&self, next: &Item, parts: &mut Parts) {
        match parts.last_mut() {
            Some(Part {
                role: role @ Role::Aside(Reason::Annotation),
                glyphs,
            }) if self.text.before(glyphs.start) == ' '
                && self.text.letters_in(glyphs).any(is_hangul) =>
            {
                *role = Role::Header(Header::Note);
            }
            _ => parts.push(Part {
                glyphs: next.glyphs.clone(),
                role: Role::Seam,
            }),
        }
    }

    /// Words between the names of a list that has no commas.
    fn add_leftover(&self, run: &[Item], parts: &mut Parts) {
        if let Some(role) = self.respelt_or_misspelt(run) {
            return self.add_name(
                Part {
                    glyphs: extent(run),
                    role,
                },
                parts,
            );
        }
        let phrase = self.phrase(run);
        let role = if WORDS.list_intro.covers(&phrase) || WORDS.joiners.covers(&phrase) {
            Role::Aside(Reason::Header)
        } else if WORDS.product_forms.found_in(&phrase) && !self.looks_like_a_name(run) {
            Role::Header(Header::Inline)
        } else if run.len() > 2 && WORDS.prose.found_in(&phrase) && !self.looks_like_a_name(run) {
            Role::Aside(Reason::Prose)
        } else {
            for word in split_at(run, Gap::SPACE) {
                let role = self
                    .respelt_or_misspelt(word)
                    .unwrap_or(Role::Unknown(Vec::new()));
                parts.push(Part {
                    glyphs: extent(word),
                    role,
                });
            }
            return;
        };
        parts.push(Part {
            glyphs: extent(run),
            role,
        });
    }

    /// Whether a word among these ends as the names of ingredients do.
    pub fn looks_like_a_name(&self, items: &[Item]) -> bool {
        items.iter().filter(|item| self.is_word(item)).any(|word| {
            let letters = self.letters(&[word]);
            WORDS
                .name_endings
                .iter()
                .any(|ending| letters.ends_with(ending))
        })
    }
}
