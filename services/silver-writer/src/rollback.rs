//! Returns the Silver tables to an earlier batch.

use seongbun_lake::{Change, Fenced, Filter, Lake};
use seongbun_proto::common::v1::RollbackResponse;
use seongbun_runtime::{BatchDate, Error, Kind, Mode, Result, Stamp};
use seongbun_tables::dates::without_backfills;
use seongbun_tables::record::{Published, batch_tag};
use seongbun_tables::rollback::Rollback;
use seongbun_tables::{CURRENT, ERROR, HISTORY};

use crate::state::{EXPORT_STAMP, ROLLING_BACK, Silver, listing_tables};

/// Current goes first, with the mark from which a later run finishes the rollback after a crash.
pub async fn begin(lake: &Lake, mode: Mode, to: BatchDate) -> Result<RollbackResponse> {
    let silver = Silver::require(lake).await?;
    if silver.current.tagged(&batch_tag(to)).is_none() {
        return Err(refusal(lake, to).await?);
    }
    let is_resumed = silver.current.property(ROLLING_BACK) == Some(&to.to_string());
    if !is_resumed {
        refuse_lost_error_rows(&silver, to)?;
    }
    let export_stamp = Stamp::after(silver.export_stamp(), lake.env().clock.now());
    let mark = |change: Change| {
        if is_resumed {
            return change;
        }
        change
            .property(ROLLING_BACK, Some(to.to_string()))
            .property(EXPORT_STAMP, Some(export_stamp.to_string()))
    };

    let mut rollback = Rollback::new(lake, to);
    rollback.restore_with(&CURRENT, mark).await?;
    rollback.restore(&ERROR).await?;
    for def in [&*HISTORY].into_iter().chain(listing_tables()) {
        rollback
            .remove(def, without_backfills(Filter::after(to)))
            .await?;
    }
    rollback.finish(mode).await
}

/// Drops the mark, once the other services have done their part.
pub async fn end(fenced: &Fenced) -> Result<()> {
    fenced
        .commit(vec![Change::to(&CURRENT).property(ROLLING_BACK, None)])
        .await
}

/// Maintenance in format version 1 could expire the error table's tag, and keep current's.
fn refuse_lost_error_rows(silver: &Silver, to: BatchDate) -> Result<()> {
    let tag = batch_tag(to);
    let batch = silver.current.record_at::<Published>(&tag)?;
    let rows = batch
        .and_then(|batch| batch.metrics.get("silver_error").copied())
        .unwrap_or(0.0);
    if rows == 0.0 || silver.error.tagged(&tag).is_some() {
        return Ok(());
    }
    Err(Kind::Refused.error(format!(
        "cannot roll back to {to}: the snapshot of its {rows} error rows has expired. Choose a later date"
    )))
}

async fn refusal(lake: &Lake, to: BatchDate) -> Result<Error> {
    let cause = match lake
        .count(&HISTORY, without_backfills(Filter::on(to)))
        .await?
    {
        0 => "no batch has that date",
        _ => "its snapshot has expired",
    };
    Ok(Kind::Refused.error(format!(
        "cannot roll back to {to}: {cause}. `seongbun status` lists the dates"
    )))
}
