//! Streams judged listings into data files, with one row kept per product. Nothing here commits.
//!
//! Which listing of a product is kept is known only at the end, so accepted rows wait on disk until
//! then. They wait by category, so that each core then writes one partition at a time.
//!
//! An accepted listing is known by its number, which counts them in the order of their arrival.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_lake::{DataFile, Row, Table, Writer, row};
use seongbun_product::Brands;
use seongbun_runtime::{Kind, Result, blocking, cores};
use seongbun_tables::{Descent, Text};

use crate::audit::Tally;
use crate::base_products::BaseProducts;
use crate::dedupe::{Candidate, Products};
use crate::error_rows::ErrorsAndCounts;
use crate::judged::Judged;
use crate::lineage::Lineages;
use crate::listing_rows::{ListingWriters, locked};
use crate::product_rows::ProductWriter;
use crate::renames::Newcomers;
use crate::request::Job;
use crate::spool::{Spool, rows_where};

/// The tables that the files are written for.
pub struct Targets<'a> {
    pub products: &'a Table,
    /// Without it, as in a backfill, error rows are only counted.
    pub errors: Option<&'a Table>,
    pub offers: &'a Table,
    pub formulas: &'a Table,
}

/// What tells which earlier product a product is.
pub struct Past {
    pub base: BaseProducts,
    /// Those of earlier dates.
    pub descents: Vec<Descent>,
    pub brands: Brands,
}

pub struct Refined {
    pub tally: Tally,
    pub product_files: Vec<DataFile>,
    pub error_files: Vec<DataFile>,
    pub offers: Vec<DataFile>,
    pub formulas: Vec<DataFile>,
    pub descents: Vec<Descent>,
}

row! {
    /// Where a judged listing goes.
    struct Destination {
        category: Text,
        error_type: Text,
    }
}

pub async fn refine(
    mut listings: Judged,
    past: Past,
    targets: Targets<'_>,
    job: &Job,
) -> Result<Refined> {
    let mut intake = Intake::new(past.base, &targets)?;
    while let Some(batch) = listings.try_next().await? {
        intake = blocking(move || {
            intake.add(&batch)?;
            Ok(intake)
        })
        .await?;
    }

    let Intake {
        base,
        products,
        newcomers,
        spools,
        listings,
        errors,
    } = intake;
    let renames = newcomers.renames(&products, &base, &past.brands).await?;
    let job = job.clone();
    let writer = blocking(move || {
        Ok(ProductWriter {
            lineages: Lineages::assign(&products, &base, renames, past.descents, &job),
            products,
            listings,
            errors: Mutex::new(errors),
        })
    })
    .await?;

    let writer = Arc::new(writer);
    let product_files = write_categories(&writer, spools, targets.products).await?;
    let writer = Arc::into_inner(writer)
        .ok_or_else(|| Kind::Internal.error("a category is still being written"))?;
    blocking(move || {
        let (tally, error_files) = locked(&writer.errors).close()?;
        let [offers, formulas] = writer.listings.close()?;
        Ok(Refined {
            tally,
            product_files,
            error_files,
            offers,
            formulas,
            descents: writer.lineages.descents,
        })
    })
    .await
}

/// The largest go first, so that no core is left with a large one at the end.
async fn write_categories(
    writer: &Arc<ProductWriter>,
    spools: BTreeMap<Text, Spool>,
    table: &Table,
) -> Result<Vec<DataFile>> {
    let spools = spools
        .into_values()
        .sorted_by_key(|spool| Reverse(spool.rows()));
    let write_category = |spool| {
        let writer = writer.clone();
        let table = table.clone();
        blocking(move || writer.write_category(spool, Writer::new(&table)?))
    };
    stream::iter(spools)
        .map(write_category)
        .buffer_unordered(cores())
        .try_concat()
        .await
}

/// Takes the listings as they come: rejected ones are written at once, and the others wait.
struct Intake {
    base: BaseProducts,
    products: Products,
    newcomers: Newcomers,
    /// By category. Each row is spooled with its listing's number.
    spools: BTreeMap<Text, Spool>,
    listings: ListingWriters,
    errors: ErrorsAndCounts,
}

impl Intake {
    fn new(base: BaseProducts, targets: &Targets<'_>) -> Result<Self> {
        Ok(Self {
            base,
            products: Products::default(),
            newcomers: Newcomers::default(),
            spools: BTreeMap::new(),
            listings: ListingWriters::new(targets.offers, targets.formulas)?,
            errors: ErrorsAndCounts::new(targets.errors)?,
        })
    }

    fn add(&mut self, judged: &RecordBatch) -> Result<()> {
        self.errors.tally.add_listings(judged)?;
        let destinations = Destination::from_batch(judged)?;
        let is_accepted = |row: &Destination| row.error_type.is_none();
        let categories = destinations
            .iter()
            .filter(|row| is_accepted(row))
            .map(|row| &row.category);
        for category in categories.unique() {
            let rows = rows_where(judged, &destinations, |row| {
                is_accepted(row) && row.category == *category
            })?;
            self.spool(category, &rows)?;
        }
        let rejected = rows_where(judged, &destinations, |row| !is_accepted(row))?;
        self.listings.write(&rejected)?;
        self.errors.add_errors(&rejected)
    }

    fn spool(&mut self, category: &Text, rows: &RecordBatch) -> Result<()> {
        let spool = match self.spools.entry(category.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Spool::new()?),
        };
        let candidates = Candidate::from_batch(rows)?.into_iter();
        let numbers: Vec<usize> = candidates
            .map(|listing| self.products.add(listing, &self.base))
            .collect();
        self.newcomers.add(rows, &numbers, &self.base)?;
        spool.add(rows, numbers)
    }
}
