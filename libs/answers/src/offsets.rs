//! The matcher counts bytes, and callers count code points.

use seongbun_label::{self as label, Reading, Span};
use seongbun_proto::normalizer::v1::Doubt;

use crate::to_proto;

/// Code points are counted ahead for blocks of this many bytes.
const BLOCK: usize = 32;

/// A label, and where its code points start.
pub struct Text<'a> {
    text: &'a str,
    /// For each block, how many code points start before it.
    before_blocks: Vec<u32>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut before_blocks = Vec::with_capacity(text.len() / BLOCK + 1);
        let mut count = 0;
        before_blocks.push(count);
        for block in text.as_bytes().as_chunks::<BLOCK>().0 {
            count += code_points(block);
            before_blocks.push(count);
        }
        Self {
            text,
            before_blocks,
        }
    }

    pub fn cut(&self, span: &Span) -> (String, u32, u32) {
        (
            self.text[span.clone()].to_owned(),
            self.offset(span.start),
            self.offset(span.end),
        )
    }

    fn offset(&self, byte: usize) -> u32 {
        let block = byte / BLOCK;
        self.before_blocks[block] + code_points(&self.text.as_bytes()[block * BLOCK..byte])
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

/// How many start in these bytes of UTF-8.
fn code_points(bytes: &[u8]) -> u32 {
    let is_first = |byte: &u8| byte & 0b1100_0000 != 0b1000_0000;
    bytes.iter().map(|byte| u32::from(is_first(byte))).sum()
}
