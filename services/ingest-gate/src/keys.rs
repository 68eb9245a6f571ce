//! How Bronze names its folders and files.

use seongbun_product::composed;
use seongbun_runtime::{Error, Result};

pub const CRAWLS: &str = "oliveyoung";
pub const IMPORTS: &str = "imports";
pub const RUN: &str = "run_id=";
/// `oliveyoung/MAIN/SUB`.
pub const CRAWL_DEPTH: usize = 3;
/// `imports/SHOP`.
const IMPORT_DEPTH: usize = 2;

pub struct PartKey {
    pub folder: String,
    pub run: String,
    pub name: String,
}

impl PartKey {
    /// `None` for any other key, such as an image's or that of a Mac's `._` file.
    pub fn parse(key: &str) -> Option<Self> {
        let key = composed(key);
        let (folder, rest) = key.rsplit_once("/run_id=")?;
        let (run, name) = rest.split_once('/')?;
        let depth = if folder.starts_with(IMPORTS) {
            IMPORT_DEPTH
        } else {
            CRAWL_DEPTH
        };
        let extension = name
            .strip_prefix("part_")?
            .rsplit_once('.')?
            .1
            .to_lowercase();
        (folder.split('/').count() == depth
            && ["json", "jsonl", "ndjson"].contains(&extension.as_str()))
        .then(|| Self {
            folder: folder.into(),
            run: run.into(),
            name: name.into(),
        })
    }
}

pub fn is_import(folder: &str) -> bool {
    folder.starts_with(IMPORTS)
}

pub fn key_of(folder: &str, run: &str, name: &str) -> String {
    format!("{folder}/{RUN}{run}/{name}")
}

/// Lower case, with dashes for whatever is not a letter or a digit.
pub fn shop_name(text: &str) -> Result<String> {
    let text = composed(text).to_lowercase();
    let name = text
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if name.is_empty() || name.len() > 120 {
        return Err(Error::field("shop", "give a name of 1 to 40 letters"));
    }
    Ok(name)
}
