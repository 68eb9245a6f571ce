//! Why a request gets no answer.

use seongbun_label::TooLong;

/// Each may need suggestions, which cost far more than matching.
pub const MAX_TYPED_NAMES: usize = 1000;
pub const MAX_NAME_BYTES: usize = 8192;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}: {1}")]
    Field(&'static str, String),
    #[error(transparent)]
    TooLong(#[from] TooLong),
    /// The reference data lacks something, or is broken.
    #[error("{0}")]
    Reference(String),
}
