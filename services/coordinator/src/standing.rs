//! The one state of each date. The lake says what is published, and the ledger why the rest is not.

use std::collections::{BTreeMap, BTreeSet};

use seongbun_proto::GateStatus;
use seongbun_proto::coordinator::v1::{BatchStanding, GetStatusResponse, Outcome, State, Summary};
use seongbun_proto::dq_api::v1::Run;
use seongbun_proto::silver_writer::v1::ListDatesResponse;
use seongbun_tables::stages::{GATE, SILVER};

pub struct Evidence<'a> {
    pub status: &'a GetStatusResponse,
    pub history: ListDatesResponse,
    /// By date, the last attempt at its batch.
    pub last_attempts: BTreeMap<String, Summary>,
    pub rollbacks: Vec<Summary>,
    /// They outlast a rollback, and a ledger that is lost.
    pub runs: Vec<Run>,
}

impl Evidence<'_> {
    /// Newest first.
    pub fn standings(&self) -> Vec<BatchStanding> {
        let runs = self
            .runs
            .iter()
            .filter(|run| [GATE, SILVER].contains(&run.stage.as_str()));
        let dates: BTreeSet<&String> = (self.history.batches.iter())
            .chain(&self.history.backfills)
            .chain(self.last_attempts.keys())
            .chain(runs.map(|run| &run.batch_date))
            .collect();
        let standing = |date: &String| {
            let (state, detail) = self.state_of(date);
            BatchStanding {
                batch_date: date.clone(),
                state: state.into(),
                detail,
            }
        };
        dates.into_iter().rev().map(standing).collect()
    }

    fn state_of(&self, date: &String) -> (State, String) {
        let last = self.last_attempts.get(date);
        if last.is_some_and(|last| last.outcome() == Outcome::Running) {
            return (State::Running, String::new());
        }
        if self.is_published(date) {
            return self.of_published(date, last);
        }
        if self.history.backfills.contains(date) {
            return (State::Backfill, String::new());
        }
        match last {
            Some(last) if self.was_rolled_back_after(last) => (State::RolledBack, String::new()),
            Some(last) if last.gate.is_some() || last.outcome() != Outcome::Done => {
                of_attempt(last)
            }
            _ => self.of_metrics(date),
        }
    }

    /// History may have a batch that never reached current, which the next run undoes.
    fn is_published(&self, date: &String) -> bool {
        let silver = self.status.silver.as_ref();
        self.history.batches.contains(date)
            && silver.is_some_and(|silver| *date <= silver.newest_date)
    }

    fn of_published(&self, date: &str, last: Option<&Summary>) -> (State, String) {
        let status = self.status;
        let silver = status.silver.clone().unwrap_or_default();
        let is_graph_behind = status
            .graph
            .as_ref()
            .is_some_and(|graph| graph.configured && !graph.current);
        let unfinished = [
            (
                !silver.rolling_back_to.is_empty(),
                "a rollback to it is unfinished",
            ),
            (status.gold_pending, "Gold is not built"),
            (is_graph_behind, "the graph is behind"),
        ];
        if date == silver.newest_date
            && let Some((_, what)) = unfinished.iter().find(|(holds, _)| *holds)
        {
            return (
                State::PartlyDone,
                format!("Silver is published, and {what}: run it again"),
            );
        }
        let detail = match last.map(Summary::outcome) {
            Some(
                outcome @ (Outcome::Blocked
                | Outcome::Failed
                | Outcome::Cancelled
                | Outcome::Abandoned),
            ) => {
                format!("its last attempt: {}", outcome.word())
            }
            _ => String::new(),
        };
        (State::Published, detail)
    }

    fn was_rolled_back_after(&self, last: &Summary) -> bool {
        let undid_it = |rollback: &Summary| {
            rollback.batch_date < last.batch_date && rollback.started_at > last.started_at
        };
        self.run_of(&last.batch_date, SILVER).is_some() && self.rollbacks.iter().any(undid_it)
    }

    fn run_of(&self, date: &str, stage: &str) -> Option<&Run> {
        let mut runs = self.runs.iter();
        runs.find(|run| run.batch_date == date && run.stage == stage)
    }

    fn of_metrics(&self, date: &str) -> (State, String) {
        let gate_status = self
            .run_of(date, GATE)
            .and_then(|run| run.metrics.get("gate_status").copied());
        if gate_status == Some(GateStatus::Blocked.number().into()) {
            (
                State::Blocked,
                "`seongbun run --dry-run` says why".to_owned(),
            )
        } else if self.run_of(date, SILVER).is_some() {
            (State::RolledBack, String::new())
        } else {
            (State::PartlyDone, NOT_PUBLISHED.to_owned())
        }
    }
}

const NOT_PUBLISHED: &str = "Silver is not published: run it again";

/// For a date that history lacks.
fn of_attempt(last: &Summary) -> (State, String) {
    let reasons = || last.gate.as_ref().map(|gate| gate.reasons.join("; "));
    match last.outcome() {
        _ if last.silver.is_some() => (State::RolledBack, String::new()),
        Outcome::Blocked => (State::Blocked, reasons().unwrap_or_default()),
        Outcome::Failed | Outcome::Cancelled => (State::Failed, last.message.clone()),
        Outcome::Abandoned => (State::Abandoned, last.message.clone()),
        _ => (State::PartlyDone, NOT_PUBLISHED.to_owned()),
    }
}
