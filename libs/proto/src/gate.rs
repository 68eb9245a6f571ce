//! What the gate's decision means, for all who read one.

use crate::generated::ingest_gate::v1::{Category, Decision, Verdict};

/// `Decision.status`, and the metric `gate_status`. Dashboards rely on the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateStatus {
    Passed = 0,
    Warned = 1,
    Blocked = 2,
    /// The checks were skipped, and would have chosen other input.
    Overridden = 3,
}

impl GateStatus {
    pub fn from_number(number: u32) -> Option<Self> {
        [Self::Passed, Self::Warned, Self::Blocked, Self::Overridden]
            .into_iter()
            .find(|status| status.number() == number)
    }

    pub fn number(self) -> u32 {
        self as u32
    }
}

impl Category {
    pub fn has_input(&self) -> bool {
        !matches!(self.verdict(), Verdict::Unresolved | Verdict::LeftOut)
    }

    /// By their names in staging.
    pub fn staged_files(&self) -> &[String] {
        match self.staged_pieces.as_slice() {
            [] => std::slice::from_ref(&self.staged),
            pieces => pieces,
        }
    }
}

impl Decision {
    /// A status that this release does not know counts as blocked.
    pub fn gate_status(&self) -> GateStatus {
        GateStatus::from_number(self.status).unwrap_or(GateStatus::Blocked)
    }

    /// The categories for which a run was chosen.
    pub fn chosen(&self) -> impl Iterator<Item = &Category> {
        self.categories
            .iter()
            .filter(|category| category.has_input())
    }

    /// The chosen runs' files, by their names in staging.
    pub fn staged_files(&self) -> Vec<String> {
        self.chosen()
            .flat_map(Category::staged_files)
            .cloned()
            .collect()
    }

    pub fn staged_rows(&self) -> u32 {
        self.chosen().map(|category| category.rows).sum()
    }
}
