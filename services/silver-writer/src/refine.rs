//! Streams judged listings into data files, with one row kept per product. Nothing here commits.
//!
//! Which listing of a product is kept is known only at the end, so accepted rows wait on disk until
//! then. They wait by category, so that each core then writes one partition at a time.
//!
//! An accepted listing is known by its number, which counts them in the order of their arrival.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use foldhash::{HashMap, HashSet};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use seongbun_lake::schema::beside;
use seongbun_lake::{DataFile, Row, Table, Writer, row};
use seongbun_product::ErrorType;
use seongbun_runtime::{Result, blocking, cores};
use seongbun_tables::{Names, Text};

use crate::audit::Tally;
use crate::dedupe::{BaseProducts, Candidate, Described, DuplicateIndex, Survivor};
use crate::judged::Judged;
use crate::spool::Spool;

pub struct Refined {
    pub tally: Tally,
    pub product_files: Vec<DataFile>,
    pub error_files: Vec<DataFile>,
}

row! {
    /// Where a judged listing goes.
    struct Destination {
        category: Text,
        error_type: Text,
    }
}

row! {
    /// What makes a listing a row of the error table.
    struct Reason {
        error_type: Text,
        residual_text: Text,
        unknown_pieces: Names,
    }
}

row! {
    struct Unknown {
        unknown_pieces: Names,
    }
}

/// Error rows are only counted when there is no table for them, as in a backfill.
pub async fn refine(
    mut listings: Judged,
    base: BaseProducts,
    products: &Table,
    errors: Option<&Table>,
) -> Result<Refined> {
    let mut spooler = CategorySpooler::new(base, ErrorsAndCounts::new(errors)?);
    while let Some(batch) = listings.try_next().await? {
        spooler = blocking(move || {
            spooler.add(&batch)?;
            Ok(spooler)
        })
        .await?;
    }

    let (writer, spools) = blocking(move || Ok(spooler.finish())).await?;
    let writer = Arc::new(writer);
    let write_category = |spool| {
        let writer = writer.clone();
        let products = products.clone();
        blocking(move || writer.write_category(spool, Writer::new(&products)?))
    };
    let product_files = stream::iter(spools)
        .map(write_category)
        .buffer_unordered(cores())
        .try_concat()
        .await?;

    let (tally, error_files) = blocking(move || writer.errors().close()).await?;
    Ok(Refined {
        tally,
        product_files,
        error_files,
    })
}

/// Takes the listings as they come: rejected ones go to the error table, and the others wait.
struct CategorySpooler {
    base: BaseProducts,
    index: DuplicateIndex,
    /// By category. Each row is spooled with its listing's number.
    spools: BTreeMap<Text, Spool>,
    errors: ErrorsAndCounts,
}

impl CategorySpooler {
    fn new(base: BaseProducts, errors: ErrorsAndCounts) -> Self {
        Self {
            base,
            index: DuplicateIndex::default(),
            spools: BTreeMap::new(),
            errors,
        }
    }

    fn add(&mut self, judged: &RecordBatch) -> Result<()> {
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
        self.errors
            .add_errors(&rows_where(judged, &destinations, |row| !is_accepted(row))?)
    }

    fn spool(&mut self, category: &Text, rows: &RecordBatch) -> Result<()> {
        let spool = match self.spools.entry(category.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Spool::new()?),
        };
        let candidates = Candidate::from_batch(rows)?.into_iter();
        spool.add(
            rows,
            candidates.map(|listing| self.index.add(listing, &self.base)),
        )
    }

    /// The spools come largest first, so that no core is left with a large one at the end.
    fn finish(self) -> (ProductWriter, Vec<Spool>) {
        drop(self.base);
        let writer = ProductWriter::new(self.index.survivors(), self.errors);
        let spools = self
            .spools
            .into_values()
            .sorted_by_key(|spool| Reverse(spool.rows()));
        (writer, spools.collect())
    }
}

/// Writes the products, once every listing is known.
struct ProductWriter {
    /// For each listing, the number of the one that is kept for its product.
    survivors: Vec<usize>,
    /// The numbers of the survivors that have a duplicate.
    contested: HashSet<usize>,
    errors: Mutex<ErrorsAndCounts>,
}

impl ProductWriter {
    fn new(survivors: Vec<usize>, errors: ErrorsAndCounts) -> Self {
        let duplicates = survivors
            .iter()
            .enumerate()
            .filter(|(number, survivor)| number != *survivor);
        let contested = duplicates.map(|(_, survivor)| *survivor).collect();
        Self {
            survivors,
            contested,
            errors: Mutex::new(errors),
        }
    }

    fn errors(&self) -> MutexGuard<'_, ErrorsAndCounts> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_category(&self, spool: Spool, mut products: Writer) -> Result<Vec<DataFile>> {
        spool.replay(|rows, numbers| self.write_batch(rows, numbers, &mut products))?;
        products.close()
    }

    fn write_batch(
        &self,
        rows: &RecordBatch,
        numbers: &[usize],
        products: &mut Writer,
    ) -> Result<()> {
        let is_duplicate = |number: &usize| self.survivors[*number] != *number;
        let is_contested = |number: &usize| self.contested.contains(number);
        let kept = rows_where(rows, numbers, |number| !is_duplicate(number))?;
        let duplicates = rows_where(rows, numbers, is_duplicate)?;
        let contested = Described::from_batch(&rows_where(rows, numbers, is_contested)?)?;
        let warnings = warnings(&kept)?;
        products.write(&kept)?;

        let mut errors = self.errors();
        for (number, product) in numbers.iter().copied().filter(is_contested).zip(&contested) {
            errors.survivors.insert(number, Survivor::new(product));
        }
        let beaten_by = numbers
            .iter()
            .copied()
            .filter(is_duplicate)
            .map(|number| self.survivors[number]);
        errors.duplicates.add(&duplicates, beaten_by)?;
        errors.tally.add_products(&kept)?;
        errors.add_errors(&warnings)
    }
}

/// The error table's files and the batch's counts, to which every category adds.
struct ErrorsAndCounts {
    writer: Option<Writer>,
    tally: Tally,
    /// Those that have a duplicate, by their numbers.
    survivors: HashMap<usize, Survivor>,
    /// Each row is spooled with its survivor's number, since that may be written after it.
    duplicates: Spool,
}

impl ErrorsAndCounts {
    fn new(table: Option<&Table>) -> Result<Self> {
        Ok(Self {
            writer: table.map(Writer::new).transpose()?,
            tally: Tally::default(),
            survivors: HashMap::default(),
            duplicates: Spool::new()?,
        })
    }

    fn add_errors(&mut self, rows: &RecordBatch) -> Result<()> {
        self.tally.add_errors(rows)?;
        match &mut self.writer {
            Some(writer) => writer.write(rows),
            None => Ok(()),
        }
    }

    fn add_duplicates(&mut self, rows: &RecordBatch, survivors: &[usize]) -> Result<()> {
        let mut reasons = Vec::new();
        for (survivor, duplicate) in survivors.iter().zip(Described::from_batch(rows)?) {
            let comparison = self.survivors[survivor].compare(&duplicate);
            self.tally.duplicates_differing += u32::from(comparison.ingredients_differ);
            reasons.push(Reason {
                error_type: Some(ErrorType::DuplicateProduct.as_str().into()),
                residual_text: Some(comparison.text),
                unknown_pieces: None,
            });
        }
        self.add_errors(&beside(rows, &Reason::to_batch(&reasons)?)?)
    }

    /// Writes the duplicates, and gives the counts and the error table's files.
    fn close(&mut self) -> Result<(Tally, Vec<DataFile>)> {
        let duplicates = std::mem::replace(&mut self.duplicates, Spool::new()?);
        duplicates.replay(|rows, survivors| self.add_duplicates(rows, survivors))?;
        let files = match self.writer.take() {
            Some(writer) => writer.close()?,
            None => Vec::new(),
        };
        Ok((std::mem::take(&mut self.tally), files))
    }
}

/// The error rows of the products that have unknown pieces.
fn warnings(products: &RecordBatch) -> Result<RecordBatch> {
    let unknown = Unknown::from_batch(products)?;
    let warned = rows_where(products, &unknown, |row| row.unknown_pieces.is_some())?;
    let reason = |pieces: Vec<String>| Reason {
        error_type: Some(ErrorType::UnmappedResidual.as_str().into()),
        residual_text: Some(pieces.join(" | ")),
        unknown_pieces: Some(pieces),
    };
    let reasons: Vec<Reason> = unknown
        .into_iter()
        .filter_map(|row| row.unknown_pieces)
        .map(reason)
        .collect();
    beside(&warned, &Reason::to_batch(&reasons)?)
}

/// The rows whose keys pass a test. `keys` has one for each row.
fn rows_where<T>(
    batch: &RecordBatch,
    keys: &[T],
    passes: impl Fn(&T) -> bool,
) -> Result<RecordBatch> {
    let wanted: Vec<bool> = keys.iter().map(passes).collect();
    Ok(filter_record_batch(batch, &BooleanArray::from(wanted))?)
}
