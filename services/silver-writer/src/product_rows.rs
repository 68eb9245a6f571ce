//! A product's row: that of the listing that stands for it, with what its other listings add.

use arrow::array::RecordBatch;
use seongbun_lake::schema::beside;
use seongbun_lake::{Row, row};
use seongbun_runtime::Result;
use seongbun_tables::{CURRENT, Text};

use crate::dedupe::{Fate, Group};
use crate::notes::Enrolled;
use crate::spool::rows_where;

row! {
    /// The columns that a product has from all of its listings.
    struct Shared {
        has_variants: bool,
        variant_allergens: Vec<String>,
        lowest_price: Option<f64>,
        lowest_price_currency: Text,
    }
}

row! {
    struct OwnAllergens {
        allergens: Vec<String>,
    }
}

row! {
    pub struct Id {
        product_id: String,
    }
}

/// The rows of the products that are wanted, without their lineages.
pub fn product_rows(
    judged: &RecordBatch,
    fates: &[Fate<'_>],
    is_wanted: impl Fn(&Group) -> bool,
) -> Result<RecordBatch> {
    let wanted = || {
        let kept = fates.iter().map(|fate| fate.kept());
        kept.map(|group| group.filter(|group| is_wanted(group)))
    };
    let rows = rows_where(
        judged,
        &CURRENT.schema(),
        wanted().map(|group| group.is_some()),
    )?;
    let shared: Vec<Shared> = wanted()
        .flatten()
        .zip(OwnAllergens::from_batch(&rows)?)
        .map(|(group, own)| shared(group, &own.allergens))
        .collect();
    beside(&rows, &Shared::to_batch(&shared)?)
}

/// The rows have the columns of [`Enrolled`] then.
pub fn with_lineages(
    products: &RecordBatch,
    mut lineage_of: impl FnMut(&str) -> String,
) -> Result<RecordBatch> {
    let enrol = |Id { product_id }| Enrolled {
        lineage_id: lineage_of(&product_id),
        product_id,
        is_gone: false,
    };
    let enrolled: Vec<Enrolled> = Id::from_batch(products)?.into_iter().map(enrol).collect();
    beside(products, &Enrolled::to_batch(&enrolled)?)
}

fn shared(group: &Group, own_allergens: &[String]) -> Shared {
    let others = group
        .allergens
        .iter()
        .filter(|name| !own_allergens.contains(name));
    let (lowest_price, currency) = group.lowest_price.clone().unzip();
    Shared {
        has_variants: group.has_variants,
        variant_allergens: others.cloned().collect(),
        lowest_price,
        lowest_price_currency: currency.flatten(),
    }
}
