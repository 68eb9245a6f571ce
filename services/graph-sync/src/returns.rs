//! Gives products that have returned the edges that other teams had given them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use seongbun_lake::Lake;
use seongbun_runtime::{Epoch, Result, count};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::diff::PAGE;
use crate::neo4j::Neo4j;
use crate::removed::{self, Saved, SavedEdge};

/// What the saved files hold, so that a sync need not read them all. If it is lost, one does.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Index {
    files: BTreeSet<String>,
    /// The products that have edges to get back, each with its file.
    waiting: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Restored {
    pub edges: u32,
    pub lost: u32,
}

#[derive(Deserialize)]
struct FoundEnd {
    place: usize,
    node: String,
}

/// A product stops waiting only after its edges are back, so a crash loses none.
pub async fn restore_edges(lake: &Lake, graph: &Neo4j, epoch: Epoch) -> Result<Restored> {
    let location = format!("{}_index.json", removed::folder(lake));
    let json = lake.store().find(&location).await?;
    let stored: Index = json
        .and_then(|json| serde_json::from_slice(&json).ok())
        .unwrap_or_default();
    let mut index = stored.clone();
    index.add_new_files(lake).await?;

    let mut restored = Restored::default();
    for (file, products) in index.take_returned(graph).await? {
        let mut saved = removed::read(lake, &file).await?;
        let edges = products
            .iter()
            .flat_map(|id| saved.remove(id).unwrap_or_default());
        // An edge between two products is saved with both.
        let edges = edges
            .unique_by(|saved| saved.edge.edge.clone())
            .collect_vec();
        for edges in edges.chunks(PAGE) {
            let found = restore(graph, epoch, edges).await?;
            restored.edges += count(found);
            restored.lost += count(edges.len() - found);
        }
    }
    if index != stored {
        lake.store()
            .put(&location, serde_json::to_vec(&index)?)
            .await?;
    }
    Ok(restored)
}

impl Index {
    /// Their names start with their times, so a product's last removal counts.
    async fn add_new_files(&mut self, lake: &Lake) -> Result<()> {
        let listed = lake.store().list(&removed::folder(lake)).await?;
        let names = listed.into_iter().map(|file| file.key).sorted();
        for name in names.filter(|name| name.ends_with(".jsonl")) {
            if !self.files.insert(name.clone()) {
                continue;
            }
            for (product, edges) in removed::read(lake, &name).await? {
                if edges.is_empty() {
                    self.waiting.remove(&product);
                } else {
                    self.waiting.insert(product, name.clone());
                }
            }
        }
        Ok(())
    }

    /// The waiting products that the graph has, by file.
    async fn take_returned(&mut self, graph: &Neo4j) -> Result<BTreeMap<String, Vec<String>>> {
        let mut by_file: BTreeMap<String, Vec<String>> = BTreeMap::new();
        if self.waiting.is_empty() {
            return Ok(by_file);
        }
        let ids = json!({ "ids": self.waiting.keys().collect_vec() });
        let present: Vec<String> = graph
            .read((include_str!("cypher/read_present.cypher"), ids))
            .await?;
        for (product, file) in present
            .iter()
            .filter_map(|id| self.waiting.remove_entry(id))
        {
            by_file.entry(file).or_default().push(product);
        }
        Ok(by_file)
    }
}

/// Says how many of the edges have their other end in the graph.
async fn restore(graph: &Neo4j, epoch: Epoch, edges: &[SavedEdge]) -> Result<usize> {
    let ends = edges.iter().enumerate();
    let ends = ends.map(|(place, saved)| description(place, &saved.other_end));
    let find = (
        include_str!("cypher/find_ends.cypher"),
        json!({ "ends": ends.collect_vec() }),
    );
    let found: Vec<FoundEnd> = graph.read(find).await?;
    let edge = |end: &FoundEnd| {
        let saved = &edges[end.place].edge;
        json!({
            "product_id": saved.product_id,
            "node": end.node,
            "type": saved.kind,
            "outgoing": saved.outgoing,
            "properties": saved.properties,
            "times": saved.times,
        })
    };
    let edges = json!({ "edges": found.iter().map(edge).collect_vec() });
    let statement = (include_str!("cypher/restore_edges.cypher"), edges);
    graph.write(epoch, "restored edges", &[statement]).await?;
    Ok(found.len())
}

/// A node is known by its ids, or else by its name, or else by all of its properties but times.
fn description(place: usize, node: &Saved) -> Value {
    let is_an_id = |name: &str| {
        ["id", "uuid", "key", "code"].contains(&name)
            || name.ends_with("_id")
            || name.ends_with("Id")
    };
    let is_no_time = |name: &str| node.times.iter().all(|(time, _)| time != name);
    let tests: [&dyn Fn(&str) -> bool; 3] = [&is_an_id, &|name| name == "name", &is_no_time];
    let keys = tests.map(|test| {
        node.properties
            .iter()
            .filter(|(name, _)| test(name))
            .collect_vec()
    });
    let product_id = node
        .properties
        .iter()
        .find(|(name, _)| name == "product_id");
    json!({
        "place": place,
        "node": node.node,
        "labels": node.labels,
        "product_id": product_id.filter(|_| node.has_label("Product")).map(|(_, id)| id),
        "key": keys.into_iter().find(|key| !key.is_empty()).unwrap_or_default(),
    })
}
