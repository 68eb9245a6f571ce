//! A batch's base: the Silver that its changes are relative to.

use seongbun_lake::record::{Published, base_tag, batch_tag};
use seongbun_lake::tables::{CURRENT, ERROR, HISTORY};
use seongbun_lake::{Change, Duck, Filter, Lake, Remove};
use seongbun_runtime::{BatchDate, Epoch, Kind, Result, blocking};

use crate::state::Silver;

pub struct Base {
    /// A snapshot of current. `None` before the first batch.
    pub snapshot: Option<i64>,
    pub date: Option<BatchDate>,
    /// The batch's date has rows already.
    pub replaces: bool,
}

/// The base is current's head when the date first runs, and stays that when the date runs again.
pub async fn choose(lake: &Lake, silver: &Silver, date: BatchDate, epoch: Epoch) -> Result<Base> {
    let current = &silver.current;
    let head_date = silver.current.batch_date().await?;
    if let Some(newest) = head_date.filter(|newest| *newest > date) {
        return Err(Kind::Refused.error(format!(
            "{date} is older than the published batch, {newest}"
        )));
    }
    if let Some(earlier) = current
        .tagged(&batch_tag(date))
        .and_then(|snapshot| current.note_of::<Published>(snapshot))
    {
        return Ok(Base {
            snapshot: earlier.base,
            date: earlier.base_date,
            replaces: true,
        });
    }
    if head_date == Some(date) {
        return from_history(lake, silver, date, epoch).await;
    }
    if let Some(tag) = head_date
        .map(batch_tag)
        .filter(|tag| current.tagged(tag).is_none())
    {
        // Another tool's batch. With a tag, one can roll back to it.
        let tags = vec![
            Change::to(&ERROR).tag(tag.clone(), silver.error.state()),
            Change::to(&CURRENT).tag(tag, current.state()),
        ];
        lake.commit(Some(epoch), tags).await?;
    }
    Ok(Base {
        snapshot: current.state(),
        date: head_date,
        replaces: false,
    })
}

/// For a date that another tool wrote: the date before it, as a snapshot off current's main branch.
async fn from_history(lake: &Lake, silver: &Silver, date: BatchDate, epoch: Epoch) -> Result<Base> {
    let Some(before) = silver
        .history
        .scan()
        .only(Filter::before(date).normal())
        .newest_date()
        .await?
    else {
        return Ok(Base {
            snapshot: None,
            date: None,
            replaces: true,
        });
    };
    let rows = silver
        .history
        .scan()
        .only(Filter::on(before).normal())
        .open()
        .await?;
    let settings = lake.env().settings.clone();
    let current = silver.current.clone();
    let files = blocking(move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("history", &HISTORY, Some(&rows))?;
        duck.write(include_str!("sql/last_run.sql"), &current)
    });
    let change = Change::rows(&CURRENT, Remove::All, files.await?)
        .aside()
        .tagged(base_tag(date));
    let snapshot = change.snapshot();
    lake.commit(Some(epoch), vec![change]).await?;
    Ok(Base {
        snapshot,
        date: Some(before),
        replaces: true,
    })
}
