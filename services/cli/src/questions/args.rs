//! The questions' command line. Doc comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use seongbun_product::Price;

use crate::values::{date, price};

#[derive(Subcommand)]
pub enum Question {
    /// Find products by words, price and what they have or are free of
    Find(Box<Find>),
    /// Find the formulas that are nearest to a product's, or to a label
    Similar(Similar),
    /// Set two products' formulas side by side
    Compare {
        /// A goods number, a product id, or words of the brand and name
        a: String,
        b: String,
        #[command(flatten)]
        answer: Answer,
    },
    /// Show an ingredient's or a family's facts, products and share over time
    Ingredient {
        #[arg(required = true)]
        name: Vec<String>,
        /// How many of its products to list [default: 20]
        #[arg(long)]
        limit: Option<u32>,
        #[command(flatten)]
        answer: Answer,
    },
    /// Rank the ingredients whose share changed most, in the categories that two dates both have
    Rising {
        /// [default: the batch before the later one]
        #[arg(long, value_name = "DATE", value_parser = date)]
        from: Option<String>,
        /// [default: the published batch]
        #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "batch_date")]
        to: Option<String>,
        #[arg(long)]
        category: Option<String>,
        /// Rank families in place of ingredients
        #[arg(long)]
        families: bool,
        /// How many in each direction [default: 20]
        #[arg(long)]
        limit: Option<u32>,
        #[command(flatten)]
        answer: Answer,
    },
    /// Show what a batch found reformulated, first the products that gained an allergen
    Changes {
        /// Also list labels that are the same, and are only read otherwise
        #[arg(long)]
        reread: bool,
        /// [default: 50]
        #[arg(long)]
        limit: Option<u32>,
        #[command(flatten)]
        answer: Answer,
    },
}

/// Which batch answers, and in what form.
#[derive(Args)]
pub struct Answer {
    /// [default: the published batch]
    #[arg(long, alias = "date", value_name = "DATE", value_parser = date)]
    pub batch_date: Option<String>,
    /// Print CSV
    #[arg(long, conflicts_with = "out")]
    pub csv: bool,
    /// Write a .csv or .xlsx file
    #[arg(long, short, alias = "output", value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Find {
    /// Words of the brand or a title, a goods number or a product id
    pub words: Vec<String>,
    #[arg(long)]
    pub brand: Option<String>,
    #[arg(long)]
    pub category: Option<String>,
    #[arg(long)]
    pub shop: Option<String>,
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub min_price: Option<Price>,
    #[arg(long, value_name = "PRICE", value_parser = price)]
    pub max_price: Option<Price>,
    /// That of the prices [default: KRW]
    #[arg(long)]
    pub currency: Option<String>,
    /// An ingredient or a family that it must have. May be repeated
    #[arg(long, value_name = "NAME")]
    pub with: Vec<String>,
    /// One that it must be free of. May be repeated
    #[arg(long, value_name = "NAME")]
    pub without: Vec<String>,
    /// A file of such names, one to a line, or the id of a list that was imported
    #[arg(long, value_name = "FILE|LIST")]
    pub avoid: Vec<String>,
    /// The encoding of that file, such as cp949 [default: UTF-8]
    #[arg(long, requires = "avoid")]
    pub encoding: Option<String>,
    /// Also list the products whose labels do not settle it
    #[arg(long)]
    pub doubtful: bool,
    #[arg(long, default_value = "name", value_parser = ["name", "price", "unit-price", "rating"])]
    pub sort: String,
    /// [default: 50, and all for a file]
    #[arg(long)]
    pub limit: Option<u32>,
    /// How many to pass over
    #[arg(long, default_value_t = 0)]
    pub offset: u32,
    #[command(flatten)]
    pub answer: Answer,
}

#[derive(Args)]
pub struct Similar {
    /// A goods number, a product id, or words of the brand and name
    #[arg(required_unless_present = "label")]
    pub product: Vec<String>,
    /// An ingredient list, in place of a product
    #[arg(long, conflicts_with = "product")]
    pub label: Option<String>,
    /// Only products of this category
    #[arg(long)]
    pub category: Option<String>,
    /// [default: 10]
    #[arg(long)]
    pub limit: Option<u32>,
    #[command(flatten)]
    pub answer: Answer,
}
