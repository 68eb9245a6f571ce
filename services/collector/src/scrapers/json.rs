//! Any JSON, by JSONPath (RFC 9535): `items` finds the entries, and the others start from each.

use seongbun_proto::collector::v1::Keyword;
use seongbun_runtime::{Context, Result};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::{Options, Parsed, Scraper, rank, text};

pub struct Kind;

/// `word` is short for `$.word`.
fn path(text: &str) -> Result<JsonPath> {
    JsonPath::parse(&if text.starts_with('$') { text.into() } else { format!("$.{text}") }).context("it is not a JSONPath")
}

impl Scraper for Kind {
    fn options(&self) -> &'static [&'static str] {
        &["items", "keyword", "rank", "status"]
    }

    fn check(&self, value: &str) -> Result<()> {
        path(value).map(drop)
    }

    fn parse(&self, page: &str, options: &Options) -> Result<Parsed> {
        let root: Value = serde_json::from_str(page).context("the page is not JSON")?;
        let option = |name: &str| options.get(name).map(|text| path(text)).transpose();
        let word = option("keyword")?.unwrap_or(path("$")?);
let number = option("rank")?;
let status = option("status")?;
        let keyword = |item: &Value| {
            let inside = |path: Option<&JsonPath>| path.and_then(|path| path.query(item).first()).map(text).unwrap_or_default();
            Keyword { keyword: inside(Some(&word)), rank: rank(&inside(number.as_ref())), status: inside(status.as_ref()) }
        };
        // A path that ends at the list itself means its entries.
        let keywords = match path(&options["items"])?.query(&root).all().as_slice() {
            [Value::Array(items)] => items.iter().map(keyword).collect(),
            items => items.iter().copied().map(keyword).collect(),
        };
        Ok(Parsed { keywords, ..Parsed::default() })
    }
}
