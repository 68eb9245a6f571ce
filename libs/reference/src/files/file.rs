//! A file that a user hands in, and what can be wrong with it.

use std::borrow::Cow;
use std::fmt::Display;

#[derive(Clone, Copy)]
pub struct UserFile<'a> {
    /// Without its folder.
    pub name: &'a str,
    pub content: &'a [u8],
    /// Empty for UTF-8.
    pub encoding: &'a str,
}

/// Says what to mend in the file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}

impl UserFile<'_> {
    pub(crate) fn text(&self) -> Result<Cow<'_, str>, FileError> {
        seongbun_sheet::decode(self.content, self.encoding).map_err(FileError::new)
    }
}
