//! Write, audit, publish: for a batch, and for a backfill.

use seongbun_lake::{Change, Fenced, Filter, Lake, Remove, Scan, TableDef, row};
use seongbun_proto::silver_writer::v1::Batch;
use seongbun_runtime::{Channel, Error, Kind, Result, Stamp};
use seongbun_tables::dates::{BACKFILL_JOB, without_backfills};
use seongbun_tables::record::{Published, base_tag, batch_tag};
use seongbun_tables::{CURRENT, ERROR, HISTORY, Text};

use crate::audit::Tally;
use crate::dedupe::BaseProducts;
use crate::refine::refine;
use crate::request::Publication;
use crate::state::{EXPORT_STAMP, Silver, to_proto};
use crate::{base, judged};

pub async fn publish(fenced: &Fenced, normalizer: &Channel, batch: Publication) -> Result<Batch> {
    let lake = fenced.lake();
    let date = batch.job.date;
    let export_stamp = Stamp::of_job(&batch.job.name)
        .ok_or_else(|| Error::field("batch_job", "it must end in YYYYMMDD_HHMMSS"))?;
    let silver = Silver::require(lake).await?;
    let base = base::choose(fenced, &silver, date).await?;
    // Choosing may have added the base's snapshot, so the table is loaded again.
    let base_rows = lake.require(&CURRENT).await?.scan_at(base.snapshot);

    // Write the data files, which belong to no table yet.
    let (listings, base_products, sizes_before) = futures::try_join!(
        judged::stream(lake, normalizer, &batch),
        products_of(base_rows),
        sizes_of(silver.current.scan()),
    )?;
    let refined = refine(
        listings,
        base_products,
        &silver.current,
        Some(&silver.error),
    )
    .await?;
    let tally = refined.tally;

    // Audit them.
    tally.audit(batch.bronze_rows)?;
    if !batch.allow_shrink {
        tally.audit_size(&sizes_before)?;
    }
    let history_files = silver
        .history
        .copy_files_from(&silver.current, &refined.product_files)
        .await?;

    // Publish them. Current goes last, so that its record is what says that the batch is published.
    let current = Change::rows(&CURRENT, Remove::All, refined.product_files);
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
    };
    let rows_of_date = without_backfills(Filter::on(date));
    let history = Change::rows(&HISTORY, Remove::Where(rows_of_date.clone()), history_files)
        .with_record(&record)?;
    let error = Change::rows(&ERROR, Remove::All, refined.error_files)
        .with_record(&record)?
        .tagged(batch_tag(date));
    let current = current
        .with_record(&record)?
        .tagged(batch_tag(date))
        .tag(base_tag(date), base.snapshot)
        .property(EXPORT_STAMP, Some(export_stamp.to_string()))
        .if_same_rows(&silver.current);
    commit_to_the_end(fenced, vec![history, error, current]).await?;

    futures::try_join!(
        read_back(lake, &CURRENT, Filter::default(), tally.products()),
        read_back(lake, &HISTORY, rows_of_date, tally.products()),
        read_back(lake, &ERROR, Filter::default(), tally.error_rows()),
    )?;
    Ok(to_proto(record))
}

/// Replaces the rows that this backfill has in history, and touches no other table.
pub async fn backfill(
    fenced: &Fenced,
    normalizer: &Channel,
    backfill: Publication,
) -> Result<Batch> {
    let lake = fenced.lake();
    if !backfill.job.name.starts_with(BACKFILL_JOB) {
        return Err(Error::field(
            "batch_job",
            format!("it must start with {BACKFILL_JOB}"),
        ));
    }
    let (listings, history) = futures::try_join!(
        judged::stream(lake, normalizer, &backfill),
        lake.require(&HISTORY)
    )?;
    let refined = refine(listings, BaseProducts::default(), &history, None).await?;
    refined.tally.audit(backfill.bronze_rows)?;

    let own_rows = Filter::on(backfill.job.date).equal("batch_job", &backfill.job.name);
    let earlier_rows = history.scan().only(own_rows.clone()).count().await?;
    let change = Change::rows(
        &HISTORY,
        Remove::Where(own_rows.clone()),
        refined.product_files,
    );
    commit_to_the_end(fenced, vec![change]).await?;
    read_back(lake, &HISTORY, own_rows, refined.tally.products()).await?;
    Ok(Batch {
        batch_date: backfill.job.date.to_string(),
        batch_job: backfill.job.name,
        fingerprint: backfill.fingerprint,
        reference_version: backfill.job.reference_version,
        decision_id: backfill.decision_id,
        metrics: refined.tally.metrics(),
        replaced: earlier_rows > 0,
        ..Batch::default()
    })
}

row! {
    struct Identity {
        product_id: String,
        goods_no: Text,
    }
}

async fn products_of(base: Scan) -> Result<BaseProducts> {
    let add = |products: &mut BaseProducts, row: Identity| {
        products.insert(row.product_id, row.goods_no);
    };
    base.fold(BaseProducts::default(), add).await
}

row! {
    struct Member {
        category: Text,
    }
}

async fn sizes_of(silver: Scan) -> Result<Tally> {
    silver
        .fold(Tally::default(), |tally, row: Member| {
            tally.add_size(row.category)
        })
        .await
}

/// A caller that goes away stops the work up to here, and not the commit.
async fn commit_to_the_end(fenced: &Fenced, changes: Vec<Change>) -> Result<()> {
    let committer = fenced.clone();
    fenced
        .lake()
        .env()
        .spawn(async move { committer.commit(changes).await })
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
