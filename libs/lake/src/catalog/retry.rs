//! Tries a read of the catalog again, when the server is away for a moment.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use seongbun_runtime::{Error, Kind, Result};

const WHEN_AWAY: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_jitter()
    .with_max_times(4);

pub async fn reading<T, F: Future<Output = Result<T>>>(read: impl FnMut() -> F) -> Result<T> {
    read.retry(WHEN_AWAY)
        .when(|error: &Error| matches!(error.kind, Kind::Unavailable | Kind::Overloaded))
        .await
}
