//! `GetProduct`: one entry, with all of its formulas.

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{Item, ProductPage, SoldFormula};
use seongbun_proto::normalizer::v1::Profile;
use seongbun_runtime::Result;

use super::cache::View;
use super::edition::{Formula, NameId};
use super::item::{Market, item};
use crate::limits::short;

pub fn page(view: &View, key: &str) -> Result<ProductPage> {
    let entry = view.edition.entry("product", short("product", key)?)?;
    let product = Item {
        doubts: Vec::from_iter(view.glossary.gap(entry).map(str::to_owned)),
        ..item(entry, view, Market::of(&view.edition))
    };
    let formulas = entry.formulas.iter();
    Ok(ProductPage {
        batch_date: view.edition.date.to_string(),
        product: Some(product),
        formulas: formulas.map(|formula| sold(formula, view)).collect(),
    })
}

fn sold(formula: &Formula, view: &View) -> SoldFormula {
    // The name stays as the batch wrote it, whatever the reference data calls it today.
    let profile = |name: &NameId| Profile {
        name: view.edition.name(*name).to_owned(),
        ..view.glossary.profile(*name).cloned().unwrap_or_default()
    };
    SoldFormula {
        ingredients: formula.ingredients.iter().map(profile).collect(),
        possible: formula.possible.iter().unique().map(profile).collect(),
        is_gift: formula.is_gift,
        goods_numbers: formula.goods_numbers.iter().unique().cloned().collect(),
    }
}
