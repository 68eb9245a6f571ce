//! Counts a batch, and checks it before anything is committed.

use std::collections::BTreeMap;

use arrow::array::{Array, AsArray, RecordBatch};
use seongbun_lake::schema::conform;
use seongbun_lake::{Row, row};
use seongbun_product::{ErrorType, FALLBACK_CATEGORY};
use seongbun_runtime::{Kind, Result, count, rate};
use seongbun_tables::{LabelFormula, Names, Text};
use serde::{Deserialize, Serialize};

use crate::roll::Distinct;

/// A smaller category may halve without a word.
const LARGE_CATEGORY: u32 = 50;
/// So may fewer recognised ingredients, in all products together.
const MANY_INGREDIENTS: u32 = 50;

pub const INGREDIENTS_METRIC: &str = "ingredients_recognised";

row! {
    struct Kept {
        category: Text,
        label_complete: bool,
        has_variants: bool,
    }
}

row! {
    struct Offered {
        price: Option<f64>,
        formulas: Option<Vec<LabelFormula>>,
    }
}

row! {
    pub struct Recognised {
        product_ingredients: Names,
    }
}

row! {
    struct Failed {
        error_type: String,
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    /// Products, by category.
    sizes: BTreeMap<String, u32>,
    /// Rows, by error type.
    errors: BTreeMap<String, u32>,
    formulas: u32,
    priced: u32,
    pub bundles_recovered: u32,
    incomplete: u32,
    with_variants: u32,
    pub duplicates_differing: u32,
    /// The lengths of all products' lists together.
    pub ingredients: u32,
}

impl Tally {
    pub fn add(&mut self, other: Self) {
        for (category, size) in other.sizes {
            *self.sizes.entry(category).or_default() += size;
        }
        for (error_type, rows) in other.errors {
            *self.errors.entry(error_type).or_default() += rows;
        }
        self.formulas += other.formulas;
        self.priced += other.priced;
        self.bundles_recovered += other.bundles_recovered;
        self.incomplete += other.incomplete;
        self.with_variants += other.with_variants;
        self.duplicates_differing += other.duplicates_differing;
        self.ingredients = self.ingredients.saturating_add(other.ingredients);
    }

    pub fn add_size(&mut self, category: Text) {
        *self.sizes.entry(category.unwrap_or_default()).or_default() += 1;
    }

    fn add_product(&mut self, product: Kept) {
        self.add_size(product.category);
        self.incomplete += u32::from(!product.label_complete);
        self.with_variants += u32::from(product.has_variants);
    }

    pub fn add_listings(&mut self, rows: &RecordBatch) -> Result<()> {
        let listings = conform(rows, &Offered::schema())?;
        let prices = listings.column(0);
        let labels = listings.column(1).as_list::<i32>();
        self.priced += count(prices.len() - prices.null_count());
        self.formulas += count(labels.offsets().lengths().sum::<usize>());
        Ok(())
    }

    pub fn add_products(&mut self, rows: &RecordBatch) -> Result<()> {
        let lists = conform(rows, &Recognised::schema())?;
        let lengths = lists.column(0).as_list::<i32>().offsets().lengths();
        self.ingredients = self
            .ingredients
            .saturating_add(count(lengths.sum::<usize>()));
        for product in Kept::from_batch(rows)? {
            self.add_product(product);
        }
        Ok(())
    }

    pub fn add_errors(&mut self, rows: &RecordBatch) -> Result<()> {
        for row in Failed::from_batch(rows)? {
            *self.errors.entry(row.error_type).or_default() += 1;
        }
        Ok(())
    }

    pub fn products(&self) -> u32 {
        self.sizes.values().sum()
    }

    /// Rejections and warnings.
    pub fn error_rows(&self) -> u32 {
        self.errors.values().sum()
    }

    fn rejected(&self) -> u32 {
        self.error_rows()
            - self
                .errors
                .get(ErrorType::UnmappedResidual.as_str())
                .unwrap_or(&0)
    }

    pub fn audit(&self, bronze_rows: u32, distinct: &Distinct) -> Result<()> {
        let products = self.products();
        let rejected = self.rejected();
        if products + rejected != bronze_rows {
            return Err(Kind::Internal.error(format!(
                "the audit failed: of {bronze_rows} rows, {products} are kept and {rejected} rejected"
            )));
        }
        if distinct.ids != products {
            return Err(Kind::Internal.error(format!(
                "the audit failed: {products} products have {} ids",
                distinct.ids
            )));
        }
        if distinct.lineages != products {
            return Err(Kind::Internal.error(format!(
                "the audit failed: {products} products have {} lineages",
                distinct.lineages
            )));
        }
        if products == 0 {
            let reasons: Vec<_> = self
                .errors
                .iter()
                .map(|(kind, rows)| format!("{kind} {rows}"))
                .collect();
            return Err(Kind::Refused.error(format!(
                "Silver would be empty: all {bronze_rows} rows are rejected ({})",
                reasons.join(", ")
            )));
        }
        Ok(())
    }

    /// The data files must have a row for each product.
    pub fn audit_products(&self, written: u32) -> Result<()> {
        if written == self.products() {
            return Ok(());
        }
        Err(Kind::Internal.error(format!(
            "the audit failed: {} products gave {written} rows",
            self.products()
        )))
    }

    /// Every listing must have its offer, and every formula that was read its row.
    pub fn audit_listings(&self, offers: u32, formulas: u32) -> Result<()> {
        let listings = self.products() + self.rejected();
        if offers == listings && formulas == self.formulas {
            return Ok(());
        }
        Err(Kind::Internal.error(format!(
            "the audit failed: {listings} listings with {} formulas gave {offers} offers and {formulas} formulas",
            self.formulas
        )))
    }

    /// Refuses a batch in which Silver or a large category would fall under half its size.
    pub fn audit_size(&self, before: &Self) -> Result<()> {
        let mut halved = Vec::new();
        let mut compare = |name: &str, old: u32, new: u32| {
            if new * 2 < old {
                halved.push(format!("{name} from {old} to {new}"));
            }
        };
        compare("Silver", before.products(), self.products());
        for (category, &size) in &before.sizes {
            // Products leave the fallback whenever the rules learn to place them.
            if size >= LARGE_CATEGORY && category != FALLBACK_CATEGORY {
                compare(
                    category,
                    size,
                    self.sizes.get(category).copied().unwrap_or(0),
                );
            }
        }
        if halved.is_empty() {
            return self.audit_ingredients(before);
        }
        Err(Kind::Refused.error(format!(
            "this batch would shrink {} products. If that is right, pass --allow-shrink",
            halved.join(", ")
        )))
    }

    /// Another pipeline may write the ingredient list, and nothing stops it from writing a bad one.
    fn audit_ingredients(&self, before: &Self) -> Result<()> {
        let old = before.ingredients;
        let new = self.ingredients;
        if old < MANY_INGREDIENTS || new >= old.div_ceil(2) {
            return Ok(());
        }
        Err(Kind::Refused.error(format!(
            "this batch would shrink the recognised ingredients from {old} to {new}. Check the \
             ingredient list: `seongbun reference history` shows our own changes to it. If that is \
             right, pass --allow-shrink"
        )))
    }

    pub fn metrics(&self) -> BTreeMap<String, f64> {
        let products = self.products();
        let errors = self.error_rows();
        let counts = [
            ("bronze_loaded", products + self.rejected()),
            ("silver_ok", products),
            ("silver_error", errors),
            ("silver_rejected", self.rejected()),
            ("bundles_recovered", self.bundles_recovered),
            ("duplicates_differing", self.duplicates_differing),
            ("labels_incomplete", self.incomplete),
            ("products_with_variants", self.with_variants),
            ("offers_priced", self.priced),
            (INGREDIENTS_METRIC, self.ingredients),
        ];
        let by_type = self
            .errors
            .iter()
            .map(|(kind, rows)| (format!("err_{kind}"), *rows));
        let counts = counts
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .chain(by_type);
        let error_rate = (
            "error_rate".to_owned(),
            rate(errors.into(), (products + errors).into()),
        );
        counts
            .map(|(name, value)| (name, value.into()))
            .chain([error_rate])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(sizes: &[(&str, u32)]) -> Tally {
        let mut tally = Tally::default();
        for (category, size) in sizes {
            for _ in 0..*size {
                tally.add_size(Some(category.to_string()));
            }
        }
        tally
    }

    #[test]
    fn a_lost_row_a_repeated_id_and_an_empty_batch_fail() {
        let audit = |products, rows, ids, lineages| {
            let audited = tally(&[("a", products)]).audit(rows, &Distinct { ids, lineages });
            audited.map_err(|error| error.message)
        };
        assert_eq!(audit(3, 3, 3, 3), Ok(()));
        assert!(
            audit(3, 4, 3, 3)
                .unwrap_err()
                .contains("of 4 rows, 3 are kept")
        );
        assert!(audit(3, 3, 2, 3).unwrap_err().contains("have 2 ids"));
        assert!(audit(3, 3, 3, 2).unwrap_err().contains("have 2 lineages"));
        assert!(audit(0, 0, 0, 0).unwrap_err().contains("empty"));
    }

    #[test]
    fn only_silver_or_a_large_category_may_not_halve() {
        let before = tally(&[("large", 50), ("small", 49), ("rest", 40)]);
        assert!(
            tally(&[("large", 25), ("rest", 45)])
                .audit_size(&before)
                .is_ok()
        );
        assert!(
            tally(&[("large", 24), ("rest", 99)])
                .audit_size(&before)
                .unwrap_err()
                .message
                .contains("large from 50 to 24")
        );
        assert!(
            tally(&[("large", 50)])
                .audit_size(&before)
                .unwrap_err()
                .message
                .contains("Silver from 139 to 50")
        );
    }
}
