//! Makes a formula of each section, with each ingredient once, and each formula once.

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::EntryId;
use crate::fold::{Glyphs, Text};
use crate::names::Names;
use crate::part::{Hit, Part, Parts, Role, Standing};
use crate::reading::{Doubt, DoubtKind, Formula, Ingredient, Reason, Unknown};
use crate::sections;

/// A label's formulas, and the rest of its text.
#[derive(Default)]
pub struct Grouped {
    pub formulas: Vec<Formula>,
    /// Those of each formula.
    pub doubts: Vec<Vec<Doubt>>,
    /// In the label's order.
    pub asides: Vec<(Glyphs, Reason)>,
    pub unknown: Vec<Glyphs>,
}

pub fn group(text: &Text, names: &Names, mut parts: Parts) -> Grouped {
    let sections = sections::cut(names, &mut parts);
    let is_single = sections.len() == 1;
    let mut grouped = Grouped::default();
    let mut by_entries: HashMap<Vec<EntryId>, usize> = HashMap::new();
    for section in sections {
        let parts = &mut parts[section.parts];
        let unknown = parts
            .iter()
            .filter(|part| matches!(part.role, Role::Unknown(_)));
        grouped
            .unknown
            .extend(unknown.map(|part| part.glyphs.clone()));
        let mut draft = Draft::new(text, parts, &mut grouped.asides);
        draft
            .doubts
            .extend(section.doubt.map(|kind| Doubt { kind, span: None }));
        if draft.formula.ingredients.is_empty() && draft.formula.unknown.is_empty() {
            continue;
        }
        // Shades of one product list the same ingredients in slightly different orders.
        let next = grouped.formulas.len();
        let place = if is_single {
            next
        } else {
            *by_entries.entry(draft.sorted_entries()).or_insert(next)
        };
        if place == next {
            grouped.formulas.push(draft.formula);
            grouped.doubts.push(draft.doubts);
        } else {
            grouped.asides.extend(
                draft
                    .glyphs
                    .into_iter()
                    .map(|glyphs| (glyphs, Reason::Repeat)),
            );
            grouped.formulas[place]
                .headers
                .append(&mut draft.formula.headers);
            grouped.formulas[place]
                .unknown
                .append(&mut draft.formula.unknown);
            grouped.doubts[place].append(&mut draft.doubts);
        }
    }
    grouped.asides.sort_by_key(|(glyphs, _)| glyphs.start);
    grouped
}

#[derive(Default)]
struct Draft {
    formula: Formula,
    /// Those of each ingredient.
    glyphs: Vec<Glyphs>,
    doubts: Vec<Doubt>,
}

impl Draft {
    fn new(text: &Text, parts: &mut [Part], asides: &mut Vec<(Glyphs, Reason)>) -> Self {
        let mut draft = Self::default();
        draft.formula.ingredients.reserve(parts.len());
        draft.glyphs.reserve(parts.len());
        if parts
            .iter()
            .filter_map(Part::hit)
            .any(|hit| hit.standing != Standing::Listed)
        {
            draft.settle_side_lists(parts);
        }
        let mut places: HashMap<EntryId, usize> = HashMap::with_capacity(parts.len());
        for Part { glyphs, role } in parts {
            match std::mem::replace(role, Role::Seam) {
                Role::Seam => {}
                Role::Aside(reason) => asides.push((glyphs.clone(), reason)),
                Role::Doubt(kind) => draft.doubts.push(Doubt {
                    kind,
                    span: Some(text.span(glyphs)),
                }),
                Role::Unknown(candidates) => draft.formula.unknown.push(Unknown {
                    span: text.span(glyphs),
                    candidates,
                }),
                Role::Header(_) => {
                    draft.add_header(text, glyphs);
                    asides.push((glyphs.clone(), Reason::Header));
                }
                Role::Ingredient(hit) => {
                    let next = draft.glyphs.len();
                    let place = *places.entry(hit.entry).or_insert(next);
                    if place == next {
                        draft.add(text, glyphs, hit);
                    } else {
                        draft.repeat(place, &hit);
                        asides.push((glyphs.clone(), Reason::Repeat));
                    }
                }
            }
        }
        draft
    }

    /// Notes and key ingredients give way to the list proper.
    /// Without one, the formula is not whole.
    fn settle_side_lists(&mut self, parts: &mut [Part]) {
        let is_listed = |hit: &&Hit| !matches!(hit.standing, Standing::InNote | Standing::Key);
        let listed: HashSet<EntryId> = parts
            .iter()
            .filter_map(Part::hit)
            .filter(is_listed)
            .map(|hit| hit.entry)
            .collect();
        let has_list = parts
            .iter()
            .filter_map(Part::hit)
            .any(|hit| hit.standing == Standing::Listed);
        if !has_list {
            self.doubts.push(Doubt {
                kind: DoubtKind::KeyIngredientsOnly,
                span: None,
            });
        }
        let mut in_notes: HashMap<EntryId, Hit> = HashMap::new();
        for part in parts.iter_mut() {
            let Some(hit) = part.hit() else { continue };
            let is_in_list = hit.standing == Standing::InNote && listed.contains(&hit.entry);
            if is_in_list {
                in_notes.insert(hit.entry, hit.clone());
            }
            if is_in_list || (hit.standing == Standing::Key && has_list) {
                part.role = Role::Aside(Reason::Prose);
            }
        }
        for hit in parts.iter_mut().filter_map(Part::hit_mut) {
            if let Some(noted) = in_notes.get(&hit.entry) {
                hit.standing = Standing::Declared;
                hit.concentration = hit.concentration.or(noted.concentration);
            }
        }
    }

    fn add(&mut self, text: &Text, glyphs: &Glyphs, hit: Hit) {
        self.glyphs.push(glyphs.clone());
        self.formula.ingredients.push(Ingredient {
            entry: hit.entry,
            span: text.span(&with_its_brackets(text, glyphs.clone())),
            kind: hit.kind,
            concentration: hit.concentration,
            may_contain: hit.standing == Standing::MayContain,
            declared: matches!(hit.standing, Standing::Declared | Standing::InNote),
            alternatives: hit.alternatives,
        });
    }

    fn repeat(&mut self, place: usize, hit: &Hit) {
        let first = &mut self.formula.ingredients[place];
        first.declared |= hit.standing == Standing::Declared;
        first.may_contain &= hit.standing == Standing::MayContain;
        first.concentration = first.concentration.or(hit.concentration);
    }

    /// A header over another, as a shade over `STEP 1`, is one header with it.
    fn add_header(&mut self, text: &Text, glyphs: &Glyphs) {
        let span = text.span(glyphs);
        match self.formula.headers.last_mut() {
            Some(header) => header.end = span.end,
            None => self.formula.headers.push(span),
        }
    }

    fn sorted_entries(&self) -> Vec<EntryId> {
        let mut entries: Vec<EntryId> = self
            .formula
            .ingredients
            .iter()
            .map(|item| item.entry)
            .collect();
        entries.sort_unstable();
        entries
    }
}

/// Names are found by their letters, so one that starts or ends with a bracket has yet to be given
/// it.
fn with_its_brackets(text: &Text, mut glyphs: Glyphs) -> Glyphs {
    let mut unclosed = 0;
    let mut unopened = 0;
    for &glyph in &text.glyphs[glyphs.clone()] {
        match glyph {
            '(' => unclosed += 1,
            ')' if unclosed > 0 => unclosed -= 1,
            ')' => unopened += 1,
            _ => {}
        }
    }
    glyphs.end += (glyphs.end..)
        .take(unclosed)
        .take_while(|&at| text.at(at) == ')')
        .count();
    glyphs.start -= (0..glyphs.start)
        .rev()
        .take(unopened)
        .take_while(|&at| text.at(at) == '(')
        .count();
    glyphs
}
