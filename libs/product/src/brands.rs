//! Tells the listings of one product, across shops that spell its brand and name otherwise.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use crate::words::lowered;

/// Each inner list has the spellings of one brand.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    brands: Vec<Vec<String>>,
}

static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/rules/brands.toml")).expect("brands.toml is valid")
});

/// Two spellings of one brand.
#[derive(Clone, Debug)]
pub struct BrandAlias {
    pub spelling: String,
    pub brand: String,
}

/// The built-in spellings of brands, with those of a deployment's dictionary.
pub struct Brands {
    /// For each folded spelling, its place in `brands`.
    places: HashMap<String, usize>,
    /// The folded spellings of each brand.
    brands: Vec<BTreeSet<String>>,
}

/// Equal for two listings of one product.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProductKey {
    /// The least of the brand's folded spellings.
    pub brand: String,
    /// In lower case, without spaces, and without the brand before it.
    pub name: String,
}

impl Brands {
    pub fn new(aliases: &[BrandAlias]) -> Self {
        let built_in = BUILT_IN
            .brands
            .iter()
            .flat_map(|spellings| spellings.windows(2));
        let pairs = built_in
            .map(|pair| [&pair[0], &pair[1]])
            .chain(aliases.iter().map(|alias| [&alias.spelling, &alias.brand]));
        let mut neighbours: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for [one, other] in pairs.map(|pair| pair.map(|spelling| folded(spelling))) {
            if !one.is_empty() && !other.is_empty() {
                neighbours
                    .entry(one.clone())
                    .or_default()
                    .push(other.clone());
                neighbours.entry(other).or_default().push(one);
            }
        }

        let mut places = HashMap::new();
        let mut brands = Vec::new();
        while let Some((first, mut reached)) = neighbours.pop_first() {
            let mut spellings = BTreeSet::from([first]);
            while let Some(spelling) = reached.pop() {
                reached.extend(neighbours.remove(&spelling).unwrap_or_default());
                spellings.insert(spelling);
            }
            places.extend(
                spellings
                    .iter()
                    .map(|spelling| (spelling.clone(), brands.len())),
            );
            brands.push(spellings);
        }
        Self { places, brands }
    }

    /// Equal for two spellings of one brand.
    pub fn brand_key(&self, brand: &str) -> String {
        self.key(brand, "").brand
    }

    /// `name` is a cleaned name.
    pub fn key(&self, brand: &str, name: &str) -> ProductKey {
        // `아누아(ANUA)` has two spellings. One that is known stands for the brand, and else the first.
        let own: Vec<String> = brand
            .split(['(', ')'])
            .map(folded)
            .filter(|part| !part.is_empty())
            .collect();
        let known = own.iter().find_map(|part| self.places.get(part));
        let known = known.into_iter().flat_map(|place| &self.brands[*place]);
        let spellings: Vec<&String> = known.chain(&own).collect();

        let name = lowered(name);
        let mut rest = name.as_str();
        while let Some(shorter) = spellings
            .iter()
            .filter_map(|spelling| after_brand(rest, spelling))
            .min_by_key(|shorter| shorter.len())
        {
            rest = shorter;
        }
        ProductKey {
            brand: spellings.first().map_or(brand, |first| first).to_owned(),
            name: rest.split_whitespace().collect(),
        }
    }

    /// Every folded spelling of a brand, for a search.
    pub fn spellings(&self, brand: &str) -> Vec<String> {
        match self.places.get(&self.brand_key(brand)) {
            Some(place) => self.brands[*place].iter().cloned().collect(),
            None => vec![folded(brand)],
        }
    }
}

/// Its letters and digits, in lower case.
pub fn folded(text: &str) -> String {
    text.nfkc()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// What follows the brand in a name, however that spaces it. `None` if nothing does.
fn after_brand<'a>(name: &'a str, spelling: &str) -> Option<&'a str> {
    let mut letters = name
        .char_indices()
        .filter(|(_, letter)| letter.is_alphanumeric());
    for wanted in spelling.chars() {
        letters.next().filter(|(_, letter)| *letter == wanted)?;
    }
    let (place, _) = letters.next()?;
    Some(&name[place..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_product_has_one_key_in_every_shop() {
        let alias = |spelling: &str, brand: &str| BrandAlias {
            spelling: spelling.into(),
            brand: brand.into(),
        };
        let brands = Brands::new(&[alias("Garam Lab", "가람랩"), alias("GRL", "garam lab")]);
        let key = brands.key("가람랩", "가람랩 시카 크림 EX");
        for (brand, name) in [
            ("가람랩", "시카크림 ex"),
            ("가람 랩", "가람 랩 - 시카 크림EX"),
            ("GARAM LAB.", "가람랩 Garam Lab 시카 크림 EX"),
            ("GRL", "시카 크림 EX"),
            ("새이름(Garam Lab)", "새이름 시카 크림 EX"),
        ] {
            assert_eq!(brands.key(brand, name), key, "{brand}: {name}");
        }
        assert_ne!(brands.key("가람랩", "시카 크림+ EX"), key);
        assert_ne!(brands.key("나루", "시카 크림 EX"), key);
        assert_eq!(brands.key("가람랩", "가람랩").name, "가람랩");
        assert_eq!(brands.brand_key("Anua"), brands.brand_key("아누아"));
    }
}
