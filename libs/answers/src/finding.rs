//! What one ruling means for one ingredient on a label.

use std::sync::LazyLock;

use regex::Regex;
use seongbun_label::Concentration;
use seongbun_proto::normalizer::v1::{Amount, Finding, Ground, Status};
use seongbun_reference::{self as reference, Comparison, Ruling};

use crate::contents::Occurrence;
use crate::to_proto;

/// `None` when the label may not have the ingredient, and the ruling is no outright prohibition.
pub fn finding<Entry>(
    name: &str,
    found: &Occurrence<Entry>,
    ruling: &Ruling,
    comparison: Option<Comparison>,
) -> Option<Finding> {
    let ground = match ruling.ground {
        reference::Ground::Outright if !found.is_certain => Ground::UnsureReading,
        _ if !found.is_certain => return None,
        reference::Ground::AsNanomaterial if found.is_nano => Ground::Outright,
        reference::Ground::AsNanomaterial | reference::Ground::Conditional => Ground::Conditional,
        reference::Ground::Outright => Ground::Outright,
        reference::Ground::SameNumber => Ground::SameNumber,
        reference::Ground::Group => Ground::Group,
        reference::Ground::Limited => Ground::Limited,
        reference::Ground::NotPermitted => Ground::NotPermitted,
        reference::Ground::NotInInventory => Ground::NotInInventory,
        reference::Ground::NotIdentified => Ground::NotIdentified,
    };
    let status = match ground {
        Ground::Outright => Status::Prohibited,
        Ground::Limited => Status::Restricted,
        _ => Status::Review,
    };
    let amount = match comparison.filter(|_| ground == Ground::Limited) {
        None => Amount::Unspecified,
        Some(Comparison::Within) => Amount::Within,
        Some(Comparison::Over) => Amount::Over,
        Some(Comparison::Depends) => Amount::Depends,
        Some(Comparison::OtherUnit) => Amount::OtherUnit,
    };
    let citation = ruling.citation.clone();
    Some(Finding {
        name: name.to_owned(),
        status: status.into(),
        ground: ground.into(),
        reason: reason(ground, amount, found.concentration).to_owned(),
        text: found.printed.clone(),
        presence: found.presence.into(),
        date: date_in(&citation.source),
        entry: citation.entry,
        substance: citation.substance,
        source: citation.source,
        limit: citation.limit,
        product_types: citation.product_types,
        conditional: citation.conditional,
        concentration: found.concentration.map(to_proto::concentration),
        amount: amount.into(),
    })
}

fn reason(ground: Ground, amount: Amount, stated: Option<Concentration>) -> &'static str {
    match (ground, amount) {
        (Ground::Outright, _) => "prohibited outright",
        (Ground::Conditional, _) => {
            "prohibited only for some grade, form, plant part or use: read the entry"
        }
        (Ground::SameNumber, _) => "a prohibited substance has its CAS number, under another name",
        (Ground::Group, _) => {
            "it may belong to a prohibited class, or hold a prohibited substance: read the entry"
        }
        (Ground::UnsureReading, _) => "prohibited, and the label mentions it or may mean it",
        (Ground::NotPermitted, _) => "not found among the permitted colourants or UV filters",
        (Ground::NotInInventory, _) => "not found in the inventory",
        (Ground::NotIdentified, _) => "no name or number of it would show whether a list has it",
        (_, Amount::Over) if stated.is_none() => "not allowed in this type of product",
        (_, Amount::Over) => "the stated amount is over the limit",
        (_, Amount::Within) => "the stated amount is within the limit",
        (_, Amount::Depends) => {
            "whether the stated amount is allowed depends on the product, the purpose or the form"
        }
        (_, Amount::OtherUnit) => "the stated amount is in another unit than the limit",
        (_, Amount::Unspecified) => "allowed within the entry's limits or conditions",
    }
}

/// CosIng's exports put the day first.
fn date_in(source: &str) -> String {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\d|\d\d/\d\d/\d{4}").expect("a valid pattern"));
    let date = DATE.find(source).map_or("", |found| found.as_str());
    Vec::from_iter(date.rsplit('/')).join("-")
}
