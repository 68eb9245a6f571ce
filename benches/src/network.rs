//! Whole commands on S3, where they wait for the network and not for the processor.

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use chrono::{Days, NaiveDate};
use clap::Args;
use futures::{StreamExt, TryStreamExt, stream};
use seongbun_cli::samples::{SAMPLES, write_crawl};
use seongbun_lake::Store;
use seongbun_runtime::{Context, Env, Kind, Result, Settings, count, thousands};
use tempfile::TempDir;

use crate::input::Input;
use crate::process::Home;
use crate::proxy::{Call, DELAY, Traffic, client, longest_chain};
use crate::report;

/// That of the tests' servers.
const KEY: &str = "testing";
const BUCKET: &str = "benchmarks";
const SCALE: usize = 2;
const UPLOADS_AT_ONCE: usize = 16;

#[derive(Args)]
#[command(next_help_heading = "The part network")]
pub struct Options {
    /// An S3 server with the keys of tests/servers/with
    #[arg(long, env = "TEST_S3")]
    s3: Option<String>,
    /// A Glue, which is reset. Without one, the catalog is the embedded one
    #[arg(long, env = "TEST_GLUE")]
    glue: Option<String>,
    /// The `seongbun` of another version, which does the same work first
    #[arg(long)]
    against: Option<PathBuf>,
    /// How many small batches run before `maintain`
    #[arg(long, default_value_t = 40)]
    batches: u64,
    /// How many run on another lake, which is never maintained
    #[arg(long, default_value_t = 120)]
    history: u64,
    /// A folder for the list of each command's requests
    #[arg(long)]
    requests: Option<PathBuf>,
}

/// A lake on S3, which its commands reach through the proxy.
struct Site<'a> {
    home: Home,
    /// It reaches the server itself.
    store: Store,
    traffic: Traffic,
    options: &'a Options,
}

pub async fn round_trips(input: &Input, options: &Options) -> Result<()> {
    let Some(s3) = &options.s3 else {
        return Err(Kind::Invalid.error("the part network needs TEST_S3: see tests/servers/with"));
    };
    create_bucket(s3)?;
    let own = std::env::current_exe()?.with_file_name("seongbun");
    for program in options.against.iter().chain([&own]) {
        println!(
            "{}, at {} ms a request",
            program.display(),
            DELAY.as_millis()
        );
        large_batches(input, Site::new(program, s3, input, options).await?).await?;
        maintenance(Site::new(program, s3, input, options).await?).await?;
    }
    long_history(Site::new(&own, s3, input, options).await?).await
}

async fn large_batches(input: &Input, site: Site<'_>) -> Result<()> {
    for (place, what) in [(1, "A first batch"), (2, "The next batch")] {
        let crawl = TempDir::new()?;
        input.crawl(crawl.path(), &run_id(place), SCALE).await?;
        site.upload(crawl.path()).await?;
        site.measure(what, &["run", "--batch-date", &date(place).to_string()])?;
    }
    let rerun = ["run", "--batch-date", &date(2).to_string()];
    site.measure("A rerun with nothing to do", &rerun)
}

async fn maintenance(site: Site<'_>) -> Result<()> {
    let last = site.options.batches;
    for place in 1..=last {
        site.small_batch(place, None).await?;
    }
    site.measure(
        &format!("Maintenance after {last} small batches"),
        &["maintain"],
    )
}

/// Small batches, day after day.
async fn long_history(site: Site<'_>) -> Result<()> {
    for place in 1..=site.options.history {
        let is_measured = place == 2 || place == site.options.history;
        let name = is_measured.then(|| format!("The small batch number {place}"));
        site.small_batch(place, name).await?;
        if is_measured {
            site.measure_a_products_history(&format!("A product's history after {place}"))
                .await?;
        }
    }
    let files = site.store.list(&site.home.bucket.to_string_lossy()).await?;
    let metadata = files
        .iter()
        .filter(|file| file.key.ends_with(".metadata.json"));
    let bytes: u64 = metadata.map(|file| file.size).sum();
    report(
        "Metadata files then",
        format!("{:.1} MB", bytes as f64 / 1e6),
    );
    Ok(())
}

fn date(place: u64) -> NaiveDate {
    NaiveDate::from_ymd_opt(2026, 1, 1).unwrap_or_default() + Days::new(place)
}

fn create_bucket(s3: &str) -> Result<()> {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--noproxy", "*", "--request", "PUT"])
        .args(["--aws-sigv4", "aws:amz:us-east-1:s3"])
        .args(["--user", &format!("{KEY}:{KEY}"), &format!("{s3}/{BUCKET}")]);
    // It fails if the bucket is there. If it is not, the first command says so.
    curl.output().context("curl").map(drop)
}

impl<'a> Site<'a> {
    async fn new(program: &Path, s3: &str, input: &Input, options: &'a Options) -> Result<Self> {
        let traffic = Traffic::default();
        let bucket = format!("s3://{BUCKET}/{}", uuid::Uuid::new_v4());
        let mut home = Home::new(Some(Path::new(&bucket)))?;
        home.program = program.to_owned();
        let access = [
            ("AWS_ACCESS_KEY_ID", KEY),
            ("AWS_SECRET_ACCESS_KEY", KEY),
            ("AWS_REGION", "us-east-1"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        home.variables
            .extend(access.map(|(name, value)| (name, value.to_owned())));
        home.variables.push(("SEONGBUN_EXPORTS", bucket));
        home.variables
            .push(("AWS_ENDPOINT_URL_S3", traffic.proxy_for(s3).await?));
        if let Some(glue) = &options.glue {
            client()?
                .post(format!("{glue}/moto-api/reset"))
                .send()
                .await?
                .error_for_status()?;
            home.variables.push(("SEONGBUN_CATALOG", "glue".into()));
            home.variables
                .push(("AWS_ENDPOINT_URL_GLUE", traffic.proxy_for(glue).await?));
        }
        traffic.without_delay(|| input.load_reference(&home))?;
        let direct = access.into_iter().chain([("AWS_ENDPOINT_URL_S3", s3)]);
        let direct = direct.map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        Ok(Self {
            store: Store::new(&Env::new(Settings::from_values(direct.collect())?)),
            home,
            traffic,
            options,
        })
    }

    async fn upload(&self, folder: &Path) -> Result<()> {
        let files = self.store.list(&folder.to_string_lossy()).await?;
        let upload = async |file: seongbun_lake::Object| {
            let location = format!("{}/{}", self.home.bucket.display(), file.key);
            self.store.upload(&location, &folder.join(file.key)).await
        };
        let uploads = stream::iter(files)
            .map(upload)
            .buffer_unordered(UPLOADS_AT_ONCE);
        uploads.try_collect().await
    }

    /// Crawls the samples, and runs their batch. One that has a name is measured.
    async fn small_batch(&self, place: u64, name: Option<String>) -> Result<()> {
        let crawl = Home::new(None)?;
        write_crawl(&crawl.lake()?, &run_id(place), &SAMPLES[1].records()?).await?;
        self.upload(&crawl.bucket).await?;
        let run = ["run", "--batch-date", &date(place).to_string()];
        match name {
            Some(name) => self.measure(&name, &run),
            None => self.traffic.without_delay(|| self.home.run(&run)).map(drop),
        }
    }

    /// From a server that has just started, and so has nothing in memory.
    async fn measure_a_products_history(&self, what: &str) -> Result<()> {
        let first_id = [
            "--json",
            "sql",
            "SELECT min(product_id) AS id FROM oliveyoung_silver_current",
        ];
        self.traffic.without_delay(|| self.home.run(&first_id))?;
        let found = self.home.printed()?;
        let id = found[0]["id"].as_str().unwrap_or_default();
        let server = self.home.serve("seongbun-dq-api")?;
        let asking = client()?.get(format!(
            "http://{}/dq/product-history?product_id={id}",
            server.http
        ));
        self.traffic.take();
        let started = Instant::now();
        asking.send().await?.error_for_status()?.bytes().await?;
        self.report(
            what,
            format!("{:.3} s", started.elapsed().as_secs_f64()),
            started,
        )
    }

    fn measure(&self, what: &str, arguments: &[&str]) -> Result<()> {
        self.traffic.take();
        let started = Instant::now();
        let cost = self.home.run(arguments)?;
        self.report(what, cost, started)
    }

    fn report(&self, what: &str, cost: impl Display, started: Instant) -> Result<()> {
        let calls = self.traffic.take();
        let requests = thousands(count(calls.len()));
        let chain = thousands(count(longest_chain(&calls)));
        report(
            what,
            format!("{cost}, {requests} requests, {chain} in a chain"),
        );
        if let Some(folder) = &self.options.requests {
            std::fs::write(folder.join(format!("{what}.txt")), listed(calls, started)?)?;
        }
        Ok(())
    }
}

fn run_id(place: u64) -> String {
    date(place).format("%Y%m%d").to_string()
}

/// With the milliseconds at which each began and ended.
fn listed(mut calls: Vec<Call>, since: Instant) -> Result<String> {
    calls.sort_by_key(|call| call.started);
    let mut text = String::new();
    for call in calls {
        let [from, to] = [call.started, call.ended].map(|time| (time - since).as_millis());
        writeln!(text, "{from:>6} {to:>6} {}", call.what)?;
    }
    Ok(text)
}
