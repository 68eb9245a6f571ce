//! Suggests that two brands are one, where products of theirs in different shops have one formula.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use seongbun_lake::{Lake, row};
use seongbun_product::Brands;
use seongbun_proto::normalizer::v1::AliasSuggestion;
use seongbun_runtime::{Result, count};
use seongbun_tables::{CURRENT, Names, Text};
use serde_json::json;

/// Unrelated makers share shorter formulas, such as that of a plain oil.
const FEWEST_INGREDIENTS: usize = 5;
/// A formula that more brands have is a contract maker's.
const MOST_BRANDS: usize = 4;

row! {
    struct Formulated {
        shop: Text,
        product_brand: Text,
        product_name: Text,
        formula_id: Text,
        product_ingredients: Names,
    }
}

#[derive(Default)]
struct Formulas {
    /// By formula and then by brand, a product's shop and name.
    sellers: BTreeMap<String, BTreeMap<String, (Text, String)>>,
    /// By brand.
    products: HashMap<String, u32>,
}

impl Formulas {
    fn add(&mut self, row: Formulated) {
        let (Some(brand), Some(formula)) = (row.product_brand, row.formula_id) else {
            return;
        };
        *self.products.entry(brand.clone()).or_default() += 1;
        if row.product_ingredients.unwrap_or_default().len() >= FEWEST_INGREDIENTS {
            let product = (row.shop, row.product_name.unwrap_or_default());
            self.sellers
                .entry(formula)
                .or_default()
                .insert(brand, product);
        }
    }
}

pub async fn suggest(lake: &Lake, known: &Brands) -> Result<Vec<AliasSuggestion>> {
    let Some(current) = lake.load(&CURRENT).await? else {
        return Ok(Vec::new());
    };
    let formulas = current
        .scan()
        .fold(Formulas::default(), Formulas::add)
        .await?;
    let mut examples: BTreeMap<[&String; 2], BTreeSet<String>> = BTreeMap::new();
    for sellers in formulas
        .sellers
        .values()
        .filter(|sellers| sellers.len() <= MOST_BRANDS)
    {
        for ((one, (one_shop, one_name)), (other, (other_shop, other_name))) in
            sellers.iter().tuple_combinations()
        {
            if one_shop != other_shop && known.brand_key(one) != known.brand_key(other) {
                let mut pair = [one, other];
                pair.sort_by_key(|brand| formulas.products[*brand]);
                examples
                    .entry(pair)
                    .or_default()
                    .insert(format!("{one_name} = {other_name}"));
            }
        }
    }
    let suggestion =
        |([spelling, brand], mut examples): ([&String; 2], BTreeSet<String>)| AliasSuggestion {
            entry: json!({ "raw": spelling, "fix": brand }).to_string(),
            spelling: spelling.clone(),
            brand: brand.clone(),
            formulas: count(examples.len()),
            example: examples.pop_first().unwrap_or_default(),
        };
    let suggestions = examples.into_iter().map(suggestion);
    Ok(suggestions
        .sorted_by_key(|found| Reverse(found.formulas))
        .collect())
}
