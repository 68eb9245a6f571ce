//! Groups a label's parts into formulas.

use foldhash::{HashMap, HashSet};

use crate::EntryId;
use crate::fold::{Glyphs, Text};
use crate::layout::SURE_LIST;
use crate::reading::{Aside, Formula, Ingredient, Reading, Reason, Span, Unknown};
use crate::resolve::{Header, Part, Parts, Role};

/// How many ingredients after a possible start are searched for repeats.
const WINDOW: usize = 20;
/// One repeat is a slip of the label. At a seam, this many are another formula.
const REPEATS_AT_SEAM: usize = 2;
/// In the middle of a list it takes this many, with the list's first ingredient leading.
const REPEATS_IN_LIST: usize = 5;

#[derive(Default)]
struct Section {
    formula: Formula,
    marked: bool,
    seen: HashSet<EntryId>,
}

pub fn group(text: &Text, parts: Parts) -> Reading {
    let mut entries = Vec::with_capacity(parts.len());
    entries.extend(parts.iter().filter_map(entry_of));
    let mut asides = Vec::new();
    let mut done: Vec<Section> = Vec::new();
    let mut section = Section::default();
    section.seen.reserve(entries.len());
    section.formula.ingredients.reserve(entries.len());
    let mut position = 0;
    for Part { glyphs, role } in parts {
        let ahead = &entries[position..entries.len().min(position + WINDOW)];
        if section.ends_before(&role, ahead) {
            done.push(std::mem::take(&mut section));
        }
        let span = text.span(&glyphs);
        match role {
            Role::Seam => {}
            Role::Aside(reason) => asides.push(Aside { span, reason }),
            Role::Header(_) if !section.seen.is_empty() => asides.push(Aside { span, reason: Reason::Annotation }),
            Role::Header(header) => {
                section.marked = header == Header::Marked;
                section.add_header(span.clone());
                asides.push(Aside { span, reason: Reason::Header });
            }
            Role::Unknown(candidates) => section.formula.unknown.push(Unknown { span, candidates }),
            Role::Ingredient(hit) => {
                position += 1;
                if !section.seen.insert(hit.entry) {
                    asides.push(Aside { span, reason: Reason::Repeat });
                    continue;
                }
                section.formula.ingredients.push(Ingredient {
                    entry: hit.entry,
                    span: text.span(&with_its_brackets(text, glyphs)),
                    kind: hit.kind,
                    concentration: hit.concentration,
                    may_contain: hit.may_contain,
                    alternatives: hit.alternatives,
                });
            }
        }
    }
    done.push(section);
    let formulas = distinct(done, &mut asides);
    asides.sort_by_key(|aside| aside.span.start);
    Reading { formulas, main: None, asides }
}

fn entry_of(part: &Part) -> Option<EntryId> {
    match &part.role {
        Role::Ingredient(hit) => Some(hit.entry),
        _ => None,
    }
}

impl Section {
    fn ends_before(&self, role: &Role, ahead: &[EntryId]) -> bool {
        let Some(first) = self.formula.ingredients.first() else { return false };
        let repeats = || ahead.iter().filter(|entry| self.seen.contains(entry)).count();
        match role {
            Role::Header(Header::Sure | Header::Marked) => true,
            Role::Header(Header::Doubtful) => repeats() >= REPEATS_AT_SEAM,
            // Repeats that only begin later belong to a later seam.
            Role::Seam => {
                ahead.iter().take(3).any(|entry| self.seen.contains(entry))
                    && repeats() >= REPEATS_AT_SEAM
                    && self.is_whole(ahead)
            }
            Role::Ingredient(hit) => hit.entry == first.entry && repeats() >= REPEATS_IN_LIST && self.is_whole(ahead),
            Role::Unknown(_) | Role::Aside(_) => false,
        }
    }

    /// Whether a cut here leaves enough on both sides to be formulas.
    fn is_whole(&self, ahead: &[EntryId]) -> bool {
        let printed_twice = ahead.iter().take(self.seen.len()).eq(self.formula.ingredients.iter().map(|i| &i.entry));
        (printed_twice && self.seen.len() > 1) || (self.seen.len() >= 3 && ahead.len() >= 3)
    }

    /// A header over another, as a shade over `STEP 1`, is one header with it.
    fn add_header(&mut self, span: Span) {
        match self.formula.headers.last_mut() {
            Some(header) => header.end = span.end,
            None => self.formula.headers.push(span),
        }
    }
}

/// Drops the sections that are notes or copies, accounting for their text.
fn distinct(mut sections: Vec<Section>, asides: &mut Vec<Aside>) -> Vec<Formula> {
    if let [only] = sections.as_mut_slice()
        && !only.seen.is_empty()
        && !only.marked
    {
        return vec![std::mem::take(&mut only.formula)];
    }
    let has_list = sections.iter().any(|section| section.seen.len() >= SURE_LIST);
    let mut formulas: Vec<Formula> = Vec::new();
    let mut by_entries: HashMap<Vec<EntryId>, usize> = HashMap::default();
    let mut previous: HashSet<EntryId> = HashSet::default();
    for Section { mut formula, marked, seen } in sections {
        if seen.is_empty() {
            match formulas.last_mut() {
                Some(last) => last.unknown.append(&mut formula.unknown),
                None if formula.unknown.is_empty() => {}
                None => formulas.push(formula),
            }
            continue;
        }
        // `*시카 콤플렉스: 병풀추출물, 마데카소사이드` explains a part of the formula above it.
        let explains = seen.len() * 2 < previous.len() && seen.is_subset(&previous);
        let is_note = marked && (explains || (has_list && seen.len() < 3));
        // Shades of one product list the same ingredients in slightly different orders.
        let mut entries: Vec<EntryId> = seen.iter().copied().collect();
        entries.sort_unstable();
        let index = if is_note { None } else { Some(*by_entries.entry(entries).or_insert(formulas.len())) };
        if index == Some(formulas.len()) {
            formulas.push(formula);
            previous = seen;
            continue;
        }
        let reason = if is_note { Reason::Footnote } else { Reason::Repeat };
        asides.extend(formula.ingredients.into_iter().map(|ingredient| Aside { span: ingredient.span, reason }));
        match index {
            Some(index) => {
                formulas[index].headers.append(&mut formula.headers);
                formulas[index].unknown.append(&mut formula.unknown);
            }
            None => asides.extend(formula.unknown.into_iter().map(|unknown| Aside { span: unknown.span, reason })),
        }
    }
    formulas
}

/// Names are found by their letters, so one that starts or ends with a bracket has yet to be given it.
fn with_its_brackets(text: &Text, mut glyphs: Glyphs) -> Glyphs {
    let (mut unclosed, mut unopened) = (0, 0);
    for &glyph in &text.glyphs[glyphs.clone()] {
        match glyph {
            '(' => unclosed += 1,
            ')' if unclosed > 0 => unclosed -= 1,
            ')' => unopened += 1,
            _ => {}
        }
    }
    glyphs.end += (glyphs.end..).take(unclosed).take_while(|&at| text.at(at) == ')').count();
    glyphs.start -= (0..glyphs.start).rev().take(unopened).take_while(|&at| text.at(at) == '(').count();
    glyphs
}
