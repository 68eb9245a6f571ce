//! Write, audit, publish: for a batch, and for a backfill.

use futures::future::try_join_all;
use seongbun_lake::{Change, DataFile, Fenced, Filter, Lake, Remove, Table, TableDef, row};
use seongbun_proto::silver_writer::v1::Batch;
use seongbun_runtime::{BatchDate, Error, Kind, Result, Stamp, count};
use seongbun_tables::dates::{BACKFILL_JOB, without_backfills};
use seongbun_tables::record::{Published, base_tag, batch_tag};
use seongbun_tables::{CURRENT, Descent, ERROR, FORMULAS, HISTORY, LINEAGE, OFFERS, Text};

use crate::audit::{INGREDIENTS_METRIC, Recognised, Tally};
use crate::base;
use crate::output::Targets;
use crate::refine::{Past, Refined, Reuse, Workers, refine};
use crate::renames::BaseRows;
use crate::request::Publication;
use crate::state::{EXPORT_STAMP, Silver, to_proto};

/// The files that take the place of a date's rows in a table that keeps every date.
struct DatedRows {
    def: &'static TableDef,
    files: Vec<DataFile>,
}

impl DatedRows {
    fn new(def: &'static TableDef, files: Vec<DataFile>) -> Self {
        Self { def, files }
    }

    fn replacing(&self, rows: &Filter) -> Change {
        Change::rows(self.def, Remove::Where(rows.clone()), self.files.clone())
    }
}

pub async fn publish(fenced: &Fenced, workers: Workers<'_>, batch: Publication) -> Result<Batch> {
    let lake = fenced.lake();
    let date = batch.job.date;
    let export_stamp = Stamp::of_job(&batch.job.name)
        .ok_or_else(|| Error::field("batch_job", "it must end in YYYYMMDD_HHMMSS"))?;
    let silver = Silver::require(lake).await?;
    let base = base::choose(fenced, &silver, date).await?;
    // Choosing may have added the base's snapshot, so the table is loaded again.
    let base_rows = lake.require(&CURRENT).await?.scan_at(base.snapshot);
    let (descents, sizes_before) =
        futures::try_join!(descents_before(&silver, date), sizes_of(&silver.current))?;
    let base_offers = match base.date {
        Some(date) => silver
            .table(&OFFERS)?
            .scan()
            .only(without_backfills(Filter::on(date))),
        None => silver.table(&OFFERS)?.scan_at(None),
    };
    let past = Past {
        base: base.snapshot.map(|_| BaseRows {
            products: base_rows,
            offers: base_offers,
        }),
        descents,
        readings: Reuse::After(Published::last(&silver.current)?.map(Box::new)),
    };

    // Write the data files, which belong to no table yet.
    let refined = refine(workers, &batch, past, Targets::of_a_batch(&silver)?).await?;

    // Audit them.
    audit(&refined, batch.bronze_rows)?;
    let written = refined.written;
    let tally = written.tally;
    if !batch.allow_shrink {
        tally.audit_size(&sizes_before)?;
    }
    let (history_files, lineage_files) = futures::try_join!(
        silver
            .history
            .copy_files_from(&silver.current, &written.products),
        silver.table(&LINEAGE)?.write_rows(refined.descents),
    )?;
    let dated = [
        DatedRows::new(&OFFERS, written.offers),
        DatedRows::new(&FORMULAS, written.formulas),
        DatedRows::new(&LINEAGE, lineage_files),
    ];

    // Publish them. Current goes last, so that its record is what says that the batch is published.
    let current = Change::rows(&CURRENT, Remove::All, written.products);
    let record = Published {
        date,
        job: batch.job.name,
        fingerprint: batch.fingerprint,
        reference: batch.job.reference_version,
        decision: batch.decision_id,
        base: base.snapshot,
        base_date: base.date,
        metrics: tally.metrics(),
        replaced: base.date_has_rows,
        snapshot: current.snapshot().unwrap_or_default(),
        files_of_readings: refined.readings.map_or(0, |shelf| shelf.files()),
    };
    let rows_of_date = without_backfills(Filter::on(date));
    let mut changes = Vec::new();
    for rows in &dated {
        changes.push(
            rows.replacing(&rows_of_date)
                .with_record(&record)?
                .tagged(batch_tag(date)),
        );
    }
    let history = DatedRows::new(&HISTORY, history_files)
        .replacing(&rows_of_date)
        .with_record(&record)?;
    let error = Change::rows(&ERROR, Remove::All, written.errors)
        .with_record(&record)?
        .tagged(batch_tag(date));
    let current = current
        .with_record(&record)?
        .tagged(batch_tag(date))
        .tag(base_tag(date), base.snapshot)
        .property(EXPORT_STAMP, Some(export_stamp.to_string()))
        .if_same_rows(&silver.current);
    changes.extend([history, error]);
    commit_to_the_end(fenced, changes, current).await?;

    futures::try_join!(
        read_back(lake, &CURRENT, Filter::default(), tally.products()),
        read_back(lake, &HISTORY, rows_of_date.clone(), tally.products()),
        read_back(lake, &ERROR, Filter::default(), tally.error_rows()),
        read_each_back(lake, &dated, &rows_of_date),
    )?;
    Ok(to_proto(record))
}

/// Replaces the rows that this backfill has in history, the offers and the formulas.
pub async fn backfill(
    fenced: &Fenced,
    workers: Workers<'_>,
    backfill: Publication,
) -> Result<Batch> {
    let lake = fenced.lake();
    let date = backfill.job.date;
    if !backfill.job.name.starts_with(BACKFILL_JOB) {
        return Err(Error::field(
            "batch_job",
            format!("it must start with {BACKFILL_JOB}"),
        ));
    }
    let silver = Silver::require(lake).await?;
    let past = Past {
        base: None,
        descents: descents_before(&silver, date).await?,
        readings: Reuse::Never,
    };
    let targets = Targets {
        products: &silver.history,
        errors: None,
        ..Targets::of_a_batch(&silver)?
    };
    let refined = refine(workers, &backfill, past, targets).await?;
    audit(&refined, backfill.bronze_rows)?;

    // History goes last, so that a date that it has is whole.
    let written = refined.written;
    let dated = [
        DatedRows::new(&OFFERS, written.offers),
        DatedRows::new(&FORMULAS, written.formulas),
        DatedRows::new(&HISTORY, written.products),
    ];
    let own_rows = Filter::on(date).equal("batch_job", &backfill.job.name);
    let earlier_rows = silver.history.scan().only(own_rows.clone()).count().await?;
    let [offers, formulas, history] = dated.each_ref().map(|rows| rows.replacing(&own_rows));
    commit_to_the_end(fenced, vec![offers, formulas], history).await?;
    read_each_back(lake, &dated, &own_rows).await?;
    Ok(Batch {
        batch_date: date.to_string(),
        batch_job: backfill.job.name,
        fingerprint: backfill.fingerprint,
        reference_version: backfill.job.reference_version,
        decision_id: backfill.decision_id,
        metrics: written.tally.metrics(),
        replaced: earlier_rows > 0,
        ..Batch::default()
    })
}

fn audit(refined: &Refined, bronze_rows: u32) -> Result<()> {
    let Refined {
        written, distinct, ..
    } = refined;
    let tally = &written.tally;
    tally.audit(bronze_rows, distinct)?;
    tally.audit_products(rows_in(&written.products))?;
    tally.audit_listings(rows_in(&written.offers), rows_in(&written.formulas))
}

fn rows_in(files: &[DataFile]) -> u32 {
    count(files.iter().map(DataFile::record_count).sum::<u64>())
}

async fn descents_before(silver: &Silver, date: BatchDate) -> Result<Vec<Descent>> {
    silver
        .table(&LINEAGE)?
        .scan()
        .only(Filter::before(date))
        .rows()
        .await
}

row! {
    struct Member {
        category: Text,
    }
}

async fn sizes_of(current: &Table) -> Result<Tally> {
    let add_size = |tally: &mut Tally, row: Member| tally.add_size(row.category);
    let mut tally = current.scan().fold(Tally::default(), add_size).await?;
    let record = current.record::<Published>()?;
    let recorded = record.and_then(|batch| batch.metrics.get(INGREDIENTS_METRIC).copied());
    tally.ingredients = match recorded {
        Some(ingredients) => ingredients as u32,
        None => {
            let add = |sum: &mut usize, row: Recognised| {
                *sum += row.product_ingredients.map_or(0, |names| names.len());
            };
            count(current.scan().fold(0, add).await?)
        }
    };
    Ok(tally)
}

/// A caller that goes away stops the work up to here, and not the commit.
async fn commit_to_the_end(fenced: &Fenced, first: Vec<Change>, last: Change) -> Result<()> {
    let committer = fenced.clone();
    fenced
        .lake()
        .env()
        .spawn(async move { committer.commit_in_steps(vec![first, vec![last]]).await })
        .await?
}

async fn read_back(lake: &Lake, def: &TableDef, filter: Filter, written: u32) -> Result<()> {
    let found = lake.count(def, filter).await?;
    if found != u64::from(written) {
        return Err(Kind::Internal.error(format!(
            "{written} rows were written to {def}, and {found} were read back"
        )));
    }
    Ok(())
}

async fn read_each_back(lake: &Lake, dated: &[DatedRows], filter: &Filter) -> Result<()> {
    let reads = dated
        .iter()
        .map(|rows| read_back(lake, rows.def, filter.clone(), rows_in(&rows.files)));
    try_join_all(reads).await.map(drop)
}
