//! The kinds of work in the simulation, and how each must end when nothing disturbs it.

use seongbun_cli::host::Host;
use seongbun_lake::Lake;
use seongbun_proto::common::v1::File;
use seongbun_proto::coordinator::v1::{BackfillRequest, MaintainRequest, RollbackRequest};
use seongbun_proto::normalizer::v1::SyncRequest;
use seongbun_tables::CURRENT;
use seongbun_tables::record::tagged_dates;
use tonic::{Code, Status};

use crate::state::is_settled;
use crate::world::{batch, run_on};
use crate::{Outcome, RunBatchRequest, json};

/// The last is on no list.
pub const NAMES: [&str; 5] = ["판테놀", "스쿠알란", "리날룰", "알란토인", "우리만아는말"];

#[derive(Clone, Debug)]
pub enum Work {
    Batch(String),
    /// Says what a word on the labels means, and runs the batch again.
    Redefine(&'static str, String),
    Backfill(String),
    Rollback(String),
    Maintain(u32),
}

#[derive(Debug)]
pub enum Ended {
    Done,
    NothingToDo,
    /// A guard said no.
    Refused(String),
    Failed(String),
}

/// What decides how work ends.
#[derive(Debug)]
pub struct Before {
    /// Oldest first.
    pub tagged_dates: Vec<String>,
    is_settled: bool,
}

impl Before {
    pub async fn of(lake: &Lake) -> Self {
        let current = lake.load(&CURRENT).await.unwrap();
        let dates = current
            .iter()
            .flat_map(|table| tagged_dates(table).unwrap());
        Self {
            tagged_dates: dates.map(|date| date.to_string()).collect(),
            is_settled: is_settled(lake).await,
        }
    }
}

impl Work {
    pub async fn perform(&self, host: &Host) -> Ended {
        self.try_perform(host)
            .await
            .unwrap_or_else(|status| match status.code() {
                Code::FailedPrecondition => Ended::Refused(status.message().into()),
                _ => Ended::Failed(status.message().into()),
            })
    }

    pub fn may_end(&self, ended: &Ended, before: &Before) -> bool {
        let is_tagged = |date| before.tagged_dates.contains(date);
        match (self, ended) {
            (Self::Rollback(to), Ended::Done) => is_tagged(to),
            (Self::Rollback(to), Ended::Refused(_)) => !is_tagged(to),
            (Self::Batch(date), Ended::Done) => {
                !is_tagged(date) || before.tagged_dates.last() == Some(date)
            }
            (Self::Batch(date) | Self::Redefine(_, date), Ended::NothingToDo) => {
                before.is_settled && is_tagged(date)
            }
            (Self::Backfill(_), Ended::Refused(cause)) => {
                !before.is_settled && cause.contains("stages still to run")
            }
            (Self::Redefine(..) | Self::Backfill(_) | Self::Maintain(_), Ended::Done) => true,
            _ => false,
        }
    }

    async fn try_perform(&self, host: &Host) -> Result<Ended, Status> {
        let mut coordinator = host.coordinator().unwrap();
        match self.clone() {
            Self::Batch(date) => return Ok(run(host, &date).await),
            Self::Redefine(name, date) => {
                let entries = json!([{ "raw": NAMES[4], "standard": name, "action": "add" }]);
                sync(host, "custom_ingredient_dict.json", entries).await?;
                return Ok(run(host, &date).await);
            }
            Self::Backfill(batch_date) => {
                let run = batch_date.replace('-', "");
                let request = BackfillRequest {
                    source_run_id: run.clone(),
                    confirm_source_run_id: run,
                    batch_date,
                    apply: true,
                    allow_incomplete: false,
                };
                coordinator.backfill(request).await?;
            }
            Self::Rollback(to) => {
                let request = RollbackRequest {
                    to,
                    confirm_removals: true,
                    ..RollbackRequest::default()
                };
                coordinator.rollback(request).await?;
            }
            Self::Maintain(days) => {
                let request = MaintainRequest {
                    retain_days: Some(days),
                    grace_hours: Some(1),
                    ..MaintainRequest::default()
                };
                coordinator.maintain(request).await?;
            }
        }
        Ok(Ended::Done)
    }
}

pub fn unguarded(date: &str) -> RunBatchRequest {
    RunBatchRequest {
        allow_shrink: true,
        confirm_removals: true,
        ..batch(date)
    }
}

async fn run(host: &Host, date: &str) -> Ended {
    let summary = run_on(host, unguarded(date)).await;
    match summary.outcome() {
        Outcome::Done => Ended::Done,
        Outcome::NothingToDo => Ended::NothingToDo,
        _ => Ended::Failed(summary.message),
    }
}

pub async fn sync(host: &Host, file: &str, content: crate::Value) -> Result<(), Status> {
    let file = File {
        name: file.into(),
        content: content.to_string().into(),
        ..File::default()
    };
    let request = SyncRequest {
        files: vec![file],
        confirm: true,
        ..SyncRequest::default()
    };
    host.reference().unwrap().sync(request).await?;
    Ok(())
}
