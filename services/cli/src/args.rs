//! The command line. Doc comments here are the help text.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use seongbun_proto::coordinator::v1::{RunBatchRequest, Stage};

use crate::values::{Sheet, date, today};

/// Turns cosmetics listings into Iceberg tables and a Neo4j graph, and reads ingredient labels.
#[derive(Parser)]
#[command(name = "seongbun", version, after_help = AFTER_HELP)]
pub struct Arguments {
    /// The folder of the embedded catalog and its tables [default: .seongbun]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        help_heading = "Global options"
    )]
    pub home: Option<String>,
    /// The root of Bronze keys and exports: a folder or an s3:// URL [default: HOME/bucket]
    #[arg(
        long,
        global = true,
        value_name = "DIR|URL",
        help_heading = "Global options"
    )]
    bucket: Option<String>,
    /// Call the services at this address, in place of hosting them
    #[arg(
        long,
        global = true,
        value_name = "URL",
        help_heading = "Global options"
    )]
    coordinator: Option<String>,
    /// Print results as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    pub command: Command,
}

const AFTER_HELP: &str = "\
Each global option is also SEONGBUN_<NAME> in the environment, and <name> in seongbun.toml.
Exit codes: 0 done or nothing to do, 1 failed, 2 usage, 99 blocked by the gate.";

#[derive(Subcommand)]
pub enum Command {
    /// Run two sample crawls through everything, in a lake of their own, and show what changed
    Demo,
    /// Load and keep the ingredient lists and the dictionaries
    #[command(subcommand)]
    Reference(crate::reference::Command),
    /// Turn a CSV, .xlsx or JSON file of products into a Bronze run, for the next batch
    Import(crate::import::Import),
    /// Run one batch, or the stages of it that are unfinished
    Run(Run),
    /// Stop a batch that the coordinator at --coordinator is running
    Cancel {
        #[arg(long, value_name = "DATE", value_parser = date)]
        batch_date: String,
    },
    #[command(flatten)]
    Question(crate::questions::Question),
    /// Read ingredient labels
    Normalize(Normalize),
    /// Turn a Korean label into an INCI label that is ready to print, or back
    Translate(crate::markets::Translate),
    /// Find what Korea, the EU or China prohibit, restrict or want declared
    Check(crate::markets::Check),
    /// Find an ingredient by its Korean, English or INCI name, or its CAS number
    Lookup { query: String },
    /// Query the tables by their bare names, read-only. SHOW TABLES lists them
    Sql { query: String },
    /// Show what is published, what is unfinished and what ran lately
    Status {
        /// How many attempts to list
        #[arg(long, default_value_t = 10)]
        attempts: u32,
    },
    /// Trace a product through a batch
    Explain {
        /// A goods number, a product id, or words of the brand and name
        #[arg(required = true, value_name = "GOODS_NO|NAME")]
        search: Vec<String>,
        /// [default: the published batch]
        #[arg(long, value_name = "DATE", value_parser = date)]
        batch_date: Option<String>,
    },
    /// Bar a bad crawl, or lift the bar
    #[command(subcommand)]
    Gate(Gate),
    /// Reprocess an old crawl into history. It is a dry run unless applied and confirmed
    Backfill(Backfill),
    /// Return the lake and the graph to an earlier batch
    Rollback(Rollback),
    /// Compare the graph with Silver
    Reconcile(Reconcile),
    /// Write the graph as CSV files for neo4j-admin
    ExportGraph,
    /// Expire snapshots, compact small files and delete unreferenced ones
    Maintain(Maintain),
    /// Save the lake as of one moment, with its history. Batches may go on meanwhile
    Backup {
        /// A new folder, or an s3:// URL
        #[arg(value_name = "DIR|URL")]
        target: String,
    },
    /// Copy a backup into this lake, which must be new
    Restore {
        #[arg(value_name = "DIR|URL")]
        backup: String,
    },
    /// Make a lake that was copied or moved whole, and independent of its original
    Relocate {
        /// The original will never be used again, so tables that did not come along stay in place
        #[arg(long)]
        moved: bool,
    },
    /// Load CSV files that arrive, and roll them up
    #[command(subcommand)]
    Feeds(crate::feeds::Command),
    /// Keep the pages that trend keywords are collected from
    #[command(subcommand)]
    Sources(crate::sources::Command),
    /// Serve every service, with the console
    Serve {
        /// [default: 127.0.0.1:50051]
        #[arg(long, value_name = "ADDRESS")]
        grpc: Option<String>,
        /// [default: 127.0.0.1:8000]
        #[arg(long, value_name = "ADDRESS")]
        http: Option<String>,
    },
    /// Check the settings, storage, catalog and Neo4j, and say what to fix
    Doctor,
    /// Exit with 0 if the service of this container is serving
    #[command(hide = true)]
    Probe,
    /// Do one task of a batch that Spark runs
    #[command(hide = true)]
    Task(crate::task::Task),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    Mode(Mode),
}

/// The first argument that Airflow's DockerOperator gives the container.
#[derive(Clone, Copy, Subcommand)]
#[command(rename_all = "snake_case")]
pub enum Mode {
    #[command(hide = true)]
    SyncReference,
    #[command(hide = true)]
    BronzeToSilver,
    #[command(hide = true)]
    SilverToGold,
    #[command(hide = true, name = "neo4j_incremental")]
    Neo4jIncremental,
    #[command(hide = true, name = "silver_to_neo4j_csv")]
    SilverToNeo4jCsv,
    #[command(hide = true, alias = "create_gold_product_ingredients")]
    CreateReferenceTables,
}

#[derive(Args)]
pub struct Run {
    /// [default: today, in UTC]
    #[arg(long, value_name = "DATE", value_parser = date)]
    batch_date: Option<String>,
    /// Show the run that the gate would take for each category, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write to a scratch lake, and report how its Silver differs from the live one. DIR keeps it
    #[arg(long, value_name = "DIR", conflicts_with_all = ["dry_run", "stages"])]
    pub shadow: Option<Option<PathBuf>>,
    /// Run only these stages
    #[arg(long, value_delimiter = ',')]
    stages: Vec<StageName>,
    /// Take the newest finished run everywhere, as GATE_MODE=skip does
    #[arg(long)]
    skip_gate: bool,
    /// Go on although input that was published has changed
    #[arg(long)]
    accept_changed_input: bool,
    /// Go on although Silver or a large category would fall under half its size
    #[arg(long)]
    allow_shrink: bool,
    /// Go on although the graph would lose over a third of its products, or over half of its edges
    #[arg(long)]
    confirm_removals: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum StageName {
    Reference = Stage::Reference as isize,
    Gate = Stage::Gate as isize,
    Silver = Stage::Silver as isize,
    Gold = Stage::Gold as isize,
    Graph = Stage::Graph as isize,
}

#[derive(Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("input").required(true).args(["text", "jsonl", "file"]))]
pub struct Normalize {
    /// One label
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The product's title, which chooses the main formula of a bundle
    #[arg(long, requires = "text")]
    pub title: Option<String>,
    /// The product's brand
    #[arg(long, requires = "text")]
    pub brand: Option<String>,
    /// An ingredient, a family or a list to look for, or a file of them. May be repeated
    #[arg(long, value_name = "NAME|FILE")]
    pub avoid: Vec<String>,
    /// Read {"brand","name","ingredients"} from each line of standard input, and print an object
    /// for each
    #[arg(long)]
    pub jsonl: bool,
    /// Read a CSV or .xlsx sheet, and return it with result columns
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// Where to write that sheet, as .csv or .xlsx [default: CSV on standard output]
    #[arg(long, short, alias = "output", value_name = "FILE", requires = "file")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub sheet: Sheet,
}

#[derive(Subcommand)]
pub enum Gate {
    /// Bar a run until the bar is lifted
    Exclude {
        run: String,
        /// Bar it for one category, as main/sub, or for one shop, as imports/SHOP. If that has no
        /// other usable run, batches go on without it
        #[arg(long)]
        category: Option<String>,
        /// Why, for whoever finds the bar later
        #[arg(long)]
        reason: String,
    },
    /// Lift the bars on a run
    Lift {
        run: String,
        /// Lift only this category's
        #[arg(long)]
        category: Option<String>,
    },
    /// List the bars that hold
    List,
}

#[derive(Args)]
pub struct Backfill {
    /// The crawl, such as 20260727. Without it, BACKFILL_SOURCE_RUN_ID and its companions are read
    pub source_run_id: Option<String>,
    /// [default: the date on the crawl's metrics]
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub batch_date: Option<String>,
    /// Write. It needs --confirm
    #[arg(long)]
    pub apply: bool,
    /// The crawl's id again
    #[arg(long, value_name = "SOURCE_RUN_ID", alias = "confirm-source-run-id")]
    pub confirm: Option<String>,
    /// Go on despite files that the manifest does not list, and counts that disagree with it
    #[arg(long)]
    pub allow_incomplete: bool,
}

#[derive(Args)]
pub struct Rollback {
    /// The newest batch that stays
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub to: String,
    /// Show what would be removed, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Go on although the graph would lose over a third of its products, or over half of its edges
    #[arg(long)]
    pub confirm_removals: bool,
    /// Leave the graph as it is, as when Neo4j is down. `reconcile --apply` or the next batch mends it
    #[arg(long)]
    pub skip_graph: bool,
}

#[derive(Args)]
pub struct Reconcile {
    /// Mend the drift
    #[arg(long)]
    pub apply: bool,
    /// Go on although the graph would lose over a third of its products, or over half of its edges
    #[arg(long)]
    pub confirm_removals: bool,
}

#[derive(Args)]
pub struct Maintain {
    /// Show what would be done, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Keep snapshots and batch tags younger than this [default: 30]
    #[arg(long, value_name = "DAYS")]
    pub retain_days: Option<u32>,
    /// Keep unreferenced files younger than this [default: 72]
    #[arg(long, value_name = "HOURS", value_parser = clap::value_parser!(u32).range(1..))]
    pub grace_hours: Option<u32>,
    /// Expire snapshots although the graph's checkpoint is behind them
    #[arg(long)]
    pub ignore_checkpoint: bool,
}

impl Arguments {
    /// The settings that the command line gives.
    pub fn flags(&self) -> BTreeMap<String, String> {
        let json = self.json.then(|| "true".to_owned());
        let mut flags = vec![
            ("home", &self.home),
            ("bucket", &self.bucket),
            ("coordinator", &self.coordinator),
            ("json", &json),
        ];
        if let Command::Serve { grpc, http } = &self.command {
            flags.extend([("grpc", grpc), ("http", http)]);
        }
        flags
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value.clone()?)))
            .collect()
    }
}

impl Run {
    pub fn request(&self) -> RunBatchRequest {
        RunBatchRequest {
            batch_date: self.batch_date.clone().unwrap_or_else(today),
            stages: self.stages.iter().map(|stage| *stage as i32).collect(),
            dry_run: self.dry_run,
            skip_gate: self.skip_gate,
            accept_changed_input: self.accept_changed_input,
            allow_shrink: self.allow_shrink,
            confirm_removals: self.confirm_removals,
        }
    }
}
