//! Writes changes to the graph, in transactions that a later sync can go on from.

use seongbun_proto::graph_sync::v1::Method;
use seongbun_runtime::{Epoch, Result};
use serde_json::{Value, json};

use crate::diff::{Diff, PAGE};
use crate::logs::Pending;
use crate::neo4j::{Counts, Neo4j};
use crate::nodes::SHAPE;
use crate::removed::ids_of;
use crate::source::Source;

const INGREDIENTS_PER_TRANSACTION: usize = 5000;

pub struct Changes {
    pub diff: Diff,
    /// What the change logs say since the graph's marker, if they lead from there to Silver.
    pub logged: Option<Pending>,
    /// `Incremental` when only the logged products were compared.
    pub method: Method,
}

impl Changes {
    /// An incremental sync reports the logs' counts, as the Python pipeline did.
    pub fn logged_counts(&self) -> Option<Counts> {
        match self.method {
            Method::Incremental => self.logged.as_ref().map(|logged| logged.counts),
            _ => None,
        }
    }
}

pub async fn apply(graph: &Neo4j, epoch: Epoch, source: &Source, changes: &Changes) -> Result<()> {
    let write = async |what: &str, cypher: &'static str, parameters: Value| {
        graph.write(epoch, what, &[(cypher, parameters)]).await
    };
    let target = match changes.method {
        Method::Incremental => source.position.silver,
        _ => 0,
    };
    write(
        "begin",
        include_str!("cypher/begin.cypher"),
        json!({ "target": target }),
    )
    .await?;
    for rows in changes.diff.ingredients.chunks(INGREDIENTS_PER_TRANSACTION) {
        write(
            "ingredients",
            include_str!("cypher/merge_ingredients.cypher"),
            json!({ "rows": rows }),
        )
        .await?;
    }
    if let Some(logged) = &changes.logged
        && !logged.reformulated.is_empty()
    {
        write(
            "evidence",
            include_str!("cypher/clear_evidence.cypher"),
            json!({ "ids": logged.reformulated }),
        )
        .await?;
    }
    let mut upserts = changes.diff.upserts().await?;
    while let Some(rows) = upserts.next().await? {
        let is_renamed = |row: &&Value| !row["renamed_from"].is_null();
        let renamed: Vec<&Value> = rows
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_renamed)
            .collect();
        let statements = [
            (
                include_str!("cypher/rename_products.cypher"),
                json!({ "rows": renamed }),
            ),
            (
                include_str!("cypher/merge_products.cypher"),
                json!({ "rows": rows }),
            ),
        ];
        graph.write(epoch, "products", &statements).await?;
    }
    for nodes in changes.diff.removed.chunks(PAGE) {
        write(
            "removals",
            include_str!("cypher/remove_products.cypher"),
            ids_of(nodes),
        )
        .await?;
    }
    Ok(())
}

/// Until this, the graph's marker says that a sync is unfinished.
pub async fn finish(graph: &Neo4j, epoch: Epoch, source: &Source, changes: &Changes) -> Result<()> {
    let marker = json!({
        "silver": source.position.silver,
        "mapping": source.position.mapping,
        "shape": SHAPE,
        "job": source.job,
        "counts": changes.logged_counts(),
    });
    graph
        .write(
            epoch,
            "finish",
            &[(include_str!("cypher/finish.cypher"), marker)],
        )
        .await
}
