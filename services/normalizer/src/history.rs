//! The changes of the reference data, and the way back.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use seongbun_lake::Lake;
use seongbun_proto::normalizer::v1::{self as proto, ListChangesResponse, RevertResponse};
use seongbun_runtime::{Error, Kind, Result, count};
use seongbun_tables::{INCI_MAPPING, REFERENCE_CHANGES, ReferenceChange};

use crate::content::reference_tables;
use crate::edit::{Edit, Terms};

const DEFAULT_CHANGES: usize = 50;

async fn newest_first(lake: &Lake) -> Result<Vec<ReferenceChange>> {
    let mut changes: Vec<ReferenceChange> = lake.rows(&REFERENCE_CHANGES).await?;
    changes.sort_by_key(|change| Reverse(change.number));
    Ok(changes)
}

pub async fn list(lake: &Lake, limit: u32) -> Result<ListChangesResponse> {
    let limit = match limit {
        0 => DEFAULT_CHANGES,
        limit => limit as usize,
    };
    let message = |change: ReferenceChange| proto::ReferenceChange {
        number: count(change.number),
        changed_at: change.changed_at.to_string(),
        author: change.author,
        action: change.action,
        effect: change.effect,
        tables: change.replaced.unwrap_or_default().into_keys().collect(),
    };
    let changes = newest_first(lake).await?.into_iter();
    Ok(ListChangesResponse {
        changes: changes.take(limit).map(message).collect(),
    })
}

/// Each table that a later change wrote goes back to what the first of those replaced.
pub async fn revert(lake: &Lake, to: Option<u32>, terms: Terms) -> Result<RevertResponse> {
    let mut changes = newest_first(lake).await?;
    let Some(newest) = changes.first().map(|change| count(change.number)) else {
        return Err(Kind::NotFound.error("the history has no change to undo"));
    };
    let to = to.unwrap_or(newest - 1);
    if to > newest {
        return Err(Error::field("to", format!("the newest change is {newest}")));
    }
    changes.retain(|change| count(change.number) > to);
    let replaced = changes
        .into_iter()
        .flat_map(|change| change.replaced.unwrap_or_default());
    let snapshots: BTreeMap<String, Option<i64>> = replaced
        .map(|(table, snapshot)| (table, snapshot.parse().ok()))
        .collect();

    let mut edit = Edit::start(lake).await?;
    for def in reference_tables().into_iter().chain([&*INCI_MAPPING]) {
        let (Some(&snapshot), Some(table)) = (snapshots.get(&def.name), edit.table(def)) else {
            continue;
        };
        if snapshot.is_some_and(|snapshot| !table.has_snapshot(snapshot)) {
            return Err(Kind::Refused.error(format!(
                "another tool has expired what {def} held after change {to}: import that list again"
            )));
        }
        if snapshot != table.data_snapshot() {
            edit.restore(def, snapshot);
        }
    }
    let after = edit.before.clone().at(snapshots);
    let after = after.read().await?;
    let terms = Terms {
        action: format!("revert to {to}"),
        ..terms
    };
    Ok(RevertResponse {
        to,
        tables_written: edit.tables_written(),
        effect: Some(edit.conclude(after, terms).await?),
    })
}
