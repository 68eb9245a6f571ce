//! What the error table says of a duplicate.

use foldhash::HashSet;
use itertools::Itertools;
use seongbun_lake::row;
use seongbun_tables::Text;

row! {
    /// What a duplicate's row tells of either listing.
    pub struct Described {
        product_id: String,
        product_name_raw: String,
        goods_no: Text,
        product_ingredients: Vec<String>,
    }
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
