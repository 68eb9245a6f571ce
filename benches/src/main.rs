//! The benchmarks of `docs/performance.md`. `make bench` builds and runs them.

mod batches;
mod input;
mod matcher;
mod network;
mod others;
mod process;
mod proxy;
mod python;
mod questions;
mod rpc;
mod spark;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use seongbun_runtime::Result;

#[derive(Parser)]
struct Arguments {
    /// [default: all but network, spark and graph, which need servers]
    parts: Vec<Part>,
    /// The folder of real listings. Where it is missing, the sample crawls stand in
    #[arg(long, env = "CORPUS", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// Each time is the median of this many
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Only prints the seconds of one floor of these parts
    #[arg(long)]
    floor: Option<PathBuf>,
    #[command(flatten)]
    network: network::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Batches,
    Large,
    History,
    Matcher,
    Rpc,
    Python,
    Questions,
    Series,
    Feed,
    Network,
    Spark,
    Graph,
}

#[tokio::main]
async fn main() -> ExitCode {
    match run(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(
    Arguments {
        mut parts,
        corpus,
        runs,
        floor,
        network,
    }: Arguments,
) -> Result<()> {
    if let Some(pattern) = floor {
        println!("{}", input::copy_to_parquet(&pattern)?);
        return Ok(());
    }
    if parts.is_empty() {
        parts.extend(
            Part::value_variants()
                .iter()
                .filter(|part| ![Part::Network, Part::Spark, Part::Graph].contains(part)),
        );
    }
    // The matcher's automaton is large, and would count in the peak memory of later children.
    parts.sort_by_key(|part| matches!(part, Part::Matcher | Part::Python));
    let input = input::Input::new(corpus, runs)?;
    for part in parts {
        match part {
            Part::Batches => batches::first_and_next(&input).await?,
            Part::Large => batches::large(&input).await?,
            Part::History => batches::history(&input).await?,
            Part::Matcher => matcher::alone(&input).await?,
            Part::Rpc => rpc::under_load(&input).await?,
            Part::Python => python::package(&input).await?,
            Part::Questions => questions::warm(&input).await?,
            Part::Series => others::series(&input).await?,
            Part::Feed => others::feed(&input).await?,
            Part::Network => network::round_trips(&input, &network).await?,
            Part::Spark => spark::on_two_executors(&input).await?,
            Part::Graph => others::graph(&input).await?,
        }
    }
    Ok(())
}

fn report(what: impl std::fmt::Display, figures: impl std::fmt::Display) {
    println!("{:<46} {figures}", what.to_string());
}
