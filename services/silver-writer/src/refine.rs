//! Streams judged listings into data files, with one row kept per product. Nothing here commits.
//!
//! Which listing of a product is kept is known only at the end, so accepted rows wait on disk until then.
//! They wait by category, so that each core then writes one partition at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use foldhash::{HashMap, HashSet};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_lake::schema::beside;
use seongbun_lake::tables::{Names, Text};
use seongbun_lake::{DataFile, Row, Table, Writer, row};
use seongbun_product::ErrorType;
use seongbun_runtime::{Result, blocking, cores};

use crate::audit::Tally;
use crate::dedupe::{Candidate, Described, Index, Known, Survivor};
use crate::judged::Judged;
use crate::spool::Spool;

pub struct Refined {
    pub tally: Tally,
    pub product_files: Vec<DataFile>,
    pub error_files: Vec<DataFile>,
}

row! {
    struct Sorted {
        category: Text,
        error_type: Text,
    }
}

row! {
    struct Reason {
        error_type: Text,
        residual_text: Text,
        unknown_pieces: Names,
    }
}

row! {
    struct Warned {
        unknown_pieces: Names,
    }
}

/// Error rows are only counted when there is no table for them, as in a backfill.
pub async fn refine(
    mut judged: Judged,
    base: Known,
    products: &Table,
    errors: Option<&Table>,
) -> Result<Refined> {
    let errors = errors.map(Writer::new).transpose()?;
    let rest = Rest {
        errors,
        tally: Tally::default(),
        winners: HashMap::default(),
        duplicates: Spool::new()?,
    };
    let mut sorter = Sorter {
        base,
        index: Index::default(),
        spools: BTreeMap::new(),
        rest,
    };
    while let Some(batch) = judged.try_next().await? {
        sorter = blocking(move || sorter.add(&batch).map(|()| sorter)).await?;
    }
    let Sorter {
        base,
        index,
        spools,
        rest,
    } = sorter;
    let keeper = blocking(move || {
        drop(base);
        Ok(Arc::new(Keeper::new(index.survivors(), rest)))
    });
    let keeper = keeper.await?;
    let largest_first = spools
        .into_values()
        .sorted_by_key(|spool| Reverse(spool.rows()));
    let written = stream::iter(largest_first).map(|spool| {
        let keeper = keeper.clone();
        let products = products.clone();
        blocking(move || keeper.write(spool, Writer::new(&products)?))
    });
    let product_files = written.buffer_unordered(cores()).try_concat().await?;
    let (tally, error_files) = blocking(move || keeper.with_rest(Rest::close)).await?;
    Ok(Refined {
        tally,
        product_files,
        error_files,
    })
}

fn only(batch: &RecordBatch, wanted: impl IntoIterator<Item = bool>) -> Result<RecordBatch> {
    Ok(filter_record_batch(
        batch,
        &BooleanArray::from(Vec::from_iter(wanted)),
    )?)
}

/// Takes the listings as they come.
struct Sorter {
    base: Known,
    index: Index,
    /// By category. A row's number is its place in the index.
    spools: BTreeMap<Text, Spool>,
    rest: Rest,
}

impl Sorter {
    fn add(&mut self, judged: &RecordBatch) -> Result<()> {
        let rows = Sorted::from_batch(judged)?;
        for category in rows
            .iter()
            .filter(|row| row.error_type.is_none())
            .map(|row| &row.category)
            .unique()
        {
            let accepted = only(
                judged,
                rows.iter()
                    .map(|row| row.error_type.is_none() && row.category == *category),
            )?;
            let places = Candidate::from_batch(&accepted)?
                .into_iter()
                .map(|listing| self.index.add(listing, &self.base));
            let mut spool = self.spools.remove(category).map_or_else(Spool::new, Ok)?;
            spool.add(&accepted, places)?;
            self.spools.insert(category.clone(), spool);
        }
        self.rest.reject(&only(
            judged,
            rows.iter().map(|row| row.error_type.is_some()),
        )?)
    }
}

/// Writes the products, once every listing is known.
struct Keeper {
    survivors: Vec<usize>,
    /// The places of the survivors that have a duplicate.
    contested: HashSet<usize>,
    rest: Mutex<Rest>,
}

impl Keeper {
    fn new(survivors: Vec<usize>, rest: Rest) -> Self {
        let lost = survivors
            .iter()
            .enumerate()
            .filter(|(place, survivor)| place != *survivor);
        Self {
            contested: lost.map(|(_, survivor)| *survivor).collect(),
            survivors,
            rest: Mutex::new(rest),
        }
    }

    fn with_rest<T>(&self, work: impl FnOnce(&mut Rest) -> T) -> T {
        work(&mut self.rest.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn write(&self, spool: Spool, mut products: Writer) -> Result<Vec<DataFile>> {
        spool.replay(|rows, places| {
            let is_kept = |place: &usize| self.survivors[*place] == *place;
            let kept = only(rows, places.iter().map(is_kept))?;
            let lost = only(rows, places.iter().map(|place| !is_kept(place)))?;
            let winners = Described::from_batch(&only(
                rows,
                places.iter().map(|place| self.contested.contains(place)),
            )?)?;
            let contested = places
                .iter()
                .copied()
                .filter(|place| self.contested.contains(place));
            let warnings = warnings(&kept)?;
            products.write(&kept)?;
            self.with_rest(|rest| {
                rest.winners
                    .extend(contested.zip(winners.iter().map(Survivor::new)));
                let beaten_by = places
                    .iter()
                    .filter(|place| !is_kept(place))
                    .map(|place| self.survivors[*place]);
                rest.duplicates.add(&lost, beaten_by)?;
                rest.tally.add_products(&kept)?;
                rest.reject(&warnings)
            })
        })?;
        products.close()
    }
}

/// The error rows of products that have unknown pieces.
fn warnings(kept: &RecordBatch) -> Result<RecordBatch> {
    let unknown = Warned::from_batch(kept)?;
    let reason = |pieces: &Vec<String>| Reason {
        error_type: Some(ErrorType::UnmappedResidual.as_str().into()),
        residual_text: Some(pieces.join(" | ")),
        unknown_pieces: Some(pieces.clone()),
    };
    let reasons: Vec<_> = unknown
        .iter()
        .filter_map(|row| row.unknown_pieces.as_ref().map(reason))
        .collect();
    beside(
        &only(kept, unknown.iter().map(|row| row.unknown_pieces.is_some()))?,
        &Reason::to_batch(&reasons)?,
    )
}

/// All but the products' own files.
struct Rest {
    errors: Option<Writer>,
    tally: Tally,
    /// By their places.
    winners: HashMap<usize, Survivor>,
    /// A row's number is the place of its winner, which may come after it.
    duplicates: Spool,
}

impl Rest {
    fn reject(&mut self, rows: &RecordBatch) -> Result<()> {
        self.tally.add_errors(rows)?;
        self.errors
            .as_mut()
            .map_or(Ok(()), |errors| errors.write(rows))
    }

    fn close(&mut self) -> Result<(Tally, Vec<DataFile>)> {
        std::mem::replace(&mut self.duplicates, Spool::new()?).replay(|rows, winners| {
            let reason = |(winner, duplicate): (&usize, Described)| {
                let (text, differs) = self.winners[winner].describe(&duplicate);
                self.tally.duplicates_differing += u32::from(differs);
                Reason {
                    error_type: Some(ErrorType::DuplicateProduct.as_str().into()),
                    residual_text: Some(text),
                    unknown_pieces: None,
                }
            };
            let reasons =
                Vec::from_iter(winners.iter().zip(Described::from_batch(rows)?).map(reason));
            self.reject(&beside(rows, &Reason::to_batch(&reasons)?)?)
        })?;
        let files = self
            .errors
            .take()
            .map(Writer::close)
            .transpose()?
            .unwrap_or_default();
        Ok((std::mem::take(&mut self.tally), files))
    }
}
