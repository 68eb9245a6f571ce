//! What a request may ask for.

use seongbun_runtime::{Error, Result};

const MAX_TEXT_BYTES: usize = 4096;
const DEFAULT_PAGE: u32 = 50;
pub const LONGEST_PAGE: u32 = 2000;
/// For answers that are made in memory.
pub const MOST_ROWS: u32 = 100_000;

pub fn bounded(field: &'static str, asked: Option<u32>, default: u32, most: u32) -> Result<u32> {
    Some(asked.unwrap_or(default))
        .filter(|value| (1..=most).contains(value))
        .ok_or_else(|| Error::field(field, format!("expected 1 to {most}")))
}

pub fn limit(asked: Option<u32>, default: u32, most: u32) -> Result<usize> {
    Ok(bounded("limit", asked, default, most)? as usize)
}

pub fn page_size(asked: Option<u32>) -> Result<u32> {
    bounded("limit", asked, DEFAULT_PAGE, LONGEST_PAGE)
}

pub fn required<'a>(field: &'static str, text: &'a str) -> Result<&'a str> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Error::field(field, "it is required"))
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

/// It may also be empty.
pub fn one_of<'a>(field: &'static str, text: &'a str, choices: &[&str]) -> Result<&'a str> {
    if text.is_empty() || choices.contains(&text) {
        return Ok(text);
    }
    Err(Error::field(
        field,
        format!("expected {}", choices.join(" or ")),
    ))
}
