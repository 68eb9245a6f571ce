//! What is read, and its limit.

/// The longest label, title or brand that is read.
pub const MAX_LABEL_BYTES: usize = 256 * 1024;

/// A label, and the listing that helps to choose among its formulas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label<'a> {
    pub text: &'a str,
    pub title: &'a str,
    pub brand: &'a str,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {field} has {bytes} bytes, and the limit is {MAX_LABEL_BYTES}")]
pub struct TooLong {
    field: &'static str,
    bytes: usize,
}

impl Label<'_> {
    pub(crate) fn check_length(&self) -> Result<(), TooLong> {
        for (field, value) in [
            ("label", self.text),
            ("title", self.title),
            ("brand", self.brand),
        ] {
            if value.len() > MAX_LABEL_BYTES {
                return Err(TooLong {
                    field,
                    bytes: value.len(),
                });
            }
        }
        Ok(())
    }
}
