//! What the pipeline keeps about itself: metrics, the graph's checkpoints, and its input.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use seongbun_lake::{Micros, Row, TableDef, row};

use crate::common::{Text, table};

pub static DQ_METRICS: LazyLock<TableDef> =
    LazyLock::new(|| table("dq_metrics", Metric::columns()));

row! {
    pub struct Metric {
        batch_date: String,
        run_id: Text,
        stage: Text,
        metric_name: Text,
        metric_value: Option<f64>,
        target_table: Text,
        created_at: Option<Micros>,
    }
}

pub static CHECKPOINT: LazyLock<TableDef> =
    LazyLock::new(|| table("neo4j_sync_checkpoint", Checkpoint::columns()));

row! {
    pub struct Checkpoint {
        batch_job: String,
        synced_at: Option<Micros>,
        new_count: Option<i32>,
        removed_count: Option<i32>,
        changed_count: Option<i32>,
        silver_snapshot_id: Option<i64>,
        mapping_snapshot_id: Option<i64>,
    }
}

/// Each crawl's run and feed's file that was published.
pub static INGEST_LOG: LazyLock<TableDef> =
    LazyLock::new(|| table("ingest_log", Ingested::columns()));

row! {
    pub struct Ingested {
        table_name: String,
        batch_id: String,
        ingest_start_time: Micros,
        expected_record_count: i64,
        ingest_status: String,
        content_hash: String,
        /// None for a feed, which a rollback leaves alone.
        batch_date: Option<Micros>,
        /// The hash of each file, by name.
        parts: Option<BTreeMap<String, String>>,
    }
}

/// The runs that an operator has barred.
pub static EXCLUSIONS: LazyLock<TableDef> =
    LazyLock::new(|| table("gate_exclusions", Exclusion::columns()));

row! {
    pub struct Exclusion {
        run_id: String,
        /// Empty for all.
        category: String,
        reason: String,
        created_at: Micros,
    }
}
