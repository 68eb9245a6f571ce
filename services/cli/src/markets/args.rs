//! The arguments of `translate` and `check`. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::values::Sheet;

/// One label, or a sheet of them.
#[derive(Args)]
pub struct Labels {
    /// One label
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The product's title, which chooses the main formula of a bundle
    #[arg(long, requires = "text")]
    pub title: Option<String>,
    /// The product's brand
    #[arg(long, requires = "text")]
    pub brand: Option<String>,
    /// Read a CSV or .xlsx sheet, and return it with result columns
    #[arg(long)]
    pub file: Option<PathBuf>,
    /// Where to write the sheet, as .csv or .xlsx [default for --file: CSV on standard output]
    #[arg(long, short, value_name = "FILE", conflicts_with = "text")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub sheet: Sheet,
}

#[derive(Args)]
#[group(skip)]
#[command(group = ArgGroup::new("input").required(true).args(["text", "file"]))]
pub struct Translate {
    #[command(flatten)]
    pub labels: Labels,
    /// [default: the one that the label is not in]
    #[arg(long, value_name = "inci|ko")]
    pub to: Option<String>,
}

#[derive(Args)]
#[group(skip)]
#[command(group = ArgGroup::new("input").required(true).args(["text", "file", "all"]))]
pub struct Check {
    #[command(flatten)]
    pub labels: Labels,
    /// Any of kr, eu and cn. cn needs China's inventory: import it with `reference import`
    #[arg(
        long,
        alias = "markets",
        value_delimiter = ',',
        default_value = "kr,eu"
    )]
    pub market: Vec<String>,
    /// Chooses among an entry's limits
    #[arg(long, value_name = "leave-on|rinse-off", conflicts_with = "all")]
    pub product_type: Option<String>,
    /// Check every product that Silver holds, and say what newer lists change
    #[arg(long)]
    pub all: bool,
    /// A newer annex or list to try on the catalogue. It is not stored. May be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["text", "file"])]
    pub with: Vec<PathBuf>,
}
