//! The price and the size of an imported row, with what their headers say of them.

use std::collections::BTreeMap;

use seongbun_product::{Pack, Price, currency_of};

const HEADER_UNITS: [&str; 2] = ["ml", "g"];

/// What the headers of a table say of bare numbers under them.
pub struct OfferHeaders {
    currency: Option<&'static str>,
    unit: Option<&'static str>,
}

/// Cells that were not understood, with their places. Their rows are imported all the same.
#[derive(Default)]
pub struct UnclearCells {
    pub prices: Vec<String>,
    pub sizes: Vec<String>,
}

impl OfferHeaders {
    /// `headers` are by field. Under a Korean header that names no currency, prices are in won.
    pub fn new(headers: &BTreeMap<String, String>) -> Self {
        let [price, size] =
            ["price", "size"].map(|field| headers.get(field).map_or("", String::as_str));
        let is_korean = price.contains(|letter| ('가'..='힣').contains(&letter));
        let named = price
            .split(['(', ')', '[', ']', ' ', '_'])
            .find_map(currency_of);
        let last_word = size
            .rsplit(|letter: char| !letter.is_ascii_alphabetic())
            .find(|word| !word.is_empty());
        let is_last_word =
            |unit: &&str| last_word.is_some_and(|word| word.eq_ignore_ascii_case(unit));
        Self {
            currency: named.or(is_korean.then_some("KRW")),
            unit: HEADER_UNITS.into_iter().find(is_last_word),
        }
    }

    /// Makes a record say by itself what its headers said.
    pub fn complete(
        &self,
        record: &mut BTreeMap<String, String>,
        place: &str,
        unclear: &mut UnclearCells,
    ) {
        if let Some(code) = self.currency {
            record.entry("currency".into()).or_insert(code.into());
        }
        let currency = record.get("currency").and_then(|mark| currency_of(mark));
        if let Some(price) = record.get("price")
            && Price::read(price, currency).is_none()
        {
            unclear.prices.push(place.to_owned());
        }
        if let Some(size) = record.get_mut("size") {
            if size.replace(',', "").parse::<f64>().is_ok() {
                size.push_str(self.unit.unwrap_or_default());
            }
            if Pack::read("", size).size.is_none() {
                unclear.sizes.push(place.to_owned());
            }
        }
    }
}
