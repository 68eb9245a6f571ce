//! The difference between the graph and Silver.
//!
//! It is found a page of products at a time, and waits on disk: guards must see all of it before
//! any is written, and a first sync's is the whole catalogue.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use seongbun_runtime::Result;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};

use crate::neo4j::Neo4j;
use crate::nodes::{IngredientNode, Node};
use crate::upsert::Upsert;
use crate::wanted::Wanted;

const EXAMPLES: usize = 100;
/// How many products are read from the graph at once, and written in one transaction.
pub const PAGE: usize = 500;
const IDS_PER_PAGE: usize = 20_000;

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

/// The graph's products that Silver lacks. Each is removed, unless a new product has its lineage.
#[derive(Default)]
struct Strays {
    /// By id: a node without its edges, and their number.
    nodes: BTreeMap<String, (Node, u64)>,
    ids_by_lineage: HashMap<String, String>,
}

impl Strays {
    async fn read(graph: &Neo4j, ids: &[String]) -> Result<Self> {
        let mut strays = Self::default();
        for ids in ids.chunks(PAGE) {
            for mut node in read_products(graph, ids).await? {
                let edges = std::mem::take(&mut node.edges).len() as u64;
                strays
                    .ids_by_lineage
                    .insert(node.lineage().to_owned(), node.product_id.clone());
                strays.nodes.insert(node.product_id.clone(), (node, edges));
            }
        }
        Ok(strays)
    }

    /// The id of the one with this lineage, which then stays.
    fn take(&mut self, lineage: &str) -> Option<String> {
        let id = self.ids_by_lineage.remove(lineage)?;
        self.nodes.remove(&id);
        Some(id)
    }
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
        mut silver: Wanted,
        in_silver: &HashSet<String>,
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
        let extra = match only {
            Some(only) => only
                .iter()
                .filter(|id| !in_silver.contains(*id))
                .cloned()
                .collect(),
            None => ids_besides(graph, in_silver).await?,
        };
        let mut strays = Strays::read(graph, &extra).await?;

        let mut seen = HashSet::new();
        let mut page = Vec::new();
        while let Some(products) = silver.next_products().await? {
            for node in products {
                let is_asked_for = only.is_none_or(|only| only.contains(&node.product_id));
                if is_asked_for && seen.insert(node.product_id.clone()) {
                    page.push(node);
                }
                if page.len() == PAGE {
                    diff.compare(graph, std::mem::take(&mut page), &mut strays)
                        .await?;
                }
            }
        }
        diff.compare(graph, page, &mut strays).await?;

        for (node, edges) in strays.nodes.into_values() {
            diff.dropped_edges += edges;
            diff.removed.push(node);
        }
        diff.ingredients = unlike_the_stored(graph, silver.ingredients().await?).await?;
        Ok(diff)
    }

    async fn compare(
        &mut self,
        graph: &Neo4j,
        wanted: Vec<Node>,
        strays: &mut Strays,
    ) -> Result<()> {
        let ids: Vec<String> = wanted.iter().map(|node| node.product_id.clone()).collect();
        let mut stored = by_id(read_products(graph, &ids).await?);
        let absent = wanted
            .iter()
            .filter(|node| !stored.contains_key(&node.product_id));
        let old_ids: HashMap<String, String> = absent
            .filter_map(|node| Some((node.product_id.clone(), strays.take(node.lineage())?)))
            .collect();
        stored.extend(by_id(
            read_products(graph, &Vec::from_iter(old_ids.values().cloned())).await?,
        ));

        let mut upserts = Vec::new();
        for node in wanted {
            let found = stored.remove(old_ids.get(&node.product_id).unwrap_or(&node.product_id));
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
            .map(|node| format!("not in Silver: {}", node.title()));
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

fn by_id(nodes: Vec<Node>) -> HashMap<String, Node> {
    nodes
        .into_iter()
        .map(|node| (node.product_id.clone(), node))
        .collect()
}

async fn read_products(graph: &Neo4j, ids: &[String]) -> Result<Vec<Node>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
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
