//! Reads a folder's run, and keeps its typed rows and the gate's decisions in the lake's staging.

use std::collections::BTreeMap;
use std::fs::File;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use seongbun_lake::{Lake, Row, Store};
use seongbun_proto::ingest_gate::v1::Decision;
use seongbun_runtime::{Context, Fingerprint, Result, blocking, count, digest};
use seongbun_tables::{StagedListing, shop_of};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::bronze::{Files, Stored};
use crate::keys::is_import;
use crate::keys::key_of;
use crate::part::{self, MAX_PART_BYTES, TYPING_REVISION};

pub const LISTINGS: &str = "listings";
pub const DECISIONS: &str = "decisions";

/// That of a crawled price that names none.
const CRAWL_CURRENCY: &str = "KRW";
/// How many parts are fetched ahead: from S3 up to the most, while they are small enough.
const FEWEST_PARTS_AHEAD: usize = 4;
const MOST_PARTS_AHEAD: usize = 64;
const BYTES_AHEAD: u64 = 8 << 20;
const ROW_GROUP_ROWS: usize = 2048;
/// Parts are small, so their listings are gathered until they came from this much JSON.
const GATHERED_BYTES: usize = 1 << 20;

/// What reading a folder's run, or a piece of it, found.
#[derive(Default, Serialize, Deserialize)]
pub struct Input {
    /// By file name.
    pub hashes: BTreeMap<String, String>,
    pub records: BTreeMap<String, u32>,
    /// Names the first file that cannot be read.
    pub unreadable: Option<String>,
}

impl Input {
    /// Hashes the files. With a `spool`, it also counts their records and writes them there as
    /// Parquet.
    pub async fn read(
        lake: &Lake,
        folder: &str,
        run: &str,
        files: &Files,
        spool: Option<File>,
    ) -> Result<Self> {
        let lake = lake.clone();
        let folder = folder.to_owned();
        let run = run.to_owned();
        let files = files.clone();
        blocking(move || {
            let mut input = Self::default();
            let mut spool = spool.map(Spool::new).transpose()?;
            let ahead = parts_ahead(&lake, &files);
            // As tasks, they go on arriving while a part is parsed.
            let mut fetched = stream::iter(files)
                .map(|file| tokio::spawn(fetch(lake.clone(), file)))
                .buffered(ahead)
                .map(|fetched| fetched?);
            while let Some((name, content)) = Handle::current().block_on(fetched.try_next())? {
                let key = key_of(&folder, &run, &name);
                let Some(content) = content else {
                    input.note_unreadable(format!("{key} is over {} MiB", MAX_PART_BYTES >> 20));
                    continue;
                };
                input.hashes.insert(name.clone(), digest(&content));
                let Some(spool) = &mut spool else { continue };
                match part::listings(&content) {
                    Ok(mut listings) => {
                        input.records.insert(name, count(listings.len()));
                        for listing in &mut listings {
                            set_source(listing, &run, &key);
                        }
                        spool.add(listings, content.len())?;
                    }
                    Err(cause) => input.note_unreadable(format!("{key} cannot be read: {cause}")),
                }
            }
            if let Some(spool) = spool {
                spool.close()?;
            }
            Ok(input)
        })
        .await
    }

    /// Adds what a later piece of the run has.
    pub fn add(&mut self, later: Self) {
        self.hashes.extend(later.hashes);
        self.records.extend(later.records);
        self.unreadable = self.unreadable.take().or(later.unreadable);
    }

    fn note_unreadable(&mut self, cause: String) {
        self.unreadable.get_or_insert(cause);
    }

    pub fn hash(&self) -> String {
        hash_of_parts(&self.hashes)
    }
}

fn set_source(listing: &mut StagedListing, run: &str, key: &str) {
    listing.source_run_id = run.to_owned();
    listing.source_key = key.to_owned();
    // An imported file may have the listings of several shops.
    let named = listing.shop.take().filter(|_| is_import(key));
    listing.shop = Some(named.unwrap_or_else(|| shop_of(Some(key)).to_owned()));
    if listing.price.is_some() && !is_import(key) {
        listing
            .currency
            .get_or_insert_with(|| CRAWL_CURRENCY.to_owned());
    }
}

fn parts_ahead(lake: &Lake, files: &Files) -> usize {
    if !Store::is_remote(&lake.env().settings.bucket) {
        return FEWEST_PARTS_AHEAD;
    }
    let largest = files.values().map(|file| file.size).fold(1, u64::max);
    ((BYTES_AHEAD / largest) as usize).clamp(FEWEST_PARTS_AHEAD, MOST_PARTS_AHEAD)
}

/// A part's name and content. One that is too large is not fetched.
async fn fetch(lake: Lake, (name, stored): (String, Stored)) -> Result<(String, Option<Bytes>)> {
    if stored.size > MAX_PART_BYTES {
        return Ok((name, None));
    }
    let location = format!("{}/{}", lake.env().settings.bucket, stored.key);
    Ok((name, Some(lake.store().get(&location).await?)))
}

/// The hash of a folder's run, from those of its files.
pub fn hash_of_parts(hashes: &BTreeMap<String, String>) -> String {
    hashes
        .iter()
        .fold(Fingerprint::new("run", 1), |run, (name, hash)| {
            run.with(name, hash)
        })
        .finish()
}

/// Names a staged file by its input, and by the code and the columns that type it.
pub fn name(folder: &str, run: &str, content_hash: &str) -> String {
    let mut hash = Fingerprint::new("staged listings", TYPING_REVISION)
        .with("folder", folder)
        .with("run", run)
        .with("content", content_hash);
    for column in StagedListing::columns() {
        hash = hash.with("column", column.name());
    }
    format!("{LISTINGS}/{}.parquet", hash.finish())
}

/// A staged file. It is read once or twice, so it is made to be quick, not small.
struct Spool {
    file: ArrowWriter<File>,
    gathered: Vec<StagedListing>,
    bytes: usize,
}

impl Spool {
    fn new(file: File) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
        let file = ArrowWriter::try_new(file, StagedListing::schema(), Some(properties.build()))?;
        Ok(Self {
            file,
            gathered: Vec::new(),
            bytes: 0,
        })
    }

    fn add(&mut self, mut listings: Vec<StagedListing>, bytes: usize) -> Result<()> {
        self.gathered.append(&mut listings);
        self.bytes += bytes;
        if self.bytes < GATHERED_BYTES {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> Result<()> {
        for rows in self.gathered.chunks(ROW_GROUP_ROWS) {
            self.file.write(&StagedListing::to_batch(rows)?)?;
        }
        self.gathered.clear();
        self.bytes = 0;
        Ok(())
    }

    fn close(mut self) -> Result<()> {
        self.flush()?;
        Ok(self.file.close().map(drop)?)
    }
}

/// Gives the decision's id.
pub async fn keep(lake: &Lake, decision: &Decision) -> Result<String> {
    let json = serde_json::to_vec(decision)?;
    let id = digest(&json);
    lake.store()
        .put(&lake.staged(&format!("{DECISIONS}/{id}.json"))?, json)
        .await?;
    Ok(id)
}

pub async fn decision(lake: &Lake, id: &str) -> Result<Decision> {
    let json = lake
        .store()
        .get(&lake.staged(&format!("{DECISIONS}/{id}.json"))?)
        .await
        .context("the gate's decision")?;
    Ok(serde_json::from_slice(&json)?)
}
