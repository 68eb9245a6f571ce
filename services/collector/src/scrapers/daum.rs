//! Daum's home page, whose script holds its slots as JSON.

use seongbun_proto::collector::v1::Keyword;
use seongbun_runtime::{Kind::Invalid, Result};
use serde_json::{Deserializer, Value};

use super::{Options, Parsed, Scraper, rank, text};

const MARKER: &str = "REALTIME_TREND_TOP";
/// Reading JSON from each `{` in turn could take quadratic time, so it stops after this many times
/// the page.
const PASSES: usize = 16;

pub struct Kind;

impl Scraper for Kind {
    fn registered(&self) -> &'static [(&'static str, &'static str)] {
        &[("daum", "https://m.daum.net/")]
    }

    /// The script around the JSON changes, so this reads every JSON object that the page has.
    fn parse(&self, page: &str, _: &Options) -> Result<Parsed> {
        let mut from = 0;
let mut budget = page.len() * PASSES;
        while budget > 0 && let Some(start) = page[from..].find('{').map(|start| from + start) {
            let mut rest = &page.as_bytes()[start..];
            let value = Deserializer::from_reader(&mut rest).into_iter::<Value>().next().and_then(Result::ok);
            let read = page.len() - start - rest.len();
            if let Some(data) = value.as_ref().and_then(slot) {
                let keyword = |entry: &Value| Keyword {
                    keyword: text(&entry["keyword"]),
                    // `rank` also counts entries that are not shown.
                    rank: rank(&text(&entry["displayRank"])),
                    status: text(&entry["status"]),
                };
                let keywords = data["keywords"].as_array().into_iter().flatten().map(keyword).collect();
                return Ok(Parsed { updated_at: text(&data["updatedAt"]), keywords });
            }
            from = start + if value.is_some() { read } else { 1 };
budget = budget.saturating_sub(read);
        }
        Err(Invalid.error(format!("the page has no {MARKER} slot with keywords")))
    }
}

/// The marker also stands in the entries, and a slot may be empty.
fn slot(value: &Value) -> Option<&Value> {
    let data = &value["contents"]["data"];
    match value {
        _ if value["uiType"] == MARKER && data["keywords"].get(0).is_some() => Some(data),
        Value::Object(fields) => fields.values().find_map(slot),
        Value::Array(items) => items.iter().find_map(slot),
        _ => None,
    }
}
