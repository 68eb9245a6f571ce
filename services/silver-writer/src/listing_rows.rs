//! Writes every listing's offer and formulas, whatever becomes of the listing.

use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow::array::{AsArray, RecordBatch, UInt32Array};
use arrow::compute::{take, take_record_batch};
use seongbun_lake::schema::{beside, conform};
use seongbun_lake::{DataFile, Micros, Row, Table, Writer, row};
use seongbun_runtime::Result;
use seongbun_tables::{LabelFormula, Text};

row! {
    /// The columns that a formula has from its listing.
    struct Owner {
        batch_date: Option<Micros>,
        batch_job: Text,
        product_id: String,
        shop: Text,
        goods_no: Text,
        product_name_raw: Text,
    }
}

row! {
    struct Label {
        formulas: Option<Vec<LabelFormula>>,
    }
}

/// Every category adds to the same files.
pub struct ListingWriters {
    offers: Mutex<Writer>,
    formulas: Mutex<Writer>,
}

impl ListingWriters {
    pub fn new(offers: &Table, formulas: &Table) -> Result<Self> {
        Ok(Self {
            offers: Mutex::new(Writer::new(offers)?),
            formulas: Mutex::new(Writer::new(formulas)?),
        })
    }

    /// The listings have the id of the product that they belong to.
    pub fn write(&self, listings: &RecordBatch) -> Result<()> {
        let formulas = formulas_of(listings)?;
        locked(&self.offers).write(listings)?;
        locked(&self.formulas).write(&formulas)
    }

    /// Gives the offers and the formulas.
    pub fn close(self) -> Result<[Vec<DataFile>; 2]> {
        let close = |writer: Mutex<Writer>| {
            let writer = writer.into_inner().unwrap_or_else(PoisonError::into_inner);
            writer.close()
        };
        Ok([close(self.offers)?, close(self.formulas)?])
    }
}

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A row for each formula, beside the columns of its listing.
fn formulas_of(listings: &RecordBatch) -> Result<RecordBatch> {
    let labels = conform(listings, &Label::schema())?;
    let lists = labels.column(0).as_list::<i32>();
    let mut owners = Vec::new();
    let mut places = Vec::new();
    for (bounds, owner) in lists.offsets().windows(2).zip(0..) {
        for place in bounds[0]..bounds[1] {
            owners.push(owner);
            places.push(place.unsigned_abs());
        }
    }
    let formulas = take(lists.values(), &UInt32Array::from(places), None)?;
    let owners = take_record_batch(
        &conform(listings, &Owner::schema())?,
        &UInt32Array::from(owners),
    )?;
    beside(&owners, &RecordBatch::from(formulas.as_struct()))
}
