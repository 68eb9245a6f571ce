//! The parts of Iceberg's metadata that a commit adds: snapshots, and references to them.

use iceberg::TableUpdate;
use iceberg::spec::{
    ManifestFile, ManifestListWriter, Snapshot, SnapshotReference, SnapshotRetention, Summary,
    TableMetadata,
};
use seongbun_runtime::Result;
use uuid::Uuid;

use crate::storage::Store;

pub(crate) struct NewSnapshot {
    pub id: i64,
    pub parent: Option<i64>,
    pub manifests: Vec<ManifestFile>,
    pub summary: Summary,
}

impl NewSnapshot {
    /// Writes its manifest list, and gives the update that adds it to a table with this metadata.
    pub async fn write(self, store: &Store, table: &TableMetadata) -> Result<TableUpdate> {
        let folder = table.location().trim_end_matches('/');
        let location = format!(
            "{folder}/metadata/snap-{}-0-{}.avro",
            self.id,
            Uuid::new_v4()
        );
        let sequence_number = table.next_sequence_number();

        let output = store.file_io().new_output(&location)?.writer().await?;
        let mut list = ManifestListWriter::v2(output, self.id, self.parent, sequence_number);
        list.add_manifests(self.manifests.into_iter())?;
        list.close().await?;

        // Iceberg refuses a snapshot that is older than the metadata, and writers' clocks differ.
        let timestamp = chrono::Utc::now()
            .timestamp_millis()
            .max(table.last_updated_ms());
        let snapshot = Snapshot::builder()
            .with_snapshot_id(self.id)
            .with_parent_snapshot_id(self.parent)
            .with_sequence_number(sequence_number)
            .with_timestamp_ms(timestamp)
            .with_manifest_list(location)
            .with_summary(self.summary)
            .with_schema_id(table.current_schema_id())
            .build();
        Ok(TableUpdate::AddSnapshot { snapshot })
    }
}

/// Random, and positive.
pub(crate) fn new_snapshot_id() -> i64 {
    let (high, low) = Uuid::new_v4().as_u64_pair();
    ((high ^ low) >> 1).max(1).cast_signed()
}

pub(crate) fn set_branch(name: &str, snapshot: i64) -> TableUpdate {
    set_reference(name, snapshot, SnapshotRetention::branch(None, None, None))
}

pub(crate) fn set_tag(name: &str, snapshot: i64) -> TableUpdate {
    set_reference(
        name,
        snapshot,
        SnapshotRetention::Tag {
            max_ref_age_ms: None,
        },
    )
}

fn set_reference(name: &str, snapshot: i64, retention: SnapshotRetention) -> TableUpdate {
    TableUpdate::SetSnapshotRef {
        ref_name: name.to_owned(),
        reference: SnapshotReference::new(snapshot, retention),
    }
}
