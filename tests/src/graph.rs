//! A real Neo4j, read with Cypher of the tests' own.

use std::collections::{BTreeMap, BTreeSet};

use seongbun_lake::Lake;
use seongbun_tables::{CURRENT, INCI_MAPPING, InciMapping, Product, Text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, MutexGuard};

use crate::World;
use crate::servers::{self, Server};

/// Neo4j's community edition has one database, so tests take turns.
pub struct Graph {
    pub server: Server,
    driver: neo4rs::Graph,
    _turn: MutexGuard<'static, ()>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Node {
    pub product_id: String,
    pub product_name: Text,
    pub brand: Text,
    pub category: Text,
    pub goods_no: Text,
    pub edges: Vec<String>,
}

impl Graph {
    pub async fn empty() -> Self {
        static TURN: Mutex<()> = Mutex::const_new(());
        let turn = TURN.lock().await;
        let server = servers::neo4j().await;
        let graph = Self {
            driver: neo4rs::Graph::new(&server.url, "neo4j", "").unwrap(),
            server,
            _turn: turn,
        };
        graph.clear().await;
        graph
    }

    pub fn attach(&self, world: World) -> World {
        world.with("neo4j_uri", &self.server.url)
    }

    pub async fn clear(&self) {
        self.run("MATCH (node) DETACH DELETE node").await;
    }

    pub async fn run(&self, cypher: &str) {
        Box::pin(self.driver.run(neo4rs::query(cypher)))
            .await
            .unwrap();
    }

    /// The statement returns one column, `row`.
    pub async fn rows<T: DeserializeOwned>(&self, cypher: &str) -> Vec<T> {
        let mut stream = Box::pin(self.driver.execute(neo4rs::query(cypher)))
            .await
            .unwrap();
        let mut rows = Vec::new();
        while let Some(row) = Box::pin(stream.next()).await.unwrap() {
            rows.push(row.get("row").unwrap());
        }
        rows
    }

    pub async fn products(&self) -> Vec<Node> {
        let cypher = "MATCH (p:Product) RETURN p {.product_id, .product_name, .brand, .category, .goods_no, \
                      edges: [(p)-[:CONTAINS]->(i:Ingredient) | i.inci_name]} AS row";
        let mut nodes: Vec<Node> = self.rows(cypher).await;
        for node in nodes.iter_mut() {
            node.edges.sort();
        }
        nodes.sort();
        nodes
    }

    /// The new, removed and changed counts of each sync.
    pub async fn sync_logs(&self) -> Vec<Vec<u32>> {
        self.rows("MATCH (log:SyncLog) RETURN [log.new_count, log.removed_count, log.changed_count] AS row ORDER BY log.synced_at").await
    }

    /// Product by product and edge by edge.
    pub async fn equals_snapshot(&self, lake: &Lake, snapshot: Option<i64>) {
        let mut mapping = lake.rows::<InciMapping>(&INCI_MAPPING).await.unwrap();
        // Of two entries with one Korean name, the one with the lowest code counts.
        mapping.sort_by_key(|row| {
            std::cmp::Reverse(
                row.ingredient_code
                    .as_ref()
                    .and_then(|code| code.parse::<u32>().ok()),
            )
        });
        let inci: BTreeMap<_, _> = mapping
            .into_iter()
            .filter_map(|row| row.kor_name.zip(row.inci_name))
            .collect();
        let node = |row: Product| {
            let edges: BTreeSet<_> = row
                .product_ingredients
                .iter()
                .flatten()
                .filter_map(|name| inci.get(name).cloned())
                .collect();
            let Product {
                product_id,
                product_name,
                product_brand: brand,
                category,
                goods_no,
                ..
            } = row;
            Node {
                product_id,
                product_name,
                brand,
                category,
                goods_no,
                edges: edges.into_iter().collect(),
            }
        };
        let rows = lake
            .require(&CURRENT)
            .await
            .unwrap()
            .scan_at(snapshot)
            .rows()
            .await
            .unwrap();
        let wanted = BTreeSet::from_iter(rows.into_iter().map(node));
        let found = BTreeSet::from_iter(self.products().await);
        assert_eq!(
            wanted
                .symmetric_difference(&found)
                .take(4)
                .collect::<Vec<_>>(),
            [] as [&Node; 0],
            "the graph differs from Silver"
        );
    }

    pub async fn equals_silver(&self, world: &World) {
        let lake = world.lake();
        self.equals_snapshot(&lake, lake.require(&CURRENT).await.unwrap().head())
            .await;
    }

    /// Unless a sync is under way, the graph is the Silver that it says it is.
    pub async fn equals_its_checkpoint(&self, lake: &Lake) {
        let settled = "MATCH (m:SeongbunSync) WHERE m.target IS NULL AND m.silver IS NOT NULL RETURN m.silver AS row";
        if let Some(snapshot) = self.rows(settled).await.pop() {
            self.equals_snapshot(lake, Some(snapshot)).await;
        }
    }
}
