//! Writes the accepted listings, once every listing is known.

use std::sync::Mutex;

use arrow::array::RecordBatch;
use seongbun_lake::schema::beside;
use seongbun_lake::{DataFile, Row, Writer, row};
use seongbun_product::ErrorType;
use seongbun_runtime::Result;
use seongbun_tables::Text;

use crate::dedupe::{Group, Products};
use crate::duplicates::{Described, Survivor};
use crate::error_rows::{ErrorsAndCounts, warnings};
use crate::lineage::Lineages;
use crate::listing_rows::{ListingWriters, locked};
use crate::spool::{Spool, rows_where};

pub struct ProductWriter {
    pub products: Products,
    pub lineages: Lineages,
    pub listings: ListingWriters,
    pub errors: Mutex<ErrorsAndCounts>,
}

row! {
    /// The columns that a product has from all of its listings.
    struct Shared {
        lineage_id: String,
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
    /// What an offer says of its listing's fate.
    struct Belonging {
        product_id: String,
        error_type: Text,
    }
}

impl ProductWriter {
    pub fn write_category(&self, spool: Spool, mut table: Writer) -> Result<Vec<DataFile>> {
        spool.replay(|rows, numbers| {
            self.write_listings(rows, numbers)?;
            self.note_duplicates(rows, numbers)?;
            self.write_products(rows, numbers, &mut table)
        })?;
        table.close()
    }

    fn is_survivor(&self, number: usize) -> bool {
        self.products.of(number).survivor == number
    }

    fn write_listings(&self, rows: &RecordBatch, numbers: &[usize]) -> Result<()> {
        let belonging = |number: &usize| Belonging {
            product_id: self.products.of(*number).id.clone(),
            error_type: (!self.is_survivor(*number))
                .then(|| ErrorType::DuplicateProduct.as_str().into()),
        };
        let belongings: Vec<Belonging> = numbers.iter().map(belonging).collect();
        self.listings
            .write(&beside(rows, &Belonging::to_batch(&belongings)?)?)
    }

    fn write_products(
        &self,
        rows: &RecordBatch,
        numbers: &[usize],
        table: &mut Writer,
    ) -> Result<()> {
        let is_kept = |number: &usize| self.is_survivor(*number);
        let kept = rows_where(rows, numbers, is_kept)?;
        let groups = numbers
            .iter()
            .copied()
            .filter(is_kept)
            .map(|number| self.products.of(number));
        let shared: Vec<Shared> = groups
            .zip(OwnAllergens::from_batch(&kept)?)
            .map(|(group, own)| self.shared(group, &own.allergens))
            .collect();
        let kept = beside(&kept, &Shared::to_batch(&shared)?)?;
        let warnings = warnings(&kept)?;
        table.write(&kept)?;

        let mut errors = locked(&self.errors);
        errors.tally.add_products(&kept)?;
        errors.add_errors(&warnings)
    }

    fn shared(&self, group: &Group, own_allergens: &[String]) -> Shared {
        let others = group
            .allergens
            .iter()
            .filter(|name| !own_allergens.contains(name));
        let (lowest_price, currency) = group.lowest_price.clone().unzip();
        Shared {
            lineage_id: self.lineages.of(&group.id).to_owned(),
            has_variants: group.has_variants,
            variant_allergens: others.cloned().collect(),
            lowest_price,
            lowest_price_currency: currency.flatten(),
        }
    }

    /// A duplicate's error row waits until its survivor has been seen.
    fn note_duplicates(&self, rows: &RecordBatch, numbers: &[usize]) -> Result<()> {
        let is_duplicate = |number: &usize| !self.is_survivor(*number);
        let is_contested =
            |number: &usize| self.is_survivor(*number) && self.products.of(*number).has_duplicates;
        let duplicates = rows_where(rows, numbers, is_duplicate)?;
        let contested = Described::from_batch(&rows_where(rows, numbers, is_contested)?)?;

        let mut errors = locked(&self.errors);
        for (number, product) in numbers.iter().copied().filter(is_contested).zip(&contested) {
            errors.survivors.insert(number, Survivor::new(product));
        }
        let beaten = numbers.iter().copied().filter(is_duplicate);
        errors.duplicates.add(
            &duplicates,
            beaten.map(|number| self.products.of(number).survivor),
        )
    }
}
