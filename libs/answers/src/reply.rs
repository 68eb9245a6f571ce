//! The full reply to `Normalize`.

use seongbun_label::{self as label, Assessment, Reading};
use seongbun_proto::normalizer::v1::{
    Aside, Avoided, Formula, Ingredient, Mention, NormalizeRequest, NormalizeResponse, Unknown,
};

use crate::avoid::AvoidList;
use crate::offsets::Text;
use crate::refusal::Refusal;
use crate::responder::Responder;
use crate::to_proto::{self, concentration, match_kind, reason, structure};

/// Suggestions cost far more than matching, so only this many pieces of a label get them.
const PIECES_WITH_SUGGESTIONS: usize = 50;

/// A label that has been read, and whose reply has not been written yet.
pub struct ReadLabel {
    pub reading: Reading,
    pub avoided: Vec<Avoided>,
}

impl Responder {
    /// `avoid` is looked for besides the request's own.
    pub fn normalize(
        &self,
        request: &NormalizeRequest,
        avoid: &AvoidList,
    ) -> Result<NormalizeResponse, Refusal> {
        Ok(self.reply(request, self.read_label(request, avoid)?))
    }

    /// For a batch or a stream, where a bad label fails only itself.
    pub fn answer(&self, request: &NormalizeRequest, avoid: &AvoidList) -> NormalizeResponse {
        self.normalize(request, avoid)
            .unwrap_or_else(|refusal| NormalizeResponse {
                error: refusal.to_string(),
                ..self.reply_to(request)
            })
    }

    pub fn read_label(
        &self,
        request: &NormalizeRequest,
        avoid: &AvoidList,
    ) -> Result<ReadLabel, Refusal> {
        let own = AvoidList::new(self, &request.avoid)?;
        let reading = self.read(request)?;
        let mut avoided = avoid.find(self, &request.text, &reading);
        avoided.extend(own.find(self, &request.text, &reading));
        Ok(ReadLabel { reading, avoided })
    }

    pub fn reply(&self, request: &NormalizeRequest, read: ReadLabel) -> NormalizeResponse {
        let ReadLabel {
            mut reading,
            avoided,
        } = read;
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
            avoided,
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
                facts: (!request.omit_facts).then(|| self.facts(item.entry).clone()),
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
}
