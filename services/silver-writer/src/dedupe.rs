//! Groups listings into products, and chooses one to stand for each, whatever order they come in.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use foldhash::HashMap;
use seongbun_lake::{Micros, row};
use seongbun_tables::{Names, Text};

/// Of prices in several currencies, the lowest is taken among those in this one.
const HOME_CURRENCY: &str = "KRW";

row! {
    /// What a batch needs to know of a product of its base.
    pub struct BaseProduct {
        product_id: String,
        goods_no: Text,
        /// `None` where it is the product's own id.
        lineage_id: Text,
    }
}

/// By id.
pub type BaseProducts = HashMap<String, BaseProduct>;

impl BaseProduct {
    pub fn lineage(&self) -> &str {
        self.lineage_id.as_deref().unwrap_or(&self.product_id)
    }
}

row! {
    /// What a listing adds to its product, unless it is rejected.
    pub struct Candidate {
        error_type: Text,
        recovered: bool,
        product_id: String,
        brand_key: String,
        name_key: String,
        goods_no: Text,
        crawled_at: Option<Micros>,
        content: i64,
        formula_id: Text,
        allergens: Names,
        price: Option<f64>,
        currency: Text,
    }
}

/// The least wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    new_id: bool,
    new_goods_no: bool,
    age: Reverse<Option<Micros>>,
    lacks_goods_no: bool,
    goods_no: Text,
    content: i64,
}

impl Rank {
    fn of(listing: &Candidate, base: &BaseProducts) -> Self {
        let goods_no_in_base = base
            .get(&listing.product_id)
            .map(|product| &product.goods_no);
        Self {
            new_id: goods_no_in_base.is_none(),
            new_goods_no: goods_no_in_base != Some(&listing.goods_no),
            age: Reverse(listing.crawled_at),
            lacks_goods_no: listing.goods_no.is_none(),
            goods_no: listing.goods_no.clone(),
            content: listing.content,
        }
    }
}

/// What all listings of a product come to.
pub struct Group {
    /// That of its survivor.
    pub id: String,
    /// The place of the listing that stands for it.
    pub survivor: usize,
    /// That listing is a bundle.
    pub is_recovered: bool,
    pub has_duplicates: bool,
    pub has_variants: bool,
    /// Those of all its listings, sorted.
    pub allergens: Vec<String>,
    pub lowest_price: Option<(f64, Text)>,
    rank: Rank,
    formula_id: Text,
}

impl Group {
    fn of(listing: Candidate, place: usize, base: &BaseProducts) -> Self {
        let rank = Rank::of(&listing, base);
        let mut allergens = listing.allergens.unwrap_or_default();
        allergens.sort();
        Self {
            id: listing.product_id,
            survivor: place,
            is_recovered: listing.recovered,
            has_duplicates: false,
            has_variants: false,
            allergens,
            lowest_price: listing.price.map(|price| (price, listing.currency)),
            rank,
            formula_id: listing.formula_id,
        }
    }

    fn join(&mut self, other: Self) {
        self.has_duplicates = true;
        self.has_variants |= self.formula_id != other.formula_id;
        self.allergens.extend(other.allergens);
        self.allergens.sort();
        self.allergens.dedup();
        let prices = self
            .lowest_price
            .take()
            .into_iter()
            .chain(other.lowest_price);
        self.lowest_price = prices.min_by(|(one, its_currency), (another, currency)| {
            let by_currency = preference(its_currency).cmp(&preference(currency));
            by_currency.then(one.total_cmp(another))
        });
        if other.rank < self.rank {
            self.id = other.id;
            self.survivor = other.survivor;
            self.is_recovered = other.is_recovered;
            self.rank = other.rank;
        }
    }
}

fn preference(currency: &Text) -> impl Ord {
    (
        currency.as_deref() != Some(HOME_CURRENCY),
        currency.is_none(),
        currency,
    )
}

/// What becomes of a listing.
#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Rejected,
    Duplicate(&'a Group),
    Kept(&'a Group),
}

impl<'a> Fate<'a> {
    /// The product that it belongs to.
    pub fn product(self) -> Option<&'a Group> {
        match self {
            Self::Rejected => None,
            Self::Duplicate(group) | Self::Kept(group) => Some(group),
        }
    }

    /// The product that it stands for.
    pub fn kept(self) -> Option<&'a Group> {
        match self {
            Self::Kept(group) => Some(group),
            Self::Rejected | Self::Duplicate(_) => None,
        }
    }
}

pub struct Products {
    pub groups: Vec<Group>,
    /// For each listing, its product's place in `groups`.
    group_of_listing: Vec<Option<usize>>,
}

impl Products {
    /// `listings` must have every listing of each of their products.
    pub fn of(listings: Vec<Candidate>, base: &BaseProducts) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        let mut by_key = HashMap::<_, usize>::default();
        let add = |(place, mut listing): (usize, Candidate)| {
            if listing.error_type.is_some() {
                return None;
            }
            let key = [&mut listing.brand_key, &mut listing.name_key].map(std::mem::take);
            let group = Group::of(listing, place, base);
            Some(match by_key.entry(key) {
                Entry::Occupied(entry) => {
                    groups[*entry.get()].join(group);
                    *entry.get()
                }
                Entry::Vacant(entry) => {
                    groups.push(group);
                    *entry.insert(groups.len() - 1)
                }
            })
        };
        let group_of_listing = listings.into_iter().enumerate().map(add).collect();
        Self {
            groups,
            group_of_listing,
        }
    }

    /// One for each listing, in order.
    pub fn fates(&self) -> Vec<Fate<'_>> {
        let fate = |(place, group): (usize, &Option<usize>)| match group.map(|at| &self.groups[at])
        {
            None => Fate::Rejected,
            Some(group) if group.survivor == place => Fate::Kept(group),
            Some(group) => Fate::Duplicate(group),
        };
        self.group_of_listing.iter().enumerate().map(fate).collect()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    fn listing(name: &str, goods_no: u8, crawled_at: i64, content: u8) -> Candidate {
        let goods_no = Some(goods_no.to_string());
        let crawled_at = Some(Micros(crawled_at));
        Candidate {
            product_id: name.into(),
            name_key: name.replace(' ', ""),
            goods_no,
            crawled_at,
            content: content.into(),
            ..Candidate::default()
        }
    }

    fn kept(listings: &[Candidate], in_base: &[(&str, u8)]) -> Vec<Candidate> {
        let mut base = BaseProducts::default();
        for (id, goods_no) in in_base {
            let product = BaseProduct {
                product_id: id.to_string(),
                goods_no: Some(goods_no.to_string()),
                lineage_id: None,
            };
            base.insert(id.to_string(), product);
        }
        let products = Products::of(listings.to_vec(), &base);
        let survivors = products
            .groups
            .iter()
            .map(|group| listings[group.survivor].clone());
        survivors
            .sorted_by_key(|kept| kept.product_id.clone())
            .collect()
    }

    #[test]
    fn the_base_id_wins_then_its_goods_no_then_the_newest_then_the_lowest_number() {
        let listings = [
            listing("a b", 5, 1, 0),
            listing("a b", 4, 2, 0),
            listing("ab", 3, 3, 0),
            listing("ab", 2, 3, 0),
        ];
        assert_eq!(kept(&listings, &[("a b", 5)]), listings[..1]);
        assert_eq!(kept(&listings, &[("a b", 9)]), listings[1..2]);
        assert_eq!(kept(&listings, &[]), listings[3..]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(128) })]

        #[test]
        fn the_order_of_the_input_never_decides(rows in prop::collection::vec(("[ab] ?c", 0..2u8, 0..2i64, 0..3u8), 1..10)) {
            let mut listings: Vec<_> = rows.iter().map(|(name, goods_no, time, label)| listing(name, *goods_no, *time, *label * 4 + name.len() as u8)).collect();
            let forwards = kept(&listings, &[("a c", 1)]);
            listings.reverse();
            prop_assert_eq!(kept(&listings, &[("a c", 1)]), forwards);
        }
    }
}
