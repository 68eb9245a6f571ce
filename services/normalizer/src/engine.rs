//! One version of the reference data, compiled: labels in, replies out.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::Itertools;
use seongbun_label::{self as label, EntryId, Label, MatchKind, Matcher, Reading, Span, TooLong};
use seongbun_proto::Shared;
use seongbun_proto::normalizer::v1::{
    Aside, Concentration, Entry, Facts, Formula, Ingredient, LookUpResponse, Match, NormalizeRequest,
    NormalizeResponse, Reason, Reference, Structure, Summary, Unknown,
};
use seongbun_runtime::{Context, Kind, Result, blocking, count};

use crate::content::{Content, names};
use crate::facts::{Allergens, Index};

const SUGGESTIONS: usize = 5;
/// Suggestions cost far more than matching, so only this many pieces of a label get them.
const PIECES_WITH_SUGGESTIONS: usize = 50;
const QUICK_BYTES: usize = 4096;
const QUICK_SUGGESTIONS: usize = 1;

pub struct Engine {
    pub reference: Reference,
    content: Arc<Content>,
    matcher: Matcher,
    allergens: Allergens,
    /// By entry. Each is worked out when a label first has it.
    is_allergen: Vec<OnceLock<bool>>,
    facts: Vec<OnceLock<Shared<Facts>>>,
    index: OnceLock<Index>,
}

impl Engine {
    pub fn new(content: Arc<Content>, reference: Reference) -> Result<Self> {
        content.dictionaries.listing_rules()?;
        let entries = content.ingredients.iter().map(|row| label::Entry {
            name: row.std_name_ko.clone().unwrap_or_default(),
            english_name: row.std_name_en.clone().unwrap_or_default(),
            inci_name: row.canonical_inci_name.clone().unwrap_or_default(),
            former_names: names(&row.old_name_ko).chain(names(&row.old_name_en)).map_into().collect(),
        });
        let matcher = Matcher::new(&content.dictionaries.for_matcher(entries.collect()));
        let matcher = matcher.or_kind(Kind::Refused, "the reference tables")?;
        Ok(Self {
            allergens: Allergens::new(&content),
            is_allergen: vec![OnceLock::new(); matcher.entries()],
            facts: vec![OnceLock::new(); matcher.entries()],
            index: OnceLock::new(),
            reference,
            content,
            matcher,
        })
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        self.warm_up_speller();
        self.index();
    }

    pub fn warm_up_speller(&self) {
        self.matcher.warm_up();
    }

    /// What takes too little time to hold up other requests, as nearly all does, stays on the caller's thread.
    pub async fn normalize(self: Arc<Self>, request: NormalizeRequest) -> Result<NormalizeResponse> {
        let read = |engine: &Self, request: &_| engine.read(request).map_err(|error| Kind::TooLarge.error(error));
        let is_warm = self.matcher.is_warm() && self.index.get().is_some();
        if !is_warm || request.text.len() + request.title.len() + request.brand.len() > QUICK_BYTES {
            return blocking(move || Ok(self.reply(&request, read(&self, &request)?))).await;
        }
        let reading = read(&self, &request)?;
        if reading.formulas.iter().map(|formula| formula.unknown.len()).sum::<usize>() > QUICK_SUGGESTIONS {
            return blocking(move || Ok(self.reply(&request, reading))).await;
        }
        Ok(self.reply(&request, reading))
    }

    fn reply(&self, request: &NormalizeRequest, mut reading: Reading) -> NormalizeResponse {
        let text = Text::new(&request.text);
        let structure = structure(&reading).into();
        let main = reading.main.map(|main| reading.formulas.remove(main)).unwrap_or_default();
        let mut budget = PIECES_WITH_SUGGESTIONS;
        let Formula { headers, ingredients, unknown } = self.formula(&main, &text, &mut budget);
        let aside = |aside: &label::Aside| {
            let (text, start, end) = text.cut(&aside.span);
            Aside { text, start, end, reason: reason(aside.reason).into() }
        };
        NormalizeResponse {
            other_formulas: reading.formulas.iter().map(|formula| self.formula(formula, &text, &mut budget)).collect(),
            asides: reading.asides.iter().map(aside).collect(),
            structure,
            ingredients,
            unknown,
            headers,
            ..self.reply_to(request)
        }
    }

    /// For a batch or a stream, where a bad label fails only itself.
    pub fn answer(&self, request: &NormalizeRequest) -> NormalizeResponse {
        match self.read(request) {
            Ok(reading) => self.reply(request, reading),
            Err(error) => NormalizeResponse { error: error.to_string(), ..self.reply_to(request) },
        }
    }

    /// Gives the summaries, and the names that they refer to in the order of their first use.
    pub fn summarize(&self, requests: &[NormalizeRequest]) -> (Vec<Summary>, Vec<String>) {
        let (mut places, mut names) = (HashMap::default(), Vec::new());
        let mut place_of = |entry: EntryId| {
            *places.entry(entry).or_insert_with(|| {
                names.push(self.name(entry));
                count(names.len() - 1)
            })
        };
        (requests.iter().map(|request| self.summary(request, &mut place_of)).collect(), names)
    }

    fn summary(&self, request: &NormalizeRequest, place_of: &mut impl FnMut(EntryId) -> u32) -> Summary {
        let reading = match self.read(request) {
            Ok(reading) => reading,
            Err(error) => return Summary { error: error.to_string(), ..Summary::default() },
        };
        let printed = |span: &Span| request.text[span.clone()].to_owned();
        let mut summary = Summary { structure: structure(&reading).into(), ..Summary::default() };
        if reading.formulas.len() > 1 {
            let opening = |formula: &label::Formula| {
                formula.ingredients.iter().take(3).map(|item| self.name(item.entry)).join(", ")
            };
            let title = |formula: &label::Formula| formula.headers.first().map_or_else(|| opening(formula), printed);
            summary.formulas = reading.formulas.iter().map(title).collect();
        }
        if let Some(main) = reading.main_formula() {
            summary.ingredients = main.ingredients.iter().map(|item| place_of(item.entry)).collect();
            for (item, place) in main.ingredients.iter().zip(0..) {
                summary.concentrations.extend(item.concentration.map(|amount| (place, concentration(amount))));
                summary.allergens.extend(self.is_allergen(item.entry).then(|| place_of(item.entry)));
            }
            summary.unknown = main.unknown.iter().map(|piece| printed(&piece.span)).collect();
        }
        summary
    }

    pub fn look_up(&self, query: &str) -> LookUpResponse {
        let by_cas = self.index().entries_by_cas.get(query.trim()).into_iter().flatten();
        let found = by_cas.filter_map(|place| self.matcher.entry(*place)).chain(self.matcher.look_up(query)).unique();
        let entries: Vec<_> =
            found.map(|entry| Entry { name: self.name(entry), facts: Some(self.facts(entry)) }).collect();
        let suggestions = if entries.is_empty() { self.nearest(query) } else { Vec::new() };
        LookUpResponse { entries, suggestions, reference: Some(self.reference.clone()) }
    }

    pub fn nearest(&self, text: &str) -> Vec<String> {
        self.names(&self.matcher.suggest(text, SUGGESTIONS))
    }

    fn read(&self, request: &NormalizeRequest) -> Result<Reading, TooLong> {
        self.matcher.read(Label { text: &request.text, title: &request.title, brand: &request.brand })
    }

    fn reply_to(&self, request: &NormalizeRequest) -> NormalizeResponse {
        NormalizeResponse {
            id: request.id.clone(),
            reference: Some(self.reference.clone()),
            ..NormalizeResponse::default()
        }
    }

    fn formula(&self, formula: &label::Formula, label: &Text<'_>, budget: &mut usize) -> Formula {
        let ingredients = formula.ingredients.iter().zip(1..).map(|(item, position)| {
            let (text, start, end) = label.cut(&item.span);
            Ingredient {
                name: self.name(item.entry),
                facts: Some(self.facts(item.entry)),
                r#match: match_kind(item.kind).into(),
                concentration: item.concentration.map(concentration),
                may_contain: item.may_contain,
                alternatives: self.names(&item.alternatives),
                position,
                start,
                end,
                text,
            }
        });
        let unknown = formula.unknown.iter().map(|piece| {
            let ((text, start, end), ambiguous) = (label.cut(&piece.span), !piece.candidates.is_empty());
            let suggestions =
                if ambiguous || *budget == 0 { self.names(&piece.candidates) } else { self.nearest(&text) };
            *budget = budget.saturating_sub(1);
            Unknown { text, start, end, suggestions, ambiguous }
        });
        let headers = formula.headers.iter().map(|span| label.cut(span).0).collect();
        Formula { headers, ingredients: ingredients.collect(), unknown: unknown.collect() }
    }

    fn name(&self, entry: EntryId) -> String {
        self.matcher.name(entry).to_owned()
    }

    fn names(&self, entries: &[EntryId]) -> Vec<String> {
        entries.iter().map(|entry| self.name(*entry)).collect()
    }

    fn is_allergen(&self, entry: EntryId) -> bool {
        let listed = || self.allergens.lists(self.matcher.name(entry), self.content.ingredients.get(entry.index()));
        *self.is_allergen[entry.index()].get_or_init(listed)
    }

    fn facts(&self, entry: EntryId) -> Shared<Facts> {
        let (name, row) = (self.matcher.name(entry), self.content.ingredients.get(entry.index()));
        let facts = || Shared::new(self.index().facts(&self.content, name, row, self.is_allergen(entry)));
        self.facts[entry.index()].get_or_init(facts).clone()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.content))
    }
}

/// A label, and where its code points start: the matcher counts bytes, and callers code points.
struct Text<'a> {
    text: &'a str,
    /// For each byte, how many code points start before it.
    offsets: Vec<u32>,
}

impl<'a> Text<'a> {
    fn new(text: &'a str) -> Self {
        let (mut offsets, mut count) = (Vec::with_capacity(text.len() + 1), 0);
        offsets.extend((0..text.len() + 1).map(|byte| {
            let before = count;
            count += u32::from(text.is_char_boundary(byte));
            before
        }));
        Self { text, offsets }
    }

    fn cut(&self, span: &Span) -> (String, u32, u32) {
        (self.text[span.clone()].to_owned(), self.offsets[span.start], self.offsets[span.end])
    }
}

fn concentration(amount: label::Concentration) -> Concentration {
    Concentration { value: amount.value, unit: amount.unit.into() }
}

fn structure(reading: &Reading) -> Structure {
    match reading.structure() {
        label::Structure::Empty => Structure::Empty,
        label::Structure::Single => Structure::Single,
        label::Structure::Bundle => Structure::Bundle,
        label::Structure::HiddenBundle => Structure::HiddenBundle,
    }
}

fn match_kind(kind: MatchKind) -> Match {
    match kind {
        MatchKind::Exact => Match::Exact,
        MatchKind::FormerName => Match::FormerName,
        MatchKind::Custom => Match::Custom,
        MatchKind::Synonym => Match::Synonym,
        MatchKind::Corrected => Match::Corrected,
    }
}

fn reason(reason: label::Reason) -> Reason {
    match reason {
        label::Reason::Header => Reason::Header,
        label::Reason::Concentration => Reason::Concentration,
        label::Reason::Annotation => Reason::Annotation,
        label::Reason::Code => Reason::Code,
        label::Reason::Footnote => Reason::Footnote,
        label::Reason::FreeFrom => Reason::FreeFrom,
        label::Reason::Prose => Reason::Prose,
        label::Reason::Repeat => Reason::Repeat,
    }
}
