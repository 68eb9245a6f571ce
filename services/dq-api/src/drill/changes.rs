//! What differs between two batches: by the change log, or by their rows of history.

use seongbun_lake::Filter;
use seongbun_proto::dq_api::v1::{Changes, ListChangesRequest};
use seongbun_runtime::{BatchDate, Error, Kind, Result};
use seongbun_tables::{CHANGE_LOG, HISTORY, dates};

use super::query::{Drill, Query};
use crate::limits::one_of;

const LOGGED: &str = concat!(
    "WITH changes AS (FROM log)",
    include_str!("sql/changes.sql")
);
const COMPARED: &str = concat!(
    include_str!("sql/differences.sql"),
    include_str!("sql/changes.sql")
);

impl Drill {
    pub async fn changes(&self, request: ListChangesRequest) -> Result<Changes> {
        let date = self.date(&request.batch_date).await?;
        let base = self.base_of(date).await?;
        let asked = BatchDate::parse_unless_empty("from", &request.from)?;
        let query = match asked {
            Some(from) if asked != base || !self.has_log(date).await? => {
                self.compared(from, date).await?
            }
            _ => {
                let log = self.files(&CHANGE_LOG, Filter::on(date)).await?;
                Query::new(LOGGED).view("log", &CHANGE_LOG, log)
            }
        };
        let query = query
            .asked("search", &request.search)?
            .asked("change_type", &request.change_type)?
            .asked("cause", &request.cause)?
            .variable(
                "only",
                one_of("only", &request.only, &["renamed", "gained_allergens"])?,
            );
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        let mut notes = Vec::new();
        if total == 0 {
            notes.extend(self.note_if_missing(date).await?);
        }
        Ok(Changes {
            total,
            items,
            batch_date: date.to_string(),
            from: asked
                .or(base)
                .map(|date| date.to_string())
                .unwrap_or_default(),
            notes,
        })
    }

    /// The batch that a date's change log starts from.
    async fn base_of(&self, date: BatchDate) -> Result<Option<BatchDate>> {
        if let Some(published) = self.published(date).await? {
            return Ok(published.base_date);
        }
        let Some(history) = self.lake.load(&HISTORY).await? else {
            return Ok(None);
        };
        let before = dates::last_batch_before(&history, date).await?;
        Ok(before.map(|(base, _)| base))
    }

    async fn has_log(&self, date: BatchDate) -> Result<bool> {
        Ok(self.lake.count(&CHANGE_LOG, Filter::on(date)).await? > 0)
    }

    async fn compared(&self, from: BatchDate, to: BatchDate) -> Result<Query> {
        if from >= to {
            return Err(Error::field("from", format!("it must be before {to}")));
        }
        let mut query = Query::new(COMPARED);
        for (name, date) in [("earlier", from), ("later", to)] {
            if let Some(missing) = self.note_if_missing(date).await? {
                return Err(Kind::NotFound.error(missing));
            }
            query = query.view(
                name,
                &HISTORY,
                self.files(&HISTORY, Filter::on(date)).await?,
            );
        }
        Ok(query)
    }
}
