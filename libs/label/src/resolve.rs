//! Says what a piece is, from the piece alone.

use std::cmp::Reverse;
use std::sync::LazyLock;

use crate::atoms::{Atom, AtomKind};
use crate::fold::{Glyphs, Text, fold_name, is_letter};
use crate::names::Pattern;
use crate::pieces::{Gap, Item};
use crate::reading::{Concentration, MatchKind, Reason};
use crate::rules::{Phrase, SYNONYMS, WORDS};
use crate::{EntryId, Matcher};

/// A stretch of the label with a meaning.
#[derive(Clone, Debug)]
pub struct Part {
    pub glyphs: Glyphs,
    pub role: Role,
}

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
    fn new(entry: EntryId, kind: MatchKind) -> Self {
        Self { entry, kind, alternatives: Vec::new(), concentration: None, may_contain: false, in_prose: false }
    }
}

/// With this many names, a piece is a list that has other separators than commas.
pub const NAMES_IN_A_LIST: usize = 4;
/// No name has more words, so a longer piece is not looked up whole.
const MOST_WORDS: usize = 24;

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
    pub fn resolve(&self, items: &[Item]) -> Option<Vec<Part>> {
        if let [item] = items
            && self.is_name(item)
        {
            return Some(vec![self.name_part(&self.atoms[item.atoms.start])]);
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
        self.as_colours(items)
    }

    /// The parts of two unknown pieces that are one name, with a stray comma or line break in it.
    pub fn resolve_joined(&self, items: &[Item]) -> Option<Vec<Part>> {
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

    fn entry_of(&self, atom: &Atom) -> Option<EntryId> {
        let AtomKind::Name { pattern, meaning } = atom.kind else { return None };
        Some(self.matcher.names.patterns[pattern as usize].meanings[meaning as usize].entry)
    }

    fn name_part(&self, atom: &Atom) -> Part {
        let role = match atom.kind {
            AtomKind::Name { pattern, meaning } => role_of(&self.matcher.names.patterns[pattern as usize], meaning),
            _ => Role::Unknown(Vec::new()),
        };
        Part { glyphs: atom.glyphs.clone(), role }
    }

    fn letters(&self, core: &[&Item]) -> String {
        core.iter().flat_map(|item| self.text.letters_in(&item.glyphs)).collect()
    }

    fn look_up(&self, letters: &str) -> Option<Role> {
        self.matcher.names.get(letters.chars()).map(|pattern| role_of(pattern, 0))
    }

    /// Whether names that fill a piece are ingredients each, rather than the parts of one unknown name.
    fn are_separate(&self, names: &[&Item]) -> bool {
        let letters = |item: &Item| self.text.letters_in(&item.glyphs);
        let stands_alone = |item: &Item| {
            let shortest = if letters(item).all(|letter| letter.is_ascii()) { 8 } else { 3 };
            letters(item).count() >= shortest
        };
        let is_list = names.len() >= NAMES_IN_A_LIST;
        let could_be_one = |left: &Item, right: &Item| {
            self.matcher.speller().joins_as_names_do(&self.letters(&[left]), &self.letters(&[right]))
        };
        let is_prefix = |item: &Item| {
            self.text.before(item.glyphs.end).is_numeric()
                || self.matcher.speller().starts_many_names(&self.letters(&[item]))
        };
        names.windows(2).all(|pair| match pair[1].gap {
            _ if WORDS.product_forms.has(letters(pair[0])) => false,
            gap if gap.has(Gap::SLASH | Gap::DASH) => names.len() >= 2 * NAMES_IN_A_LIST,
            _ if is_list || pair[0].atoms.end != pair[1].atoms.start => true,
            _ if could_be_one(pair[0], pair[1]) => false,
            gap if gap.has(Gap::SPACE) => true,
            _ => stands_alone(pair[0]) && stands_alone(pair[1]) && !is_prefix(pair[0]),
        })
    }

    /// A listed name with brackets inside it, qualifiers around it, or its translations beside it.
    fn spelled_otherwise(&self, core: &[&Item]) -> Option<Role> {
        if core.len() > MOST_WORDS {
            return None;
        }
        let letters = self.letters(core);
        if let Some(role) = self.look_up(&letters).or_else(|| self.look_up(&self.unqualified(core))) {
            return Some(role);
        }
        // Labels print the European name before the American one, which the list follows.
        let translations = self.translations(core);
        let listed = translations.iter().filter_map(|name| self.matcher.names.get(name.chars()));
        let best = listed.min_by_key(|pattern| (pattern.source, Reverse(pattern.letters)));
        best.map(|pattern| role_of(pattern, 0)).or_else(|| self.under_other_plant_name(&letters))
    }

    fn under_other_plant_name(&self, letters: &str) -> Option<Role> {
        static PLANTS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
            SYNONYMS.plants.iter().map(|names| names.iter().map(|name| fold_name(name)).collect()).collect()
        });
        let (names, rest) = PLANTS
            .iter()
            .find_map(|names| names.iter().find_map(|name| letters.strip_prefix(name)).map(|rest| (names, rest)))?;
        names.iter().find_map(|name| self.look_up(&format!("{name}{rest}"))).and_then(as_synonym)
    }

    fn unqualified(&self, core: &[&Item]) -> String {
        let words: Vec<String> = core.iter().map(|item| self.letters(&[item])).collect();
        self.without_qualifiers(&Phrase::new(&words.join(" ")))
    }

    /// The letters of a phrase without words such as "organic", and without the brand before it.
    fn without_qualifiers(&self, phrase: &Phrase) -> String {
        let letters = WORDS.qualifiers.removed_from(phrase).letters();
        letters.strip_prefix(&self.brand).filter(|rest| rest.len() > 6).unwrap_or(&letters).to_owned()
    }

    /// The sides of `Aqua/Water/Eau`. In `Prunus Persica/Peach Leaf Extract` the first borrows the last's end.
    fn translations(&self, core: &[&Item]) -> Vec<String> {
        /// These end one name that has slashes in it, such as `Dimethicone/Vinyl Dimethicone Crosspolymer`.
        const COMPOUNDS: [&str; 5] = ["polymer", "ferment", "esters", "glyceride", "filtrate"];
        let sides: Vec<&[&Item]> = core.chunk_by(|_, next| !next.gap.has(Gap::SLASH)).collect();
        let letters = self.letters(core);
        if sides.len() < 2 || !letters.is_ascii() || COMPOUNDS.iter().any(|word| letters.contains(word)) {
            return Vec::new();
        }
        let (first, last) = (self.letters(sides[0]), sides[sides.len() - 1]);
        let mut names: Vec<String> = sides.iter().map(|side| self.letters(side)).collect();
        let last = Phrase::of(self.text, &(last[0].glyphs.start..last[last.len() - 1].glyphs.end));
        let ending: Vec<&str> = last.words().collect();
        names.extend((1..ending.len()).map(|from| format!("{first}{}", ending[from..].concat())));
        names
    }

    fn misspelt(&self, core: &[&Item]) -> Option<Role> {
        if core.len() > MOST_WORDS {
            return None;
        }
        let corrected = |entry| Role::Ingredient(Hit::new(entry, MatchKind::Corrected));
        let mut letters = self.letters(core);
        let rules = &self.matcher.names.substring_rules;
        if let Some((raw, fix)) = rules.iter().find(|(raw, _)| letters.contains(raw)) {
            let fixed = letters.replace(raw, fix);
            if let Some(Role::Ingredient(hit)) = self.look_up(&fixed) {
                return Some(corrected(hit.entry));
            }
        }
        if letters.is_ascii() {
            letters = self.unqualified(core);
        }
        let speller = self.matcher.speller();
        let mut spellings = std::iter::once(letters).chain(self.translations(core));
        spellings.find_map(|spelling| speller.correct(&spelling)).map(corrected)
    }

    /// `어성초추출물(약모밀추출물)`: an unlisted name that the listed one explains.
    fn named_in_brackets(&self, items: &[Item]) -> Option<Role> {
        let (last, before) = items.split_last()?;
        last.bracket?;
        let words: Vec<&Item> = before.iter().filter(|item| item.bracket.is_none()).collect();
        if words.is_empty() || words.len() > NAMES_IN_A_LIST || WORDS.prose.found_in(&self.phrase(before)) {
            return None;
        }
        let inner = self.without_qualifiers(&Phrase::of(self.text, &last.glyphs));
        // An abbreviation has many meanings, and 폴리(…) is a polymer of what is in the brackets.
        let is_telling = inner.len() > 4 && self.letters(&words).chars().count() > 3 && !last.gap.has(Gap::DASH);
        self.look_up(&inner).filter(|_| is_telling).and_then(as_synonym)
    }

    /// `Iron Oxides (CI 77491, CI 77492)`: a family, and its members in brackets.
    fn as_colours(&self, items: &[Item]) -> Option<Vec<Part>> {
        let (last, before) = items.split_last()?;
        let is_colour = |atom: &&Atom| self.entry_of(atom).is_some() && self.text.at(atom.glyphs.start) == 'c';
        let inside = &self.atoms[last.atoms.clone()];
        if last.bracket.is_none() || inside.iter().filter(is_colour).count() < 2 {
            return None;
        }
        let mut parts = vec![Part { glyphs: extent(before), role: Role::Aside(Reason::Annotation) }];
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
    fn as_one(&self, items: &[Item], core: &[&Item], role: Role) -> Vec<Part> {
        let glyphs = core[0].glyphs.start..core[core.len() - 1].glyphs.end;
        let mut parts = Vec::new();
        for item in items.iter().filter(|item| item.glyphs.end <= glyphs.start) {
            self.add_note(item, &mut parts);
        }
        let after = items.iter().filter(|item| item.glyphs.start >= glyphs.end);
        parts.push(Part { glyphs: glyphs.clone(), role });
        after.for_each(|item| self.add_note(item, &mut parts));
        parts
    }

    /// The piece as several ingredients. Only in a list that has no commas are its other words judged too.
    fn as_list(&self, items: &[Item], without_commas: bool) -> Option<Vec<Part>> {
        let mut parts: Vec<Part> = Vec::with_capacity(items.len());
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
    fn mark_seam(&self, next: &Item, parts: &mut Vec<Part>) {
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
    fn add_leftover(&self, run: &[Item], parts: &mut Vec<Part>) {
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

    /// The drug actives that a sentence names with their percentage.
    pub fn actives_in(&self, items: &[Item]) -> Vec<Part> {
        let mut parts = Vec::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| self.is_name(item)) {
            let beside = [index + 1, index.wrapping_sub(1)].into_iter().filter_map(|at| items.get(at));
            let amount = beside.map(|item| self.atoms[item.atoms.start].kind).find_map(|kind| match kind {
                AtomKind::Amount(amount) if amount.unit == "%" => Some(amount),
                _ => None,
            });
            let mut part = self.name_part(&self.atoms[item.atoms.start]);
            if let (Role::Ingredient(hit), Some(_)) = (&mut part.role, amount)
                && WORDS.drug_actives.has(self.text.letters_in(&item.glyphs))
            {
                (hit.concentration, hit.in_prose) = (amount, true);
                parts.push(part);
            }
        }
        parts
    }

    /// Adds an amount, a code or a bracket, and gives its concentration to the ingredient before it.
    pub fn add_note(&self, item: &Item, parts: &mut Vec<Part>) {
        let inside = &self.atoms[item.atoms.clone()];
        let amount = inside.iter().find_map(|atom| match atom.kind {
            AtomKind::Amount(amount) => Some(amount),
            _ => None,
        });
        // In `(레티놀 함량 880IU)` the amount is of something else.
        let amount = amount.filter(|_| matches!(inside[0].kind, AtomKind::Amount(_)));
        let owner = parts.iter_mut().rev().take(NAMES_IN_A_LIST).find_map(|part| match &mut part.role {
            Role::Ingredient(hit) => Some(Some((hit, part.glyphs.clone()))),
            Role::Aside(_) => None,
            _ => Some(None),
        });
        if let Some((hit, name)) = owner.flatten() {
            hit.concentration = hit.concentration.or(amount);
            let other = |atom: &Atom| self.entry_of(atom).is_some_and(|entry| entry != hit.entry);
            if WORDS.mixtures.has(self.text.letters_in(&name)) {
                if inside.iter().all(other) {
                    return parts.extend(inside.iter().map(|atom| self.name_part(atom)));
                }
            } else if hit.kind == MatchKind::Synonym
                && let Some(Role::Ingredient(exact)) =
                    self.look_up(&self.without_qualifiers(&Phrase::of(self.text, &item.glyphs)))
                && exact.kind == MatchKind::Exact
            {
                // In `Vitamin E (Tocopheryl Acetate)` the brackets say which one is meant.
                (hit.entry, hit.alternatives) = (exact.entry, exact.alternatives);
            }
        }
        let reason = match inside[0].kind {
            AtomKind::Amount(_) => Reason::Concentration,
            AtomKind::Code => Reason::Code,
            _ => Reason::Annotation,
        };
        let sign = (item.glyphs.end..item.glyphs.end + 2).find(|&at| self.text.at(at) == '%');
        let end = sign.filter(|&at| !is_letter(self.text.before(at)) || at == item.glyphs.end);
        let glyphs = item.glyphs.start..end.map_or(item.glyphs.end, |at| at + 1);
        parts.push(Part { glyphs, role: Role::Aside(reason) });
    }
}

fn as_synonym(role: Role) -> Option<Role> {
    match role {
        Role::Ingredient(hit) => Some(Role::Ingredient(Hit { kind: MatchKind::Synonym, ..hit })),
        _ => None,
    }
}

fn role_of(pattern: &Pattern, meaning: u32) -> Role {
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
