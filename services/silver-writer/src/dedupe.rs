//! Chooses one listing per product, whatever order the listings come in.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;
use seongbun_lake::Micros;
use seongbun_lake::tables::{Product, Text};
use seongbun_product::duplicate_key;

use crate::matching::{Accepted, plain};

/// The goods number of each product in the base, by id.
pub type Known = HashMap<String, Text>;

/// The least wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    new_id: bool,
    new_goods_no: bool,
    age: Reverse<Option<Micros>>,
    lacks_goods_no: bool,
    goods_no: Text,
    /// Of all that Silver would keep, so that a tie does not fall to the order of the input.
    content: [u8; 16],
}

/// It holds a few words per product. The rows themselves wait on disk.
#[derive(Default)]
pub struct Index {
    best: HashMap<[u8; 16], (Rank, usize)>,
    /// For each accepted listing, its product's key.
    keys: Vec<[u8; 16]>,
}

impl Index {
    pub fn add(&mut self, Accepted { product, .. }: &Accepted, base: &Known) {
        let key = hash(&[&duplicate_key(plain(&product.product_brand), plain(&product.product_name))]);
        let known = base.get(&product.product_id);
        let figures = format!("{:?} {:?}", product.rating, product.review_count);
        let texts = [
            &product.product_brand,
            &product.product_name_raw,
            &product.product_ingredients_raw,
            &product.main_category,
            &product.sub_category,
            &product.product_url,
        ];
        let stats = product.review_stats.iter().flatten().flat_map(|(topic, answers)| {
            answers.iter().flatten().flat_map(|(answer, share)| [answer, plain(share)]).chain([topic.as_str()])
        });
        let rank = Rank {
            new_id: known.is_none(),
            new_goods_no: known != Some(&product.goods_no),
            age: Reverse(product.crawled_at),
            lacks_goods_no: product.goods_no.is_none(),
            goods_no: product.goods_no.clone(),
            content: hash(&texts.into_iter().map(plain).chain(stats).chain([figures.as_str()]).collect::<Vec<_>>()),
        };
        let candidate = (rank, self.keys.len());
        match self.best.entry(key) {
            Entry::Occupied(mut best) if candidate < *best.get() => drop(best.insert(candidate)),
            Entry::Occupied(_) => {}
            Entry::Vacant(place) => drop(place.insert(candidate)),
        }
        self.keys.push(key);
    }

    /// For each accepted listing, the place of the one that stands for its product.
    pub fn survivors(self) -> Vec<usize> {
        self.keys.iter().map(|key| self.best[key].1).collect()
    }
}

fn hash(texts: &[&str]) -> [u8; 16] {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(texts.join("\0").as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

/// What a duplicate's row says of the listing that was kept.
pub struct Survivor {
    name: String,
    ingredients: Vec<String>,
}

impl Survivor {
    pub fn new(product: &Product) -> Self {
        let goods_no = product.goods_no.as_ref().map(|number| format!(", goods_no {number}")).unwrap_or_default();
        Self {
            name: format!("{} ({}{goods_no})", product.product_id, plain(&product.product_name_raw)),
            ingredients: product.product_ingredients.clone().unwrap_or_default(),
        }
    }

    /// The row's text, and whether the ingredients differ.
    pub fn describe(&self, duplicate: &Product) -> (String, bool) {
        let (kept, own) = (self.ingredients.as_slice(), duplicate.product_ingredients.as_deref().unwrap_or_default());
        let only = |some: &[String], others: &[String]| some.iter().filter(|name| !others.contains(name)).join(" | ");
        let differences = [("it adds", only(own, kept)), ("it lacks", only(kept, own))];
        let differences = differences
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(verb, names)| format!("{verb} {names}"))
            .join("; ");
        let text = match differences.as_str() {
            _ if own == kept => format!("duplicate of {}", self.name),
            "" => format!("duplicate of {}. Its ingredients differ in order", self.name),
            _ => format!("duplicate of {}. Its ingredients differ: {differences}", self.name),
        };
        (text, own != kept)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn listing(name: &str, goods_no: u8, crawled_at: i64, label: u8) -> Product {
        Product {
            product_id: name.into(),
            product_name: Some(name.into()),
            goods_no: Some(goods_no.to_string()),
            crawled_at: Some(Micros(crawled_at)),
            product_ingredients_raw: Some(label.to_string()),
            ..Product::default()
        }
    }

    fn kept(listings: &[Product], base: &[(&str, u8)]) -> Vec<Product> {
        let base = base.iter().map(|(id, goods_no)| (id.to_string(), Some(goods_no.to_string()))).collect();
        let mut index = Index::default();
        listings.iter().for_each(|product| {
            index.add(&Accepted { product: product.clone(), unknown: vec![], recovered: false }, &base)
        });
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
        let listings =
            [listing("a b", 5, 1, 0), listing("a b", 4, 2, 0), listing("ab", 3, 3, 0), listing("ab", 2, 3, 0)];
        assert_eq!(kept(&listings, &[("a b", 5)]), listings[..1]);
        assert_eq!(kept(&listings, &[("a b", 9)]), listings[1..2]);
        assert_eq!(kept(&listings, &[]), listings[3..]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(128) })]

        #[test]
        fn the_order_of_the_input_never_decides(rows in prop::collection::vec(("[ab] ?c", 0..2u8, 0..2i64, 0..3u8), 1..10)) {
            let mut listings: Vec<_> = rows.iter().map(|(name, goods_no, time, label)| listing(name, *goods_no, *time, *label)).collect();
            let forwards = kept(&listings, &[("a c", 1)]);
            listings.reverse();
            prop_assert_eq!(kept(&listings, &[("a c", 1)]), forwards);
        }
    }
}
