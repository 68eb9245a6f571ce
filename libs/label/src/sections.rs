//! Cuts a label's parts where another formula starts. A new formula starts over, with a base.

use std::ops::Range;

use foldhash::HashSet;

use crate::EntryId;
use crate::names::Names;
use crate::part::{Header, Part, Role};
use crate::reading::{DoubtKind, Reason};

/// How many ingredients after a possible start are searched for repeats.
const WINDOW: usize = 20;
/// One repeat is a slip of the label. At a header or a seam, this many are another formula.
const REPEATS_AT_SEAM: usize = 2;
/// In the middle of a list it takes this many, with the list's first ingredient leading.
const REPEATS_IN_LIST: usize = 5;
const SHORTEST_FORMULA: usize = 3;

/// The parts of one formula.
pub struct Section {
    pub parts: Range<usize>,
    /// Set where the next section may as well be the rest of this one.
    pub doubt: Option<DoubtKind>,
}

/// Headers that start no formula are turned into asides.
pub fn cut(names: &Names, parts: &mut [Part]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut current = Current::default();
    for stretch in under_headers(parts) {
        let header = parts[stretch.clone()]
            .iter()
            .filter_map(header_of)
            .min_by_key(|&header| header as u8);
        let mut entries: Vec<EntryId> = Vec::with_capacity(stretch.len());
        entries.extend(parts[stretch.clone()].iter().filter_map(Part::listed));
        let start = current.judge(names, header, &entries);
        match sections.last_mut() {
            Some(last) if start == Start::Subheading => {
                last.parts.end = stretch.end;
                if !current.seen.is_empty() {
                    for part in parts[stretch.clone()].iter_mut() {
                        demote(part);
                    }
                }
            }
            last => {
                if let Some(last) = last.filter(|_| start == Start::Perhaps) {
                    last.doubt = Some(DoubtKind::WeakMainFormula);
                }
                sections.push(Section {
                    parts: stretch.clone(),
                    doubt: None,
                });
                current = Current::default();
            }
        }
        if current.seen.is_empty() {
            current.header = header.filter(|&header| header != Header::Inline);
        }
        current.cut_at_seams(parts, stretch, &entries, &mut sections);
    }
    sections
}

/// The stretches that each start with a header, but for the first. Headers in a row start one.
fn under_headers(parts: &[Part]) -> Vec<Range<usize>> {
    let mut stretches = Vec::new();
    let mut start = 0;
    let mut has_ingredients = false;
    for (at, part) in parts.iter().enumerate() {
        if has_ingredients && header_of(part).is_some() {
            stretches.push(start..at);
            start = at;
            has_ingredients = false;
        }
        has_ingredients |= part.hit().is_some();
    }
    stretches.push(start..parts.len());
    stretches
}

fn header_of(part: &Part) -> Option<Header> {
    match part.role {
        Role::Header(header) => Some(header),
        _ => None,
    }
}

fn demote(part: &mut Part) {
    match part.role {
        Role::Header(Header::Inline) => part.role = Role::Unknown(Vec::new()),
        Role::Header(_) => part.role = Role::Aside(Reason::Annotation),
        _ => {}
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    Formula,
    /// Its header is like the one before, but the list does not start over.
    Perhaps,
    Subheading,
}

/// The formula that is being read.
#[derive(Default)]
struct Current {
    header: Option<Header>,
    entries: Vec<EntryId>,
    seen: HashSet<EntryId>,
}

impl Current {
    fn judge(&self, names: &Names, header: Option<Header>, entries: &[EntryId]) -> Start {
        if self.seen.is_empty() || entries.is_empty() {
            return Start::Subheading;
        }
        let repeats = entries
            .iter()
            .take(WINDOW)
            .filter(|entry| self.seen.contains(entry))
            .count();
        let has_base = names.bases.contains(&entries[0]) || entries[0] == self.entries[0];
        let repeats_base = entries
            .iter()
            .any(|entry| names.bases.contains(entry) && self.seen.contains(entry));
        let starts_over = has_base || repeats_base || repeats >= REPEATS_AT_SEAM;
        // `*시카 콤플렉스: 병풀추출물, 마데카소사이드` explains a part of the formula above it.
        let explains = entries.len() * 2 < self.seen.len() && repeats == entries.len();
        let is_short = entries.len() < SHORTEST_FORMULA;
        match (header, self.header) {
            (Some(Header::Product), Some(_)) => Start::Formula,
            (Some(Header::Product), None) if starts_over => Start::Formula,
            (Some(Header::Product), None) => Start::Perhaps,
            (Some(Header::Note | Header::Inline), _) if explains || is_short => Start::Subheading,
            (_, None) if explains => Start::Subheading,
            _ if starts_over => Start::Formula,
            (Some(Header::Plain), Some(_)) => Start::Perhaps,
            _ => Start::Subheading,
        }
    }

    /// Reads on through a stretch, in which formulas may follow each other with no header.
    fn cut_at_seams(
        &mut self,
        parts: &[Part],
        stretch: Range<usize>,
        entries: &[EntryId],
        sections: &mut Vec<Section>,
    ) {
        self.seen.reserve(entries.len());
        self.entries.reserve(entries.len());
        let mut position = 0;
        for at in stretch.clone() {
            let ahead = &entries[position..entries.len().min(position + WINDOW)];
            if position > 0 && self.ends_before(&parts[at], ahead) {
                let last = sections.len() - 1;
                sections[last].parts.end = at;
                sections.push(Section {
                    parts: at..stretch.end,
                    doubt: None,
                });
                *self = Self::default();
            }
            if let Some(entry) = parts[at].listed() {
                position += 1;
                if self.seen.insert(entry) {
                    self.entries.push(entry);
                }
            }
        }
    }

    fn ends_before(&self, part: &Part, ahead: &[EntryId]) -> bool {
        let repeats = || {
            ahead
                .iter()
                .filter(|entry| self.seen.contains(entry))
                .count()
        };
        let starts_over = match part.role {
            // Repeats that only begin later belong to a later seam.
            Role::Seam => {
                ahead.iter().take(3).any(|entry| self.seen.contains(entry))
                    && repeats() >= REPEATS_AT_SEAM
            }
            _ => {
                part.listed().is_some()
                    && ahead.first() == self.entries.first()
                    && repeats() >= REPEATS_IN_LIST
            }
        };
        starts_over && self.leaves_formulas(ahead)
    }

    /// Whether a cut here leaves enough on both sides to be formulas.
    fn leaves_formulas(&self, ahead: &[EntryId]) -> bool {
        let is_printed_twice = self.entries.len() > 1 && ahead.starts_with(&self.entries);
        is_printed_twice
            || (self.entries.len() >= SHORTEST_FORMULA && ahead.len() >= SHORTEST_FORMULA)
    }
}
