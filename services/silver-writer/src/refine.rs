//! Streams judged listings into data files, with one row kept per product. Nothing here commits.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufWriter;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, is_null, not};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::TryStreamExt;
use seongbun_lake::schema::beside;
use seongbun_lake::tables::{JUDGED, Names, Text};
use seongbun_lake::{DataFile, Row, Table, Writer, row};
use seongbun_product::ErrorType;
use seongbun_runtime::{Result, blocking};
use tempfile::NamedTempFile;

use crate::audit::Tally;
use crate::dedupe::{Candidate, Described, Index, Known, Survivor};
use crate::judged::Judged;

pub struct Refined {
    pub tally: Tally,
    pub product_files: Vec<DataFile>,
    pub error_files: Vec<DataFile>,
}

/// Which listing of a product is kept is known only at the end, so accepted rows wait on disk until then.
struct Sorter {
    base: Known,
    spool: NamedTempFile,
    spooling: StreamWriter<BufWriter<File>>,
    index: Index,
    errors: Option<Writer>,
    tally: Tally,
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
pub async fn refine(mut judged: Judged, base: Known, products: &Table, errors: Option<&Table>) -> Result<Refined> {
    let spool = NamedTempFile::with_prefix("seongbun-")?;
    let spooling = StreamWriter::try_new_buffered(spool.reopen()?, &JUDGED.schema())?;
    let errors = errors.map(Writer::new).transpose()?;
    let mut sorter = Sorter { base, spool, spooling, index: Index::default(), errors, tally: Tally::default() };
    while let Some(batch) = judged.try_next().await? {
        sorter = blocking(move || sorter.add(&batch).map(|()| sorter)).await?;
    }
    let products = Writer::new(products)?;
    blocking(move || sorter.finish(products)).await
}

fn only(batch: &RecordBatch, wanted: impl IntoIterator<Item = bool>) -> Result<RecordBatch> {
    Ok(filter_record_batch(batch, &BooleanArray::from(Vec::from_iter(wanted)))?)
}

impl Sorter {
    fn add(&mut self, judged: &RecordBatch) -> Result<()> {
        let is_accepted = is_null(judged.column(judged.schema().index_of("error_type")?))?;
        let accepted = filter_record_batch(judged, &is_accepted)?;
        self.spooling.write(&accepted)?;
        Candidate::from_batch(&accepted)?.into_iter().for_each(|listing| self.index.add(listing, &self.base));
        self.reject(&filter_record_batch(judged, &not(&is_accepted)?)?)
    }

    fn reject(&mut self, rows: &RecordBatch) -> Result<()> {
        self.tally.add_errors(rows)?;
        self.errors.as_mut().map_or(Ok(()), |errors| errors.write(rows))
    }

    /// The spool's batches, each with the place of its first row.
    fn replay(&self) -> Result<impl Iterator<Item = Result<(usize, RecordBatch)>> + use<>> {
        Ok(StreamReader::try_new(self.spool.reopen()?, None)?.scan(0, |next, batch| {
            Some(batch.map_err(Into::into).map(|batch| (std::mem::replace(next, *next + batch.num_rows()), batch)))
        }))
    }

    /// Now that every listing is known, writes the products, their warnings and the duplicates' rows.
    fn finish(mut self, mut products: Writer) -> Result<Refined> {
        self.spooling.finish()?;
        self.base = Known::new();
        let survivors = std::mem::take(&mut self.index).survivors();
        let is_kept = |place: usize| survivors[place] == place;
        let contested: HashSet<_> =
            (0..survivors.len()).filter(|place| !is_kept(*place)).map(|place| survivors[place]).collect();
        let mut winners = HashMap::new();
        for batch in self.replay()? {
            let (first, batch) = batch?;
            let places = first..first + batch.num_rows();
            let kept = only(&batch, places.clone().map(is_kept))?;
            products.write(&kept)?;
            self.tally.add_products(&kept)?;
            self.warn(&kept)?;
            let rows = only(&batch, places.clone().map(|place| contested.contains(&place)))?;
            winners.extend(
                places
                    .filter(|place| contested.contains(place))
                    .zip(Described::from_batch(&rows)?.iter().map(Survivor::new)),
            );
        }
        // A winner may come after its duplicates, so they wait for a second pass.
        for batch in self.replay()?.take_while(|_| !contested.is_empty()) {
            let (first, batch) = batch?;
            let places = first..first + batch.num_rows();
            let lost = only(&batch, places.clone().map(|place| !is_kept(place)))?;
            let reasons =
                places.filter(|place| !is_kept(*place)).zip(Described::from_batch(&lost)?).map(|(place, duplicate)| {
                    let (text, differs) = winners[&survivors[place]].describe(&duplicate);
                    self.tally.duplicates_differing += u32::from(differs);
                    Reason {
                        error_type: Some(ErrorType::DuplicateProduct.as_str().into()),
                        residual_text: Some(text),
                        unknown_pieces: None,
                    }
                });
            let reasons = Reason::to_batch(&reasons.collect::<Vec<_>>())?;
            self.reject(&beside(&lost, &reasons)?)?;
        }
        let error_files = self.errors.map(Writer::close).transpose()?.unwrap_or_default();
        Ok(Refined { tally: self.tally, product_files: products.close()?, error_files })
    }

    fn warn(&mut self, kept: &RecordBatch) -> Result<()> {
        let unknown = Warned::from_batch(kept)?;
        let reason = |pieces: &Vec<String>| Reason {
            error_type: Some(ErrorType::UnmappedResidual.as_str().into()),
            residual_text: Some(pieces.join(" | ")),
            unknown_pieces: Some(pieces.clone()),
        };
        let reasons: Vec<_> = unknown.iter().filter_map(|row| row.unknown_pieces.as_ref().map(reason)).collect();
        self.reject(&beside(
            &only(kept, unknown.iter().map(|row| row.unknown_pieces.is_some()))?,
            &Reason::to_batch(&reasons)?,
        )?)
    }
}
