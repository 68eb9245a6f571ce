//! `ListRising`: shares of products on two dates, among the products that both dates could have.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{ListRisingRequest, Movement, Rising};
use seongbun_runtime::{Kind, Result, rate};

use super::cache::View;
use super::edition::{Entry, EntryKind};
use crate::limits::{MOST_ROWS, limit, short};

const DEFAULT_LIMIT: u32 = 20;

/// A category, and the shop's own category that its products came from. One date may have crawled
/// only some of a shop's categories.
type Section<'a> = (&'a str, &'a str);

fn section(entry: &Entry) -> Section<'_> {
    (&entry.category, &entry.shelf)
}

fn products(view: &View) -> impl Iterator<Item = &Entry> {
    view.edition
        .entries
        .iter()
        .filter(|entry| entry.kind == EntryKind::Product)
}

pub fn rising(before: &View, after: &View, request: &ListRisingRequest) -> Result<Rising> {
    let limit = limit(request.limit, DEFAULT_LIMIT, MOST_ROWS)?;
    let only = after
        .edition
        .category(short("category", &request.category)?)?;
    let [earlier, later] = [before, after].map(|view| {
        let sections = products(view).map(section);
        sections
            .filter(|(category, _)| only.is_none_or(|only| *category == only))
            .collect::<HashSet<_>>()
    });
    let shared: HashSet<Section<'_>> = earlier.intersection(&later).copied().collect();
    let [from, to] = [before, after].map(|view| view.edition.date.to_string());
    if shared.is_empty() {
        return Err(
            Kind::NotFound.error(format!("{from} and {to} have no such category in common"))
        );
    }
    let categories: BTreeSet<&str> = shared.iter().map(|(category, _)| *category).collect();
    let all: BTreeSet<&str> = earlier
        .union(&later)
        .map(|(category, _)| *category)
        .collect();

    let (products_before, uses_before) = uses(before, &shared, request.families);
    let (products_after, uses_after) = uses(after, &shared, request.families);
    let movement = |name: &&str| {
        let [then, now] =
            [&uses_before, &uses_after].map(|uses| uses.get(name).copied().unwrap_or(0));
        let share_before = f64::from(then) / f64::from(products_before);
        let share_after = f64::from(now) / f64::from(products_after);
        Movement {
            name: (*name).to_owned(),
            products_before: then,
            products_after: now,
            share_before: rate(share_before, 1.0),
            share_after: rate(share_after, 1.0),
            change: rate(share_after - share_before, 1.0),
        }
    };
    let names = uses_before.keys().merge(uses_after.keys()).dedup();
    let ranked = names
        .map(movement)
        .sorted_by(|one, other| other.change.abs().total_cmp(&one.change.abs()));
    let ranked: Vec<Movement> = ranked.collect();
    let first =
        |moves: fn(&&Movement) -> bool| ranked.iter().filter(moves).take(limit).cloned().collect();
    Ok(Rising {
        from,
        batch_date: to,
        categories_left_out: all
            .difference(&categories)
            .map(ToString::to_string)
            .collect(),
        categories: categories.iter().map(ToString::to_string).collect(),
        products_before,
        products_after,
        rising: first(|movement| movement.change > 0.0),
        falling: first(|movement| movement.change < 0.0),
    })
}

/// How many products there are, and how many have each ingredient or family. Names are today's, so
/// that one that a list has replaced does not seem to fall.
fn uses<'a>(
    view: &'a View,
    sections: &HashSet<Section<'_>>,
    by_family: bool,
) -> (u32, BTreeMap<&'a str, u32>) {
    let mut total = 0;
    let mut uses = BTreeMap::new();
    for entry in products(view).filter(|entry| sections.contains(&section(entry))) {
        let mut own: BTreeSet<&str> = BTreeSet::new();
        for &name in entry
            .own_formulas()
            .take(1)
            .flat_map(|formula| &formula.ingredients)
        {
            let profile = view.glossary.profile(name);
            if by_family {
                own.extend(
                    profile
                        .into_iter()
                        .flat_map(|profile| &profile.families)
                        .map(String::as_str),
                );
            } else {
                own.insert(profile.map_or(view.edition.name(name), |profile| &profile.name));
            }
        }
        total += 1;
        for name in own {
            *uses.entry(name).or_default() += 1;
        }
    }
    (total, uses)
}
