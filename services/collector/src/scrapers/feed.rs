//! RSS and Atom, as Google Trends gives: each entry's title is a keyword.

use seongbun_proto::collector::v1::Keyword;
use seongbun_runtime::{Context, Result};

use super::{Options, Parsed, Scraper};

pub struct Kind;

impl Scraper for Kind {
    fn registered(&self) -> &'static [(&'static str, &'static str)] {
        &[("google_trends", "https://trends.google.com/trending/rss?geo=KR")]
    }

    fn parse(&self, page: &str, _: &Options) -> Result<Parsed> {
        // The text is decoded already, so the parser must not see the encoding that it once had.
        let page = page.trim_start();
        let page = page.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")).map_or(page, |(_, rest)| rest.trim_start());
        let feed = feed_rs::parser::parse(page.as_bytes()).context("the page is neither RSS nor Atom")?;
        let titles = feed.entries.into_iter().filter_map(|entry| entry.title);
        let keywords = titles.map(|title| Keyword { keyword: title.content, ..Keyword::default() }).collect();
        Ok(Parsed { updated_at: feed.updated.map(crate::stored::stamp).unwrap_or_default(), keywords })
    }
}
