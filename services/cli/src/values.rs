//! Parsers for the values of flags.

use clap::Args;
use seongbun_product::Price;
use seongbun_runtime::BatchDate;

pub fn today() -> String {
    chrono::Utc::now().date_naive().to_string()
}

pub fn date(text: &str) -> Result<String, String> {
    BatchDate::parse("date", text)
        .map(|date| date.to_string())
        .map_err(|_| "write it as YYYY-MM-DD".into())
}

pub fn mapping(text: &str) -> Result<(String, String), String> {
    let (field, header) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((field.trim().to_lowercase(), header.trim().to_owned()))
}

pub fn price(text: &str) -> Result<Price, String> {
    let free = Price {
        amount: 0.0,
        currency: None,
    };
    let price = Price::read(text, None).or((text.trim() == "0").then_some(free));
    price.ok_or_else(|| "write it as 20000, 20,000원 or $24".into())
}

/// How to read a user's sheet.
#[derive(Args)]
pub struct Sheet {
    /// The header of a field, such as --map brand=제조사. May be repeated
    #[arg(long, value_name = "FIELD=HEADER", value_parser = mapping)]
    pub map: Vec<(String, String)>,
    /// Read only this worksheet. May be repeated
    #[arg(long = "sheet", value_name = "NAME")]
    pub sheets: Vec<String>,
    /// The encoding of a text file, such as cp949 [default: UTF-8]
    #[arg(long)]
    pub encoding: Option<String>,
}
