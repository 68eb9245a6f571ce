//! One version of the reference data, compiled: labels in, replies out.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use itertools::Itertools;
use seongbun_label::{self as label, EntryId, Label, Reading, Span, TooLong};
use seongbun_proto::Shared;
use seongbun_proto::normalizer::v1::{
    Allergen, Aside, Doubt, Entry, Facts, Formula, GetListsResponse, Ingredient, LookUpResponse,
    Mention, NormalizeRequest, NormalizeResponse, Reference, Summary, Unknown,
};
use seongbun_reference::{CompiledReference, KOREAN_ALLERGENS, LabelAllergen};
use seongbun_runtime::{Context, Kind, Result, blocking, count};

use crate::content::Content;
use crate::to_proto::{self, concentration, match_kind, reason, structure};

/// A formula that has no header is known by its first ingredients.
const NAMES_FOR_A_TITLE: usize = 3;
const SUGGESTIONS: usize = 5;
/// Suggestions cost far more than matching, so only this many pieces of a label get them.
const PIECES_WITH_SUGGESTIONS: usize = 50;
/// A label up to this size, with up to this many unknown pieces, is answered on an async thread.
const QUICK_BYTES: usize = 4096;
const QUICK_SUGGESTIONS: usize = 1;

pub struct Responder {
    pub reference: Reference,
    compiled: CompiledReference,
    /// By entry. Each is worked out when a label first has it.
    facts: Vec<OnceLock<Shared<Facts>>>,
}

impl Responder {
    pub fn new(content: &Content, reference: Reference) -> Result<Self> {
        content
            .dictionaries
            .listing_rules()
            .map_err(|error| Kind::Refused.error(error))?;
        let compiled = CompiledReference::new(content.sources()?)
            .or_kind(Kind::Refused, "the reference tables")?;
        Ok(Self {
            facts: vec![OnceLock::new(); compiled.matcher().entries()],
            reference,
            compiled,
        })
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        self.compiled.warm_up();
    }

    /// The same for a batch, which asks for no facts.
    pub fn warm_up_matcher(&self) {
        self.compiled.matcher().warm_up();
    }

    /// What takes too little time to hold up other requests, as nearly all does, stays on the
    /// caller's thread.
    pub async fn normalize(
        self: Arc<Self>,
        request: NormalizeRequest,
    ) -> Result<NormalizeResponse> {
        let read = |responder: &Self, request: &_| {
            responder
                .read(request)
                .map_err(|error| Kind::TooLarge.error(error))
        };
        let is_warm = self.compiled.is_warm();
        if !is_warm || request.text.len() + request.title.len() + request.brand.len() > QUICK_BYTES
        {
            return blocking(move || Ok(self.reply(&request, read(&self, &request)?))).await;
        }
        let reading = read(&self, &request)?;
        if reading
            .formulas
            .iter()
            .map(|formula| formula.unknown.len())
            .sum::<usize>()
            > QUICK_SUGGESTIONS
        {
            return blocking(move || Ok(self.reply(&request, reading))).await;
        }
        Ok(self.reply(&request, reading))
    }

    fn reply(&self, request: &NormalizeRequest, mut reading: Reading) -> NormalizeResponse {
        let text = Text::new(&request.text);
        let structure = structure(&reading).into();
        let complete = reading.is_complete();
        let allergens = self.allergens(&reading);
        let main = reading
            .main
            .map(|main| reading.formulas.remove(main))
            .unwrap_or_default();
        let mut budget = PIECES_WITH_SUGGESTIONS;
        let Formula {
            headers,
            ingredients,
            unknown,
        } = self.formula(&main, request, &text, &mut budget);
        let aside = |aside: &label::Aside| {
            let (text, start, end) = text.cut(&aside.span);
            Aside {
                text,
                start,
                end,
                reason: reason(aside.reason).into(),
            }
        };
        let mention = |mention: &label::Mention| {
            let (text, start, end) = text.cut(&mention.span);
            Mention {
                name: self.name(mention.entry),
                text,
                start,
                end,
                reason: reason(mention.reason).into(),
            }
        };
        NormalizeResponse {
            complete,
            allergens,
            doubts: text.doubts(&reading),
            mentions: reading.mentions.iter().map(mention).collect(),
            other_formulas: reading
                .formulas
                .iter()
                .map(|formula| self.formula(formula, request, &text, &mut budget))
                .collect(),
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
            Err(error) => NormalizeResponse {
                error: error.to_string(),
                ..self.reply_to(request)
            },
        }
    }

    /// Gives the summaries, and the names that they refer to in the order of their first use.
    pub fn summarize(&self, requests: &[NormalizeRequest]) -> (Vec<Summary>, Vec<String>) {
        let mut places = HashMap::default();
        let mut names = Vec::new();
        let mut place_of = |entry: EntryId| {
            *places.entry(entry).or_insert_with(|| {
                names.push(self.name(entry));
                count(names.len() - 1)
            })
        };
        (
            requests
                .iter()
                .map(|request| self.summary(request, &mut place_of))
                .collect(),
            names,
        )
    }

    fn summary(
        &self,
        request: &NormalizeRequest,
        place_of: &mut impl FnMut(EntryId) -> u32,
    ) -> Summary {
        let reading = match self.read(request) {
            Ok(reading) => reading,
            Err(error) => {
                return Summary {
                    error: error.to_string(),
                    ..Summary::default()
                };
            }
        };
        let printed = |span: &Span| request.text[span.clone()].to_owned();
        let mut summary = Summary {
            structure: structure(&reading).into(),
            complete: reading.is_complete(),
            label_allergens: self.allergens(&reading),
            ..Summary::default()
        };
        if !summary.complete {
            summary.doubts = Text::new(&request.text).doubts(&reading);
        }
        if reading.formulas.len() > 1 {
            let opening = |formula: &label::Formula| {
                formula
                    .ingredients
                    .iter()
                    .take(NAMES_FOR_A_TITLE)
                    .map(|item| self.name(item.entry))
                    .join(", ")
            };
            let title = |formula: &label::Formula| {
                formula
                    .headers
                    .first()
                    .map_or_else(|| opening(formula), printed)
            };
            summary.formulas = reading.formulas.iter().map(title).collect();
        }
        if let Some(main) = reading.main_formula() {
            summary.ingredients = main
                .ingredients
                .iter()
                .map(|item| place_of(item.entry))
                .collect();
            for (item, place) in main.ingredients.iter().zip(0..) {
                summary.concentrations.extend(
                    item.concentration
                        .map(|amount| (place, concentration(amount))),
                );
                summary.allergens.extend(
                    self.is_korean_allergen(item.entry)
                        .then(|| place_of(item.entry)),
                );
            }
            summary.unknown = main
                .unknown
                .iter()
                .map(|piece| printed(&piece.span))
                .collect();
        }
        summary
    }

    pub fn look_up(&self, query: &str) -> LookUpResponse {
        let found = self.compiled.look_up(query).into_iter();
        let entries: Vec<_> = found
            .map(|entry| Entry {
                name: self.name(entry),
                facts: Some(self.facts(entry)),
            })
            .collect();
        let suggestions = if entries.is_empty() {
            self.nearest(query)
        } else {
            Vec::new()
        };
        LookUpResponse {
            entries,
            suggestions,
            reference: Some(self.reference.clone()),
        }
    }

    pub fn lists(&self) -> GetListsResponse {
        GetListsResponse {
            lists: self
                .compiled
                .lists()
                .iter()
                .map(|list| to_proto::list(list))
                .collect(),
        }
    }

    pub fn nearest(&self, text: &str) -> Vec<String> {
        self.names(&self.compiled.matcher().suggest(text, SUGGESTIONS))
    }

    fn read(&self, request: &NormalizeRequest) -> Result<Reading, TooLong> {
        self.compiled.read(Label {
            text: &request.text,
            title: &request.title,
            brand: &request.brand,
        })
    }

    fn reply_to(&self, request: &NormalizeRequest) -> NormalizeResponse {
        NormalizeResponse {
            id: request.id.clone(),
            reference: Some(self.reference.clone()),
            ..NormalizeResponse::default()
        }
    }

    fn formula(
        &self,
        formula: &label::Formula,
        request: &NormalizeRequest,
        label: &Text<'_>,
        budget: &mut usize,
    ) -> Formula {
        let ingredients = formula.ingredients.iter().zip(1..).map(|(item, position)| {
            let (text, start, end) = label.cut(&item.span);
            Ingredient {
                name: self.name(item.entry),
                facts: (!request.omit_facts).then(|| self.facts(item.entry)),
                r#match: match_kind(item.kind).into(),
                concentration: item.concentration.map(concentration),
                may_contain: item.may_contain,
                declared: item.declared,
                alternatives: self.names(&item.alternatives),
                position,
                start,
                end,
                text,
            }
        });
        let unknown = formula.unknown.iter().map(|piece| {
            let (text, start, end) = label.cut(&piece.span);
            let ambiguous = !piece.candidates.is_empty();
            let suggestions = if ambiguous || *budget == 0 {
                self.names(&piece.candidates)
            } else {
                self.nearest(&text)
            };
            *budget = budget.saturating_sub(1);
            Unknown {
                text,
                start,
                end,
                suggestions,
                ambiguous,
            }
        });
        let headers = formula
            .headers
            .iter()
            .map(|span| label.cut(span).0)
            .collect();
        Formula {
            headers,
            ingredients: ingredients.collect(),
            unknown: unknown.collect(),
        }
    }

    fn name(&self, entry: EntryId) -> String {
        self.compiled.name(entry).to_owned()
    }

    fn names(&self, entries: &[EntryId]) -> Vec<String> {
        entries.iter().map(|entry| self.name(*entry)).collect()
    }

    fn allergens(&self, reading: &Reading) -> Vec<Allergen> {
        let allergen = |LabelAllergen { entry, presence }| Allergen {
            name: self.name(entry),
            presence: to_proto::presence(presence).into(),
            lists: self
                .compiled
                .allergen_lists(entry)
                .iter()
                .map(|listed| listed.list.id.clone())
                .collect(),
        };
        self.compiled
            .allergens(reading)
            .into_iter()
            .map(allergen)
            .collect()
    }

    fn is_korean_allergen(&self, entry: EntryId) -> bool {
        self.compiled
            .allergen_lists(entry)
            .iter()
            .any(|listed| listed.list.id == KOREAN_ALLERGENS)
    }

    fn facts(&self, entry: EntryId) -> Shared<Facts> {
        self.facts[entry.index()]
            .get_or_init(|| Shared::new(to_proto::facts(self.compiled.facts(entry))))
            .clone()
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
        let mut offsets = Vec::with_capacity(text.len() + 1);
        let mut count = 0;
        offsets.extend((0..text.len() + 1).map(|byte| {
            let before = count;
            count += u32::from(text.is_char_boundary(byte));
            before
        }));
        Self { text, offsets }
    }

    fn cut(&self, span: &Span) -> (String, u32, u32) {
        (
            self.text[span.clone()].to_owned(),
            self.offsets[span.start],
            self.offsets[span.end],
        )
    }

    fn doubts(&self, reading: &Reading) -> Vec<Doubt> {
        let doubt = |doubt: &label::Doubt| {
            let (text, start, end) = self.cut(&doubt.span.clone().unwrap_or_default());
            Doubt {
                cause: to_proto::cause(doubt.kind).into(),
                text,
                start,
                end,
            }
        };
        reading.doubts.iter().map(doubt).collect()
    }
}
