//! `GetIngredient`: how one batch uses an ingredient or a family.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{Amounts, IngredientReport};
use seongbun_proto::normalizer::v1::Meaning;
use seongbun_runtime::{count, median};

use super::cache::View;
use super::edition::{Amount, Entry};
use super::item::{Market, item};
use super::terms::{Presence, Test, term};

/// How many of each make one percent.
const PER_PERCENT: [(&str, f64); 2] = [("ppm", 1e4), ("ppb", 1e7)];

/// All but the facts and the shares.
pub fn usage(view: &View, meaning: &Meaning, limit: usize) -> IngredientReport {
    let edition = &view.edition;
    let test = Test::any_of(std::slice::from_ref(meaning), view);
    let mut users: Vec<(usize, &Entry)> = Vec::new();
    let mut doubtful_total = 0;
    for entry in &edition.entries {
        match test.presence(entry, view) {
            Presence::Yes => users.extend(position(entry, &test).map(|position| (position, entry))),
            Presence::Maybe(_) => doubtful_total += 1,
            Presence::No => {}
        }
    }
    users.sort_by_key(|(position, _)| *position);

    let positions: Vec<f64> = users.iter().map(|(position, _)| *position as f64).collect();
    let stated = users.iter().flat_map(|(_, entry)| &entry.amounts);
    let members = (0..)
        .zip(&edition.uses)
        .filter(|(name, uses)| meaning.list.is_some() && test.means(*name) && **uses > 0);
    let members = members
        .map(|(name, uses)| (Reverse(uses), edition.name(name)))
        .sorted();
    IngredientReport {
        batch_date: edition.date.to_string(),
        term: Some(term(meaning)),
        list: meaning.list.clone(),
        members: members.map(|(_, name)| name.to_owned()).collect(),
        total: count(users.len()),
        doubtful_total,
        products: users
            .iter()
            .take(limit)
            .map(|(_, entry)| item(entry, view, Market::of(edition)))
            .collect(),
        usual_position: (!positions.is_empty()).then(|| median(positions)),
        amounts: amounts(stated.filter(|amount| test.means(amount.name))),
        ..IngredientReport::default()
    }
}

/// From 1, in the first of its formulas that has it.
fn position(entry: &Entry, test: &Test) -> Option<usize> {
    let mut formulas = entry.own_formulas();
    let index = formulas.find_map(|formula| {
        formula
            .ingredients
            .iter()
            .position(|name| test.means(*name))
    })?;
    Some(index + 1)
}

fn amounts<'a>(stated: impl Iterator<Item = &'a Amount>) -> Vec<Amounts> {
    let mut by_unit: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for amount in stated {
        let (unit, value) = match PER_PERCENT
            .iter()
            .find(|(unit, _)| amount.unit.starts_with(unit))
        {
            Some((unit, per_percent)) => (
                amount.unit.replacen(unit, "%", 1),
                amount.value / per_percent,
            ),
            None => (amount.unit.clone(), amount.value),
        };
        by_unit.entry(unit).or_default().push(value);
    }
    let describe = |(unit, values): (String, Vec<f64>)| Amounts {
        unit,
        products: count(values.len()),
        least: values.iter().copied().fold(f64::INFINITY, f64::min),
        most: values.iter().copied().fold(0.0, f64::max),
        median: median(values),
    };
    by_unit.into_iter().map(describe).collect()
}
