//! Which dates the lake has, and what is left of each.

use seongbun_lake::{Files, Filter, Table, TableDef};
use seongbun_proto::dq_api::v1::{Dates, StoredDate};
use seongbun_runtime::{BatchDate, Kind, Result};
use seongbun_tables::dates::InHistory;
use seongbun_tables::record::{Published, batch_tag};
use seongbun_tables::{CURRENT, ERROR, HISTORY, MART, dates};

use super::query::{Drill, open};

impl Drill {
    /// An empty date is that of the rows in Silver.
    pub async fn date(&self, text: &str) -> Result<BatchDate> {
        if !text.is_empty() {
            return BatchDate::parse("batch_date", text);
        }
        let date = self.current_date().await?;
        date.ok_or_else(|| Kind::NotFound.error("no batch has been published yet"))
    }

    pub(super) async fn current_date(&self) -> Result<Option<BatchDate>> {
        match self.lake.load(&CURRENT).await? {
            Some(current) => dates::of_current(&current).await,
            None => Ok(None),
        }
    }

    /// What Silver recorded of a batch, while its tag lasts.
    pub async fn published(&self, date: BatchDate) -> Result<Option<Published>> {
        match self.lake.load(&CURRENT).await? {
            Some(current) => current.record_at(&batch_tag(date)),
            None => Ok(None),
        }
    }

    pub async fn dates(&self) -> Result<Dates> {
        let current = self.current_date().await?;
        let [Some(history), errors, mart] = self.lake.load_all([&HISTORY, &ERROR, &MART]).await?
        else {
            return Ok(Dates::default());
        };
        let InHistory { batches, backfills } = InHistory::read(&history, Filter::default()).await?;
        let is_tagged = |table: &Option<Table>, date| {
            let tag = batch_tag(date);
            table
                .as_ref()
                .and_then(|table| table.tagged(&tag))
                .is_some()
        };
        // History may have a batch that never reached current, which the next run undoes.
        let is_published = |date: &BatchDate| Some(*date) <= current || !batches.contains(date);
        let stored = |date: BatchDate| StoredDate {
            batch_date: date.to_string(),
            is_backfill: !batches.contains(&date),
            has_rejections: Some(date) == current || is_tagged(&errors, date),
            has_ingredients: is_tagged(&mart, date),
        };
        Ok(Dates {
            current: current.map(|date| date.to_string()).unwrap_or_default(),
            items: (&batches | &backfills)
                .into_iter()
                .rev()
                .filter(is_published)
                .map(stored)
                .collect(),
        })
    }

    /// For an answer that is empty only because history lacks its date.
    pub(super) async fn note_if_missing(&self, date: BatchDate) -> Result<Option<String>> {
        let rows = self.lake.count(&HISTORY, Filter::on(date)).await?;
        Ok((rows == 0).then(|| format!("no batch has the date {date}")))
    }

    /// Of a table that holds one batch at a time, so that an earlier one is read by its tag.
    pub(super) async fn files_as_of(
        &self,
        def: &TableDef,
        date: BatchDate,
        rows: &str,
    ) -> Result<Option<Files>> {
        let table = self.lake.load(def).await?;
        if let Some(table) = &table
            && let Some(snapshot) = table.tagged(&batch_tag(date))
        {
            return open(Some(table.scan_at(Some(snapshot)))).await;
        }
        if self.current_date().await? == Some(date) {
            return open(table.as_ref().map(Table::scan)).await;
        }
        Err(Kind::NotFound.error(format!(
            "the lake has no {rows} of {date}: it was not published, or its snapshot has expired"
        )))
    }
}
