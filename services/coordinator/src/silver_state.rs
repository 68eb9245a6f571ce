//! What the Silver writer says that Silver holds, parsed.

use seongbun_proto::silver_writer::v1::{Batch, State};
use seongbun_runtime::{BatchDate, Result};

pub struct SilverState {
    /// The batch that we published last.
    pub last_batch: Option<PublishedBatch>,
    /// Current still has that batch's rows: no other tool has rewritten it since.
    pub holds_last_batch: bool,
    /// The date of current's rows, whoever wrote them.
    pub newest_date: Option<BatchDate>,
    /// The dates that can be rolled back to, oldest first.
    pub tagged_dates: Vec<BatchDate>,
    /// The target of a rollback that a crash interrupted.
    pub rolling_back_to: Option<BatchDate>,
    /// History or error has a batch that never reached current.
    pub is_half_published: bool,
    pub rules_version: String,
    pub next_job: String,
    /// The files in staging that tagged batches refer to.
    pub staged_in_use: Vec<String>,
}

#[derive(Clone)]
pub struct PublishedBatch {
    pub date: BatchDate,
    pub details: Batch,
}

impl SilverState {
    pub fn parse(state: State) -> Result<Self> {
        let tagged_dates = state
            .tagged_dates
            .iter()
            .map(|date| BatchDate::parse("tagged_dates", date));
        Ok(Self {
            holds_last_batch: state.published.is_some(),
            last_batch: state
                .published
                .or(state.rewritten)
                .map(PublishedBatch::parse)
                .transpose()?,
            newest_date: BatchDate::parse_unless_empty("newest_date", &state.newest_date)?,
            tagged_dates: tagged_dates.collect::<Result<_>>()?,
            rolling_back_to: BatchDate::parse_unless_empty(
                "rolling_back_to",
                &state.rolling_back_to,
            )?,
            is_half_published: state.half_published,
            rules_version: state.rules_version,
            next_job: state.next_job,
            staged_in_use: state.staged_in_use,
        })
    }

    /// Whether a crash has left something that the next holder of the lease must mend first.
    pub fn needs_repair(&self) -> bool {
        self.rolling_back_to.is_some() || self.is_half_published
    }

    /// The last batch, if it has this date.
    pub fn batch_of(&self, date: BatchDate) -> Option<&PublishedBatch> {
        self.last_batch.as_ref().filter(|batch| batch.date == date)
    }
}

impl PublishedBatch {
    pub fn parse(details: Batch) -> Result<Self> {
        Ok(Self {
            date: BatchDate::parse("batch_date", &details.batch_date)?,
            details,
        })
    }
}
