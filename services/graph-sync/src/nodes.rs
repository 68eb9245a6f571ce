//! The nodes and edges that are ours, as the graph has them and as Silver calls for them.

use std::sync::Arc;

use itertools::Itertools;
use seongbun_tables::{Names, Text};
use serde::{Deserialize, Serialize};

/// Raise it when nodes or edges gain a property: the next sync then compares every product.
pub const SHAPE: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub product_id: String,
    pub properties: Properties,
    /// Sorted by ingredient.
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Properties {
    pub product_name: Text,
    pub brand: Text,
    pub category: Text,
    pub goods_no: Text,
    pub lineage_id: Text,
    pub rating: Option<f64>,
    pub lowest_price: Option<f64>,
    pub currency: Text,
    pub label_complete: Option<bool>,
    pub has_variants: Option<bool>,
    /// Those that have no INCI name, and so no edge.
    pub unlinked_ingredients: Names,
}

/// Of several names on a label that share a node, the first gives the edge its properties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub ingredient_id: Arc<str>,
    pub position: Option<i64>,
    pub kor_name: Text,
    pub kor_names: Names,
    pub concentration: Option<f64>,
    pub concentration_unit: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IngredientNode {
    pub ingredient_id: Arc<str>,
    pub inci_name: Option<Arc<str>>,
    pub kor_name: Text,
    pub functions: Names,
    pub families: Names,
    pub allergen: Option<bool>,
    pub allergen_lists: Names,
}

impl Node {
    /// A node from before there were lineages is the first of its own.
    pub fn lineage(&self) -> &str {
        self.properties
            .lineage_id
            .as_deref()
            .unwrap_or(&self.product_id)
    }

    pub fn title(&self) -> String {
        let Properties {
            brand,
            product_name,
            ..
        } = &self.properties;
        format!(
            "{} ({})",
            brand.iter().chain(product_name).join(" "),
            self.product_id
        )
    }
}
