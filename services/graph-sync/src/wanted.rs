//! The graph that Silver and the INCI mapping call for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use seongbun_duck::Duck;
use seongbun_lake::{Lake, Row, Table, row};
use seongbun_runtime::{Kind, Result, blocking};
use seongbun_tables::record::{Derived, Published};
use seongbun_tables::{CURRENT, INCI_BY_NAME, INCI_MAPPING, MART, Names, Text};
use serde::{Deserialize, Serialize};

/// The snapshots that a graph equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub silver: i64,
    pub mapping: Option<i64>,
}

pub struct Source {
    pub current: Table,
    pub mart: Option<Table>,
    mapping: Option<Table>,
    pub position: Position,
    /// The job of the change log, as the Python pipeline's checkpoints have it, or else Silver's.
    pub job: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    pub product_id: String,
    pub product_name: Text,
    pub brand: Text,
    pub category: Text,
    pub goods_no: Text,
    /// INCI names, sorted.
    pub ingredients: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IngredientNode {
    pub ingredient_id: Arc<str>,
    pub inci_name: Option<Arc<str>>,
    pub kor_name: Text,
}

pub struct Wanted {
    /// By id.
    pub products: BTreeMap<String, Node>,
    /// All that Silver uses.
    pub ingredients: Vec<IngredientNode>,
}

row! {
    struct Product {
        product_id: String,
        product_name: Text,
        product_brand: Text,
        category: Text,
        goods_no: Text,
        product_ingredients: Names,
    }
}

#[derive(Deserialize)]
struct Inci {
    kor_name: String,
    inci_name: Arc<str>,
    #[serde(skip)]
    products: u32,
}

impl Source {
    /// `None` while Silver has no snapshot.
    pub async fn load(lake: &Lake) -> Result<Option<Self>> {
        let [current, mapping, mart] = lake.load_all([&CURRENT, &INCI_MAPPING, &MART]).await?;
        let Some(current) = current else {
            return Ok(None);
        };
        let Some(silver) = current.data_snapshot() else {
            return Ok(None);
        };
        let gold: Option<Derived> = match &mart {
            Some(mart) => mart.record()?,
            None => None,
        };
        let job = match (gold, current.record::<Published>()?) {
            (Some(gold), _) if gold.silver == silver => gold.job,
            (_, Some(batch)) => batch.job,
            (_, None) => "reconcile".to_owned(),
        };
        let position = Position {
            silver,
            mapping: mapping.as_ref().and_then(Table::data_snapshot),
        };
        Ok(Some(Self {
            current,
            mart,
            mapping,
            position,
            job,
        }))
    }

    pub async fn require(lake: &Lake) -> Result<Self> {
        Self::load(lake)
            .await?
            .ok_or_else(|| Kind::Refused.error("Silver is empty: run a batch first"))
    }

    pub async fn nodes(&self, lake: &Lake) -> Result<Nodes> {
        Ok(Nodes {
            inci: self.inci_names(lake).await?,
            rows: self.current.scan().open().await?.stream(Product::schema()),
        })
    }

    /// The whole graph, in memory.
    pub async fn wanted(&self, lake: &Lake) -> Result<Wanted> {
        let mut nodes = self.nodes(lake).await?;
        let mut products = BTreeMap::new();
        while let Some(some) = nodes.next_products().await? {
            products.extend(some.into_iter().map(|node| (node.product_id.clone(), node)));
        }
        Ok(Wanted {
            products,
            ingredients: nodes.ingredients(),
        })
    }

    async fn inci_names(&self, lake: &Lake) -> Result<HashMap<String, Inci>> {
        let Some(mapping) = &self.mapping else {
            return Ok(HashMap::new());
        };
        let settings = lake.env().settings.clone();
        let files = mapping.scan().open().await?;
        blocking(move || {
            let mut duck = Duck::open(&settings)?;
            duck.view("inci_mapping", &INCI_MAPPING, Some(&files))?;
            let rows: Vec<Inci> = duck.rows(&format!(
                "SELECT kor_name, inci_name FROM ({INCI_BY_NAME}) WHERE inci_name IS NOT NULL"
            ))?;
            Ok(rows
                .into_iter()
                .map(|row| (row.kor_name.clone(), row))
                .collect())
        })
        .await
    }
}

/// Silver's nodes, a few hundred products at a time.
pub struct Nodes {
    rows: BoxStream<'static, Result<RecordBatch>>,
    /// By Korean name.
    inci: HashMap<String, Inci>,
}

impl Nodes {
    pub async fn next_products(&mut self) -> Result<Option<Vec<Node>>> {
        let Some(batch) = self.rows.try_next().await? else {
            return Ok(None);
        };
        let rows = Product::from_batch(&batch)?.into_iter();
        Ok(Some(rows.map(|row| self.node(row)).collect()))
    }

    /// Those of all products so far.
    ///
    /// Several Korean names can share an INCI name. Its node shows the one that most products have.
    pub fn ingredients(self) -> Vec<IngredientNode> {
        let mut used: Vec<_> = self
            .inci
            .into_values()
            .filter(|entry| entry.products > 0)
            .collect();
        used.sort_by_cached_key(|entry| {
            (
                entry.inci_name.clone(),
                Reverse(entry.products),
                entry.kor_name.clone(),
            )
        });
        used.dedup_by(|next, first| next.inci_name == first.inci_name);
        let node = |entry: Inci| IngredientNode {
            ingredient_id: entry.inci_name.clone(),
            inci_name: Some(entry.inci_name),
            kor_name: Some(entry.kor_name),
        };
        used.into_iter().map(node).collect()
    }

    fn node(&mut self, row: Product) -> Node {
        let mut ingredients = BTreeSet::new();
        for name in row.product_ingredients.iter().flatten() {
            if let Some(entry) = self.inci.get_mut(name) {
                entry.products += 1;
                ingredients.insert(entry.inci_name.clone());
            }
        }
        Node {
            product_id: row.product_id,
            product_name: row.product_name,
            brand: row.product_brand,
            category: row.category,
            goods_no: row.goods_no,
            ingredients: ingredients.into_iter().collect(),
        }
    }
}
