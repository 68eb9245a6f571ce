//! What a name means when a person searches by it.

use itertools::Itertools;
use seongbun_label::{EntryId, MatchKind, fold_name};
use seongbun_proto::normalizer::v1::{List, Meaning, NormalizeRequest};

use crate::responder::Responder;

/// A list is suggested for a name that is this similar to one of its spellings.
const LIST_SIMILARITY: f64 = 0.6;

/// How a text names ingredients.
#[derive(Default)]
struct Named {
    entries: Vec<EntryId>,
    /// It is a standard, English or INCI name, letter for letter.
    is_exact: bool,
}

/// A standard name from a table, which the reference data may have replaced since.
pub fn of_stored(responder: &Responder, text: String) -> Meaning {
    let entry = responder.stored_entry(&text);
    Meaning {
        ingredients: Vec::from_iter(entry.map(|entry| responder.profile(entry).clone())),
        text,
        ..Meaning::default()
    }
}

/// A list's id goes before an ingredient's exact name, that before what else a list is called, and
/// that before other spellings of ingredients. What loses is kept as related.
pub fn of_typed(responder: &Responder, lists: &[List], text: String) -> Meaning {
    let folded = fold_name(&text);
    let named = named(responder, &text);
    let is_called = |list: &&List| list.spellings().any(|name| fold_name(name) == folded);
    let called: Vec<&List> = lists.iter().filter(is_called).collect();
    let by_id = called.iter().find(|list| fold_name(&list.id) == folded);
    let list = by_id
        .or(called.first().filter(|_| !named.is_exact))
        .copied();

    let other_lists = called.iter().filter(|other| Some(**other) != list);
    let mut meaning = Meaning {
        related_lists: other_lists.map(|other| other.id.clone()).collect(),
        related_names: responder.names(&with_relatives(responder, &named.entries)),
        list: list.cloned(),
        ..Meaning::default()
    };
    if list.is_none() {
        let profiles = named
            .entries
            .iter()
            .map(|entry| responder.profile(*entry).clone());
        meaning.ingredients = profiles.collect();
        let own = responder.names(&named.entries);
        meaning.related_names.retain(|name| !own.contains(name));
    }
    if list.is_none() && named.entries.is_empty() {
        meaning.suggestions = nearest_lists(lists, &folded);
        meaning.suggestions.extend(responder.nearest(&text));
    }
    Meaning { text, ..meaning }
}

fn named(responder: &Responder, text: &str) -> Named {
    let listed = responder.compiled.look_up(text);
    // A standard name means its own entry, although it may be a former name of others.
    let is_own = |entry: &&EntryId| fold_name(responder.compiled.name(**entry)) == fold_name(text);
    if let Some(own) = listed.iter().find(is_own) {
        let members = responder.compiled.matcher().members(*own);
        return Named {
            entries: [&[*own], members].concat(),
            is_exact: true,
        };
    }
    let read = read_as_label(responder, text);
    let entries = read.entries.into_iter().chain(listed).unique().collect();
    Named { entries, ..read }
}

/// The whole text must be one ingredient.
fn read_as_label(responder: &Responder, text: &str) -> Named {
    let label = NormalizeRequest {
        text: text.to_owned(),
        ..NormalizeRequest::default()
    };
    let Ok(reading) = responder.read(&label) else {
        return Named::default();
    };
    let [formula] = reading.formulas.as_slice() else {
        return Named::default();
    };
    match (formula.ingredients.as_slice(), formula.unknown.as_slice()) {
        ([item], []) if reading.is_complete() => Named {
            entries: [&[item.entry], item.alternatives.as_slice()].concat(),
            is_exact: item.kind == MatchKind::Exact,
        },
        ([], [piece]) => Named {
            entries: piece.candidates.clone(),
            is_exact: false,
        },
        _ => Named::default(),
    }
}

/// With the entries that share an INCI name with one of them.
fn with_relatives(responder: &Responder, entries: &[EntryId]) -> Vec<EntryId> {
    let matcher = responder.compiled.matcher();
    let relatives = entries
        .iter()
        .flat_map(|entry| matcher.look_up(&responder.profile(*entry).inci_name));
    entries.iter().copied().chain(relatives).unique().collect()
}

fn nearest_lists(lists: &[List], folded: &str) -> Vec<String> {
    let is_near =
        |name: &str| strsim::normalized_levenshtein(&fold_name(name), folded) >= LIST_SIMILARITY;
    let near = lists.iter().filter(|list| list.spellings().any(is_near));
    near.map(|list| list.id.clone()).collect()
}
