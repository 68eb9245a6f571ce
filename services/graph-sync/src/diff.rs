//! The difference between the graph and Silver.
//!
//! It is found a page of products at a time, and waits on disk: guards must see all of it before
//! any is written, and a first sync's is the whole catalogue.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use seongbun_runtime::Result;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};

use crate::neo4j::Neo4j;
use crate::wanted::{IngredientNode, Node, Nodes};

const EXAMPLES: usize = 100;
/// How many products are read from the graph at once, and written in one transaction.
pub const PAGE: usize = 500;
const IDS_PER_PAGE: usize = 20_000;

/// Edges that stay are not touched, so that what other teams put on them stays too.
#[derive(Serialize)]
struct Upsert {
    /// Its `ingredients` are the edges to add.
    #[serde(flatten)]
    node: Node,
    unlink: Vec<Arc<str>>,
    /// Ingredients that it has several edges to.
    doubled: Vec<Arc<str>>,
    is_new: bool,
}

pub struct Diff {
    pub ingredients: Vec<IngredientNode>,
    /// Without their edges.
    pub removed: Vec<Node>,
    pub new_products: usize,
    pub changed_products: usize,
    pub dropped_edges: u64,
    /// A line for each page, with its upserts as a JSON array.
    upserts: NamedTempFile,
    upsert_examples: Vec<String>,
}

pub struct UpsertPages(Lines<BufReader<File>>);

impl UpsertPages {
    pub async fn next(&mut self) -> Result<Option<Value>> {
        let line = self.0.next_line().await?;
        Ok(line.map(|json| serde_json::from_str(&json)).transpose()?)
    }
}

impl Diff {
    /// With `only`, other products are not compared.
    pub async fn find(
        graph: &Neo4j,
        mut silver: Nodes,
        only: Option<&BTreeSet<String>>,
    ) -> Result<Self> {
        let mut diff = Self {
            ingredients: Vec::new(),
            removed: Vec::new(),
            new_products: 0,
            changed_products: 0,
            dropped_edges: 0,
            upserts: NamedTempFile::with_prefix("seongbun-")?,
            upsert_examples: Vec::new(),
        };
        let mut in_silver = HashSet::new();
        let mut page = Vec::new();
        while let Some(products) = silver.next_products().await? {
            for node in products {
                let is_asked_for = only.is_none_or(|only| only.contains(&node.product_id));
                if is_asked_for && in_silver.insert(node.product_id.clone()) {
                    page.push(node);
                }
                if page.len() == PAGE {
                    diff.compare(graph, std::mem::take(&mut page)).await?;
                }
            }
        }
        diff.compare(graph, page).await?;

        let extra = match only {
            Some(only) => only
                .iter()
                .filter(|id| !in_silver.contains(*id))
                .cloned()
                .collect(),
            None => ids_besides(graph, &in_silver).await?,
        };
        for ids in extra.chunks(PAGE) {
            for node in read_products(graph, ids).await? {
                diff.dropped_edges += node.ingredients.len() as u64;
                diff.removed.push(Node {
                    ingredients: Vec::new(),
                    ..node
                });
            }
        }
        diff.ingredients = unlike_the_stored(graph, silver.ingredients()).await?;
        Ok(diff)
    }

    async fn compare(&mut self, graph: &Neo4j, wanted: Vec<Node>) -> Result<()> {
        let ids: Vec<String> = wanted.iter().map(|node| node.product_id.clone()).collect();
        let stored = read_products(graph, &ids).await?.into_iter();
        let mut stored: HashMap<_, _> =
            stored.map(|node| (node.product_id.clone(), node)).collect();
        let mut upserts = Vec::new();
        for node in wanted {
            let found = stored.remove(&node.product_id);
            upserts.extend(Upsert::between(found, node));
        }
        if upserts.is_empty() {
            return Ok(());
        }
        for upsert in &upserts {
            self.new_products += usize::from(upsert.is_new);
            self.changed_products += usize::from(!upsert.is_new);
            self.dropped_edges += upsert.unlink.len() as u64;
            if self.upsert_examples.len() < EXAMPLES {
                self.upsert_examples.push(upsert.describe());
            }
        }
        let line = serde_json::to_string(&upserts)? + "\n";
        let mut file = File::options()
            .append(true)
            .open(self.upserts.path())
            .await?;
        file.write_all(line.as_bytes()).await?;
        Ok(file.flush().await?)
    }

    pub async fn upserts(&self) -> Result<UpsertPages> {
        Ok(UpsertPages(
            BufReader::new(File::open(self.upserts.path()).await?).lines(),
        ))
    }

    pub fn is_empty(&self) -> bool {
        self.ingredients.is_empty()
            && self.removed.is_empty()
            && self.new_products + self.changed_products == 0
    }

    pub fn examples(&self) -> Vec<String> {
        let removed = self
            .removed
            .iter()
            .map(|node| format!("not in Silver: {}", title(node)));
        let ingredients = self.ingredients.iter().map(|node| {
            format!(
                "ingredient missing or named otherwise: {}",
                node.ingredient_id
            )
        });
        removed
            .chain(self.upsert_examples.iter().cloned())
            .chain(ingredients)
            .take(EXAMPLES)
            .collect()
    }
}

impl Upsert {
    /// `None` when the graph has the product as it is wanted.
    fn between(found: Option<Node>, mut wanted: Node) -> Option<Self> {
        let Some(mut found) = found else {
            return Some(Self {
                node: wanted,
                unlink: Vec::new(),
                doubled: Vec::new(),
                is_new: true,
            });
        };
        found.ingredients.sort();
        if found == wanted {
            return None;
        }
        let unwanted = found
            .ingredients
            .iter()
            .filter(|name| !wanted.ingredients.contains(name));
        let unlink = unwanted.dedup().cloned().collect();
        let doubled = found.ingredients.iter().duplicates().cloned().collect();
        wanted
            .ingredients
            .retain(|name| !found.ingredients.contains(name));
        Some(Self {
            node: wanted,
            unlink,
            doubled,
            is_new: false,
        })
    }

    fn describe(&self) -> String {
        let title = title(&self.node);
        let missing = self.node.ingredients.len();
        let extra = self.unlink.len() + self.doubled.len();
        if self.is_new {
            format!("not in the graph: {title}")
        } else if missing + extra == 0 {
            format!("other properties: {title}")
        } else {
            format!("{missing} edges missing and {extra} extra: {title}")
        }
    }
}

async fn read_products(graph: &Neo4j, ids: &[String]) -> Result<Vec<Node>> {
    graph
        .read((
            include_str!("cypher/read_products.cypher"),
            json!({ "ids": ids }),
        ))
        .await
}

/// The ids of the graph's other products, in order.
async fn ids_besides(graph: &Neo4j, known: &HashSet<String>) -> Result<Vec<String>> {
    let mut others = Vec::new();
    let mut from = String::new();
    loop {
        let parameters = json!({ "from": from, "limit": IDS_PER_PAGE + 1 });
        let mut ids: Vec<String> = graph
            .read((include_str!("cypher/read_ids.cypher"), parameters))
            .await?;
        let next = ids.split_off(ids.len().min(IDS_PER_PAGE)).pop();
        others.extend(ids.into_iter().filter(|id| !known.contains(id)));
        match next {
            Some(next) => from = next,
            None => return Ok(others),
        }
    }
}

async fn unlike_the_stored(
    graph: &Neo4j,
    mut wanted: Vec<IngredientNode>,
) -> Result<Vec<IngredientNode>> {
    let stored: Vec<IngredientNode> = graph
        .read((include_str!("cypher/read_ingredients.cypher"), json!({})))
        .await?;
    let stored: HashMap<_, _> = stored
        .iter()
        .map(|node| (&node.ingredient_id, node))
        .collect();
    wanted.retain(|node| stored.get(&node.ingredient_id) != Some(&node));
    Ok(wanted)
}

pub fn title(node: &Node) -> String {
    format!(
        "{} ({})",
        node.brand.iter().chain(&node.product_name).join(" "),
        node.product_id
    )
}
