//! Streams staged listings through their verdicts into data files. Nothing here commits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use seongbun_lake::tables::{Product, Rejected, StagedListing};
use seongbun_lake::{DataFile, Lake, Row, Store, Table, Writer};
use seongbun_product::ErrorType;
use seongbun_proto::normalizer::v1::Summary;
use seongbun_runtime::{Context, Result, blocking, cores};
use tempfile::TempDir;

use crate::audit::Tally;
use crate::dedupe::{Index, Known, Survivor};
use crate::matching::{Accepted, Judge, Verdict, error_row};

const BATCH_ROWS: usize = 512;

/// A batch whose every listing has its verdict, with the accepted rows waiting on disk.
pub struct Refined {
    scratch: TempDir,
    /// For each accepted row, the place of the one that is kept for its product.
    survivors: Vec<usize>,
    pub tally: Tally,
    pub error_files: Vec<DataFile>,
}

/// The verdicts on one batch of listings.
struct Judged {
    accepted: Vec<Accepted>,
    products: RecordBatch,
    rejected: Vec<Rejected>,
}

struct Sorter {
    base: Known,
    spool: StreamWriter<std::io::BufWriter<File>>,
    index: Index,
    /// By place, for the few rows that have any.
    unknown: BTreeMap<usize, Vec<String>>,
    recovered: Vec<bool>,
    errors: Option<Writer>,
    tally: Tally,
}

/// Error rows are only counted when there is no table for them, as in a backfill.
pub async fn refine(
    lake: &Lake,
    judge: Judge,
    staged: Vec<String>,
    base: Known,
    errors: Option<&Table>,
) -> Result<Refined> {
    let (scratch, judge) = (Store::scratch()?, Arc::new(judge));
    let mut sorter = Sorter {
        base,
        spool: StreamWriter::try_new_buffered(File::create(spool(scratch.path()))?, &Product::schema())?,
        index: Index::default(),
        unknown: BTreeMap::new(),
        recovered: Vec::new(),
        errors: errors.map(Writer::new).transpose()?,
        tally: Tally::default(),
    };
    let judging = listings(lake.clone(), staged).map_ok(move |listings| {
        let task = tokio::spawn(tracing::Instrument::in_current_span(judge_batch(judge.clone(), listings)));
        async { task.await? }
    });
    let mut judged = judging.try_buffered(cores() + 1).boxed();
    while let Some(batch) = judged.try_next().await? {
        sorter = blocking(move || sorter.add(batch).map(|()| sorter)).await?;
    }
    blocking(move || sorter.finish(scratch)).await
}

fn spool(scratch: &Path) -> PathBuf {
    scratch.join("accepted.arrows")
}

fn listings(lake: Lake, staged: Vec<String>) -> impl Stream<Item = Result<RecordBatch>> {
    let files = stream::iter(staged).then(move |name| {
        let lake = lake.clone();
        async move {
            let local = lake.store().local(&lake.staged(&name)?).await?;
            let open = move || {
                Ok(ParquetRecordBatchReaderBuilder::try_new(File::open(&local.path)?)?
                    .with_batch_size(BATCH_ROWS)
                    .build()?)
            };
            let next = |mut reader: parquet::arrow::arrow_reader::ParquetRecordBatchReader| {
                blocking(move || Ok(reader.next().transpose()?.map(|batch| (batch, reader))))
            };
            Result::<_>::Ok(stream::try_unfold(blocking(open).await.context(name)?, next))
        }
    });
    files.try_flatten()
}

async fn judge_batch(judge: Arc<Judge>, listings: RecordBatch) -> Result<Judged> {
    let cleaner = judge.clone();
    let clean = move || {
        Ok(StagedListing::from_batch(&listings)?.into_iter().map(|listing| cleaner.clean(listing)).collect::<Vec<_>>())
    };
    let verdicts = blocking(clean).await?;
    let labels = judge.read_labels(&verdicts).await?;
    blocking(move || conclude(&judge, verdicts, labels)).await
}

fn conclude(judge: &Judge, verdicts: Vec<Verdict>, labels: Vec<Summary>) -> Result<Judged> {
    let (mut accepted, mut rejected, mut labels) = (Vec::new(), Vec::new(), labels.into_iter());
    for verdict in verdicts {
        let verdict = match verdict {
            Verdict::Accepted(listing) => judge.conclude(listing.product, labels.next().unwrap_or_default()),
            rejected => rejected,
        };
        match verdict {
            Verdict::Accepted(listing) => accepted.push(listing),
            Verdict::Rejected(row) => rejected.push(row),
        }
    }
    let products = Product::to_batch(accepted.iter().map(|listing| &listing.product))?;
    Ok(Judged { accepted, products, rejected })
}

impl Sorter {
    fn add(&mut self, judged: Judged) -> Result<()> {
        self.spool.write(&judged.products)?;
        for listing in judged.accepted {
            self.index.add(&listing, &self.base);
            self.unknown.extend((!listing.unknown.is_empty()).then_some((self.recovered.len(), listing.unknown)));
            self.recovered.push(listing.recovered);
        }
        self.reject(&judged.rejected)
    }

    fn reject(&mut self, rows: &[Rejected]) -> Result<()> {
        rows.iter().for_each(|row| self.tally.add_error(row));
        self.errors.as_mut().map_or(Ok(()), |errors| errors.write(&Rejected::to_batch(rows)?))
    }

    /// Now that every listing is known, writes the duplicates' rows and the survivors' warnings.
    fn finish(mut self, scratch: TempDir) -> Result<Refined> {
        self.spool.finish()?;
        let (survivors, spool) = (std::mem::take(&mut self.index).survivors(), spool(scratch.path()));
        let lost = |place: usize| survivors[place] != place;
        let contested: HashSet<_> =
            (0..survivors.len()).filter(|place| lost(*place)).map(|place| survivors[place]).collect();
        let mut kept = HashMap::new();
        select(
            &spool,
            |place| contested.contains(&place),
            |places, rows| {
                kept.extend(places.into_iter().zip(Product::from_batch(&rows)?.iter().map(Survivor::new)));
                Ok(())
            },
        )?;
        let unknown = std::mem::take(&mut self.unknown);
        select(
            &spool,
            |place| lost(place) || unknown.contains_key(&place),
            |places, rows| {
                let error_rows = places.into_iter().zip(Product::from_batch(&rows)?).map(|(place, product)| {
                    if !lost(place) {
                        let row = error_row(product, ErrorType::UnmappedResidual, unknown[&place].join(" | "));
                        return Rejected { unknown_pieces: Some(unknown[&place].clone()), ..row };
                    }
                    let (text, differs) = kept[&survivors[place]].describe(&product);
                    self.tally.duplicates_differing += u32::from(differs);
                    error_row(product, ErrorType::DuplicateProduct, text)
                });
                let error_rows: Vec<_> = error_rows.collect();
                self.reject(&error_rows)
            },
        )?;
        select(
            &spool,
            |place| !lost(place),
            |places, rows| {
                self.tally.bundles_recovered +=
                    places.iter().map(|place| u32::from(self.recovered[*place])).sum::<u32>();
                self.tally.add_products(&rows)
            },
        )?;
        let error_files = self.errors.map(Writer::close).transpose()?.unwrap_or_default();
        Ok(Refined { scratch, survivors, tally: self.tally, error_files })
    }
}

impl Refined {
    /// Writes the surviving products as data files of a table.
    pub async fn write(self: &Arc<Self>, table: &Table) -> Result<Vec<DataFile>> {
        let (this, table) = (self.clone(), table.clone());
        blocking(move || {
            let mut writer = Writer::new(&table)?;
            select(&spool(this.scratch.path()), |place| this.survivors[place] == place, |_, rows| writer.write(&rows))?;
            writer.close()
        })
        .await
    }
}

/// Streams the spool's rows whose places are wanted, with those places.
fn select(
    spool: &Path,
    wanted: impl Fn(usize) -> bool,
    mut visit: impl FnMut(Vec<usize>, RecordBatch) -> Result<()>,
) -> Result<()> {
    let mut first = 0;
    for batch in StreamReader::try_new_buffered(File::open(spool)?, None)? {
        let batch = batch?;
        let places = first..first + batch.num_rows();
        let mask = BooleanArray::from(places.clone().map(&wanted).collect::<Vec<_>>());
        first = places.end;
        if mask.true_count() > 0 {
            visit(places.filter(|place| wanted(*place)).collect(), filter_record_batch(&batch, &mask)?)?;
        }
    }
    Ok(())
}
