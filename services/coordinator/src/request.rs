//! A request for a batch, parsed.

use std::collections::BTreeSet;

use seongbun_proto::coordinator::v1::{RunBatchRequest, Stage};
use seongbun_runtime::{BatchDate, Error, Result};

const ALL_STAGES: [Stage; 5] = [
    Stage::Reference,
    Stage::Gate,
    Stage::Silver,
    Stage::Gold,
    Stage::Graph,
];

/// Two requests for the same work are equal, however they were spelled.
#[derive(Clone, PartialEq, Eq)]
pub struct BatchRequest {
    pub date: BatchDate,
    /// Never empty. With Silver it has the gate.
    pub stages: BTreeSet<Stage>,
    pub dry_run: bool,
    pub skip_gate: bool,
    pub accept_changed_input: bool,
    pub allow_shrink: bool,
    pub confirm_removals: bool,
}

impl BatchRequest {
    pub fn parse(request: RunBatchRequest) -> Result<Self> {
        Ok(Self {
            stages: parse_stages(&request.stages)?,
            date: BatchDate::parse("batch_date", &request.batch_date)?,
            dry_run: request.dry_run,
            skip_gate: request.skip_gate,
            accept_changed_input: request.accept_changed_input,
            allow_shrink: request.allow_shrink,
            confirm_removals: request.confirm_removals,
        })
    }

    pub fn wants(&self, stage: Stage) -> bool {
        self.stages.contains(&stage)
    }

    /// Whether it runs the last stage, so that no further request is to be expected for its date.
    pub fn ends_the_batch(&self) -> bool {
        self.wants(Stage::Graph)
    }

    /// Those after the last one that it runs.
    pub fn later_stages(&self) -> impl Iterator<Item = Stage> {
        let last = self.stages.last().copied();
        ALL_STAGES
            .into_iter()
            .filter(move |stage| Some(*stage) > last)
    }

    pub fn only_syncs_dictionaries(&self) -> bool {
        self.stages.iter().all(|stage| *stage == Stage::Reference)
    }
}

fn parse_stages(numbers: &[i32]) -> Result<BTreeSet<Stage>> {
    if numbers.is_empty() {
        return Ok(ALL_STAGES.into());
    }
    let mut stages = BTreeSet::new();
    for &number in numbers {
        let stage = ALL_STAGES
            .into_iter()
            .find(|stage| i32::from(*stage) == number);
        stages.insert(stage.ok_or_else(|| Error::field("stages", "one is not a stage"))?);
    }
    if stages.contains(&Stage::Silver) {
        stages.insert(Stage::Gate);
    }
    Ok(stages)
}
