//! What every service needs and none owns: settings, errors, telemetry, tower layers, serving.

pub mod access;
mod channel;
mod env;
mod error;
mod ids;
mod layers;
mod metrics;
mod serve;
pub mod settings;
pub mod telemetry;

pub use channel::Channel;
pub use env::{Clock, Env, Interceptor, Moment, Target, blocking};
pub use error::{Context, Error, Kind, Result, Rpc};
pub use ids::{BatchDate, Epoch, ReferenceVersion, RunId, Stamp};
pub use metrics::Metrics;
pub use serve::{Server, main};
pub use settings::Settings;

/// The largest message that a service accepts, which bounds the files that users send.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// The largest reply that a client accepts.
pub const MAX_REPLY_BYTES: usize = 1 << 30;

/// Counts cross the wire as 32 bits, which JSON prints as numbers.
pub fn count(value: impl TryInto<u32>) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}

/// A share, to the four decimals that metrics have. 0 of 0 is 0.
pub fn rate(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { (part / whole * 1e4).round() / 1e4 }
}

/// `1,234`.
pub fn thousands(value: impl Into<f64>) -> String {
    let digits = format!("{:.0}", value.into());
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// The first few items of a list that may be long, for a message.
pub fn some_of<T: AsRef<str>>(items: &[T], limit: usize) -> String {
    let shown = items.iter().take(limit).map(AsRef::as_ref).collect::<Vec<_>>().join("; ");
    match items.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}
