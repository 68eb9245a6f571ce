//! Reads a folder's run, and keeps its typed rows and the gate's decisions in the lake's staging.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use seongbun_lake::{Duck, Lake, quoted};
use seongbun_proto::ingest_gate::v1::Decision;
use seongbun_runtime::{Context, Result, blocking, count, digest};
use serde::Serialize;
use tokio::runtime::Handle;

use crate::bronze::{Files, key_of};
use crate::part::{self, MAX_PART_BYTES, Record};

pub const LISTINGS: &str = "listings";
pub const DECISIONS: &str = "decisions";

const STAGE_SQL: &str = include_str!("stage.sql");

/// What reading a folder's run found.
#[derive(Default)]
pub struct Input {
    /// By file name.
    pub hashes: BTreeMap<String, String>,
    pub records: BTreeMap<String, u32>,
    /// Names the first file that cannot be read.
    pub unreadable: Option<String>,
}

#[derive(Serialize)]
struct Framed<'a> {
    #[serde(flatten)]
    record: Record,
    source_run_id: &'a str,
    source_key: &'a str,
}

impl Input {
    /// Hashes the files. With a `spool`, it also counts their records and writes them there.
    pub async fn read(lake: &Lake, folder: &str, run: &str, files: &Files, spool: Option<PathBuf>) -> Result<Self> {
        let (lake, folder, run, files) = (lake.clone(), folder.to_owned(), run.to_owned(), files.clone());
        blocking(move || {
            let mut spool =
                spool.map(std::fs::File::create).transpose()?.map(|file| BufWriter::with_capacity(1 << 18, file));
            let fetch = async |(name, stored): (String, crate::bronze::Stored)| {
                let location = format!("{}/{}", lake.env().settings.bucket, stored.key);
                (name, if stored.size > MAX_PART_BYTES { None } else { Some(lake.store().get(&location).await) })
            };
            let (mut fetched, mut input) = (stream::iter(files).map(fetch).buffered(4), Self::default());
            while let Some((name, content)) = Handle::current().block_on(fetched.next()) {
                let key = key_of(&folder, &run, &name);
                let Some(content) = content.transpose()? else {
                    input.unreadable.get_or_insert(format!("{key} is over {} MiB", MAX_PART_BYTES >> 20));
                    continue;
                };
                input.hashes.insert(name.clone(), digest(&content));
                let Some(spool) = &mut spool else { continue };
                match part::records(&content) {
                    Err(cause) => drop(input.unreadable.get_or_insert(format!("{key} cannot be read: {cause}"))),
                    Ok(records) => {
                        input.records.insert(name, count(records.len()));
                        for record in records {
                            serde_json::to_writer(
                                &mut *spool,
                                &Framed { record, source_run_id: &run, source_key: &key },
                            )?;
                            spool.write_all(b"\n")?;
                        }
                    }
                }
            }
            spool.as_mut().map(BufWriter::flush).transpose()?;
            Ok(input)
        })
        .await
    }

    pub fn hash(&self) -> String {
        digest(format!("{:?}", self.hashes))
    }
}

/// Names a staged file by its input and by the code that types it.
pub fn name(folder: &str, run: &str, content_hash: &str) -> String {
    let code = [env!("CARGO_PKG_VERSION"), STAGE_SQL, include_str!("part.rs")];
    format!("{LISTINGS}/{}.parquet", digest([folder, run, content_hash, &code.concat()].join("\n")))
}

/// Has DuckDB type each spool of records, and stores the result under its staged name.
pub async fn stage(lake: &Lake, spools: Vec<(String, PathBuf)>) -> Result<()> {
    if spools.is_empty() {
        return Ok(());
    }
    let (settings, paths) =
        (lake.env().settings.clone(), spools.iter().map(|(_, path)| path.clone()).collect::<Vec<_>>());
    blocking(move || {
        let duck = Duck::open(&settings)?;
        paths.iter().try_for_each(|spool| type_records(&duck, spool))
    })
    .await?;
    let uploads =
        spools.iter().map(async |(name, spool)| lake.store().upload(&lake.staged(name)?, &typed(spool)).await);
    futures::future::try_join_all(uploads).await.map(drop)
}

fn type_records(duck: &Duck, spool: &Path) -> Result<()> {
    let target = quoted(&typed(spool).to_string_lossy());
    duck.execute(&format!("SET VARIABLE records = {}", Duck::path(spool)))?;
    duck.execute(&format!("COPY ({STAGE_SQL}) TO {target} (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE 8192)"))?;
    Ok(std::fs::remove_file(spool)?)
}

fn typed(spool: &Path) -> PathBuf {
    spool.with_extension("parquet")
}

/// Gives the decision's id.
pub async fn keep(lake: &Lake, decision: &Decision) -> Result<String> {
    let json = serde_json::to_vec(decision)?;
    let id = digest(&json);
    lake.store().put(&lake.staged(&format!("{DECISIONS}/{id}.json"))?, json).await?;
    Ok(id)
}

pub async fn decision(lake: &Lake, id: &str) -> Result<Decision> {
    let json =
        lake.store().get(&lake.staged(&format!("{DECISIONS}/{id}.json"))?).await.context("the gate's decision")?;
    Ok(serde_json::from_slice(&json)?)
}
