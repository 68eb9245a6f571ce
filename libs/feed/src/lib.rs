//! Feeds as their TOML files declare them. `docs/feeds.md` describes the format.

mod column;
mod definition;
mod generate;
mod period;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::Field;
use chrono_tz::Tz;
pub use column::{Column, Type, Value};
pub use period::{Pattern, Period};
use seongbun_lake::schema::Column as _;
use seongbun_lake::tables::{INGEST_LOG, Ingested, Text};
use seongbun_lake::{Filter, Lake, Micros, Table, TableDef};
use seongbun_runtime::{Context, Kind, Result};
use serde::Deserialize;

const NAMESPACE: &str = "feeds_db";
const BUILT_IN: [(&str, &str); 1] = [("marine", include_str!("../../../data/feeds/marine.toml"))];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feed {
    #[serde(skip)]
    pub name: String,
    pub file: Pattern,
    #[serde(deserialize_with = "definition::time_zone")]
    pub time_zone: Tz,
    #[serde(default)]
    pub encoding: String,
    table: String,
    #[serde(default)]
    pub key: Vec<String>,
    /// Its values must lie in the period that the file's name gives.
    pub time_column: Option<String>,
    pub columns: Vec<Column>,
    pub rollup: Option<Rollup>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rollup {
    table: String,
    pub file: Pattern,
    pub sql: String,
}

impl Feed {
    /// Every definition by name, with the fault of each that has one. A file takes the place of a built-in feed.
    pub async fn all(lake: &Lake) -> Result<BTreeMap<String, Result<Self>>> {
        let folder = &lake.env().settings.feeds;
        let mut feeds = BTreeMap::from(
            BUILT_IN.map(|(name, text)| (name.to_owned(), Self::parse(name, text.as_bytes()))),
        );
        for file in lake.store().list(folder).await? {
            if let Some(name) = file
                .key
                .strip_suffix(".toml")
                .filter(|name| !name.contains('/') && !name.starts_with('.'))
            {
                let location = format!("{folder}/{}", file.key);
                let feed = Self::parse(name, &lake.store().get(&location).await?);
                feeds.insert(name.to_lowercase(), feed.or_kind(Kind::Invalid, location));
            }
        }
        definition::refuse_shared_tables(&mut feeds);
        Ok(feeds)
    }

    /// The feeds whose definitions have no fault.
    pub async fn usable(lake: &Lake) -> Result<Vec<Self>> {
        Ok(Self::all(lake).await?.into_values().flatten().collect())
    }

    pub async fn named(lake: &Lake, name: &str) -> Result<Self> {
        let mut feeds = Self::all(lake).await?;
        let folder = &lake.env().settings.feeds;
        feeds.remove(&name.to_lowercase()).unwrap_or_else(|| {
            let known = feeds.into_keys().collect::<Vec<_>>().join(", ");
            Err(Kind::NotFound.error(format!(
                "there is no feed {name:?} in {folder}. The feeds are: {known}"
            )))
        })
    }

    /// The declared columns, then the day, the batch and the hash of the batch's content.
    pub fn raw_table(&self) -> &'static TableDef {
        let declared = self
            .columns
            .iter()
            .map(|column| Arc::new(Field::new(&column.name, column.kind.data_type(), true)));
        let added = [
            Micros::field("batch_date"),
            String::field("batch_id"),
            String::field("content_hash"),
        ];
        TableDef::declared(NAMESPACE, &self.table, declared.chain(added).collect())
    }

    /// The day, the columns that the rollup's query gives, and what it was made from. Readers need name none.
    pub fn rollup_table(&self, columns: &[(String, Type)]) -> Option<&'static TableDef> {
        let given = columns
            .iter()
            .map(|(name, kind)| Arc::new(Field::new(name, kind.data_type(), true)));
        let all = [Micros::field("batch_date")]
            .into_iter()
            .chain(given)
            .chain((!columns.is_empty()).then(|| Text::field("input_hash")));
        Some(TableDef::declared(
            NAMESPACE,
            &self.rollup.as_ref()?.table,
            all.collect(),
        ))
    }

    /// What `ingest_log` has of this feed.
    pub async fn logged(&self, lake: &Lake) -> Result<BTreeMap<Period, Ingested>> {
        let rows = lake
            .rows_where::<Ingested>(
                &INGEST_LOG,
                Filter::default().equal("table_name", &self.table),
            )
            .await?;
        Ok(rows
            .into_iter()
            .filter_map(|row| Some((Period::parse(&row.batch_id)?, row)))
            .collect())
    }
}

/// Whether a raw table has the rows that a row of `ingest_log` vouches for.
/// A replacement that crashed between its two commits leaves a log without its rows.
pub async fn is_whole(raw: Option<&Table>, period: Period, logged: &Ingested) -> Result<bool> {
    let Some(raw) = raw else { return Ok(false) };
    let rows = Filter::on(period.date)
        .equal("batch_id", &logged.batch_id)
        .equal("content_hash", &logged.content_hash);
    Ok(raw.scan().only(rows).count().await?.cast_signed() == logged.expected_record_count)
}
