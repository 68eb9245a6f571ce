//! One version of the reference data, ready to read labels and to give facts.

use std::sync::{Arc, OnceLock};
use std::thread;

use foldhash::HashMap;
use itertools::Itertools;
use seongbun_label::{
    Concern, CustomName, Dictionary, DictionaryError, Entry, EntryId, Label, Matcher, Reading,
    TooLong, TypoRule,
};

use crate::annexes::{AnnexEntry, AnnexIndex, AnnexMatch, AnnexStatus};
use crate::built_in::Cosing;
use crate::cells::split;
use crate::identity::Identity;
use crate::ingredient::{CosingName, Ingredient};
use crate::list::{List, ListError, ListKind};
use crate::list_index::{ListIndex, Membership};
use crate::{built_in, supplement};

/// A user's own reference data. The built-in lists stand in for whatever it lacks.
#[derive(Default)]
pub struct Sources {
    /// It replaces the MFDS list.
    pub ingredients: Option<Vec<Ingredient>>,
    /// Names of a newer CosIng. Those that the built-in one has too count as it has them.
    pub cosing: Vec<CosingName>,
    /// An annex with entries here replaces the built-in one.
    pub annexes: Vec<AnnexEntry>,
    /// A list with the id of a built-in one replaces it.
    pub lists: Vec<List>,
    pub custom: Vec<CustomName>,
    /// What custom names say of their ingredients. It counts where the list is silent.
    pub described: Vec<Ingredient>,
    pub typo_rules: Vec<TypoRule>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReferenceError {
    #[error(transparent)]
    Dictionary(#[from] DictionaryError),
    #[error("the list {0}: {1}")]
    List(String, ListError),
}

/// What the reference data says of an ingredient.
#[derive(Clone, Debug)]
pub struct Facts {
    /// For a name that no Korean list has, what CosIng knows of it, if anything.
    pub ingredient: Ingredient,
    pub annex_status: AnnexStatus,
    pub annex_matches: Vec<AnnexMatch>,
    pub lists: Vec<Membership>,
}

pub struct CompiledReference {
    matcher: Matcher,
    ingredients: Vec<Ingredient>,
    newer_cosing: Cosing,
    /// Places in `ingredients`.
    by_cas_number: HashMap<String, Vec<usize>>,
    annexes: AnnexIndex,
    lists: ListIndex,
    /// By entry. Each is worked out when a label first has it.
    watched: Vec<OnceLock<Box<Watched>>>,
}

/// Why an ingredient matters to the reading of a label.
struct Watched {
    allergen_lists: Vec<Membership>,
    is_uv_filter: bool,
}

impl CompiledReference {
    pub fn new(sources: Sources) -> Result<Self, ReferenceError> {
        let Sources {
            ingredients,
            cosing,
            annexes,
            lists,
            custom,
            described,
            typo_rules,
        } = sources;
        for list in &lists {
            list.check()
                .map_err(|error| ReferenceError::List(list.id.clone(), error))?;
        }
        let (ingredients, annexes) = thread::scope(|scope| {
            scope.spawn(built_in::cosing);
            let annexes = with_built_in_annexes(annexes);
            (
                ingredients.map_or_else(built_in::ingredients, with_mfds_names),
                annexes,
            )
        });
        let ingredients = with_described(ingredients, described);
        let newer_cosing = Cosing::new(cosing);
        let supplement = supplement::build(&ingredients, &newer_cosing, &annexes);
        let dictionary = Dictionary {
            entries: ingredients.iter().map(entry).collect(),
            custom,
            typo_rules,
        };
        let (matcher, (by_cas_number, annexes, lists)) = thread::scope(|scope| {
            let indexes = scope.spawn(|| {
                (
                    by_cas_number(&ingredients),
                    AnnexIndex::new(annexes),
                    ListIndex::new(with_built_in_lists(lists)),
                )
            });
            let matcher = Matcher::with_supplement(&dictionary, &supplement);
            (
                matcher,
                indexes.join().expect("building an index does not panic"),
            )
        });
        let matcher = matcher?;
        let watched = (0..matcher.entries()).map(|_| OnceLock::new()).collect();
        Ok(Self {
            matcher,
            ingredients,
            newer_cosing,
            by_cas_number,
            annexes,
            lists,
            watched,
        })
    }

    pub fn read(&self, label: Label<'_>) -> Result<Reading, TooLong> {
        self.matcher.read_with(label, &|entry| self.concern(entry))
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    /// The standard name of an entry.
    pub fn name(&self, entry: EntryId) -> &str {
        self.matcher.name(entry)
    }

    /// The entries that go by this name or CAS number, the preferred one first.
    pub fn look_up(&self, query: &str) -> Vec<EntryId> {
        let by_number = self.by_cas_number.get(query.trim()).into_iter().flatten();
        let by_number = by_number.filter_map(|&place| self.matcher.entry(place));
        by_number
            .chain(self.matcher.look_up(query))
            .unique()
            .collect()
    }

    pub fn facts(&self, entry: EntryId) -> Facts {
        let ingredient = self.ingredient(entry);
        let identity = self.identity(entry, &ingredient);
        let (annex_status, annex_matches) = self.annexes.join(&identity);
        let lists = self.lists.join(&identity, |_| true);
        Facts {
            ingredient,
            annex_status,
            annex_matches,
            lists,
        }
    }

    /// What regulations say of a name that is no ingredient's. Ingredient lists leave banned
    /// substances out. The annexes are asked by the CAS numbers that a regulation gives it.
    pub(crate) fn facts_of_unknown(&self, name: &str) -> Facts {
        let mut identity = Identity {
            names: vec![name],
            ..Identity::default()
        };
        let lists = self
            .lists
            .join(&identity, |kind| kind == ListKind::Regulation);
        let numbers = lists.iter().flat_map(|listed| &listed.entry().cas);
        identity.own_cas_numbers = numbers.map(String::as_str).collect();
        let (annex_status, annex_matches) = self.annexes.join(&identity);
        let ingredient = Ingredient {
            name: name.to_owned(),
            ..Ingredient::default()
        };
        Facts {
            ingredient,
            annex_status,
            annex_matches,
            lists,
        }
    }

    /// An entry's row and its lists, without the work of joining it to the annexes.
    pub fn brief_facts(&self, entry: EntryId) -> (Ingredient, Vec<Membership>) {
        let ingredient = self.ingredient(entry);
        let lists = self
            .lists
            .join(&self.identity(entry, &ingredient), |_| true);
        (ingredient, lists)
    }

    /// The lists of allergens that have this entry.
    pub fn allergen_lists(&self, entry: EntryId) -> &[Membership] {
        &self.watched(entry).allergen_lists
    }

    /// Every list and family, by its id.
    pub fn lists(&self) -> &[Arc<List>] {
        &self.lists.lists
    }

    /// Those of all five annexes, in order.
    pub(crate) fn annex_entries(&self) -> &[AnnexEntry] {
        &self.annexes.entries
    }

    /// Builds what is otherwise built on first use, so that no request waits for it.
    pub fn warm_up(&self) {
        self.lists.warm_up();
        self.matcher.warm_up();
    }

    pub fn is_warm(&self) -> bool {
        self.matcher.is_warm() && self.lists.is_warm()
    }

    fn concern(&self, entry: EntryId) -> Concern {
        match self.watched(entry) {
            Watched { allergen_lists, .. } if !allergen_lists.is_empty() => Concern::Allergen,
            Watched {
                is_uv_filter: true, ..
            } => Concern::UvFilter,
            Watched { .. } => Concern::None,
        }
    }

    fn watched(&self, entry: EntryId) -> &Watched {
        self.watched[entry.index()].get_or_init(|| {
            let ingredient = self.ingredient(entry);
            let identity = self.identity(entry, &ingredient);
            Box::new(Watched {
                allergen_lists: self
                    .lists
                    .join(&identity, |kind| kind == ListKind::Allergens),
                is_uv_filter: !self
                    .lists
                    .join(&identity, |kind| kind == ListKind::UvFilters)
                    .is_empty(),
            })
        })
    }

    pub(crate) fn ingredient(&self, entry: EntryId) -> Ingredient {
        if let Some(listed) = self.ingredients.get(entry.index()) {
            return listed.clone();
        }
        let name = self.name(entry).to_owned();
        let members = self
            .matcher
            .members(entry)
            .iter()
            .filter_map(|member| self.ingredients.get(member.index()));
        let other_names = members
            .flat_map(Ingredient::latin_names)
            .map(str::to_owned)
            .collect();
        let mut ingredient = Ingredient {
            name,
            other_names,
            ..Ingredient::default()
        };
        let name = &ingredient.name;
        if let Some(row) = built_in::cosing()
            .find(name)
            .or_else(|| self.newer_cosing.find(name))
        {
            ingredient.english_name.clone_from(&row.american_name);
            ingredient.inci_name.clone_from(&row.inci_name);
            ingredient.cas_numbers = split(&row.cas_numbers, ' ');
            ingredient.functions = row.functions();
        }
        if ingredient.cas_numbers.is_empty() {
            ingredient.cas_numbers = self.annexes.cas_numbers_of(&ingredient.name);
        }
        ingredient
    }

    fn identity<'a>(&self, entry: EntryId, ingredient: &'a Ingredient) -> Identity<'a> {
        let cosing: Option<&CosingName> = ingredient
            .latin_names()
            .find_map(|name| built_in::cosing().find(name));
        let is_own = |number: &&str| {
            let places = self.by_cas_number.get(*number).into_iter().flatten();
            places.into_iter().all(|&place| place == entry.index())
        };
        let (own_cas_numbers, shared_cas_numbers) = ingredient
            .cas_numbers
            .iter()
            .map(String::as_str)
            .partition(is_own);
        Identity {
            names: ingredient.names(),
            own_cas_numbers,
            shared_cas_numbers,
            functions: &ingredient.functions,
            cosing,
        }
    }
}

fn entry(ingredient: &Ingredient) -> Entry {
    Entry {
        name: ingredient.name.clone(),
        english_name: ingredient.english_name.clone(),
        inci_name: ingredient.inci_name.clone(),
        former_names: ingredient.former_names.clone(),
    }
}

/// A user's list, in which each entry also has the Latin names and CAS numbers that MFDS gives it.
fn with_mfds_names(mut ingredients: Vec<Ingredient>) -> Vec<Ingredient> {
    let mfds: HashMap<&str, &Ingredient> = built_in::mfds()
        .iter()
        .map(|row| (row.name.as_str(), row))
        .collect();
    for ingredient in &mut ingredients {
        let Some(row) = mfds.get(ingredient.name.as_str()) else {
            continue;
        };
        let is_new = |name: &&str| !name.eq_ignore_ascii_case(&ingredient.english_name);
        ingredient
            .other_names
            .extend(row.latin_names().filter(is_new).map(str::to_owned));
        if ingredient.cas_numbers.is_empty() {
            ingredient.cas_numbers.clone_from(&row.cas_numbers);
        }
    }
    ingredients
}

fn with_described(mut ingredients: Vec<Ingredient>, described: Vec<Ingredient>) -> Vec<Ingredient> {
    let names = ingredients.iter().map(|listed| listed.name.clone());
    let mut places: HashMap<String, usize> = HashMap::default();
    if !described.is_empty() {
        places.extend(names.zip(0..));
    }
    for mut own in described {
        if let Some(row) = built_in::cosing().find(&own.inci_name) {
            own.functions = row.functions();
        }
        let place = *places.entry(own.name.clone()).or_insert(ingredients.len());
        let Some(listed) = ingredients.get_mut(place) else {
            ingredients.push(own);
            continue;
        };
        if listed.inci_name.is_empty() {
            listed.inci_name = own.inci_name;
            listed.functions = own.functions;
        }
        if listed.cas_numbers.is_empty() {
            listed.cas_numbers = own.cas_numbers;
        }
    }
    ingredients
}

fn with_built_in_annexes(own: Vec<AnnexEntry>) -> Vec<AnnexEntry> {
    let replaced: Vec<String> = own
        .iter()
        .map(|entry| entry.annex.clone())
        .unique()
        .collect();
    let mut all = built_in::annexes();
    all.retain(|entry| !replaced.contains(&entry.annex));
    all.extend(own);
    all.sort_by(|one, other| one.annex.cmp(&other.annex));
    all
}

fn with_built_in_lists(own: Vec<List>) -> Vec<List> {
    let mut all = built_in::lists();
    all.retain(|list| own.iter().all(|own| own.id != list.id));
    all.extend(own);
    all.sort_by(|one, other| one.id.cmp(&other.id));
    all
}

fn by_cas_number(ingredients: &[Ingredient]) -> HashMap<String, Vec<usize>> {
    let mut places: HashMap<String, Vec<usize>> = HashMap::default();
    for (place, ingredient) in ingredients.iter().enumerate() {
        for number in &ingredient.cas_numbers {
            places.entry(number.clone()).or_default().push(place);
        }
    }
    places
}
