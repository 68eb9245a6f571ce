//! The matcher counts bytes, and callers count code points.

use seongbun_label::{self as label, Reading, Span};
use seongbun_proto::normalizer::v1::Doubt;

use crate::to_proto;

/// A label, and where its code points start.
pub struct Text<'a> {
    text: &'a str,
    /// For each byte, how many code points start before it.
    offsets: Vec<u32>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut offsets = Vec::with_capacity(text.len() + 1);
        let mut count = 0;
        offsets.extend((0..text.len() + 1).map(|byte| {
            let before = count;
            count += u32::from(text.is_char_boundary(byte));
            before
        }));
        Self { text, offsets }
    }

    pub fn cut(&self, span: &Span) -> (String, u32, u32) {
        (
            self.text[span.clone()].to_owned(),
            self.offsets[span.start],
            self.offsets[span.end],
        )
    }

    pub fn doubts(&self, reading: &Reading) -> Vec<Doubt> {
        let doubt = |doubt: &label::Doubt| {
            let (text, start, end) = self.cut(&doubt.span.clone().unwrap_or_default());
            Doubt {
                cause: to_proto::cause(doubt.kind).into(),
                text,
                start,
                end,
            }
        };
        reading.doubts.iter().map(doubt).collect()
    }
}
