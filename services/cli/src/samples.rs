//! Two invented crawls, and the crawler's way of laying records out in Bronze.

use itertools::Itertools;
use seongbun_lake::Lake;
use seongbun_runtime::Result;
use serde_json::{Value, json};

const PART_RECORDS: usize = 100;

pub struct Sample {
    pub run_id: &'static str,
    pub batch_date: &'static str,
    lines: &'static str,
}

pub const SAMPLES: [Sample; 2] = [
    Sample {
        run_id: "20260302",
        batch_date: "2026-03-05",
        lines: include_str!("../../../data/samples/20260302.jsonl"),
    },
    Sample {
        run_id: "20260305",
        batch_date: "2026-03-08",
        lines: include_str!("../../../data/samples/20260305.jsonl"),
    },
];

impl Sample {
    pub fn records(&self) -> Result<Vec<Value>> {
        Ok(self.lines.lines().map(serde_json::from_str).try_collect()?)
    }
}

/// Writes the parts of a completed crawl, and then its manifest.
pub async fn write_crawl(lake: &Lake, run_id: &str, records: &[Value]) -> Result<()> {
    let names = |record: &Value| {
        ["main_category", "sub_category"]
            .map(|field| record[field].as_str().unwrap_or_default().to_owned())
    };
    let bucket = &lake.env().settings.bucket;
    let mut categories = serde_json::Map::new();
    for (names, records) in records
        .iter()
        .into_group_map_by(|record| names(record))
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0))
    {
        let folder = names
            .iter()
            .map(|name| name.replace('/', "-").replace(' ', "_"))
            .join("/");
        let mut parts = Vec::new();
        for (number, part) in records.chunks(PART_RECORDS).enumerate() {
            let key = format!("oliveyoung/{folder}/run_id={run_id}/part_{number:04}.json");
            lake.store()
                .put(&format!("{bucket}/{key}"), serde_json::to_vec_pretty(part)?)
                .await?;
            parts.push(json!({ "key": key, "product_count": part.len() }));
        }
        categories.insert(
            names.join("/"),
            json!({ "parts": parts, "product_count": records.len(), "expected_urls": records.len() }),
        );
    }
    let targets = categories.keys().collect_vec();
    let manifest = json!({
        "run_id": run_id,
        "status": "completed",
        "total_products": records.len(),
        "target_subcategories": targets,
        "completed_subcategories": targets,
        "categories": categories,
    });
    lake.store()
        .put(
            &format!("{bucket}/oliveyoung/_manifests/run_id={run_id}/manifest.json"),
            format!("{manifest:#}"),
        )
        .await
}
