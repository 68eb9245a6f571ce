//! What the three gRPC services and the HTTP routes share.

use std::sync::Arc;

use seongbun_answers::Refusal;
use seongbun_runtime::{Error, Kind, Result};
use tokio::sync::Mutex;

use crate::cache::ReferenceCache;

pub const MAX_BATCH_LABELS: usize = 10_000;

#[derive(Clone)]
pub struct Service {
    pub cache: Arc<ReferenceCache>,
    /// Held while the catalogue is checked, which takes much memory.
    pub catalogue_turn: Arc<Mutex<()>>,
}

impl Service {
    pub fn new(cache: Arc<ReferenceCache>) -> Self {
        Self {
            cache,
            catalogue_turn: Arc::default(),
        }
    }
}

pub fn check_batch_size(labels: usize) -> Result<()> {
    if labels > MAX_BATCH_LABELS {
        return Err(
            Kind::TooLarge.error(format!("send at most {MAX_BATCH_LABELS} labels at a time"))
        );
    }
    Ok(())
}

pub fn refused(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Field(field, problem) => Error::field(field, problem),
        Refusal::TooLong(error) => Kind::TooLarge.error(error),
        Refusal::Reference(problem) => Kind::Refused.error(problem),
    }
}
