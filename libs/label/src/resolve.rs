//! Says what a piece is, from the piece alone.

use smallvec::{SmallVec, smallvec};

use crate::atoms::{Atom, AtomKind};
use crate::fold::{Glyphs, Text};
use crate::names::Pattern;
use crate::pieces::{Gap, Item};
use crate::reading::{Concentration, MatchKind, Reason};
use crate::rules::{Phrase, WORDS};
use crate::{EntryId, Matcher};

/// A stretch of the label with a meaning.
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
    /// A place where another formula may start, though nothing says so. It covers no text.
    Seam,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    Sure,
    /// After a footnote mark or a dash: it may as well be the subject of a note.
    Marked,
    /// It starts a formula only if the ingredients after it start over.
    Doubtful,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub entry: EntryId,
    pub kind: MatchKind,
    pub alternatives: Vec<EntryId>,
    pub concentration: Option<Concentration>,
    pub may_contain: bool,
    /// Taken from a sentence, so it counts only if the list lacks it.
    pub in_prose: bool,
}

impl Hit {
    pub fn new(entry: EntryId, kind: MatchKind) -> Self {
        Self { entry, kind, alternatives: Vec::new(), concentration: None, may_contain: false, in_prose: false }
    }
}

/// With this many names, a piece is a list that has other separators than commas.
pub const NAMES_IN_A_LIST: usize = 4;

pub struct Resolver<'a> {
    pub matcher: &'a Matcher,
    pub text: &'a Text,
    pub atoms: &'a [Atom],
    /// Folded.
    pub brand: String,
}

pub fn extent(items: &[Item]) -> Glyphs {
    items[0].glyphs.start..items[items.len() - 1].glyphs.end
}

impl Resolver<'_> {
    /// The parts of a piece that is made of ingredients, or None.
    pub fn resolve(&self, items: &[Item]) -> Option<Parts> {
        if let [item] = items
            && self.is_name(item)
        {
            return Some(smallvec![self.name_part(&self.atoms[item.atoms.start])]);
        }
        let core: Vec<&Item> = items.iter().filter(|item| self.is_name(item) || self.is_word(item)).collect();
        if core.is_empty() {
            return None;
        }
        let names = core.iter().filter(|item| self.is_name(item)).count();
        let only_names = names == core.len();
        if only_names && names == 1 {
            return self.as_list(items, false);
        }
        let whole = |role| Some(self.as_one(items, &core, role));
        if let Some(role) = self.spelled_otherwise(&core) {
            return whole(role);
        }
        if only_names && self.are_separate(&core) {
            return self.as_list(items, false);
        }
        if let Some(role) = self.misspelt(&core).or_else(|| self.named_in_brackets(items)) {
            return whole(role);
        }
        let slashes = core.iter().skip(1).filter(|item| item.gap.has(Gap::SLASH)).count();
        let spaced = slashes * NAMES_IN_A_LIST < names;
        let is_list = names >= NAMES_IN_A_LIST && names * 2 > core.len() && spaced;
        if is_list || (names > 0 && spaced && self.lacks_only_commas(&core)) {
            return self.as_list(items, is_list);
        }
        self.as_colours(items).or_else(|| self.as_blend(items))
    }

    /// `Glycerin (and) Water & Panthenol`: names with a conjunction where a comma would be.
    fn as_blend(&self, items: &[Item]) -> Option<Parts> {
        let is_and = |item: &Item| self.text.letters_in(&item.glyphs).eq("and".chars());
        let ampersand =
            |left: &Item, right: &Item| self.text.glyphs[left.glyphs.end..right.glyphs.start] == [' ', '&', ' '];
        let sides = items.chunk_by(|left, right| !is_and(left) && !is_and(right) && !ampersand(left, right));
        let mut parts = Parts::new();
        for side in sides {
            match side {
                _ if side.len() == items.len() => return None,
                [only] if is_and(only) => {
                    parts.push(Part { glyphs: only.glyphs.clone(), role: Role::Aside(Reason::Prose) })
                }
                _ => parts.extend(self.resolve(side)?),
            }
        }
        parts.iter().any(|part| matches!(part.role, Role::Ingredient(_))).then_some(parts)
    }

    /// The parts of two unknown pieces that are one name, with a stray comma or line break in it.
    pub fn resolve_joined(&self, items: &[Item]) -> Option<Parts> {
        let core: Vec<&Item> = items.iter().filter(|item| self.is_name(item) || self.is_word(item)).collect();
        let whole = self.look_up(&self.letters(&core)).or_else(|| self.misspelt(&core))?;
        Some(self.as_one(items, &core, whole))
    }

    pub fn is_name(&self, item: &Item) -> bool {
        item.bracket.is_none() && matches!(self.atoms[item.atoms.start].kind, AtomKind::Name { .. })
    }

    pub fn is_word(&self, item: &Item) -> bool {
        item.bracket.is_none() && self.atoms[item.atoms.start].kind == AtomKind::Word
    }

    pub fn phrase(&self, items: &[Item]) -> Phrase {
        Phrase::of(self.text, &extent(items))
    }

    /// The entry of an item that is a name.
    pub fn entry(&self, item: &Item) -> Option<EntryId> {
        self.entry_of(&self.atoms[item.atoms.start]).filter(|_| item.bracket.is_none())
    }

    pub fn entry_of(&self, atom: &Atom) -> Option<EntryId> {
        let AtomKind::Name { pattern, meaning } = atom.kind else { return None };
        Some(self.matcher.names.patterns[pattern as usize].meanings[meaning as usize].entry)
    }

    pub fn name_part(&self, atom: &Atom) -> Part {
        let role = match atom.kind {
            AtomKind::Name { pattern, meaning } => role_of(&self.matcher.names.patterns[pattern as usize], meaning),
            _ => Role::Unknown(Vec::new()),
        };
        Part { glyphs: atom.glyphs.clone(), role }
    }

    pub fn letters(&self, core: &[&Item]) -> String {
        core.iter().flat_map(|item| self.text.letters_in(&item.glyphs)).collect()
    }

    pub fn look_up(&self, letters: &str) -> Option<Role> {
        self.matcher.names.get(letters.chars()).map(|pattern| role_of(pattern, 0))
    }

    /// Whether the end of one item and the start of the next stand together in listed names.
    pub fn could_be_one(&self, left: &Item, right: &Item) -> bool {
        self.matcher.speller().joins_as_names_do(&self.letters(&[left]), &self.letters(&[right]))
    }

    /// Whether names that fill a piece are ingredients each, rather than the parts of one unknown name.
    fn are_separate(&self, names: &[&Item]) -> bool {
        let letters = |item: &Item| self.text.letters_in(&item.glyphs);
        let stands_alone = |item: &Item| {
            let shortest = if letters(item).all(|letter| letter.is_ascii()) { 8 } else { 3 };
            letters(item).count() >= shortest
        };
        let is_list = names.len() >= NAMES_IN_A_LIST;

        let is_prefix = |item: &Item| {
            self.text.before(item.glyphs.end).is_numeric()
                || self.matcher.speller().starts_many_names(&self.letters(&[item]))
        };
        let is_material = |item: &Item| WORDS.materials.iter().any(|ending| self.letters(&[item]).ends_with(ending));
        names.windows(2).all(|pair| match pair[1].gap {
            _ if WORDS.product_forms.has(letters(pair[0])) => false,
            gap if gap.has(Gap::SLASH | Gap::DASH) => names.len() >= 2 * NAMES_IN_A_LIST,
            _ if is_list || pair[0].atoms.end != pair[1].atoms.start => true,
            _ if self.could_be_one(pair[0], pair[1]) => false,
            gap if gap.has(Gap::SPACE) => true,
            _ if pair.iter().all(|item| is_material(item)) => true,
            _ => stands_alone(pair[0]) && stands_alone(pair[1]) && !is_prefix(pair[0]),
        })
    }

    /// `Iron Oxides (CI 77491, CI 77492)`: a family, and its members in brackets.
    fn as_colours(&self, items: &[Item]) -> Option<Parts> {
        let (last, before) = items.split_last()?;
        let is_colour = |atom: &&Atom| self.entry_of(atom).is_some() && self.text.at(atom.glyphs.start) == 'c';
        let inside = &self.atoms[last.atoms.clone()];
        if last.bracket.is_none() || inside.iter().filter(is_colour).count() < 2 {
            return None;
        }
        let mut parts: Parts = smallvec![Part { glyphs: extent(before), role: Role::Aside(Reason::Annotation) }];
        parts.extend(inside.iter().map(|atom| self.name_part(atom)));
        Some(parts)
    }

    /// Whether a space stands for a comma between listed names and one with a typo.
    fn lacks_only_commas(&self, core: &[&Item]) -> bool {
        let spaced = core.iter().skip(1).all(|item| item.gap.has(Gap::SPACE) || self.is_word(item));
        let mut runs = core.chunk_by(|left, right| self.is_word(left) && self.is_word(right));
        spaced && runs.all(|run| self.is_name(run[0]) || (run[0].glyphs.len() > 4 && self.misspelt(run).is_some()))
    }

    /// The piece as one ingredient, from its first word to its last, with notes around it.
    fn as_one(&self, items: &[Item], core: &[&Item], role: Role) -> Parts {
        let glyphs = core[0].glyphs.start..core[core.len() - 1].glyphs.end;
        let mut parts = Parts::new();
        for item in items.iter().filter(|item| item.glyphs.end <= glyphs.start) {
            self.add_note(item, &mut parts);
        }
        let after = items.iter().filter(|item| item.glyphs.start >= glyphs.end);
        parts.push(Part { glyphs: glyphs.clone(), role });
        after.for_each(|item| self.add_note(item, &mut parts));
        parts
    }

    /// The piece as several ingredients. Only in a list that has no commas are its other words judged too.
    fn as_list(&self, items: &[Item], without_commas: bool) -> Option<Parts> {
        let mut parts: Parts = Parts::with_capacity(items.len());
        let is_few = items.iter().filter(|item| self.is_name(item)).count() < NAMES_IN_A_LIST;
        // Words that touch a name by a slash or a dash are one unknown name with it.
        let together = |left: &Item, right: &Item| {
            let (left_word, right_word) = (self.is_word(left), self.is_word(right));
            let joined = right.gap.has(Gap::SLASH | Gap::DASH) && !right.gap.has(Gap::SPACE);
            let both_text = (left_word || self.is_name(left)) && (right_word || self.is_name(right));
            (left_word && right_word) || (joined && both_text && (left_word || right_word))
        };
        for run in items.chunk_by(together) {
            if run.len() == 1 && !self.is_word(&run[0]) {
                if !self.is_name(&run[0]) {
                    self.add_note(&run[0], &mut parts);
                    continue;
                }
                if is_few && !parts.is_empty() {
                    self.mark_seam(&run[0], &mut parts);
                }
                parts.push(self.name_part(&self.atoms[run[0].atoms.start]));
            } else if without_commas {
                self.add_leftover(run, &mut parts);
            } else {
                parts.push(Part { glyphs: extent(run), role: self.misspelt(&run.iter().collect::<Vec<_>>())? });
            }
        }
        Some(parts)
    }

    /// In a list with commas, two names that lack one may be the end of a formula and the start of the next.
    fn mark_seam(&self, next: &Item, parts: &mut Parts) {
        match parts.last_mut() {
            Some(Part { role: role @ Role::Aside(Reason::Annotation), glyphs })
                if self.text.before(glyphs.start) == ' ' && !self.text.letters_in(glyphs).all(|l| l.is_ascii()) =>
            {
                *role = Role::Header(Header::Doubtful);
            }
            _ => parts.push(Part { glyphs: next.glyphs.clone(), role: Role::Seam }),
        }
    }

    /// Words between the names of a list that has no commas.
    fn add_leftover(&self, run: &[Item], parts: &mut Parts) {
        let phrase = self.phrase(run);
        let role = self.misspelt(&run.iter().collect::<Vec<_>>()).or_else(|| {
            let is_header = WORDS.product_forms.found_in(&phrase) || WORDS.list_intro.has(phrase.letters().chars());
            let is_prose = run.len() > 2 && WORDS.prose.found_in(&phrase);
            is_header.then_some(Role::Header(Header::Doubtful)).or(is_prose.then_some(Role::Aside(Reason::Prose)))
        });
        if let Some(role) = role {
            return parts.push(Part { glyphs: extent(run), role });
        }
        for word in run.chunk_by(|_, next| !next.gap.has(Gap::SPACE)) {
            let role = self.misspelt(&word.iter().collect::<Vec<_>>()).unwrap_or(Role::Unknown(Vec::new()));
            parts.push(Part { glyphs: extent(word), role });
        }
    }
}

pub fn role_of(pattern: &Pattern, meaning: u32) -> Role {
    let entries = pattern.meanings.iter().map(|meaning| meaning.entry);
    if pattern.is_ambiguous() {
        return Role::Unknown(entries.collect());
    }
    let mut hit = Hit::new(pattern.meanings[meaning as usize].entry, pattern.source.kind());
    if pattern.meanings.len() > 1 {
        hit.alternatives = entries.filter(|&entry| entry != hit.entry).collect();
    }
    Role::Ingredient(hit)
}
