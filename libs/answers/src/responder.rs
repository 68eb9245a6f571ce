//! One version of the reference data, compiled, with what has been worked out of each ingredient.

use std::sync::OnceLock;

use seongbun_label::{EntryId, Label, Reading, TooLong};
use seongbun_proto::Shared;
use seongbun_proto::normalizer::v1::{
    Allergen, Entry, Facts, GetListsResponse, LabelText, LookUpResponse, NormalizeRequest, Profile,
    Reference,
};
use seongbun_reference::files::UserFile;
use seongbun_reference::{
    CompiledReference, Counterpart, LabelAllergen, Market, Sources, Standing,
};

use crate::refusal::{MAX_NAME_BYTES, Refusal};
use crate::{to_proto, version};

const SUGGESTIONS: usize = 5;

pub struct Responder {
    pub reference: Reference,
    pub compiled: CompiledReference,
    /// By entry. Each is worked out when a label first has it.
    known: Vec<OnceLock<Box<Known>>>,
}

#[derive(Default)]
struct Known {
    facts: OnceLock<Shared<Facts>>,
    profile: OnceLock<Profile>,
    inci_name: OnceLock<Counterpart>,
    /// By market.
    standings: [OnceLock<Box<Standing>>; Market::ALL.len()],
}

impl Responder {
    pub fn new(sources: Sources, reference: Reference) -> Result<Self, Refusal> {
        let compiled = CompiledReference::new(sources)
            .map_err(|error| Refusal::Reference(error.to_string()))?;
        Ok(Self {
            known: (0..compiled.matcher().entries())
                .map(|_| OnceLock::new())
                .collect(),
            reference,
            compiled,
        })
    }

    /// From a user's lists and dictionaries. The built-in lists stand in for the rest.
    pub fn from_files(files: &[UserFile]) -> Result<Self, Refusal> {
        let sources =
            Sources::from_files(files).map_err(|error| Refusal::Reference(error.to_string()))?;
        let reference = version::reference(version::of_files(files), sources.ingredients.is_none());
        Self::new(sources, reference)
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        self.compiled.warm_up();
    }

    /// The same for a batch, which asks for no facts.
    pub fn warm_up_matcher(&self) {
        self.compiled.matcher().warm_up();
    }

    pub fn look_up(&self, query: &str) -> Result<LookUpResponse, Refusal> {
        if query.trim().is_empty() || query.len() > MAX_NAME_BYTES {
            let advice = format!("give a name or a CAS number of up to {MAX_NAME_BYTES} bytes");
            return Err(Refusal::Field("query", advice));
        }
        let found = self.compiled.look_up(query).into_iter();
        let entries: Vec<_> = found
            .map(|entry| Entry {
                name: self.name(entry),
                facts: Some(self.facts(entry).clone()),
            })
            .collect();
        let suggestions = if entries.is_empty() {
            self.nearest(query)
        } else {
            Vec::new()
        };
        Ok(LookUpResponse {
            entries,
            suggestions,
            reference: Some(self.reference.clone()),
        })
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

    pub fn read_text(&self, label: &LabelText) -> Result<Reading, TooLong> {
        self.compiled.read(Label {
            text: &label.text,
            title: &label.title,
            brand: &label.brand,
        })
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
        self.known(entry).profile.get_or_init(describe)
    }

    pub(crate) fn facts(&self, entry: EntryId) -> &Shared<Facts> {
        let describe = || Shared::new(to_proto::facts(self.compiled.facts(entry)));
        self.known(entry).facts.get_or_init(describe)
    }

    pub(crate) fn inci_name(&self, entry: EntryId) -> &Counterpart {
        self.known(entry)
            .inci_name
            .get_or_init(|| self.compiled.inci_name(entry))
    }

    pub(crate) fn standing(&self, entry: EntryId, market: Market) -> &Standing {
        let find = || Box::new(self.compiled.standing(entry, market));
        self.known(entry).standings[market as usize].get_or_init(find)
    }

    /// The entry of a standard name from a table, which the reference data may have replaced since.
    pub(crate) fn stored_entry(&self, name: &str) -> Option<EntryId> {
        let entries = self.compiled.matcher().look_up(name);
        let own = entries
            .iter()
            .find(|entry| self.compiled.name(**entry) == name);
        own.or(entries.first()).copied()
    }

    fn known(&self, entry: EntryId) -> &Known {
        self.known[entry.index()].get_or_init(Box::default)
    }
}
