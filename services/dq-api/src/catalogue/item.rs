//! An entry as answers show it, with its prices.

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{Item, Offer};

use super::cache::View;
use super::edition::{Edition, Entry, EntryKind};

const HOME_CURRENCY: &str = "KRW";

/// The offers whose prices count.
#[derive(Clone, Copy)]
pub struct Market<'a> {
    pub shop: Option<&'a str>,
    /// Empty for prices that name none.
    pub currency: &'a str,
}

impl<'a> Market<'a> {
    /// Every shop, in won unless the batch has just one other currency, or none.
    pub fn of(edition: &'a Edition) -> Self {
        let currency = match edition.currencies.iter().at_most_one() {
            Ok(only) => only.map_or("", String::as_str),
            Err(_) => HOME_CURRENCY,
        };
        Self {
            shop: None,
            currency,
        }
    }

    pub fn has(&self, offer: &Offer) -> bool {
        self.shop.is_none_or(|shop| offer.shop == shop)
    }

    /// Those with a price in its currency, cheapest first.
    pub fn priced<'e>(&self, entry: &'e Entry) -> impl Iterator<Item = &'e Offer> {
        let is_priced = |offer: &&Offer| {
            offer.price.is_some() && offer.currency == self.currency && self.has(offer)
        };
        entry.offers.iter().filter(is_priced)
    }

    /// The offer with the lowest price per ml or g.
    pub fn best_value<'e>(&self, entry: &'e Entry) -> Option<(f64, &'e Offer)> {
        let by_unit = self
            .priced(entry)
            .filter_map(|offer| Some((offer.unit_price?, offer)));
        by_unit.min_by(|(one, _), (other, _)| one.total_cmp(other))
    }
}

pub fn item(entry: &Entry, view: &View, market: Market<'_>) -> Item {
    // A product that is sold only in another currency shows that.
    let elsewhere = entry
        .offers
        .iter()
        .find(|offer| offer.price.is_some() && market.has(offer));
    let cheapest = market.priced(entry).next().or(elsewhere);
    let currency = cheapest.map_or("", |offer| &offer.currency);
    let best_value = Market { currency, ..market }.best_value(entry);
    let ingredients = entry
        .own_formulas()
        .flat_map(|formula| &formula.ingredients);
    let allergens = ingredients
        .filter(|name| view.glossary.is_allergen(**name))
        .unique();
    let kind = match entry.kind {
        EntryKind::Product => "product",
        EntryKind::Kit => "kit",
        EntryKind::Options => "options",
    };
    let unit = best_value.map_or(
        "",
        |(_, offer)| if offer.size_unit == "g" { "g" } else { "ml" },
    );
    Item {
        product_id: entry.id.clone(),
        kind: kind.to_owned(),
        product_brand: entry.brand.clone(),
        product_name: entry.name.clone(),
        category: entry.category.clone(),
        goods_no: entry.goods_no.clone(),
        rating: entry.rating,
        label_complete: view.glossary.gap(entry).is_none(),
        has_variants: entry.has_variants,
        allergens: allergens
            .map(|name| view.edition.name(*name).to_owned())
            .collect(),
        lowest_price: cheapest.and_then(|offer| offer.price),
        unit_price: best_value.map(|(price, _)| price),
        unit: unit.to_owned(),
        currency: currency.to_owned(),
        offers: entry.offers.clone(),
        doubts: Vec::new(),
    }
}
