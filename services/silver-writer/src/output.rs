//! The data files that a batch writes, and its counts. Nothing here commits.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use seongbun_lake::{DataFile, Row, Table, Writer};
use seongbun_runtime::{Kind, Result, blocking, count};
use seongbun_spread::locked;
use seongbun_tables::{FORMULAS, OFFERS};

use crate::audit::Tally;
use crate::dedupe::{BaseProducts, Candidate, Fate, Group, Products};
use crate::error_rows::error_rows;
use crate::listing_rows::{formulas_of, offers_of};
use crate::notes::{NewListing, Notes};
use crate::product_rows::{product_rows, with_lineages};
use crate::spool::{Spool, rows_where};
use crate::state::Silver;

/// The tables that the files are written for.
pub struct Targets<'a> {
    pub products: &'a Table,
    /// Without it, as in a backfill, error rows are only counted.
    pub errors: Option<&'a Table>,
    pub offers: &'a Table,
    pub formulas: &'a Table,
}

impl<'a> Targets<'a> {
    pub fn of_a_batch(silver: &'a Silver) -> Result<Self> {
        Ok(Self {
            products: &silver.current,
            errors: Some(&silver.error),
            offers: silver.table(&OFFERS)?,
            formulas: silver.table(&FORMULAS)?,
        })
    }
}

#[derive(Default)]
pub struct Written {
    pub tally: Tally,
    pub products: Vec<DataFile>,
    pub errors: Vec<DataFile>,
    pub offers: Vec<DataFile>,
    pub formulas: Vec<DataFile>,
}

/// Every core adds to the same files. Its methods block.
pub struct Output {
    products: Mutex<Writer>,
    errors: Option<Mutex<Writer>>,
    offers: Mutex<Writer>,
    formulas: Mutex<Writer>,
    tally: Mutex<Tally>,
    pub notes: Notes<Spool>,
    /// An earlier batch has left products or lineages, which a new id may continue.
    has_past: bool,
}

impl Output {
    pub fn new(targets: &Targets<'_>, has_past: bool) -> Result<Arc<Self>> {
        let writer = |table| Writer::new(table).map(Mutex::new);
        Ok(Arc::new(Self {
            products: writer(targets.products)?,
            errors: targets.errors.map(writer).transpose()?,
            offers: writer(targets.offers)?,
            formulas: writer(targets.formulas)?,
            tally: Mutex::default(),
            notes: Notes::new()?,
            has_past,
        }))
    }

    /// `judged` must have every listing of each of its products. Gives those products' ids.
    pub fn add(&self, judged: &RecordBatch, base: &BaseProducts) -> Result<Vec<String>> {
        let products = Products::of(Candidate::from_batch(judged)?, base);
        let fates = products.fates();
        let mut tally = Tally::default();
        tally.add_listings(judged)?;
        let recovered = products.groups.iter().filter(|group| group.is_recovered);
        tally.bundles_recovered = count(recovered.count());

        let offers = offers_of(judged, &fates)?;
        let formulas = formulas_of(&offers)?;
        locked(&self.offers).write(&offers)?;
        locked(&self.formulas).write(&formulas)?;

        let errors = error_rows(judged, &fates, &mut tally)?;
        if let Some(writer) = &self.errors {
            locked(writer).write(&errors)?;
        }

        let is_new = |group: &Group| self.has_past && !base.contains_key(&group.id);
        let settled = product_rows(judged, &fates, |group| !is_new(group))?;
        tally.add_products(&settled)?;
        let lineage_of = |id: &str| base.get(id).map_or(id, |old| old.lineage()).to_owned();
        let settled = with_lineages(&settled, lineage_of)?;
        self.write_products(&settled)?;
        self.notes.roll.add(&settled)?;

        if products.groups.iter().any(is_new) {
            let new_products = product_rows(judged, &fates, is_new)?;
            tally.add_products(&new_products)?;
            self.notes.new_products.add(&new_products)?;
            let of_new = |fate: &Fate<'_>| fate.product().is_some_and(is_new);
            let listings = rows_where(&offers, &NewListing::schema(), fates.iter().map(of_new))?;
            self.notes.new_listings.add(&listings)?;
        }

        locked(&self.tally).add(tally);
        Ok(products.groups.into_iter().map(|group| group.id).collect())
    }

    /// For rows that have their lineages, and have been counted.
    pub fn write_products(&self, rows: &RecordBatch) -> Result<()> {
        locked(&self.products).write(rows)
    }

    pub async fn close(self: Arc<Self>) -> Result<Written> {
        let output = Arc::into_inner(self)
            .ok_or_else(|| Kind::Internal.error("a shard is still being written"))?;
        let close = |writer: Option<Mutex<Writer>>| {
            blocking(|| writer.map_or(Ok(Vec::new()), |writer| unshared(writer).close()))
        };
        let (products, errors, offers, formulas) = futures::try_join!(
            close(Some(output.products)),
            close(output.errors),
            close(Some(output.offers)),
            close(Some(output.formulas)),
        )?;
        Ok(Written {
            tally: unshared(output.tally),
            products,
            errors,
            offers,
            formulas,
        })
    }
}

impl Written {
    pub fn add(&mut self, other: Self) {
        self.tally.add(other.tally);
        self.products.extend(other.products);
        self.errors.extend(other.errors);
        self.offers.extend(other.offers);
        self.formulas.extend(other.formulas);
    }
}

fn unshared<T>(shared: Mutex<T>) -> T {
    shared.into_inner().unwrap_or_else(PoisonError::into_inner)
}
