//! The arguments of `seongbun reference`. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Subcommand};

const WHERE_TO_GET: &str = "\
The lists of MFDS and CosIng are built in. Where to get newer ones, and KCIA's:
  MFDS's ingredients      data.go.kr, dataset 15111774, with --encoding cp949
  KCIA's standard names   kcia.or.kr/cid, 별첨1. 표준화명칭목록. It is a PDF: tools/kcia_pdf_to_csv.py makes it CSV
  CosIng and its annexes  ec.europa.eu/growth/tools-databases/cosing, Reference data, Annexes, Export
docs/reference-data.md lists the layouts.";

#[derive(Subcommand)]
pub enum Command {
    /// Show the lists of allergens, the regulations and the families that replies name
    Lists,
    /// Load ingredient lists, annexes, and lists of allergens or families.
    /// Each replaces its own kind, and no other
    #[command(after_help = WHERE_TO_GET)]
    Import {
        /// CSV or .xlsx files, folders of them, or lists in TOML
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The encoding of CSV files, such as cp949 [default: UTF-8]
        #[arg(long)]
        encoding: Option<String>,
        /// Add to the lists, in place of replacing them
        #[arg(long)]
        add: bool,
        #[command(flatten)]
        terms: Terms,
    },
    /// Check a folder of JSON dictionaries, then store them
    Sync {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Go on although a name rule changes the ids of live products
        #[arg(long)]
        accept_id_changes: bool,
        /// Refuse dictionaries that have warnings
        #[arg(long)]
        strict: bool,
        #[command(flatten)]
        terms: Terms,
    },
    /// List the changes, with who made each, when, and its effect
    History {
        #[arg(long, default_value_t = 50)]
        limit: u32,
    },
    /// Undo the newest change, or go back to an earlier one
    Revert {
        /// The last change that stays, or 0 for none
        #[arg(long, value_name = "NUMBER")]
        to: Option<u32>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Write the stored dictionaries as their files
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Rank the last batch's unknown pieces, with entries for the dictionaries
    Suggest {
        #[arg(long, default_value_t = 50)]
        limit: u32,
    },
    /// Add the entry for a suggestion to its dictionary
    Accept {
        /// The unknown piece, or the brand's spelling
        #[arg(value_name = "PIECE", allow_hyphen_values = true)]
        text: String,
        /// The ingredient that the piece means [default: what was suggested]
        #[arg(long = "as", value_name = "NAME")]
        name: Option<String>,
        /// The INCI name of an ingredient that no list has
        #[arg(long, value_name = "NAME")]
        inci: Option<String>,
        /// Its CAS number. May be repeated
        #[arg(long, value_name = "NUMBER")]
        cas: Vec<String>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Keep pieces or brands out of the suggestions. With none, list those that are
    Dismiss {
        #[arg(value_name = "PIECE")]
        texts: Vec<String>,
        /// Let them come back
        #[arg(long, requires = "texts")]
        undo: bool,
        #[command(flatten)]
        author: Author,
    },
    /// Show which products would gain or lose which ingredients if a folder were synced
    Plan {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

/// What every change of the reference data takes.
#[derive(Args)]
pub struct Terms {
    /// Check, show the effect, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Go on although live products lose an allergen, or a list shrinks by half
    #[arg(long)]
    pub confirm: bool,
    #[command(flatten)]
    pub author: Author,
}

#[derive(Args)]
pub struct Author {
    /// Your name, for the history
    #[arg(
        long = "by",
        value_name = "NAME",
        env = "USER",
        default_value = "",
        hide_default_value = true
    )]
    pub by: String,
}
