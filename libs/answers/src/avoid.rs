//! What a caller wants to avoid, and where a label has it.

use foldhash::HashMap;
use itertools::Itertools;
use seongbun_label::Reading;
use seongbun_product::split_names;
use seongbun_proto::normalizer::v1::{Avoided, List, Meaning};

use crate::contents::{Contents, Occurrence};
use crate::meaning;
use crate::refusal::{MAX_NAME_BYTES, MAX_TYPED_NAMES, Refusal};
use crate::responder::Responder;
use crate::to_proto::is_sure_member;

#[derive(Default)]
pub struct AvoidList {
    /// By standard name.
    names: HashMap<String, Vec<Term>>,
    /// By id.
    lists: HashMap<String, Vec<Term>>,
}

struct Term {
    text: String,
    /// It means this name or list, and is not just related to it.
    is_meant: bool,
}

impl AvoidList {
    /// A name that is not known is refused: it would find nothing, and look like an all-clear.
    pub fn new(responder: &Responder, texts: &[String]) -> Result<Self, Refusal> {
        let mut avoid = Self::default();
        if texts.is_empty() {
            return Ok(avoid);
        }
        let commas: usize = texts.iter().map(|text| text.matches(',').count()).sum();
        if texts.len().max(commas) > MAX_TYPED_NAMES
            || texts.iter().any(|text| text.len() > MAX_NAME_BYTES)
        {
            let limits = format!(
                "give at most {MAX_TYPED_NAMES} names, of up to {MAX_NAME_BYTES} bytes each"
            );
            return Err(Refusal::Field("avoid", limits));
        }
        let lists = responder.lists().lists;
        for text in texts.iter().unique() {
            for meaning in meanings(responder, &lists, text) {
                if !meaning.is_known() {
                    return Err(Refusal::Field("avoid", meaning.complaint()));
                }
                avoid.add(meaning);
            }
        }
        Ok(avoid)
    }

    fn add(&mut self, meaning: Meaning) {
        let term = |is_meant| Term {
            text: meaning.text.clone(),
            is_meant,
        };
        for profile in meaning.ingredients {
            self.names.entry(profile.name).or_default().push(term(true));
        }
        for name in meaning.related_names {
            self.names.entry(name).or_default().push(term(false));
        }
        if let Some(list) = meaning.list {
            self.lists.entry(list.id).or_default().push(term(true));
        }
        for id in meaning.related_lists {
            self.lists.entry(id).or_default().push(term(false));
        }
    }

    /// Each term once for each ingredient, the certain ones first.
    pub(crate) fn find(
        &self,
        responder: &Responder,
        label: &str,
        reading: &Reading,
    ) -> Vec<Avoided> {
        if self.names.is_empty() && self.lists.is_empty() {
            return Vec::new();
        }
        let contents = Contents::of(responder, label, reading);
        let found = contents
            .occurrences
            .iter()
            .flat_map(|found| self.terms_for(responder, found));
        found
            .sorted_by_key(|found| !found.certain)
            .unique_by(|found| (found.term.clone(), found.name.clone()))
            .collect()
    }

    fn terms_for(&self, responder: &Responder, found: &Occurrence) -> Vec<Avoided> {
        let name = responder.compiled.name(found.entry);
        let avoided = |term: &Term, is_member: bool| Avoided {
            term: term.text.clone(),
            name: name.to_owned(),
            presence: found.presence.into(),
            certain: found.is_certain && term.is_meant && is_member,
        };
        let by_name = self.names.get(name).into_iter().flatten();
        let mut all: Vec<Avoided> = by_name.map(|term| avoided(term, true)).collect();
        for listed in &responder.facts(found.entry).lists {
            let is_member = is_sure_member(listed.conditional, &listed.entry);
            let terms = self.lists.get(&listed.list).into_iter().flatten();
            all.extend(terms.map(|term| avoided(term, is_member)));
        }
        all
    }
}

/// One text may have several names, with commas between them.
fn meanings(responder: &Responder, lists: &[List], text: &str) -> Vec<Meaning> {
    let whole = meaning::of_typed(responder, lists, text.trim().to_owned());
    if whole.is_known() || !text.contains(',') {
        return vec![whole];
    }
    let names = split_names(text).into_iter();
    names
        .map(|name| meaning::of_typed(responder, lists, name))
        .collect()
}
