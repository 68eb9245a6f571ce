//! Any HTML page, by CSS selectors: `items` finds the entries, and the others look inside each.

use std::collections::HashMap;

use scraper::{ElementRef, Html, Selector};
use seongbun_proto::collector::v1::Keyword;
use seongbun_runtime::Kind::{Invalid, TooLarge};
use seongbun_runtime::Result;

use super::{Options, Parsed, Scraper, rank};

/// Parsing takes time in proportion to the page's size times its depth.
const MAX_DEPTH: usize = 1000;
/// Tags that need no end tag.
const UNCLOSED: &str = "area base br col dd dt embed hr img input li link meta option p param source td th tr track wbr";

pub struct Kind;

fn selector(text: &str) -> Result<Selector> {
    Selector::parse(text).map_err(|_| Invalid.error(format!("{text:?} is not a CSS selector")))
}

impl Scraper for Kind {
    fn options(&self) -> &'static [&'static str] {
        &["items", "keyword", "rank", "status"]
    }

    fn check(&self, value: &str) -> Result<()> {
        selector(value).map(drop)
    }

    fn parse(&self, page: &str, options: &Options) -> Result<Parsed> {
        if is_too_deep(page) {
            return Err(TooLarge.error(format!("the page nests its tags over {MAX_DEPTH} deep")));
        }
        let option = |name: &str| options.get(name).map(|text| selector(text)).transpose();
        let word = option("keyword")?;
let number = option("rank")?;
let status = option("status")?;
        let keyword = |item: ElementRef<'_>| {
            let inside = |selector: &Option<Selector>| Some(item.select(selector.as_ref()?).next()?.text().collect::<String>());
            Keyword {
                keyword: if word.is_some() { inside(&word).unwrap_or_default() } else { item.text().collect() },
                rank: rank(&inside(&number).unwrap_or_default()),
                status: inside(&status).unwrap_or_default(),
            }
        };
        let keywords = Html::parse_document(page).select(&selector(&options["items"])?).map(keyword).collect();
        Ok(Parsed { keywords, ..Parsed::default() })
    }
}

/// Counts the tags of each name that are open, which needs no tree.
fn is_too_deep(page: &str) -> bool {
    let mut open: HashMap<String, usize> = HashMap::new();
    page.split('<').skip(1).any(|tag| {
        let (closes, rest) = tag.strip_prefix('/').map_or((false, tag), |rest| (true, rest));
        let name = rest.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default().to_lowercase();
        let ends_itself = rest.split('>').next().is_some_and(|inside| inside.ends_with('/'));
        if name.is_empty() || ends_itself || !rest.contains('>') || UNCLOSED.split(' ').any(|unclosed| unclosed == name) {
            return false;
        }
        let count = open.entry(name).or_default();
        *count = if closes { count.saturating_sub(1) } else { *count + 1 };
        *count > MAX_DEPTH
    })
}
