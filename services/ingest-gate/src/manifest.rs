//! The crawler's account of a run.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use seongbun_product::composed;
use seongbun_runtime::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::keys::{CRAWLS, PartKey};

#[derive(Clone, Debug, Default)]
pub struct Manifest {
    pub status: String,
    pub total: Option<u32>,
    /// By folder.
    pub categories: BTreeMap<String, Listed>,
    /// `None` when the manifest does not say. Its list of completed folders then means nothing.
    pub targets: Option<BTreeSet<String>>,
    pub completed: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Listed {
    /// Records, by file name.
    pub parts: BTreeMap<String, Option<u32>>,
    pub count: Option<u32>,
    pub expected_urls: Option<u32>,
}

impl Listed {
    pub fn sum_of_parts(&self) -> Option<u32> {
        self.parts
            .values()
            .try_fold(0, |sum: u32, count| Some(sum.saturating_add((*count)?)))
    }

    pub fn records(&self) -> Option<u32> {
        self.count.or_else(|| self.sum_of_parts())
    }
}

#[derive(Deserialize)]
struct File {
    status: String,
    total_products: Option<Value>,
    parts: Option<Vec<Part>>,
    categories: Option<BTreeMap<String, Category>>,
    target_subcategories: Option<Vec<String>>,
    completed_subcategories: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Category {
    parts: Option<Vec<Part>>,
    product_count: Option<Value>,
    expected_urls: Option<Value>,
}

#[derive(Deserialize)]
struct Part {
    key: String,
    product_count: Option<Value>,
}

impl Manifest {
    pub fn parse(content: &[u8]) -> Result<Self> {
        let text = seongbun_sheet::decode(content, "")?;
        let file: File = serde_json::from_str(&seongbun_sheet::without_nan(&text))?;
        let mut categories = BTreeMap::<String, Listed>::new();
        let mut parts = file.parts.unwrap_or_default();
        for (name, category) in file.categories.unwrap_or_default() {
            let listed = categories.entry(folder_of(&name)).or_default();
            listed.count = number(category.product_count);
            listed.expected_urls = number(category.expected_urls);
            parts.extend(category.parts.unwrap_or_default());
        }
        for part in parts {
            if let Some(key) = PartKey::parse(&part.key) {
                categories
                    .entry(key.folder)
                    .or_default()
                    .parts
                    .insert(key.name, number(part.product_count));
            }
        }
        let folders = |names: Vec<String>| {
            names
                .iter()
                .map(|name| folder_of(name))
                .collect::<BTreeSet<_>>()
        };
        Ok(Self {
            status: file.status.trim().to_lowercase(),
            total: number(file.total_products),
            targets: file
                .target_subcategories
                .map(folders)
                .filter(|targets| !targets.is_empty()),
            completed: file
                .completed_subcategories
                .map(folders)
                .unwrap_or_default(),
            categories,
        })
    }

    pub fn in_progress(&self) -> bool {
        self.status == "in_progress"
    }

    pub fn is_partial(&self, folder: &str) -> bool {
        self.targets
            .as_ref()
            .is_some_and(|targets| targets.contains(folder))
            && !self.completed.contains(folder)
    }
}

/// The folder of a category that is written `main/sub`, where `sub` may have slashes of its own.
pub fn folder_of(category: &str) -> String {
    let category = composed(category.trim()).replace(' ', "_");
    let names = category
        .strip_prefix(&format!("{CRAWLS}/"))
        .unwrap_or(&category)
        .splitn(2, '/');
    format!(
        "{CRAWLS}/{}",
        names.map(|name| name.replace('/', "-")).join("/")
    )
}

fn number(value: Option<Value>) -> Option<u32> {
    let number = match value? {
        Value::String(text) => text.trim().replace(',', "").parse().ok()?,
        other => other.as_f64()?,
    };
    Some(number as u32)
}
