//! Whether a goods number that has a new name still sells the same product.

use std::collections::HashSet;
use std::hash::Hash;

use crate::brands::ProductKey;
use crate::words::WORDS;

/// With this share of their ingredients in common, two products are one under any names.
const SAME_FORMULA: f64 = 0.9;
/// Another brand, or another form such as a cream for a toner, needs at least this share.
const CLOSE_FORMULA: f64 = 0.7;
/// Otherwise the likeness of the names and that of the formulas must add up to this.
const ENOUGH_TOGETHER: f64 = 1.0;
/// The likeness of a name to itself with words added.
const ONLY_LONGER: f64 = 0.85;

/// A product as one batch has it.
pub struct Appearance {
    pub key: ProductKey,
    pub ingredients: Vec<String>,
}

/// Two shares, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    pub name: f64,
    pub formula: f64,
    pub is_same_product: bool,
}

impl Appearance {
    pub fn likeness(&self, other: &Self) -> Likeness {
        let name = name_likeness(&self.key.name, &other.key.name);
        let (shared, all) = overlap(&self.ingredients, &other.ingredients);
        let formula = shared / (all - shared).max(1.0);
        let is_another_kind =
            self.key.brand != other.key.brand || self.has_another_form_than(other);
        let is_plausible = !is_another_kind || formula >= CLOSE_FORMULA;
        Likeness {
            name,
            formula,
            is_same_product: formula >= SAME_FORMULA
                || (is_plausible && name + formula >= ENOUGH_TOGETHER),
        }
    }

    fn has_another_form_than(&self, other: &Self) -> bool {
        let own: HashSet<usize> = WORDS.forms_in(&self.key.name).collect();
        let others: HashSet<usize> = WORDS.forms_in(&other.key.name).collect();
        !own.is_empty() && !others.is_empty() && own.is_disjoint(&others)
    }
}

/// The share of their pairs of letters that both have.
fn name_likeness(one: &str, other: &str) -> f64 {
    if one == other {
        return 1.0;
    }
    let pairs = |name: &str| Vec::from_iter(name.chars().zip(name.chars().skip(1)));
    let (shared, all) = overlap(pairs(one), pairs(other));
    let likeness = 2.0 * shared / all.max(1.0);
    if is_within(one, other) || is_within(other, one) {
        likeness.max(ONLY_LONGER)
    } else {
        likeness
    }
}

/// Whether the longer name has the letters of the shorter, in order, and at most as many more.
fn is_within(shorter: &str, longer: &str) -> bool {
    let mut letters = longer.chars();
    longer.chars().count() <= 2 * shorter.chars().count()
        && shorter
            .chars()
            .all(|wanted| letters.any(|letter| letter == wanted))
}

/// How many items both have, and the sum of how many each has.
fn overlap<T: Eq + Hash>(
    one: impl IntoIterator<Item = T>,
    other: impl IntoIterator<Item = T>,
) -> (f64, f64) {
    let one: HashSet<T> = one.into_iter().collect();
    let other: HashSet<T> = other.into_iter().collect();
    let shared = one.intersection(&other).count();
    (shared as f64, (one.len() + other.len()) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Brands;

    #[test]
    fn a_reused_goods_number_is_no_rename() {
        let product = |brand, name, ingredients: &str| Appearance {
            key: Brands::new(&[]).key(brand, name),
            ingredients: ingredients.chars().map(String::from).collect(),
        };
        let old = product("가람", "맑은 시카 진정 세럼", "abcdefghij");
        for (brand, name, ingredients, is_same) in [
            ("가람", "새벽 이슬 앰플", "abcdefghij", true),
            ("가람", "맑은 시카 진정 세럼 EX", "abcdklmnop", true),
            ("Garam", "맑은 시카 진정 세럼", "abcdefghik", true),
            ("가람", "레티놀 탄력 세럼", "abcdklmnop", false),
            ("가람", "맑은 시카 진정 크림", "abcdefmnop", false),
            ("나루", "맑은 시카 진정 세럼", "abcklmnopq", false),
        ] {
            let likeness = old.likeness(&product(brand, name, ingredients));
            assert_eq!(likeness.is_same_product, is_same, "{name}: {likeness:?}");
        }
    }
}
