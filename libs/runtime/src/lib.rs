//! What every service needs and none owns: settings, errors, telemetry, tower layers, serving.

pub mod access;
pub mod api;
mod channel;
mod env;
mod error;
mod fingerprint;
mod ids;
mod layers;
mod metrics;
mod serve;
pub mod settings;
pub mod telemetry;

pub use channel::{Channel, retried};
pub use env::{Clock, Env, Interceptor, Moment, Target, blocking, runtime};
pub use error::{Conflict, Context, Error, Kind, Result, Rpc};
pub use fingerprint::Fingerprint;
pub use ids::{BatchDate, Epoch, Mode, ReferenceVersion, RunId, Stamp, first_instant};
pub use metrics::Metrics;
pub use serve::{Server, main};
pub use settings::Settings;

/// For every binary. Most of the work is small strings that one thread makes and another frees.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The largest message that a service accepts, which bounds the files that users send.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// The largest reply that a client accepts.
pub const MAX_REPLY_BYTES: usize = 1 << 30;

/// The files of a dictionary folder.
pub const DICTIONARY_FILES: [&str; 6] = [
    "typo_map.json",
    "typo_map_regex.json",
    "product_name_norm_map.json",
    "garbage_keywords.json",
    "custom_ingredient_dict.json",
    "brand_aliases.json",
];

/// Counts cross the wire as 32 bits, which JSON prints as numbers.
pub fn count(value: impl TryInto<u32>) -> u32 {
    value.try_into().unwrap_or(u32::MAX)
}

/// A share, to the four decimals that metrics have. 0 of 0 is 0.
pub fn rate(part: f64, whole: f64) -> f64 {
    if whole == 0.0 {
        0.0
    } else {
        (part / whole * 1e4).round() / 1e4
    }
}

/// `1,234`.
pub fn thousands(value: impl Into<f64>) -> String {
    let digits = format!("{:.0}", value.into());
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    groups.join(",")
}

/// A metric's value for a person: `41.9%` for a rate, and else `1,234`.
pub fn metric_text(name: &str, value: f64) -> String {
    if name.ends_with("_rate") {
        format!("{:.1}%", value * 100.0)
    } else {
        thousands(value)
    }
}

/// The first few items of a list that may be long, for a message.
pub fn some_of<T: AsRef<str>>(items: &[T], limit: usize) -> String {
    let shown = items
        .iter()
        .take(limit)
        .map(AsRef::as_ref)
        .collect::<Vec<_>>()
        .join("; ");
    match items.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}

/// 128 bits of BLAKE3, in hex.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    blake3::hash(content.as_ref()).to_hex()[..32].to_owned()
}

/// 0 for no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let middle = |place: usize| values.get(place / 2).copied().unwrap_or(0.0);
    f64::midpoint(middle(values.len().saturating_sub(1)), middle(values.len()))
}

/// How many CPU-bound tasks are worth running at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
