//! The short answers that a batch asks for, in which names are numbers.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use seongbun_label::{Assessment, EntryId, Formula, Reading, Reason, Span};
use seongbun_proto::normalizer::v1::{FormulaSummary, NormalizeRequest, Profile, Summary};
use seongbun_reference::KOREAN_ALLERGENS;

use crate::avoid::AvoidList;
use crate::offsets::Text;
use crate::reply::ReadLabel;
use crate::responder::Responder;
use crate::to_proto::{concentration, role, structure};

/// A formula that has no header is known by its first ingredients.
const NAMES_FOR_A_TITLE: usize = 3;
/// A label with more formulas has no complete one, so what each may have besides is not listed.
const MOST_FORMULAS_WITH_POSSIBLE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    MainFormula,
    EveryFormula,
}

/// Summarizes labels, and numbers the names in the order of their first use.
pub struct Summarizer<'a> {
    responder: &'a Responder,
    detail: Detail,
    places: HashMap<EntryId, u32>,
    entries: Vec<EntryId>,
}

impl<'a> Summarizer<'a> {
    pub fn new(responder: &'a Responder, detail: Detail) -> Self {
        Self {
            responder,
            detail,
            places: HashMap::default(),
            entries: Vec::new(),
        }
    }

    /// Those that the summaries so far refer to.
    pub fn names(&self) -> Vec<String> {
        self.responder.names(&self.entries)
    }

    /// One for each name.
    pub fn profiles(&self) -> Vec<Profile> {
        let entries = self.entries.iter();
        entries
            .map(|entry| self.responder.profile(*entry).clone())
            .collect()
    }

    pub fn summarize(&mut self, request: &NormalizeRequest, avoid: &AvoidList) -> Summary {
        let ReadLabel { reading, avoided } = match self.responder.read_label(request, avoid) {
            Ok(read) => read,
            Err(error) => {
                return Summary {
                    error: error.to_string(),
                    ..Summary::default()
                };
            }
        };
        let label = request.text.as_str();
        let mut summary = Summary {
            structure: structure(&reading).into(),
            complete: reading.is_complete(),
            label_allergens: self.responder.allergens(&reading),
            avoided,
            ..Summary::default()
        };
        if !summary.complete {
            summary.doubts = Text::new(label).doubts(&reading);
        }
        if reading.formulas.len() > 1 {
            let formulas = reading.formulas.iter();
            summary.formulas = formulas.map(|formula| self.title(formula, label)).collect();
        }
        if let Some(main) = reading.main_formula() {
            self.add_main_formula(&mut summary, main);
            summary.unknown = unknown_pieces(main, label);
        }
        if self.detail == Detail::EveryFormula {
            summary.every_formula = self.every_formula(&reading, label);
        }
        summary
    }

    fn add_main_formula(&mut self, summary: &mut Summary, main: &Formula) {
        for (item, position) in main.ingredients.iter().zip(0..) {
            let place = self.place_of(item.entry);
            summary.ingredients.push(place);
            if let Some(amount) = item.concentration {
                summary
                    .concentrations
                    .insert(position, concentration(amount));
            }
            let lists = self.responder.compiled.allergen_lists(item.entry);
            if lists
                .iter()
                .any(|listed| listed.list.id == KOREAN_ALLERGENS)
            {
                summary.allergens.push(place);
            }
        }
    }

    fn every_formula(&mut self, reading: &Reading, label: &str) -> Vec<FormulaSummary> {
        let spoken_of = spoken_of(reading);
        let summarize = |(formula, assessment): (&Formula, &Assessment)| {
            let possible = self.possible(formula, &spoken_of);
            let entries = formula.ingredients.iter().map(|item| item.entry);
            FormulaSummary {
                header: formula
                    .headers
                    .first()
                    .map(|span| printed(label, span))
                    .unwrap_or_default(),
                role: role(assessment.role).into(),
                ingredients: entries.map(|entry| self.place_of(entry)).collect(),
                unknown: unknown_pieces(formula, label),
                complete: assessment.is_complete,
                possible: possible
                    .into_iter()
                    .map(|entry| self.place_of(entry))
                    .collect(),
            }
        };
        reading
            .formulas
            .iter()
            .zip(&reading.assessments)
            .map(summarize)
            .collect()
    }

    fn possible(&self, formula: &Formula, spoken_of: &[EntryId]) -> Vec<EntryId> {
        let matcher = self.responder.compiled.matcher();
        let mut possible = spoken_of.to_vec();
        for item in &formula.ingredients {
            possible.extend(&item.alternatives);
            possible.extend(matcher.members(item.entry));
        }
        for piece in &formula.unknown {
            possible.extend(&piece.candidates);
        }
        if !possible.is_empty() {
            let mut seen: HashSet<EntryId> =
                formula.ingredients.iter().map(|item| item.entry).collect();
            possible.retain(|entry| seen.insert(*entry));
        }
        possible
    }

    fn title(&self, formula: &Formula, label: &str) -> String {
        if let Some(header) = formula.headers.first() {
            return printed(label, header);
        }
        let first = formula.ingredients.iter().take(NAMES_FOR_A_TITLE);
        first.map(|item| self.responder.name(item.entry)).join(", ")
    }

    fn place_of(&mut self, entry: EntryId) -> u32 {
        *self.places.entry(entry).or_insert_with(|| {
            self.entries.push(entry);
            u32::try_from(self.entries.len() - 1).expect("entries are numbered in 32 bits")
        })
    }
}

/// The names outside the formulas that the label does not deny.
fn spoken_of(reading: &Reading) -> Vec<EntryId> {
    if reading.formulas.len() > MOST_FORMULAS_WITH_POSSIBLE {
        return Vec::new();
    }
    let mentions = reading.mentions.iter();
    mentions
        .filter(|mention| !matches!(mention.reason, Reason::FreeFrom | Reason::Repeat))
        .map(|mention| mention.entry)
        .chain(reading.in_unknown_pieces.iter().copied())
        .unique()
        .collect()
}

fn unknown_pieces(formula: &Formula, label: &str) -> Vec<String> {
    let pieces = formula.unknown.iter();
    pieces.map(|piece| printed(label, &piece.span)).collect()
}

fn printed(label: &str, span: &Span) -> String {
    label[span.clone()].to_owned()
}
