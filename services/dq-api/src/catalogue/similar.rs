//! `FindSimilar`: formulas as weights, and the share of weight that two have in common.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{Neighbour, Similar};
use seongbun_proto::normalizer::v1::NormalizeResponse;
use seongbun_runtime::{Error, Result, count, rate};

use super::cache::View;
use super::edition::{Edition, Entry, Formula, NameId};
use super::item::{Market, item};

/// An ingredient this many places down a label weighs half of what the first does.
const HALVING_PLACES: f64 = 10.0;

/// What neighbours are sought for.
pub enum Subject<'a> {
    /// An entry, with the text that it was asked for by.
    Product(&'a Entry, &'a str),
    Label(&'a NormalizeResponse),
}

/// One formula, ready to be set beside many.
pub struct Weighed {
    /// For each name of the edition.
    rarity: Vec<f64>,
    /// For each name of the edition. 0 for those that the formula lacks.
    weights: Vec<f64>,
    total: f64,
}

impl Weighed {
    /// `None` stands for an ingredient that no product has.
    pub fn new(edition: &Edition, ingredients: impl Iterator<Item = Option<NameId>>) -> Self {
        let entries = edition.entries.len() as f64;
        let rarity_of = |uses: u32| (1.0 + entries / f64::from(uses.max(1))).ln();
        let rarity: Vec<f64> = edition.uses.iter().map(|uses| rarity_of(*uses)).collect();
        let mut weights = vec![0.0; rarity.len()];
        let mut total = 0.0;
        for (place, name) in ingredients.enumerate() {
            let weight = earliness(place) * name.map_or(rarity_of(0), |name| rarity[name as usize]);
            total += weight;
            if let Some(name) = name {
                weights[name as usize] = weight;
            }
        }
        Self {
            rarity,
            weights,
            total,
        }
    }

    /// The sum of each ingredient's lesser weight, by the sum of its greater.
    pub fn similarity(&self, other: &Formula) -> f64 {
        let mut shared = 0.0;
        let mut total = self.total;
        for (place, name) in other.ingredients.iter().enumerate() {
            let weight = earliness(place) * self.rarity[*name as usize];
            shared += weight.min(self.weights[*name as usize]);
            total += weight;
        }
        if shared == 0.0 {
            0.0
        } else {
            shared / (total - shared)
        }
    }
}

fn earliness(place: usize) -> f64 {
    HALVING_PLACES / (HALVING_PLACES + place as f64)
}

pub fn similar(
    view: &View,
    subject: Subject<'_>,
    category: Option<&str>,
    limit: usize,
) -> Result<Similar> {
    let edition = &view.edition;
    let market = Market::of(edition);
    let (own_entry, ingredients, complete) = match subject {
        Subject::Product(entry, key) => (
            Some(entry),
            of_entry(edition, entry, key),
            view.glossary.gap(entry).is_none(),
        ),
        Subject::Label(reading) => (None, of_label(view, reading)?, reading.complete),
    };
    let weighed = Weighed::new(edition, ingredients.iter().map(|(_, id)| *id));

    let is_candidate = |entry: &&Entry| {
        own_entry.is_none_or(|own| own.id != entry.id)
            && category.is_none_or(|category| entry.category == category)
    };
    let scored = edition
        .entries
        .iter()
        .filter(is_candidate)
        .filter_map(|entry| {
            let scores = entry
                .own_formulas()
                .map(|formula| (weighed.similarity(formula), entry, formula));
            scores
                .max_by(|one, other| one.0.total_cmp(&other.0))
                .filter(|(score, ..)| *score > 0.0)
        });
    let nearest = scored.k_smallest_by(limit, |one, other| {
        other
            .0
            .total_cmp(&one.0)
            .then_with(|| one.1.id.cmp(&other.1.id))
    });

    let own: HashSet<NameId> = ingredients.iter().filter_map(|(_, id)| *id).collect();
    let neighbour = |(score, entry, formula): (f64, &Entry, &Formula)| {
        let (shared, added): (Vec<NameId>, Vec<NameId>) = formula
            .ingredients
            .iter()
            .partition(|name| own.contains(name));
        let lacking = ingredients
            .iter()
            .filter(|(_, id)| id.is_none_or(|id| !shared.contains(&id)));
        Neighbour {
            product: Some(item(entry, view, market)),
            similarity: rate(score, 1.0),
            shared: count(shared.len()),
            adds: added
                .into_iter()
                .map(|name| edition.name(name).to_owned())
                .collect(),
            lacks: lacking.map(|(name, _)| name.clone()).collect(),
        }
    };
    Ok(Similar {
        batch_date: edition.date.to_string(),
        product: own_entry.map(|entry| item(entry, view, market)),
        products: nearest.map(neighbour).collect(),
        ingredients: ingredients.into_iter().map(|(name, _)| name).collect(),
        complete,
    })
}

/// Each name, with its id if the edition has it.
type Ingredients = Vec<(String, Option<NameId>)>;

fn of_entry(edition: &Edition, entry: &Entry, key: &str) -> Ingredients {
    let names = entry
        .formula_for(key)
        .into_iter()
        .flat_map(|formula| &formula.ingredients);
    names
        .map(|name| (edition.name(*name).to_owned(), Some(*name)))
        .collect()
}

/// The label is read with today's reference data, which may have other names than the batch.
fn of_label(view: &View, reading: &NormalizeResponse) -> Result<Ingredients> {
    if reading.ingredients.is_empty() {
        let cause = match reading.other_formulas.len() {
            0 | 1 => "no ingredient in it is recognised",
            _ => "it has several formulas: give one of them",
        };
        return Err(Error::field("label", cause));
    }
    let profiles = view.glossary.profiles().zip(0..);
    let ids: HashMap<&String, NameId> = profiles
        .filter_map(|(profile, id)| Some((&profile?.name, id)))
        .collect();
    Ok(reading
        .ingredients
        .iter()
        .map(|item| (item.name.clone(), ids.get(&item.name).copied()))
        .collect())
}
