//! Reads a feed's TOML file, and refuses one that could not work.

use std::collections::BTreeMap;

use itertools::Itertools;
use seongbun_lake::lease::LEASES;
use seongbun_runtime::{Kind, Result};
use seongbun_tables as tables;

use crate::{Feed, Type};

const ADDED_COLUMNS: [&str; 3] = ["batch_date", "batch_id", "content_hash"];

fn is_name(text: &str) -> bool {
    let plain =
        |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_';
    (1..=100).contains(&text.len()) && text.chars().all(plain)
}

impl Feed {
    pub fn parse(name: &str, content: &[u8]) -> Result<Self> {
        let feed = Self {
            name: name.to_lowercase(),
            ..toml::from_str(&seongbun_sheet::decode(content, "")?)?
        };
        seongbun_sheet::named_encoding(&feed.encoding)?;
        feed.fault()
            .map_or(Ok(feed), |fault| Err(Kind::Invalid.error(fault)))
    }

    fn tables(&self) -> impl Iterator<Item = &String> {
        [&self.table]
            .into_iter()
            .chain(self.rollup.iter().map(|rollup| &rollup.table))
    }

    fn fault(&self) -> Option<String> {
        let column = |name: &String| self.columns.iter().find(|column| column.name == *name);
        let names = self.columns.iter().map(|column| column.name.as_str());
        if !is_name(&self.name.replace('-', "_")) {
            return Some(
                "a feed's name, which is that of its file, takes a-z, 0-9, - and _".into(),
            );
        }
        if let Some(name) = self.tables().find(|name| !is_name(name)) {
            return Some(format!("the table {name:?} needs a name of a-z, 0-9 and _"));
        }
        if self.columns.is_empty()
            || names
                .clone()
                .any(|name| seongbun_sheet::plain(name).is_empty())
        {
            return Some("it needs columns, each with a name".into());
        }
        if let Some(name) = ADDED_COLUMNS
            .into_iter()
            .chain(names)
            .duplicates_by(|name| seongbun_sheet::plain(name))
            .next()
        {
            return Some(format!(
                "two columns are named {name}. These are added to every feed: {}",
                ADDED_COLUMNS.join(", ")
            ));
        }
        if let Some(name) = self
            .key
            .iter()
            .chain(&self.time_column)
            .find(|name| column(name).is_none_or(|column| column.optional))
        {
            return Some(format!(
                "{name} is in key or time_column, so it must be a column, and not an optional one"
            ));
        }
        if self
            .time_column
            .iter()
            .filter_map(column)
            .any(|column| !matches!(column.kind, Type::Timestamp | Type::Date))
        {
            return Some("time_column must be a timestamp or a date".into());
        }
        if self
            .rollup
            .as_ref()
            .is_some_and(|rollup| rollup.file.is_hourly())
        {
            return Some("a rollup is of a day, so its file takes no %H".into());
        }
        self.columns
            .iter()
            .find_map(|column| Some(format!("the column {}: {}", column.name, column.fault()?)))
    }
}

/// `ingest_log` and `seongbun sql` know a table by its bare name.
pub fn refuse_shared_tables(feeds: &mut BTreeMap<String, Result<Feed>>) {
    let ours = tables::all()
        .into_iter()
        .chain([&*LEASES])
        .map(|def| def.name.to_owned());
    let shared: Vec<_> = feeds
        .values()
        .flatten()
        .flat_map(Feed::tables)
        .cloned()
        .chain(ours)
        .duplicates()
        .collect();
    for (name, entry) in feeds {
        let taken = entry
            .iter()
            .flat_map(Feed::tables)
            .find(|table| shared.contains(table))
            .cloned();
        if let Some(table) = taken {
            *entry = Err(Kind::Invalid.error(format!(
                "the feed {name}: another table is named {table} too"
            )));
        }
    }
}
