//! Brings the graph to Silver's state, in transactions that a later sync can go on from.

use std::collections::BTreeSet;

use seongbun_lake::Lake;
use seongbun_proto::graph_sync::v1::{Method, SyncRequest, SyncResponse};
use seongbun_runtime::{Epoch, Kind, Result, Stamp, count, some_of};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::diff::{Diff, title};
use crate::logs::{self, Pending};
use crate::neo4j::{Counts, Neo4j, Statement};
use crate::wanted::{Position, Source};
use crate::{checkpoint, export};

const PRODUCTS_PER_TRANSACTION: usize = 500;
const INGREDIENTS_PER_TRANSACTION: usize = 5000;

/// The graph's own record, which changes in the same transactions as its products.
#[derive(Default, Deserialize)]
struct Marker {
    silver: Option<i64>,
    mapping: Option<i64>,
    /// The snapshot that an unfinished sync was following the logs to, or 0 if it was reconciling.
    target: Option<i64>,
    products: u64,
    counts: Counts,
}

pub async fn sync(lake: &Lake, request: SyncRequest) -> Result<SyncResponse> {
    let Some(address) = &lake.env().settings.neo4j else {
        return Ok(SyncResponse {
            method: Method::NotConfigured.into(),
            ..SyncResponse::default()
        });
    };
    let source = Source::load(lake)
        .await?
        .ok_or_else(|| Kind::Refused.error("Silver is empty: run a batch first"))?;
    let graph = Neo4j::connect(lake.env(), address).await?;
    let last = checkpoint::newest(lake).await?;
    let epoch = Epoch::new(request.epoch);
    if let Some(epoch) = epoch {
        // From here on no earlier holder can write, so what is read next stays true.
        graph.ensure_constraints().await?;
        graph.write(epoch, "claim", &[]).await?;
    }
    let marker = read_marker(&graph).await?;
    let in_silver = source.current.scan().count().await?;
    let synced = marker.position() == Some(source.position)
        && marker.target.is_none()
        && marker.products == in_silver;
    let recorded = last.as_ref().and_then(checkpoint::position) == Some(source.position);

    if !request.reconcile && (synced || epoch.is_none()) {
        if let Some(epoch) = epoch.filter(|_| !recorded) {
            checkpoint::append(lake, epoch, &source, marker.counts, last.as_ref()).await?;
        }
        let method = if synced {
            Method::UpToDate
        } else {
            Method::Unspecified
        };
        return Ok(SyncResponse {
            had_work: !(synced && recorded),
            method: method.into(),
            ..SyncResponse::default()
        });
    }

    let pending = match marker.silver.filter(|from| *from != source.position.silver) {
        Some(from) => logs::since(lake, &source, from).await?,
        None => None,
    };
    let continues = marker.continues_to(source.position)
        && marker.position() == last.as_ref().and_then(checkpoint::position);
    let mut by_logs = pending.as_ref().filter(|_| continues && !request.reconcile);
    let mut diff = compare(
        lake,
        &graph,
        &source,
        by_logs.map(|pending| &pending.touched),
    )
    .await?;
    let after = marker.products + diff.upserts.iter().filter(|upsert| upsert.is_new).count() as u64
        - diff.removed.len() as u64;
    if by_logs.is_some() && after != in_silver {
        // Someone else has added or deleted products, so the logs are not the whole story.
        by_logs = None;
        diff = compare(lake, &graph, &source, None).await?;
    }

    let mut response = report(&diff, by_logs);
    response.had_work = !(diff.is_empty() && synced && recorded);
    let Some(epoch) = epoch.filter(|_| response.had_work) else {
        return Ok(response);
    };
    if diff.removed.len() as u64 * 3 > marker.products && !request.confirm_removals {
        let titles: Vec<_> = diff.removed.iter().map(title).collect();
        return Err(Kind::Refused.error(format!(
            "this would remove {} of the graph's {} products, with other teams' edges to them. \
             If that is right, pass --confirm-removals. They are {}",
            titles.len(),
            marker.products,
            some_of(&titles, 20)
        )));
    }
    response.backup = back_up(lake, &graph, &diff).await?;
    apply(
        &graph,
        epoch,
        &source,
        &diff,
        pending.as_ref(),
        by_logs.is_some(),
    )
    .await?;
    let finish = json!({ "silver": source.position.silver, "mapping": source.position.mapping, "job": source.job, "counts": by_logs.map(|pending| pending.counts) });
    graph
        .write(
            epoch,
            "finish",
            &[(include_str!("cypher/finish.cypher"), finish)],
        )
        .await?;
    checkpoint::append(
        lake,
        epoch,
        &source,
        read_marker(&graph).await?.counts,
        last.as_ref(),
    )
    .await?;
    Ok(response)
}

impl Marker {
    fn position(&self) -> Option<Position> {
        Some(Position {
            silver: self.silver?,
            mapping: self.mapping,
        })
    }

    fn continues_to(&self, position: Position) -> bool {
        self.mapping == position.mapping
            && self.target.is_none_or(|target| target == position.silver)
    }
}

async fn read_marker(graph: &Neo4j) -> Result<Marker> {
    Ok(graph
        .read((include_str!("cypher/read_marker.cypher"), json!({})))
        .await?
        .pop()
        .unwrap_or_default())
}

async fn compare(
    lake: &Lake,
    graph: &Neo4j,
    source: &Source,
    only: Option<&BTreeSet<String>>,
) -> Result<Diff> {
    let products: Statement = match only {
        Some(ids) => (
            concat!(
                "UNWIND $ids AS id MATCH (product:Product {product_id: id})\n",
                include_str!("cypher/read_products.cypher")
            ),
            json!({ "ids": ids }),
        ),
        None => (
            concat!(
                "MATCH (product:Product) WHERE product.product_id IS :: STRING NOT NULL\n",
                include_str!("cypher/read_products.cypher")
            ),
            json!({}),
        ),
    };
    let ingredients = (include_str!("cypher/read_ingredients.cypher"), json!({}));
    let (wanted, products, ingredients) = futures::try_join!(
        source.wanted(lake, only.cloned()),
        graph.read(products),
        graph.read(ingredients)
    )?;
    Ok(Diff::new(wanted, products, ingredients))
}

fn report(diff: &Diff, by_logs: Option<&Pending>) -> SyncResponse {
    let new = diff.upserts.iter().filter(|upsert| upsert.is_new).count();
    let found = Counts {
        new_count: count(new),
        removed_count: count(diff.removed.len()),
        changed_count: count(diff.upserts.len() - new),
    };
    let Counts {
        new_count,
        removed_count,
        changed_count,
    } = by_logs.map_or(found, |pending| pending.counts);
    let method = if by_logs.is_some() {
        Method::Incremental
    } else {
        Method::Reconcile
    }
    .into();
    SyncResponse {
        method,
        new_count,
        removed_count,
        changed_count,
        examples: diff.examples(),
        ..SyncResponse::default()
    }
}

/// Saves the products that are about to be deleted, with all their properties and edges.
async fn back_up(lake: &Lake, graph: &Neo4j, diff: &Diff) -> Result<String> {
    if diff.removed.is_empty() {
        return Ok(String::new());
    }
    let ids: Vec<_> = diff.removed.iter().map(|node| &node.product_id).collect();
    let rows: Vec<Value> = graph
        .read((
            include_str!("cypher/read_whole.cypher"),
            json!({ "ids": ids }),
        ))
        .await?;
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    let stamp = Stamp::after(None, lake.env().clock.now());
    let key = format!(
        "{}/removed/{stamp}_{}.jsonl",
        export::FOLDER,
        &seongbun_runtime::digest(&lines)[..8]
    );
    lake.store()
        .put(&format!("{}/{key}", lake.env().settings.exports), lines)
        .await?;
    Ok(key)
}

async fn apply(
    graph: &Neo4j,
    epoch: Epoch,
    source: &Source,
    diff: &Diff,
    pending: Option<&Pending>,
    by_logs: bool,
) -> Result<()> {
    let mut steps = vec![(
        "begin",
        (
            include_str!("cypher/begin.cypher"),
            json!({ "target": if by_logs { source.position.silver } else { 0 } }),
        ),
    )];
    for rows in diff.ingredients.chunks(INGREDIENTS_PER_TRANSACTION) {
        steps.push((
            "ingredients",
            (
                include_str!("cypher/merge_ingredients.cypher"),
                json!({ "rows": rows }),
            ),
        ));
    }
    if let Some(pending) = pending.filter(|pending| !pending.reformulated.is_empty()) {
        steps.push((
            "evidence",
            (
                include_str!("cypher/clear_evidence.cypher"),
                json!({ "ids": pending.reformulated }),
            ),
        ));
    }
    for (what, statement) in steps {
        graph.write(epoch, what, &[statement]).await?;
    }
    for rows in diff.upserts.chunks(PRODUCTS_PER_TRANSACTION) {
        graph
            .write(
                epoch,
                "products",
                &[(
                    include_str!("cypher/merge_products.cypher"),
                    json!({ "rows": rows }),
                )],
            )
            .await?;
    }
    for nodes in diff.removed.chunks(PRODUCTS_PER_TRANSACTION) {
        let ids: Vec<_> = nodes.iter().map(|node| &node.product_id).collect();
        graph
            .write(
                epoch,
                "removals",
                &[(
                    include_str!("cypher/remove_products.cypher"),
                    json!({ "ids": ids }),
                )],
            )
            .await?;
    }
    Ok(())
}
