//! The files in which removed products are saved, with all their properties and edges.

use std::collections::{BTreeMap, HashMap};

use seongbun_lake::Lake;
use seongbun_runtime::{Context, Result, Stamp, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::export;
use crate::neo4j::Neo4j;
use crate::nodes::Node;

/// The digits of its content's hash that keep two files of one second apart.
const HASH_DIGITS: usize = 8;

/// A line of such a file: a product, an edge of it, or the node at that edge's other end.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub product_id: String,
    pub edge: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub outgoing: bool,
    other_end_of: Option<String>,
    pub labels: Vec<String>,
    /// Its element id. Format version 1 has none, and no `times`.
    pub node: Option<String>,
    pub properties: Vec<(String, Value)>,
    pub times: Vec<(String, String)>,
}

pub struct SavedEdge {
    pub edge: Saved,
    pub other_end: Saved,
}

pub fn folder(lake: &Lake) -> String {
    format!("{}/{}/removed", lake.env().settings.exports, export::FOLDER)
}

/// Gives the file's key, which is empty when there are no products.
pub async fn back_up(lake: &Lake, graph: &Neo4j, products: &[Node]) -> Result<String> {
    if products.is_empty() {
        return Ok(String::new());
    }
    let statement = (include_str!("cypher/read_whole.cypher"), ids_of(products));
    let rows: Vec<Value> = graph.read(statement).await?;
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    let stamp = Stamp::after(None, lake.env().clock.now());
    let name = format!("{stamp}_{}.jsonl", &digest(&lines)[..HASH_DIGITS]);
    lake.store()
        .put(&format!("{}/{name}", folder(lake)), lines)
        .await?;
    Ok(format!("{}/removed/{name}", export::FOLDER))
}

/// Each product of a file, with the edges that other teams had given it.
/// A file that someone has deleted has none.
pub async fn read(lake: &Lake, name: &str) -> Result<BTreeMap<String, Vec<SavedEdge>>> {
    let location = format!("{}/{name}", folder(lake));
    let content = lake.store().find(&location).await?.unwrap_or_default();
    let lines = serde_json::Deserializer::from_slice(&content).into_iter();
    let lines: Vec<Saved> = lines.collect::<Result<_, _>>().context(&location)?;
    let ends: HashMap<_, _> = lines
        .iter()
        .filter_map(|line| Some(((&line.product_id, line.other_end_of.as_ref()?), line)))
        .collect();
    let mut products: BTreeMap<String, Vec<SavedEdge>> = BTreeMap::new();
    for line in &lines {
        let edges = products.entry(line.product_id.clone()).or_default();
        let Some(&end) = line
            .edge
            .as_ref()
            .and_then(|id| ends.get(&(&line.product_id, id)))
        else {
            continue;
        };
        let is_ours = line.kind == "CONTAINS" && line.outgoing && end.has_label("Ingredient");
        if !is_ours {
            edges.push(SavedEdge {
                edge: line.clone(),
                other_end: end.clone(),
            });
        }
    }
    Ok(products)
}

impl Saved {
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|own| own == label)
    }
}

pub fn ids_of(nodes: &[Node]) -> Value {
    let ids: Vec<&String> = nodes.iter().map(|node| &node.product_id).collect();
    json!({ "ids": ids })
}
