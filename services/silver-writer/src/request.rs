//! A request to publish, parsed.

use seongbun_proto::silver_writer::v1::PublishRequest;
use seongbun_runtime::{BatchDate, Result};
use serde::{Deserialize, Serialize};

/// A batch or a backfill to write.
pub struct Publication {
    pub job: Job,
    pub fingerprint: String,
    pub decision_id: String,
    pub input: Input,
    /// How many records the gate counted. The audit accounts for each.
    pub bronze_rows: u32,
    pub allow_shrink: bool,
}

/// All that a listing's verdict depends on, besides the listing.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub date: BatchDate,
    /// Empty for the newest.
    pub reference_version: String,
}

pub enum Input {
    /// The gate's files in staging, whose listings are yet to be judged.
    Staged(Vec<String>),
    /// The snapshot of `seongbun_judged` in which an engine has left the listings with their verdicts.
    Judged(i64),
}

impl Publication {
    pub fn parse(request: PublishRequest) -> Result<Self> {
        Ok(Self {
            job: Job {
                name: request.batch_job,
                date: BatchDate::parse("batch_date", &request.batch_date)?,
                reference_version: request.reference_version,
            },
            fingerprint: request.fingerprint,
            decision_id: request.decision_id,
            input: match request.judged_snapshot {
                0 => Input::Staged(request.staged),
                snapshot => Input::Judged(snapshot),
            },
            bronze_rows: request.bronze_rows,
            allow_shrink: request.allow_shrink,
        })
    }
}
