//! What must be written to make one product's node what Silver calls for.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::nodes::{Edge, Node};

/// Edges that stay are never deleted, so that what other teams put on them stays too.
#[derive(Serialize)]
pub struct Upsert {
    /// Its `edges` are those to add.
    #[serde(flatten)]
    node: Node,
    /// Edges that stay, and whose properties change.
    amend: Vec<Edge>,
    pub unlink: Vec<Arc<str>>,
    /// Ingredients that it has several edges to.
    doubled: Vec<Arc<str>>,
    /// The id that its node has until now, if that is another.
    pub renamed_from: Option<String>,
    pub is_new: bool,
}

impl Upsert {
    /// `None` when the graph has the product as it is wanted.
    pub fn between(found: Option<Node>, mut wanted: Node) -> Option<Self> {
        let is_new = found.is_none();
        let mut found = found.unwrap_or_default();
        found
            .edges
            .sort_by(|one, other| one.ingredient_id.cmp(&other.ingredient_id));
        if found == wanted {
            return None;
        }
        let linked = || found.edges.iter().map(|edge| &edge.ingredient_id);
        let is_wanted = |id: &Arc<str>| wanted.edges.iter().any(|edge| edge.ingredient_id == *id);
        let unlink = linked()
            .filter(|id| !is_wanted(id))
            .dedup()
            .cloned()
            .collect();
        let doubled: Vec<Arc<str>> = linked().duplicates().cloned().collect();
        wanted
            .edges
            .retain(|edge| !found.edges.contains(edge) || doubled.contains(&edge.ingredient_id));
        let is_linked = |edge: &mut Edge| linked().contains(&edge.ingredient_id);
        let amend = wanted.edges.extract_if(.., is_linked).collect();
        let is_renamed = !is_new && found.product_id != wanted.product_id;
        Some(Self {
            node: wanted,
            amend,
            unlink,
            doubled,
            renamed_from: is_renamed.then_some(found.product_id),
            is_new,
        })
    }

    pub fn describe(&self) -> String {
        let title = self.node.title();
        let missing = self.node.edges.len();
        let extra = self.unlink.len() + self.doubled.len();
        if self.is_new {
            format!("not in the graph: {title}")
        } else if let Some(old_id) = &self.renamed_from {
            format!("renamed from {old_id}: {title}")
        } else if missing + extra == 0 {
            format!("other properties: {title}")
        } else {
            format!("{missing} edges missing and {extra} extra: {title}")
        }
    }
}
