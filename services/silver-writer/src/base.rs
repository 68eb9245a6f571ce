//! A batch's base: the Silver that its changes are relative to.

use seongbun_duck::Duck;
use seongbun_lake::{Change, Fenced, Remove};
use seongbun_runtime::{BatchDate, Kind, Result, blocking};
use seongbun_tables::record::{Published, base_tag, batch_tag};
use seongbun_tables::{CURRENT, ERROR, HISTORY, dates};

use crate::state::Silver;

pub struct Base {
    /// A snapshot of current. `None` before the first batch.
    pub snapshot: Option<i64>,
    pub date: Option<BatchDate>,
    /// The batch's own date has rows already, which it replaces.
    pub date_has_rows: bool,
}

/// The base is current's head when the date first runs, and stays that when the date runs again.
pub async fn choose(fenced: &Fenced, silver: &Silver, date: BatchDate) -> Result<Base> {
    let current = &silver.current;
    let head_date = dates::of_current(current).await?;
    if let Some(newest) = head_date.filter(|newest| *newest > date) {
        return Err(Kind::Refused.error(format!(
            "{date} is older than the published batch, {newest}"
        )));
    }
    if let Some(earlier) = current.record_at::<Published>(&batch_tag(date))? {
        return Ok(Base {
            snapshot: earlier.base,
            date: earlier.base_date,
            date_has_rows: true,
        });
    }
    if head_date == Some(date) {
        return rebuild_from_history(fenced, silver, date).await;
    }
    if let Some(head_date) = head_date {
        tag_another_tools_batch(fenced, silver, head_date).await?;
    }
    Ok(Base {
        snapshot: current.data_snapshot(),
        date: head_date,
        date_has_rows: false,
    })
}

/// With a tag, it can be rolled back to. A batch of ours has one already.
async fn tag_another_tools_batch(fenced: &Fenced, silver: &Silver, date: BatchDate) -> Result<()> {
    let tag = batch_tag(date);
    if silver.current.tagged(&tag).is_some() {
        return Ok(());
    }
    let error = Change::to(&ERROR).tag(tag.clone(), silver.error.data_snapshot());
    let current = Change::to(&CURRENT).tag(tag, silver.current.data_snapshot());
    fenced.commit(vec![error, current]).await
}

/// For a date that another tool wrote: the date before it, as a snapshot off current's main branch.
async fn rebuild_from_history(fenced: &Fenced, silver: &Silver, date: BatchDate) -> Result<Base> {
    let Some((before, rows)) = dates::last_batch_before(&silver.history, date).await? else {
        return Ok(Base {
            snapshot: None,
            date: None,
            date_has_rows: true,
        });
    };
    let rows = rows.open().await?;
    let settings = fenced.lake().env().settings.clone();
    let current = silver.current.clone();
    let files = blocking(move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("history", &HISTORY, Some(&rows))?;
        duck.write(include_str!("sql/last_run.sql"), &current)
    })
    .await?;
    let change = Change::rows(&CURRENT, Remove::All, files)
        .off_main()
        .tagged(base_tag(date));
    let snapshot = change.snapshot();
    fenced.commit(vec![change]).await?;
    Ok(Base {
        snapshot,
        date: Some(before),
        date_has_rows: true,
    })
}
