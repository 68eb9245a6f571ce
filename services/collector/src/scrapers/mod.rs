//! The kinds of source. A new kind is a file here and its name in the list below.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_proto::collector::v1::{Keyword, Source};
use seongbun_runtime::{Error, Kind, Result};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::stored::fitted;

macro_rules! kinds {
    ($($name:ident),*) => {
        $(mod $name;)*
        const KINDS: &[(&str, &dyn Scraper)] = &[$((stringify!($name), &$name::Kind)),*];
    };
}

kinds!(daum, feed, html, json);

const MAX_KEYWORDS: usize = 1000;
const MAX_MINUTES: u32 = 366 * 24 * 60;

pub type Options = BTreeMap<String, String>;

pub trait Scraper: Sync {
    /// The options that it takes. The first is required.
    fn options(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether an option's value can be used.
    fn check(&self, _value: &str) -> Result<()> {
        Ok(())
    }

    /// Sources that every deployment starts with, inactive: their names and URLs.
    fn registered(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn parse(&self, page: &str, options: &Options) -> Result<Parsed>;
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub updated_at: String,
    /// A rank of 0 stands for the keyword's place in the list.
    pub keywords: Vec<Keyword>,
}

fn scraper(kind: &str) -> Result<&'static dyn Scraper> {
    let found = KINDS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(kind))
        .map(|(_, scraper)| *scraper);
    found.ok_or_else(|| {
        Error::field(
            "kind",
            format!(
                "expected one of {}, not {kind:?}",
                KINDS.iter().map(|(name, _)| name).join(", ")
            ),
        )
    })
}

pub fn registered() -> impl Iterator<Item = Source> {
    KINDS.iter().flat_map(|(kind, scraper)| {
        let source = |(name, url): &(&str, &str)| Source {
            name: name.to_string(),
            kind: kind.to_string(),
            url: url.to_string(),
            collect_interval_minutes: 60,
            ..Source::default()
        };
        scraper.registered().iter().map(source)
    })
}

/// Refuses a source that could never be collected.
pub fn check(source: &Source) -> Result<()> {
    let plain = |letter: char| {
        letter.is_ascii_lowercase() || letter.is_ascii_digit() || "-_".contains(letter)
    };
    if !(1..=64).contains(&source.name.len()) || !source.name.chars().all(plain) {
        return Err(Error::field("name", "use up to 64 of a-z, 0-9, - and _"));
    }
    if source.url.len() > 2000
        || !url::Url::parse(&source.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
    {
        return Err(Error::field(
            "url",
            "give an http or https URL of up to 2,000 bytes",
        ));
    }
    if !(1..=MAX_MINUTES).contains(&source.collect_interval_minutes) {
        return Err(Error::field(
            "collect_interval_minutes",
            format!("expected 1 to {MAX_MINUTES}"),
        ));
    }
    let scraper = scraper(&source.kind)?;
    let kind = &source.kind;
    if serde_json::to_string(&source.options)?.len() > 4000 {
        return Err(Error::field("options", "as JSON they are over 4,000 bytes"));
    }
    if let Some(needed) = scraper
        .options()
        .first()
        .filter(|name| !source.options.contains_key(**name))
    {
        return Err(Error::field(
            "options",
            format!(
                "a source of kind {kind} needs {needed}. In SQL, options are a JSON object of texts"
            ),
        ));
    }
    for (name, value) in &source.options {
        if !scraper.options().contains(&name.as_str()) {
            return Err(Error::field(
                "options",
                format!(
                    "a source of kind {kind} takes [{}], not {name}",
                    scraper.options().join(", ")
                ),
            ));
        }
        if value.matches(['(', '[', '!']).count() > 32 {
            return Err(Error::field(
                "options",
                format!("{name} has over 32 brackets"),
            ));
        }
        scraper
            .check(value)
            .map_err(|error| Error::field("options", format!("{name}: {error}")))?;
    }
    Ok(())
}

/// A page's keywords, ranked, tidied and cut to fit their columns.
pub fn parse(source: &Source, page: &str) -> Result<Parsed> {
    check(source)?;
    let Parsed {
        updated_at,
        keywords,
    } = scraper(&source.kind)?.parse(page, &source.options)?;
    let tidy = |text: &str| {
        fitted(
            &text.split_whitespace().join(" ").nfc().collect::<String>(),
            255,
        )
    };
    let keywords = keywords.into_iter().map(|found| Keyword {
        keyword: tidy(&found.keyword),
        status: tidy(&found.status),
        ..found
    });
    let ranked = |(found, place): (Keyword, u32)| Keyword {
        rank: if (1..=1_000_000).contains(&found.rank) {
            found.rank
        } else {
            place
        },
        ..found
    };
    // A page often shows its list twice, as in a ticker and a panel.
    let keywords = keywords
        .filter(|found| !found.keyword.is_empty())
        .unique_by(|found| found.keyword.clone());
    let keywords: Vec<_> = keywords.zip(1..).map(ranked).collect();
    if keywords
        .iter()
        .any(|found| found.keyword.contains(char::REPLACEMENT_CHARACTER))
    {
        return Err(
            Kind::Invalid.error("the keywords are not in the charset that the page declares")
        );
    }
    match keywords.len() {
        0 => Err(Kind::Invalid.error("the page has no keywords")),
        1..=MAX_KEYWORDS => Ok(Parsed {
            updated_at: tidy(&updated_at),
            keywords,
        }),
        _ => Err(Kind::TooLarge.error(format!("the page has over {MAX_KEYWORDS} keywords"))),
    }
}

/// A JSON text or number as text. Anything else is empty.
fn text(value: &Value) -> String {
    value
        .as_str()
        .map(str::to_owned)
        .or_else(|| value.as_number().map(ToString::to_string))
        .unwrap_or_default()
}

/// The first number in a text such as `3위`, or 0.
fn rank(text: &str) -> u32 {
    text.split(|letter: char| !letter.is_ascii_digit())
        .find_map(|digits| digits.parse().ok())
        .unwrap_or(0)
}

#[cfg(test)]
mod tests;
