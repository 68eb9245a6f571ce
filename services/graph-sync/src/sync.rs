//! Brings the graph to Silver's state: finds what differs, by the change logs if they suffice.

use std::collections::{BTreeSet, HashSet};

use seongbun_lake::{Lake, row};
use seongbun_proto::graph_sync::v1::{Method, SyncRequest, SyncResponse};
use seongbun_runtime::{BatchDate, Channel, Epoch, Error, Kind, Mode, Result, count, some_of};
use seongbun_tables::Checkpoint;
use serde::Deserialize;
use serde_json::json;

use crate::apply::{self, Changes};
use crate::checkpoint;
use crate::diff::Diff;
use crate::neo4j::{Counts, Neo4j};
use crate::nodes::{Node, SHAPE};
use crate::source::{Position, Source};
use crate::wanted::Wanted;
use crate::{logs, removed, returns};

/// Removing more than one product in this many needs a confirmation.
const REMOVE_UNASKED_ONE_IN: u64 = 3;
const REMOVALS_SHOWN: usize = 20;

/// The graph's own record, which changes in the same transactions as its products.
#[derive(Default, Deserialize)]
struct Marker {
    silver: Option<i64>,
    mapping: Option<i64>,
    /// The snapshot that an unfinished sync was following the logs to, or 0 if it was reconciling.
    target: Option<i64>,
    /// `None` in a graph of format version 1.
    shape: Option<u32>,
    products: u64,
    edges: u64,
    counts: Counts,
}

/// Silver, the graph and the checkpoint, as a sync finds them.
struct Found<'a> {
    lake: &'a Lake,
    normalizer: Option<Channel>,
    source: Source,
    products_in_silver: u64,
    graph: Neo4j,
    marker: Marker,
    checkpoint: Option<Checkpoint>,
}

row! {
    struct Id {
        product_id: String,
    }
}

pub async fn sync(
    lake: &Lake,
    normalizer: Option<Channel>,
    request: SyncRequest,
) -> Result<SyncResponse> {
    let Some(address) = &lake.env().settings.neo4j else {
        return Ok(SyncResponse {
            method: Method::NotConfigured.into(),
            ..SyncResponse::default()
        });
    };
    let mode = Mode::of(request.epoch);
    let mut source = Source::require(lake).await?;
    if let Some(date) = BatchDate::parse_unless_empty("as_of", &request.as_of)? {
        if mode.writes() {
            return Err(Error::field("as_of", "it is only for a probe"));
        }
        source = source.rolled_back_to(date)?;
    }
    let graph = Neo4j::connect(lake.env(), address).await?;
    let checkpoint = checkpoint::newest(lake).await?;
    if let Mode::Write(epoch) = mode {
        // From here on no earlier holder can write, so what is read next stays true.
        graph.ensure_constraints().await?;
        graph.write(epoch, "claim", &[]).await?;
    }
    let marker = read_marker(&graph).await?;
    let products_in_silver = source.products().count().await?;
    let found = Found {
        lake,
        normalizer,
        source,
        products_in_silver,
        graph,
        marker,
        checkpoint,
    };

    if !request.reconcile && found.is_synced() {
        return found.catch_checkpoint_up(mode).await;
    }
    if !request.reconcile && mode == Mode::Plan {
        return Ok(SyncResponse {
            had_work: true,
            ..SyncResponse::default()
        });
    }

    let changes = found.changes(request.reconcile).await?;
    let is_settled = changes.diff.is_empty() && found.is_synced() && found.is_recorded();
    let mut response = SyncResponse {
        had_work: !is_settled,
        ..report(&changes)
    };
    let refusal = found
        .refuse_many_removals(&changes.diff)
        .and_then(|()| found.refuse_many_dropped_edges(&changes.diff))
        .err()
        .filter(|_| !request.confirm_removals);
    match (mode, refusal) {
        (Mode::Plan, Some(refusal)) => response.refusal = refusal.message,
        (Mode::Write(_), Some(refusal)) => return Err(refusal),
        (Mode::Write(epoch), None) if response.had_work => {
            response.backup = removed::back_up(lake, &found.graph, &changes.diff.removed).await?;
            apply::apply(&found.graph, epoch, &found.source, &changes).await?;
            let restored = returns::restore_edges(lake, &found.graph, epoch).await?;
            response.edges_restored = restored.edges;
            response.edges_not_restored = restored.lost;
            apply::finish(&found.graph, epoch, &found.source, &changes).await?;
            found.write_checkpoint(epoch).await?;
        }
        _ => {}
    }
    Ok(response)
}

impl Found<'_> {
    /// Whether the graph's marker says that it equals Silver.
    fn is_synced(&self) -> bool {
        self.marker.position() == Some(self.source.position)
            && self.marker.shape == Some(SHAPE)
            && self.marker.target.is_none()
            && self.marker.products == self.products_in_silver
    }

    /// Whether the lake's checkpoint says so.
    fn is_recorded(&self) -> bool {
        self.recorded_position() == Some(self.source.position)
    }

    fn recorded_position(&self) -> Option<Position> {
        self.checkpoint.as_ref().and_then(checkpoint::position)
    }

    /// For a graph that is synced. A crash may have kept its checkpoint from being written.
    async fn catch_checkpoint_up(&self, mode: Mode) -> Result<SyncResponse> {
        let had_work = !self.is_recorded();
        if let Mode::Write(epoch) = mode
            && had_work
        {
            self.write_checkpoint(epoch).await?;
        }
        Ok(SyncResponse {
            had_work,
            method: Method::UpToDate.into(),
            ..SyncResponse::default()
        })
    }

    async fn write_checkpoint(&self, epoch: Epoch) -> Result<()> {
        let counts = read_marker(&self.graph).await?.counts;
        checkpoint::append(
            &self.lake.fenced(epoch),
            &self.source,
            counts,
            self.checkpoint.as_ref(),
        )
        .await
    }

    /// Compares the products that the change logs name, where that is enough, and else all.
    async fn changes(&self, compare_all: bool) -> Result<Changes> {
        let position = self.source.position;
        let logged = match self.marker.silver {
            Some(from) if from != position.silver => {
                logs::since(self.lake, &self.source, from).await?
            }
            _ => None,
        };
        let marker_is_sound = self.marker.can_continue_to(position)
            && self.marker.position() == self.recorded_position();
        if let Some(touched) = logged.as_ref().map(|logged| &logged.touched)
            && marker_is_sound
            && !compare_all
        {
            let diff = self.compare(Some(touched)).await?;
            // With another count, someone else has added or deleted products.
            let products_after =
                self.marker.products + diff.new_products as u64 - diff.removed.len() as u64;
            if products_after == self.products_in_silver {
                return Ok(Changes {
                    diff,
                    logged,
                    method: Method::Incremental,
                });
            }
        }
        Ok(Changes {
            diff: self.compare(None).await?,
            logged,
            method: Method::Reconcile,
        })
    }

    async fn compare(&self, only: Option<&BTreeSet<String>>) -> Result<Diff> {
        let add = |ids: &mut HashSet<String>, row: Id| {
            ids.insert(row.product_id);
        };
        let in_silver = self.source.products().fold(HashSet::new(), add).await?;
        let wanted = Wanted::open(self.lake, &self.source, self.normalizer.clone()).await?;
        Diff::find(&self.graph, wanted, &in_silver, only).await
    }

    /// A mapping that was emptied or misread would unlink every product.
    fn refuse_many_dropped_edges(&self, diff: &Diff) -> Result<()> {
        if diff.dropped_edges * 2 <= self.marker.edges {
            return Ok(());
        }
        Err(Kind::Refused.error(format!(
            "this would drop {} of the graph's {} edges to ingredients. Check the INCI mapping. If \
             that is right, pass --confirm-removals",
            diff.dropped_edges, self.marker.edges
        )))
    }

    fn refuse_many_removals(&self, diff: &Diff) -> Result<()> {
        if diff.removed.len() as u64 * REMOVE_UNASKED_ONE_IN <= self.marker.products {
            return Ok(());
        }
        let titles: Vec<String> = diff.removed.iter().map(Node::title).collect();
        Err(Kind::Refused.error(format!(
            "this would remove {} of the graph's {} products, with other teams' edges to them. \
             If that is right, pass --confirm-removals. They are {}",
            titles.len(),
            self.marker.products,
            some_of(&titles, REMOVALS_SHOWN)
        )))
    }
}

impl Marker {
    fn position(&self) -> Option<Position> {
        Some(Position {
            silver: self.silver?,
            mapping: self.mapping,
        })
    }

    /// Whether the graph has this mapping and shape, and no unfinished sync was taking it
    /// elsewhere.
    fn can_continue_to(&self, position: Position) -> bool {
        self.mapping == position.mapping
            && self.shape == Some(SHAPE)
            && self.target.is_none_or(|target| target == position.silver)
    }
}

async fn read_marker(graph: &Neo4j) -> Result<Marker> {
    let mut markers = graph
        .read((include_str!("cypher/read_marker.cypher"), json!({})))
        .await?;
    Ok(markers.pop().unwrap_or_default())
}

fn report(changes: &Changes) -> SyncResponse {
    let diff = &changes.diff;
    let counts = changes.logged_counts().unwrap_or(Counts {
        new_count: count(diff.new_products),
        removed_count: count(diff.removed.len()),
        changed_count: count(diff.changed_products),
    });
    SyncResponse {
        method: changes.method.into(),
        new_count: counts.new_count,
        removed_count: counts.removed_count,
        changed_count: counts.changed_count,
        examples: diff.examples(),
        ..SyncResponse::default()
    }
}
