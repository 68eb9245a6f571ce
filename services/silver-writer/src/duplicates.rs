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

impl Described {
    pub fn compare_with(&self, survivor: &Self) -> Comparison {
        let own = &self.product_ingredients;
        let kept = &survivor.product_ingredients;
        let differences = [
            ("it adds", only_in(own, kept)),
            ("it lacks", only_in(kept, own)),
        ]
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("{verb} {names}"))
        .join("; ");
        let ingredients_differ = own != kept;
        let name = survivor.name();
        let text = match differences.as_str() {
            _ if !ingredients_differ => format!("duplicate of {name}"),
            "" => format!("duplicate of {name}. Its ingredients differ in order"),
            _ => format!("duplicate of {name}. Its ingredients differ: {differences}"),
        };
        Comparison {
            text,
            ingredients_differ,
        }
    }

    fn name(&self) -> String {
        let goods_no = self
            .goods_no
            .as_ref()
            .map(|number| format!(", goods_no {number}"))
            .unwrap_or_default();
        format!("{} ({}{goods_no})", self.product_id, self.product_name_raw)
    }
}

pub struct Comparison {
    /// For the duplicate's row in the error table.
    pub text: String,
    pub ingredients_differ: bool,
}

fn only_in(names: &[String], others: &[String]) -> String {
    let others = HashSet::from_iter(others);
    names
        .iter()
        .filter(|name| !others.contains(name))
        .join(" | ")
}
