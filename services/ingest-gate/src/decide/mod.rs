//! The gate's decision: a pure function of the listing, the manifests and what reading has found.

mod gate;
mod status;
#[cfg(test)]
mod tests;
mod verify;

pub use gate::{Findings, Gate};
pub use status::LEFT_OUT;
pub use verify::check_run;
