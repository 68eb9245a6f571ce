//! `ingest_log`, and the guard that compares input with what was published before.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use seongbun_lake::{Change, Lake, Micros, Remove};
use seongbun_proto::ingest_gate::v1::{Category, Decision};
use seongbun_runtime::{BatchDate, Mode, Result};
use seongbun_tables::{INGEST_LOG, Ingested};

use crate::keys::key_of;
use crate::manifest::Listed;
use crate::staging::hash_of_parts;

pub const SUCCESS: &str = "SUCCESS";

/// The newest row for each table name and batch id.
pub struct Log(BTreeMap<(String, String), Ingested>);

impl Log {
    pub async fn load(lake: &Lake) -> Result<Self> {
        let rows = lake.rows::<Ingested>(&INGEST_LOG).await?.into_iter();
        let rows = rows.sorted_by_key(|row| (row.batch_date, row.ingest_start_time));
        Ok(Self(
            rows.map(|row| ((row.table_name.clone(), row.batch_id.clone()), row))
                .collect(),
        ))
    }

    pub fn get(&self, folder: &str, run: &str) -> Option<&Ingested> {
        self.0.get(&(folder.into(), run.into()))
    }

    /// A folder's published runs, from this one on.
    pub fn since<'a>(
        &'a self,
        folder: &'a str,
        run: &str,
    ) -> impl Iterator<Item = &'a Ingested> + use<'a> {
        self.0
            .range((folder.into(), run.into())..)
            .map(|(_, row)| row)
            .take_while(move |row| row.table_name == folder)
    }

    /// Now, or just after the newest row if that is later:
    /// of two rows for one input, the later counts.
    fn next_time(&self, lake: &Lake) -> Micros {
        let newest = self
            .0
            .values()
            .map(|row| row.ingest_start_time.0 + 1)
            .max()
            .unwrap_or(0);
        Micros(lake.env().clock.now().timestamp_micros().max(newest))
    }

    pub fn has(&self, category: &Category) -> bool {
        // A decision of format version 1 has the hash that was logged then.
        let is_same = |row: &Ingested| {
            [&row.content_hash, &hash_of_run(row)].contains(&&category.content_hash)
        };
        self.get(&category.folder, &category.run_id)
            .is_some_and(is_same)
    }
}

/// A logged run's hash.
/// It is taken from the run's files, since format version 1 logged another hash of them.
pub fn hash_of_run(logged: &Ingested) -> String {
    logged
        .parts
        .as_ref()
        .map_or_else(|| logged.content_hash.clone(), hash_of_parts)
}

/// How files differ from those that were published.
/// Parts that a resumed crawl added and listed are no change.
pub fn changes(
    published: &Ingested,
    hashes: &BTreeMap<String, String>,
    listed: Option<&Listed>,
) -> Vec<String> {
    let pairs = published
        .parts
        .iter()
        .flatten()
        .merge_join_by(hashes, |old, new| old.0.cmp(new.0));
    let changes = pairs.filter_map(|pair| match pair {
        EitherOrBoth::Both((name, old), (_, new)) => {
            (old != new).then_some((name, "has other content"))
        }
        EitherOrBoth::Left((name, _)) => Some((name, "is gone")),
        EitherOrBoth::Right((name, _))
            if listed.is_some_and(|listed| listed.parts.contains_key(name)) =>
        {
            None
        }
        EitherOrBoth::Right((name, _)) => Some((name, "is new, and not in the manifest")),
    });
    changes
        .map(|(name, how)| {
            format!(
                "{} {how}",
                key_of(&published.table_name, &published.batch_id, name)
            )
        })
        .collect()
}

/// How a feed's file differs from the one that was loaded as its batch.
pub fn difference(logged: &Ingested, rows: i64, content_hash: &str) -> Option<String> {
    match logged.expected_record_count {
        count if count != rows => Some(format!(
            "its row count differs: {count} rows were loaded, and it has {rows}"
        )),
        _ if logged.content_hash != content_hash => {
            Some(format!("its content differs, in the same {rows} rows"))
        }
        _ => None,
    }
}

/// Logs the input that the log lacks, and says whether there was any.
pub async fn log(lake: &Lake, mode: Mode, date: BatchDate, decision: Decision) -> Result<bool> {
    let log = Log::load(lake).await?;
    let now = log.next_time(lake);
    let unlogged = decision
        .categories
        .into_iter()
        .filter(|category| category.has_input() && !log.has(category));
    let rows = unlogged.map(|category| Ingested {
        table_name: category.folder,
        batch_id: category.run_id,
        ingest_start_time: now,
        expected_record_count: category.rows.into(),
        ingest_status: SUCCESS.into(),
        content_hash: category.content_hash,
        batch_date: Some(date.into()),
        parts: Some(category.parts),
    });
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        return Ok(false);
    }
    let Mode::Write(epoch) = mode else {
        return Ok(true);
    };
    let files = lake.require(&INGEST_LOG).await?.write_rows(rows).await?;
    lake.fenced(epoch)
        .commit(vec![Change::rows(&INGEST_LOG, Remove::Nothing, files)])
        .await?;
    lake.tidy(&INGEST_LOG).await;
    Ok(true)
}
