//! The difference between the graph and Silver.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::wanted::{IngredientNode, Node, Wanted};

const EXAMPLES: usize = 100;

/// Edges that stay are not touched, so that what other teams put on them stays too.
#[derive(Serialize)]
pub struct Upsert {
    /// Its `ingredients` are the edges to add.
    #[serde(flatten)]
    pub node: Node,
    pub unlink: Vec<Arc<str>>,
    /// Ingredients that it has several edges to.
    pub doubled: Vec<Arc<str>>,
    pub is_new: bool,
}

#[derive(Default)]
pub struct Diff {
    pub ingredients: Vec<IngredientNode>,
    pub upserts: Vec<Upsert>,
    pub removed: Vec<Node>,
}

impl Diff {
    pub fn new(mut wanted: Wanted, products: Vec<Node>, ingredients: Vec<IngredientNode>) -> Self {
        let stored: HashMap<_, _> = ingredients
            .iter()
            .map(|node| (&node.ingredient_id, node))
            .collect();
        wanted
            .ingredients
            .retain(|node| stored.get(&node.ingredient_id) != Some(&node));
        let mut diff = Self {
            ingredients: wanted.ingredients,
            ..Self::default()
        };
        for mut found in products {
            found.ingredients.sort();
            match wanted.products.remove(&found.product_id) {
                None => diff.removed.push(found),
                Some(node) if node == found => {}
                Some(mut node) => {
                    let unlink = found
                        .ingredients
                        .iter()
                        .filter(|name| !node.ingredients.contains(name))
                        .dedup()
                        .cloned()
                        .collect();
                    let doubled = found.ingredients.iter().duplicates().cloned().collect();
                    node.ingredients
                        .retain(|name| !found.ingredients.contains(name));
                    diff.upserts.push(Upsert {
                        node,
                        unlink,
                        doubled,
                        is_new: false,
                    });
                }
            }
        }
        diff.upserts
            .extend(wanted.products.into_values().map(|node| Upsert {
                node,
                unlink: Vec::new(),
                doubled: Vec::new(),
                is_new: true,
            }));
        diff.removed.sort_by(|a, b| a.product_id.cmp(&b.product_id));
        diff
    }

    pub fn new_products(&self) -> usize {
        self.upserts.iter().filter(|upsert| upsert.is_new).count()
    }

    pub fn is_empty(&self) -> bool {
        self.ingredients.is_empty() && self.upserts.is_empty() && self.removed.is_empty()
    }

    pub fn examples(&self) -> Vec<String> {
        let removed = self
            .removed
            .iter()
            .map(|node| format!("not in Silver: {}", title(node)));
        let upserts = self.upserts.iter().map(|upsert| {
            match (
                upsert.node.ingredients.len(),
                upsert.unlink.len() + upsert.doubled.len(),
            ) {
                _ if upsert.is_new => format!("not in the graph: {}", title(&upsert.node)),
                (0, 0) => format!("other properties: {}", title(&upsert.node)),
                (missing, extra) => format!(
                    "{missing} edges missing and {extra} extra: {}",
                    title(&upsert.node)
                ),
            }
        });
        let ingredients = self.ingredients.iter().map(|node| {
            format!(
                "ingredient missing or named otherwise: {}",
                node.ingredient_id
            )
        });
        removed
            .chain(upserts)
            .chain(ingredients)
            .take(EXAMPLES)
            .collect()
    }
}

pub fn title(node: &Node) -> String {
    format!(
        "{} ({})",
        node.brand.iter().chain(&node.product_name).join(" "),
        node.product_id
    )
}
