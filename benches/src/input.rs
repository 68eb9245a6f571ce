//! What the benchmarks run on:
//! July's listings and the KCIA list, or else the samples and the built-in list.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use seongbun_cli::samples::{SAMPLES, write_crawl};
use seongbun_duck::quoted;
use seongbun_runtime::{Kind, Result};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::Home;

/// The listings of one crawl, at scale 1.
pub const LISTINGS: usize = 2719;
const JULY: &str = "products/oliveyoung-2026-07.jsonl";

pub struct Input {
    corpus: Option<PathBuf>,
    pub runs: usize,
    pub listings: Vec<Value>,
}

impl Input {
    pub fn new(corpus: PathBuf, runs: usize) -> Result<Self> {
        let corpus = corpus.canonicalize().ok();
        let listings = match &corpus {
            Some(corpus) => std::fs::read_to_string(corpus.join(JULY))?
                .lines()
                .map(serde_json::from_str)
                .collect::<Result<_, _>>()?,
            None => invented(LISTINGS)?,
        };
        let source = if corpus.is_some() {
            "July's listings"
        } else {
            "the sample crawls, since there is no corpus"
        };
        println!(
            "On {source}, with {} cores, medians of {runs}",
            seongbun_runtime::cores()
        );
        Ok(Self {
            corpus,
            runs,
            listings,
        })
    }

    /// The path of a file of the corpus, or else of its stand-in in `data`.
    pub fn path(&self, in_corpus: &str, in_data: &str) -> String {
        let data = || {
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("../data")
                .join(in_data)
        };
        self.corpus
            .as_ref()
            .map_or_else(data, |corpus| corpus.join(in_corpus))
            .display()
            .to_string()
    }

    /// A lake that has the reference data and nothing else.
    pub fn home(&self, bucket: Option<&Path>) -> Result<Home> {
        let home = Home::new(bucket)?;
        self.load_reference(&home)?;
        Ok(home)
    }

    pub fn load_reference(&self, home: &Home) -> Result<()> {
        home.run(&[
            "reference",
            "import",
            &self.path(
                "reference/ingredients.csv",
                "reference/mfds_ingredients.csv",
            ),
        ])?;
        home.run(&[
            "reference",
            "sync",
            &self.path("dictionaries", "dictionaries"),
        ])?;
        Ok(())
    }

    pub async fn crawl(&self, bucket: &Path, run_id: &str, scale: usize) -> Result<()> {
        let Some(corpus) = &self.corpus else {
            return write_crawl(
                &Home::new(Some(bucket))?.lake()?,
                run_id,
                &invented(LISTINGS * scale)?,
            )
            .await;
        };
        let mut command = Command::new("python3");
        command
            .arg(corpus.join("../tools/make-bronze"))
            .arg(corpus.join(JULY))
            .arg(bucket)
            .stdout(Stdio::null());
        let made = command
            .args(["--run-id", run_id, "--scale", &scale.to_string()])
            .status()?;
        if made.success() {
            Ok(())
        } else {
            Err(Kind::Internal.error("make-bronze failed"))
        }
    }
}

/// One floor of a crawl, in a process of its own: a child's peak memory starts at its parent's.
pub fn floor(bucket: &Path, run_id: &str) -> Result<f64> {
    let parts = bucket.join(format!("oliveyoung/*/*/run_id={run_id}/part_*.json"));
    let output = Command::new(std::env::current_exe()?)
        .arg("--floor")
        .arg(parts)
        .stderr(Stdio::inherit())
        .output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// The seconds that DuckDB, on two threads, needs just to copy these parts of Bronze to Parquet.
pub fn copy_to_parquet(parts: &Path) -> Result<f64> {
    let scratch = TempDir::new()?;
    let [parts, out] =
        [parts, &scratch.path().join("out.parquet")].map(|path| quoted(&path.to_string_lossy()));
    let duck = duckdb::Connection::open_in_memory()?;
    duck.execute_batch("SET threads = 2")?;
    let started = Instant::now();
    duck.execute_batch(&format!(
        "COPY (SELECT * FROM read_json({parts}, hive_partitioning=false)) TO {out} (COMPRESSION zstd)"
    ))?;
    Ok(started.elapsed().as_secs_f64())
}

/// The sample crawl, over and over under other brands.
pub fn invented(listings: usize) -> Result<Vec<Value>> {
    let records = SAMPLES[1].records()?;
    let copy = |(place, record): (usize, &Value)| {
        let mut record = record.clone();
        record["goods_no"] = format!("B{place}").into();
        record["brand"] = format!("상표{}", place / records.len()).into();
        record
    };
    Ok(records
        .iter()
        .cycle()
        .take(listings)
        .enumerate()
        .map(copy)
        .collect())
}
