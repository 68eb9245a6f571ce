//! One version of the reference data, compiled: labels in, replies out.

use std::sync::{Arc, OnceLock};

use seongbun_label::{self as label, Assessment, EntryId, Label, Reading, TooLong};
use seongbun_proto::Shared;
use seongbun_proto::normalizer::v1::{
    Allergen, Aside, Entry, Facts, Formula, GetListsResponse, Ingredient, LookUpResponse, Mention,
    NormalizeRequest, NormalizeResponse, Profile, Reference, Unknown,
};
use seongbun_reference::{CompiledReference, LabelAllergen};
use seongbun_runtime::{Context, Kind, Result, blocking};

use crate::content::Content;
use crate::offsets::Text;
use crate::to_proto::{self, concentration, match_kind, reason, structure};

const SUGGESTIONS: usize = 5;
/// Suggestions cost far more than matching, so only this many pieces of a label get them.
const PIECES_WITH_SUGGESTIONS: usize = 50;
/// A label up to this size, with up to this many unknown pieces, is answered on an async thread.
const QUICK_BYTES: usize = 4096;
const QUICK_SUGGESTIONS: usize = 1;

pub struct Responder {
    pub reference: Reference,
    pub compiled: CompiledReference,
    /// By entry. Each is worked out when a label first has it.
    facts: Vec<OnceLock<Shared<Facts>>>,
    profiles: Vec<OnceLock<Box<Profile>>>,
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
            profiles: vec![OnceLock::new(); compiled.matcher().entries()],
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
        let mut main = label::Formula::default();
        if let Some(index) = reading.main {
            main = reading.formulas.remove(index);
            reading.assessments.remove(index);
        }
        let mut budget = PIECES_WITH_SUGGESTIONS;
        let Formula {
            headers,
            ingredients,
            unknown,
            ..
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
        let other = |(formula, assessment): (&label::Formula, &Assessment)| Formula {
            role: to_proto::role(assessment.role).into(),
            complete: assessment.is_complete,
            ..self.formula(formula, request, &text, &mut budget)
        };
        let other_formulas = reading
            .formulas
            .iter()
            .zip(&reading.assessments)
            .map(other)
            .collect();
        NormalizeResponse {
            complete,
            allergens,
            doubts: text.doubts(&reading),
            mentions: reading.mentions.iter().map(mention).collect(),
            other_formulas,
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

    pub fn read(&self, request: &NormalizeRequest) -> Result<Reading, TooLong> {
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
            ..Formula::default()
        }
    }

    pub fn name(&self, entry: EntryId) -> String {
        self.compiled.name(entry).to_owned()
    }

    pub fn names(&self, entries: &[EntryId]) -> Vec<String> {
        entries.iter().map(|entry| self.name(*entry)).collect()
    }

    pub fn allergens(&self, reading: &Reading) -> Vec<Allergen> {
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

    pub fn profile(&self, entry: EntryId) -> &Profile {
        let describe = || to_proto::profile(self.name(entry), self.compiled.brief_facts(entry));
        self.profiles[entry.index()].get_or_init(|| Box::new(describe()))
    }

    fn facts(&self, entry: EntryId) -> Shared<Facts> {
        self.facts[entry.index()]
            .get_or_init(|| Shared::new(to_proto::facts(self.compiled.facts(entry))))
            .clone()
    }
}
