//! What a question may ask for.

use seongbun_runtime::{Error, Result};

const MAX_TEXT_BYTES: usize = 4096;
pub const MOST_ROWS: u32 = 100_000;

pub fn limit(asked: Option<u32>, default: u32, most: u32) -> Result<usize> {
    let limit = asked.unwrap_or(default);
    if !(1..=most).contains(&limit) {
        return Err(Error::field("limit", format!("expected 1 to {most}")));
    }
    Ok(limit as usize)
}

pub fn short<'a>(field: &'static str, text: &'a str) -> Result<&'a str> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::field(
            field,
            format!("it is over {MAX_TEXT_BYTES} bytes"),
        ));
    }
    Ok(text.trim())
}
