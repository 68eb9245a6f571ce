//! Data files, the changes that add and remove them, and the loop that commits those.

mod change;
mod commit;
mod copy;
mod description;
mod handover;
mod old_metadata;
mod overwrite;
mod summary;
mod writer;

pub use change::Change;
pub(crate) use commit::Committer;
pub(crate) use description::describe_again;
pub use handover::Handover;
pub use overwrite::Remove;
pub use writer::Writer;
