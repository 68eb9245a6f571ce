//! The code generated from `proto/`.

mod shared;

pub use shared::Shared;

/// Every package, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

macro_rules! packages {
    ($($name:ident),*) => {$(
        #[allow(clippy::all, reason = "generated")]
        pub mod $name {
            pub mod v1 {
                include!(concat!(env!("OUT_DIR"), "/seongbun.", stringify!($name), ".v1.rs"));
                include!(concat!(env!("OUT_DIR"), "/seongbun.", stringify!($name), ".v1.serde.rs"));
            }
        }
    )*};
}

packages!(
    collector,
    common,
    coordinator,
    dq_api,
    gold_builder,
    graph_sync,
    ingest_gate,
    normalizer,
    silver_writer
);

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
