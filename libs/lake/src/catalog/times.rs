//! Keeps the times in a table's metadata in order, whatever its writers' clocks say.
//!
//! Every Iceberg library refuses metadata whose times go back by over a minute. So a writer never
//! writes a time before the last one, and a reader puts the times of damaged metadata in order.

use chrono::{DateTime, Utc};
use iceberg::spec::{Operation, Snapshot, Summary, TableMetadata, TableMetadataBuilder};
use seongbun_runtime::Result;
use serde_json::Value;

/// No snapshot has it: ids are positive, and -1 stands for none.
const PLACEHOLDER_SNAPSHOT: i64 = -2;

/// The time of the next commit, in milliseconds.
pub fn next(metadata: &TableMetadata, now: DateTime<Utc>) -> i64 {
    let logged = metadata.history().last().map(|entry| entry.timestamp_ms);
    now.timestamp_millis()
        .max(metadata.last_updated_ms())
        .max(logged.unwrap_or(0))
}

/// Gives the next version this time.
///
/// The builder takes the system's time, unless a snapshot is added. So one is added and removed.
pub fn set(
    builder: TableMetadataBuilder,
    last: &TableMetadata,
    time: i64,
) -> Result<TableMetadataBuilder> {
    let placeholder = Snapshot::builder()
        .with_snapshot_id(PLACEHOLDER_SNAPSHOT)
        .with_sequence_number(last.last_sequence_number())
        .with_timestamp_ms(time)
        .with_manifest_list("")
        .with_summary(Summary {
            operation: Operation::Append,
            additional_properties: Default::default(),
        })
        .build();
    Ok(builder
        .add_snapshot(placeholder)?
        .remove_snapshots(&[PLACEHOLDER_SNAPSHOT]))
}

/// Parses metadata, after moving each time that goes back up to the one before it.
pub fn parse_in_order(mut json: Value) -> Result<TableMetadata> {
    let mut newest = json["last-updated-ms"].as_i64();
    for log in ["metadata-log", "snapshot-log"] {
        let mut last = None;
        for entry in json
            .get_mut(log)
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            if let Some(time) = entry.get_mut("timestamp-ms") {
                last = last.max(time.as_i64());
                *time = last.into();
            }
        }
        newest = newest.max(last);
    }
    if let Some(time) = json.get_mut("last-updated-ms") {
        *time = newest.into();
    }
    Ok(serde_json::from_value(json)?)
}
