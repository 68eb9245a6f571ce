//! Which batch a Silver table's rows belong to.

use std::collections::BTreeSet;

use seongbun_lake::{Filter, Micros, Scan, Table, Test, row};
use seongbun_runtime::{BatchDate, Result};

use crate::record::Published;

/// Starts the `batch_job` of a backfill's rows.
pub const BACKFILL_JOB: &str = "backfill_";

row! {
    struct Dated {
        batch_date: Option<Micros>,
    }
}

/// Narrows a filter on history to the rows of batches.
pub fn without_backfills(filter: Filter) -> Filter {
    filter.and("batch_job", Test::LacksPrefix(BACKFILL_JOB))
}

/// The date of current's rows, whoever wrote them.
pub async fn of_current(current: &Table) -> Result<Option<BatchDate>> {
    match current.record::<Published>()? {
        Some(published) => Ok(Some(published.date)),
        None => newest_in(current.scan()).await,
    }
}

/// The date and the rows of history's last batch before a date.
pub async fn last_batch_before(
    history: &Table,
    date: BatchDate,
) -> Result<Option<(BatchDate, Scan)>> {
    let batches = |filter| history.scan().only(without_backfills(filter));
    let last = newest_in(batches(Filter::before(date))).await?;
    Ok(last.map(|last| (last, batches(Filter::on(last)))))
}

async fn newest_in(scan: Scan) -> Result<Option<BatchDate>> {
    let keep_newest =
        |newest: &mut Option<Micros>, row: Dated| *newest = row.batch_date.max(*newest);
    Ok(scan.fold(None, keep_newest).await?.map(Micros::date))
}

/// The dates that history has rows of.
pub struct InHistory {
    pub batches: BTreeSet<BatchDate>,
    /// Those that no batch has.
    pub backfills: BTreeSet<BatchDate>,
}

impl InHistory {
    pub async fn read(history: &Table, filter: Filter) -> Result<Self> {
        let (all, batches) = futures::try_join!(
            all_in(history.scan().only(filter.clone())),
            all_in(history.scan().only(without_backfills(filter))),
        )?;
        Ok(Self {
            backfills: &all - &batches,
            batches,
        })
    }
}

/// The dates of a scan's rows. It reads only the files that the manifests cannot settle.
pub async fn all_in(scan: Scan) -> Result<BTreeSet<BatchDate>> {
    let mut dates = BTreeSet::new();
    for part in scan.parts().await? {
        if let Some(date) = scan.only_day_in(&part, "batch_date") {
            dates.insert(date);
            continue;
        }
        let rows: Vec<Dated> = scan.rows_of(part).await?;
        dates.extend(
            rows.into_iter()
                .filter_map(|row| Some(row.batch_date?.date())),
        );
    }
    Ok(dates)
}
