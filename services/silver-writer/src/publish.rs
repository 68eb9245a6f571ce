//! Write, audit, publish: for a batch, and for a backfill.

use seongbun_lake::record::{BACKFILL, Published, base_tag, batch_tag};
use seongbun_lake::tables::{CURRENT, ERROR, HISTORY, Text};
use seongbun_lake::{Change, Filter, Lake, Remove, TableDef, row};
use seongbun_proto::silver_writer::v1::{Batch, PublishRequest};
use seongbun_runtime::{BatchDate, Channel, Epoch, Error, Kind, Result, Stamp};

use crate::audit::Tally;
use crate::dedupe::Known;
use crate::refine::refine;
use crate::state::{EXPORT_STAMP, Silver, batch};
use crate::{base, judged};

row! {
    struct Identity {
        product_id: String,
        goods_no: Text,
    }
}

row! {
    struct Member {
        category: Text,
    }
}

pub async fn publish(lake: &Lake, normalizer: &Channel, request: PublishRequest) -> Result<Batch> {
    let epoch = Epoch::required(request.epoch)?;
    let date = BatchDate::parse("batch_date", &request.batch_date)?;
    let stamp = Stamp::of_job(&request.batch_job)
        .ok_or_else(|| Error::field("batch_job", "it must end in YYYYMMDD_HHMMSS"))?;
    let silver = Silver::require(lake).await?;
    let base = base::choose(lake, &silver, date, epoch).await?;
    // Choosing may have added the base's snapshot, so the table is loaded again.
    let base_rows = lake.require(&CURRENT).await?.scan_at(base.snapshot);
    let head_rows = silver.current.scan();
    let (judged, known, before) = futures::try_join!(
        judged::stream(lake, normalizer, &request, date),
        base_rows.fold(Known::default(), |known, row: Identity| drop(
            known.insert(row.product_id, row.goods_no)
        )),
        head_rows.fold(Tally::default(), |tally, row: Member| tally
            .add_size(row.category)),
    )?;

    let refined = refine(judged, known, &silver.current, Some(&silver.error)).await?;
    refined.tally.audit(request.bronze_rows)?;
    if !request.allow_shrink {
        refined.tally.audit_size(&before)?;
    }
    let history_files = silver
        .history
        .twins_of(&silver.current, &refined.product_files)
        .await?;

    let current = Change::rows(&CURRENT, Remove::All, refined.product_files);
    let of_date = Filter::on(date).normal();
    let note = Published {
        date,
        job: request.batch_job,
        fingerprint: request.fingerprint,
        reference: request.reference_version,
        decision: request.decision_id,
        base: base.snapshot,
        base_date: base.date,
        metrics: refined.tally.metrics(),
        replaced: base.replaces,
        snapshot: current.snapshot().unwrap_or_default(),
    };
    let current = current
        .noting(&note)?
        .tagged(batch_tag(date))
        .tag(base_tag(date), base.snapshot);
    let changes = vec![
        Change::rows(&HISTORY, Remove::Where(of_date.clone()), history_files).noting(&note)?,
        Change::rows(&ERROR, Remove::All, refined.error_files)
            .noting(&note)?
            .tagged(batch_tag(date)),
        current
            .property(EXPORT_STAMP, Some(stamp.to_string()))
            .if_same_rows(&silver.current),
    ];
    commit(lake, epoch, changes).await?;
    futures::try_join!(
        read_back(lake, &CURRENT, Filter::default(), refined.tally.products()),
        read_back(lake, &HISTORY, of_date, refined.tally.products()),
        read_back(lake, &ERROR, Filter::default(), refined.tally.error_rows()),
    )?;
    Ok(batch(note))
}

pub async fn backfill(lake: &Lake, normalizer: &Channel, request: PublishRequest) -> Result<Batch> {
    let epoch = Epoch::required(request.epoch)?;
    let date = BatchDate::parse("batch_date", &request.batch_date)?;
    if !request.batch_job.starts_with(BACKFILL) {
        return Err(Error::field(
            "batch_job",
            format!("it must start with {BACKFILL}"),
        ));
    }
    let (judged, history) = futures::try_join!(
        judged::stream(lake, normalizer, &request, date),
        lake.require(&HISTORY)
    )?;
    let refined = refine(judged, Known::default(), &history, None).await?;
    refined.tally.audit(request.bronze_rows)?;

    let own_rows = Filter::on(date).equal("batch_job", &request.batch_job);
    let replaced = history.scan().only(own_rows.clone()).count().await? > 0;
    commit(
        lake,
        epoch,
        vec![Change::rows(
            &HISTORY,
            Remove::Where(own_rows.clone()),
            refined.product_files,
        )],
    )
    .await?;
    read_back(lake, &HISTORY, own_rows, refined.tally.products()).await?;
    let PublishRequest {
        batch_date,
        batch_job,
        fingerprint,
        reference_version,
        decision_id,
        ..
    } = request;
    Ok(Batch {
        batch_date,
        batch_job,
        fingerprint,
        reference_version,
        decision_id,
        metrics: refined.tally.metrics(),
        replaced,
    })
}

/// A caller that goes away stops the work up to here, and not the commit.
async fn commit(lake: &Lake, epoch: Epoch, changes: Vec<Change>) -> Result<()> {
    let committer = lake.clone();
    lake.env()
        .spawn(async move { committer.commit(Some(epoch), changes).await })
        .await?
}

async fn read_back(
    lake: &Lake,
    def: &'static TableDef,
    filter: Filter,
    written: u32,
) -> Result<()> {
    match lake.count(def, filter).await? {
        found if found == u64::from(written) => Ok(()),
        found => Err(Kind::Internal.error(format!(
            "{written} rows were written to {def}, and {found} were read back"
        ))),
    }
}
