//! What every command is given, and how it ends.

use crate::host::Host;
use crate::output::Output;

/// What every command is given.
pub struct App {
    pub host: Host,
    pub out: Output,
}

/// How a command ends. Usage errors exit with 2.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Blocked = 99,
}
