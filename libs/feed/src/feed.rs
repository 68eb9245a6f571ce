//! A feed, and its tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::Field;
use chrono_tz::Tz;
use seongbun_lake::schema::{Column as _, Columns};
use seongbun_lake::{Filter, Lake, Micros, Table, TableDef};
use seongbun_runtime::Result;
use seongbun_tables::{INGEST_LOG, Ingested, Text};
use serde::Deserialize;

use crate::column::{Column, Type};
use crate::period::{Pattern, Period};

const NAMESPACE: &str = "feeds_db";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feed {
    #[serde(skip)]
    pub name: String,
    pub file: Pattern,
    #[serde(deserialize_with = "crate::time_zone::deserialize")]
    pub time_zone: Tz,
    #[serde(default)]
    pub encoding: String,
    pub(crate) table: String,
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
    pub(crate) table: String,
    pub file: Pattern,
    pub sql: String,
}

impl Feed {
    /// The declared columns, then the day, the batch and the hash of the batch's content.
    pub fn raw_table(&self) -> TableDef {
        let declared = self
            .columns
            .iter()
            .map(|column| Arc::new(Field::new(&column.name, column.kind.data_type(), true)));
        let added = [
            Micros::field("batch_date"),
            String::field("batch_id"),
            String::field("content_hash"),
        ];
        by_day(&self.table, declared.chain(added).collect())
    }

    /// The day, the columns that the rollup's query gives, and what it was made from.
    /// Readers need name none.
    pub fn rollup_table(&self, columns: &[(String, Type)]) -> Option<TableDef> {
        let given = columns
            .iter()
            .map(|(name, kind)| Arc::new(Field::new(name, kind.data_type(), true)));
        let all = [Micros::field("batch_date")]
            .into_iter()
            .chain(given)
            .chain((!columns.is_empty()).then(|| Text::field("input_hash")));
        Some(by_day(&self.rollup.as_ref()?.table, all.collect()))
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

fn by_day(name: &str, columns: Columns) -> TableDef {
    TableDef::new(NAMESPACE, name, columns).partitioned_by_day("batch_date")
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
