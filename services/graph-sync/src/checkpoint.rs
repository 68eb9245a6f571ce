//! The lake's record of what the graph was brought to.

use seongbun_lake::{Change, Fenced, Lake, Micros, Remove};
use seongbun_runtime::Result;
use seongbun_tables::{CHECKPOINT, Checkpoint};

use crate::neo4j::Counts;
use crate::source::{Position, Source};

pub async fn newest(lake: &Lake) -> Result<Option<Checkpoint>> {
    Ok(lake
        .rows::<Checkpoint>(&CHECKPOINT)
        .await?
        .into_iter()
        .max_by_key(|row| row.synced_at))
}

/// `None` for a row of the Python pipeline.
pub fn position(row: &Checkpoint) -> Option<Position> {
    Some(Position {
        silver: row.silver_snapshot_id?,
        mapping: row.mapping_snapshot_id,
    })
}

pub async fn append(
    fenced: &Fenced,
    source: &Source,
    counts: Counts,
    last: Option<&Checkpoint>,
) -> Result<()> {
    let lake = fenced.lake();
    let after_last = last
        .and_then(|last| last.synced_at)
        .map(|time| Micros(time.0 + 1));
    let row = Checkpoint {
        batch_job: source.job.clone(),
        synced_at: Some(lake.env().clock.now().into()).max(after_last),
        new_count: counts.new_count.try_into().ok(),
        removed_count: counts.removed_count.try_into().ok(),
        changed_count: counts.changed_count.try_into().ok(),
        silver_snapshot_id: Some(source.position.silver),
        mapping_snapshot_id: source.position.mapping,
    };
    let files = lake
        .ensure(&CHECKPOINT)
        .await?
        .write_rows(vec![row])
        .await?;
    fenced
        .commit(vec![Change::rows(&CHECKPOINT, Remove::Nothing, files)])
        .await
}
