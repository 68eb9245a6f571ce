//! `Find`: the entries that surely match, and apart from them those that may.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use itertools::Itertools;
use seongbun_product::{currency_of, folded};
use seongbun_proto::dq_api::v1::{FindRequest, Found, Item};
use seongbun_proto::normalizer::v1::Meaning;
use seongbun_runtime::{Error, Result, count};

use super::cache::View;
use super::edition::Entry;
use super::item::{Market, item};
use super::terms::{Doubt, Presence, Test, term};
use crate::limits::{MOST_ROWS, limit, short};

const DEFAULT_LIMIT: u32 = 50;
const BRANDS_SUGGESTED: usize = 5;

/// The conditions that need no label.
struct Selection<'a> {
    key: &'a str,
    words: Vec<String>,
    brands: Option<HashSet<&'a str>>,
    category: Option<&'a str>,
    market: Market<'a>,
    prices: Option<RangeInclusive<f64>>,
}

/// The conditions on ingredients.
struct Conditions {
    with: Vec<Test>,
    without: Option<Test>,
}

/// An entry that nothing rules out. It surely matches if it has no doubts.
type Match<'a> = (&'a Entry, Vec<Doubt>);

pub fn find(
    view: &View,
    request: &FindRequest,
    with: &[Meaning],
    without: &[Meaning],
) -> Result<Found> {
    let limit = limit(request.limit, DEFAULT_LIMIT, MOST_ROWS)?;
    let selection = Selection::new(view, request)?;
    let conditions = Conditions {
        with: with
            .chunks(1)
            .map(|meaning| Test::any_of(meaning, view))
            .collect(),
        without: (!without.is_empty()).then(|| Test::any_of(without, view)),
    };
    let selected = view
        .edition
        .entries
        .iter()
        .filter(|entry| selection.has(entry, view));
    let mut matches: Vec<Match<'_>> = selected
        .filter_map(|entry| Some((entry, conditions.doubts(entry, view)?)))
        .collect();
    sort(&mut matches, &request.sort, selection.market)?;

    let (sure, doubtful): (Vec<_>, Vec<_>) =
        matches.iter().partition(|(_, doubts)| doubts.is_empty());
    let shown = |(entry, doubts): &&Match<'_>| Item {
        doubts: doubts
            .iter()
            .map(|doubt| doubt.describe(view))
            .unique()
            .collect(),
        ..item(entry, view, selection.market)
    };
    let page = |all: &[&Match<'_>]| {
        all.iter()
            .skip(request.offset as usize)
            .take(limit)
            .map(shown)
            .collect()
    };
    Ok(Found {
        batch_date: view.edition.date.to_string(),
        total: count(sure.len()),
        products: page(&sure),
        doubtful_total: count(doubtful.len()),
        doubtful: if request.doubtful {
            page(&doubtful)
        } else {
            Vec::new()
        },
        terms: with.iter().chain(without).map(term).collect(),
        categories: view.edition.categories.iter().cloned().collect(),
        shops: view.edition.shops.iter().cloned().collect(),
    })
}

impl Conditions {
    /// `None` when the entry surely fails one.
    fn doubts(&self, entry: &Entry, view: &View) -> Option<Vec<Doubt>> {
        let with = self.with.iter().map(|test| (test, Presence::Yes));
        let without = self.without.iter().map(|test| (test, Presence::No));
        let mut doubts = Vec::new();
        for (test, wanted) in with.chain(without) {
            match test.presence(entry, view) {
                Presence::Maybe(doubt) => doubts.push(doubt),
                found if found == wanted => {}
                _ => return None,
            }
        }
        Some(doubts)
    }
}

impl<'a> Selection<'a> {
    fn new(view: &'a View, request: &'a FindRequest) -> Result<Self> {
        let edition = &view.edition;
        let key = short("words", &request.words)?;
        let mut market = Market::of(edition);
        market.shop = edition.shop(short("shop", &request.shop)?)?;
        if !request.currency.is_empty() {
            let code = currency_of(short("currency", &request.currency)?);
            market.currency =
                code.ok_or_else(|| Error::field("currency", "give a code such as KRW or USD"))?;
        }
        let prices = request.min_price.unwrap_or(0.0)..=request.max_price.unwrap_or(f64::INFINITY);
        if prices.is_empty() {
            return Err(Error::field(
                "max_price",
                "it must be a number, and not under min_price",
            ));
        }
        Ok(Self {
            key,
            words: key.split_whitespace().map(folded).collect(),
            brands: brands(view, short("brand", &request.brand)?)?,
            category: edition.category(short("category", &request.category)?)?,
            market,
            prices: request.min_price.or(request.max_price).map(|_| prices),
        })
    }

    fn has(&self, entry: &Entry, view: &View) -> bool {
        let has_word = |word: &String| {
            entry.words.contains(word)
                || view
                    .glossary
                    .brand_spellings
                    .get(&entry.brand)
                    .is_some_and(|all| all.contains(word))
        };
        let costs = |prices: &RangeInclusive<f64>| {
            self.market
                .priced(entry)
                .filter_map(|offer| offer.price)
                .any(|price| prices.contains(&price))
        };
        self.category
            .is_none_or(|category| entry.category == category)
            && self
                .brands
                .as_ref()
                .is_none_or(|brands| brands.contains(entry.brand.as_str()))
            && entry.offers.iter().any(|offer| self.market.has(offer))
            && self.prices.as_ref().is_none_or(costs)
            && (self.words.iter().all(has_word) || entry.goes_by(self.key))
    }
}

/// The batch's spellings of a brand. One that it lacks is an error, and not an empty answer.
fn brands<'a>(view: &'a View, asked: &str) -> Result<Option<HashSet<&'a str>>> {
    if asked.is_empty() {
        return Ok(None);
    }
    let key = view.glossary.brands.brand_key(asked);
    let all = &view.glossary.brand_spellings;
    let same = all
        .iter()
        .filter(|(_, spellings)| spellings.split(' ').any(|spelling| spelling == key));
    let same: HashSet<&str> = same.map(|(brand, _)| brand.as_str()).collect();
    if same.is_empty() {
        let distance =
            |brand: &&String| (strsim::levenshtein(&folded(brand), &key), (*brand).clone());
        let nearest = all
            .keys()
            .sorted_by_cached_key(distance)
            .take(BRANDS_SUGGESTED)
            .join(", ");
        let date = view.edition.date;
        return Err(Error::field(
            "brand",
            format!("the batch {date} has no {asked:?} (did you mean {nearest}?)"),
        ));
    }
    Ok(Some(same))
}

/// The entries come by name. Those that lack the figure go last.
fn sort(matches: &mut [Match<'_>], order: &str, market: Market<'_>) -> Result<()> {
    let figure: fn(&Entry, Market<'_>) -> Option<f64> =
        match order.to_lowercase().replace('-', "_").as_str() {
            "" | "name" => return Ok(()),
            "price" => |entry, market| market.priced(entry).next()?.price,
            "unit_price" => |entry, market| Some(market.best_value(entry)?.0),
            "rating" => |entry, _| Some(-entry.rating?),
            _ => {
                return Err(Error::field(
                    "sort",
                    "expected name, price, unit_price or rating",
                ));
            }
        };
    let key = |(entry, _): &Match<'_>| figure(entry, market).unwrap_or(f64::INFINITY);
    matches.sort_by(|one, other| key(one).total_cmp(&key(other)));
    Ok(())
}
