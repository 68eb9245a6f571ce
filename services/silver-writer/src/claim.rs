//! A new holder's first step: fence off earlier holders, and make the Silver tables agree.

use seongbun_lake::{Change, Fenced, Remove, Table};
use seongbun_runtime::Result;
use seongbun_tables::record::{Published, batch_tag};
use seongbun_tables::{CATEGORY_MASTER, Category};

use crate::state::{Silver, own_tables};

pub async fn claim(fenced: &Fenced) -> Result<()> {
    // Once current has the new epoch, a half-done publication can never be completed.
    fenced.claim(&own_tables()).await?;

    let lake = fenced.lake();
    let (silver, categories) =
        futures::try_join!(Silver::require(lake), lake.require(&CATEGORY_MASTER))?;
    let mut changes = Vec::new();
    for table in silver.before_current() {
        if let Some(batch) = silver.half_published_in(table)? {
            changes.push(undo(&batch, table, &silver.current)?);
        }
    }
    if categories.head().is_none() {
        changes.push(fill_categories(&categories).await?);
    }
    fenced.commit(changes).await
}

/// Takes a half-published batch off a table, and gives its tag back to the batch that current has.
fn undo(batch: &Published, table: &Table, current: &Table) -> Result<Change> {
    let before = table
        .metadata()
        .current_snapshot()
        .and_then(|head| head.parent_snapshot_id());
    let change = match before {
        Some(snapshot) => Change::to(&table.def).restore(snapshot),
        None => Change::rows(&table.def, Remove::All, Vec::new()),
    };
    let tag = batch_tag(batch.date);
    let rightful = match (table.tagged(&tag), current.tagged(&tag)) {
        (Some(_), Some(in_current)) => published_with(table, in_current)?,
        _ => None,
    };
    Ok(change.tag(tag, rightful))
}

/// The table's snapshot that belongs to this snapshot of current.
fn published_with(table: &Table, in_current: i64) -> Result<Option<i64>> {
    for snapshot in table.metadata().snapshots() {
        let batch = table.record_of::<Published>(snapshot.snapshot_id())?;
        if batch.is_some_and(|batch| batch.snapshot == in_current) {
            return Ok(Some(snapshot.snapshot_id()));
        }
    }
    Ok(None)
}

async fn fill_categories(table: &Table) -> Result<Change> {
    let rows = seongbun_product::crawled_pairs().map(|pair| Category {
        category_id: pair.id(),
        main_category: Some(pair.main.clone()),
        sub_category: Some(pair.sub.clone()),
    });
    let files = table.write_rows(rows.collect()).await?;
    Ok(Change::rows(&CATEGORY_MASTER, Remove::All, files))
}
