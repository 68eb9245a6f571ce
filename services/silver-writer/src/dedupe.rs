//! Chooses one listing per product, whatever order the listings come in.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use seongbun_lake::{Micros, row};
use seongbun_product::duplicate_key;
use seongbun_tables::Text;

/// The goods number of each product in the base, by id.
pub type BaseProducts = HashMap<String, Text>;

row! {
    /// What ranks an accepted listing among those of its product.
    pub struct Candidate {
        product_id: String,
        product_brand: String,
        product_name: String,
        goods_no: Text,
        crawled_at: Option<Micros>,
        content: i64,
    }
}

row! {
    /// What a duplicate's row tells of either listing.
    pub struct Described {
        product_id: String,
        product_name_raw: String,
        goods_no: Text,
        product_ingredients: Vec<String>,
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
    fn of(listing: Candidate, base: &BaseProducts) -> Self {
        let goods_no_in_base = base.get(&listing.product_id);
        Self {
            new_id: goods_no_in_base.is_none(),
            new_goods_no: goods_no_in_base != Some(&listing.goods_no),
            age: Reverse(listing.crawled_at),
            lacks_goods_no: listing.goods_no.is_none(),
            goods_no: listing.goods_no,
            content: listing.content,
        }
    }
}

/// A hash of what makes two listings one product.
type ProductKey = [u8; 16];

/// It holds a few words per product. The rows themselves wait on disk.
#[derive(Default)]
pub struct DuplicateIndex {
    /// For each product, its best listing so far, with that listing's number.
    best: HashMap<ProductKey, (Rank, usize)>,
    /// For each accepted listing, its product's key.
    keys: Vec<ProductKey>,
}

impl DuplicateIndex {
    /// Gives the listing's number.
    pub fn add(&mut self, listing: Candidate, base: &BaseProducts) -> usize {
        let number = self.keys.len();
        let key = key_of(&listing);
        self.keys.push(key);
        let candidate = (Rank::of(listing, base), number);
        let is_best = self.best.get(&key).is_none_or(|best| candidate < *best);
        if is_best {
            self.best.insert(key, candidate);
        }
        number
    }

    /// For each accepted listing, the number of the one that stands for its product.
    pub fn survivors(self) -> Vec<usize> {
        self.keys.iter().map(|key| self.best[key].1).collect()
    }
}

fn key_of(listing: &Candidate) -> ProductKey {
    let product = duplicate_key(&listing.product_brand, &listing.product_name);
    let mut key = ProductKey::default();
    blake3::Hasher::new()
        .update(product.as_bytes())
        .finalize_xof()
        .fill(&mut key);
    key
}

/// What a duplicate's row says of the listing that was kept.
pub struct Survivor {
    name: String,
    /// Joined by line breaks, which no name has.
    ingredients: String,
}

impl Survivor {
    pub fn new(product: &Described) -> Self {
        let goods_no = product
            .goods_no
            .as_ref()
            .map(|number| format!(", goods_no {number}"))
            .unwrap_or_default();
        Self {
            name: format!(
                "{} ({}{goods_no})",
                product.product_id, product.product_name_raw
            ),
            ingredients: product.product_ingredients.join("\n"),
        }
    }

    pub fn compare(&self, duplicate: &Described) -> Comparison {
        let kept: Vec<&str> = self.ingredients.lines().collect();
        let own: Vec<&str> = duplicate
            .product_ingredients
            .iter()
            .map(String::as_str)
            .collect();
        let differences = [
            ("it adds", only_in(&own, &kept)),
            ("it lacks", only_in(&kept, &own)),
        ]
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("{verb} {names}"))
        .join("; ");
        let ingredients_differ = own != kept;
        let text = match differences.as_str() {
            _ if !ingredients_differ => format!("duplicate of {}", self.name),
            "" => format!(
                "duplicate of {}. Its ingredients differ in order",
                self.name
            ),
            _ => format!(
                "duplicate of {}. Its ingredients differ: {differences}",
                self.name
            ),
        };
        Comparison {
            text,
            ingredients_differ,
        }
    }
}

pub struct Comparison {
    /// For the duplicate's row in the error table.
    pub text: String,
    pub ingredients_differ: bool,
}

fn only_in(names: &[&str], others: &[&str]) -> String {
    let others = HashSet::from_iter(others);
    names
        .iter()
        .filter(|name| !others.contains(name))
        .join(" | ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn listing(name: &str, goods_no: u8, crawled_at: i64, content: u8) -> Candidate {
        let goods_no = Some(goods_no.to_string());
        let crawled_at = Some(Micros(crawled_at));
        Candidate {
            product_id: name.into(),
            product_brand: String::new(),
            product_name: name.into(),
            goods_no,
            crawled_at,
            content: content.into(),
        }
    }

    fn kept(listings: &[Candidate], base: &[(&str, u8)]) -> Vec<Candidate> {
        let base = base
            .iter()
            .map(|(id, goods_no)| (id.to_string(), Some(goods_no.to_string())))
            .collect();
        let mut index = DuplicateIndex::default();
        for listing in listings.iter() {
            index.add(listing.clone(), &base);
        }
        index
            .survivors()
            .into_iter()
            .unique()
            .map(|place| listings[place].clone())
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
