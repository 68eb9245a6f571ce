//! The first pass over a feed's file, which writes nothing: its types, keys, count and hash.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use itertools::Itertools;
use seongbun_feed::Value;
use seongbun_runtime::{Kind, Result};

use super::receive::Received;
use super::rows::Rows;

/// The same rows give the same content, in any order and however they were saved.
pub struct Content {
    pub rows: i64,
    pub hash: String,
}

pub fn check(file: &Received) -> Result<Content> {
    let feed = &file.feed;
    let key: Vec<_> = feed
        .columns
        .iter()
        .positions(|column| feed.key.contains(&column.name))
        .collect();
    let by_name: Vec<_> = (0..feed.columns.len())
        .sorted_by_key(|place| &feed.columns[*place].name)
        .collect();
    let mut rows = Rows::open(file)?;
    let mut bytes = Vec::new();
    let mut keys = Vec::new();
    let mut count = 0;
    let mut sum = 0u128;
    while let Some(values) = rows.next()? {
        let hash = blake3::hash(encode(values, &by_name, &mut bytes));
        sum = sum.wrapping_add(u128::from_le_bytes(hash.as_bytes()[..16].try_into()?));
        keys.extend((!key.is_empty()).then(|| short_hash(encode(values, &key, &mut bytes))));
        count += 1;
    }
    if count == 0 {
        return Err(Kind::Invalid.error("it has a header and no rows"));
    }
    keys.sort_unstable();
    let suspects: HashSet<_> = keys
        .into_iter()
        .tuple_windows()
        .filter(|(a, b)| a == b)
        .map(|(a, _)| a)
        .take(1000)
        .collect();
    if !suspects.is_empty() {
        refuse_repeated_key(file, &key, &suspects)?;
    }
    Ok(Content {
        rows: count,
        hash: format!("{sum:032x}"),
    })
}

/// Only the keys' hashes were kept, so this finds whether two are really equal, and where.
fn refuse_repeated_key(file: &Received, key: &[usize], suspects: &HashSet<u64>) -> Result<()> {
    let mut rows = Rows::open(file)?;
    let mut bytes = Vec::new();
    let mut seen = HashMap::new();
    while let Some(values) = rows.next()? {
        if suspects.contains(&short_hash(encode(values, key, &mut bytes)))
            && let Some(first) = seen.insert(bytes.clone(), rows.records.offset())
        {
            let line = rows.records.line()?;
            let first = rows.records.line_at(first)?;
            return Err(Kind::Invalid.error(format!(
                "line {line} has the same {} as line {first}",
                file.feed.key.join(" and ")
            )));
        }
    }
    Ok(())
}

fn short_hash(bytes: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(bytes)
}

/// Hashes of these bytes are stored in `ingest_log`, so the encoding must stay as it is.
fn encode<'a>(values: &[Value], places: &[usize], bytes: &'a mut Vec<u8>) -> &'a [u8] {
    bytes.clear();
    for place in places {
        let (tag, word, text) = match &values[*place] {
            Value::Null => (0, 0, ""),
            Value::Text(text) => (1, text.len() as u64, text.as_str()),
            Value::Whole(whole) => (2, whole.cast_unsigned(), ""),
            Value::Number(number) => (3, number.to_bits(), ""),
        };
        bytes.push(tag);
        bytes.extend_from_slice(&word.to_le_bytes());
        bytes.extend_from_slice(text.as_bytes());
    }
    bytes
}
