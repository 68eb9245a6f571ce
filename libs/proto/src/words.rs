//! Values as a person reads them.

use crate::generated::{coordinator, graph_sync, ingest_gate, normalizer};

macro_rules! words {
    ($($enum:ty),*) => {$(
        impl $enum {
            /// The value for a person: `nothing to do` for `OUTCOME_NOTHING_TO_DO`.
            pub fn word(self) -> String {
                self.as_str_name().split('_').skip(1).collect::<Vec<_>>().join(" ").to_lowercase()
            }
        }
    )*};
}

words!(
    coordinator::v1::Stage,
    coordinator::v1::Outcome,
    graph_sync::v1::Method,
    ingest_gate::v1::Verdict,
    normalizer::v1::Bound,
    normalizer::v1::Cause,
    normalizer::v1::Join,
    normalizer::v1::Kind,
    normalizer::v1::Match,
    normalizer::v1::Presence,
    normalizer::v1::Reason,
    normalizer::v1::Structure
);

impl normalizer::v1::Concentration {
    /// Its unit, and after that its bound, if it is one: `%`, or `% at most`.
    pub fn unit_with_bound(&self) -> String {
        match self.bound() {
            normalizer::v1::Bound::Unspecified => self.unit.clone(),
            bound => format!("{} {}", self.unit, bound.word()),
        }
    }
}
