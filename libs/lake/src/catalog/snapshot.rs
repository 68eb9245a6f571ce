//! The parts of Iceberg's metadata that a commit adds: snapshots, and references to them.

use iceberg::TableUpdate;
use iceberg::spec::{
    ManifestFile, ManifestListWriter, Snapshot, SnapshotReference, SnapshotRetention, Summary,
    TableMetadata,
};
use seongbun_runtime::Result;
use uuid::Uuid;

use crate::storage::Unstored;

pub(crate) struct NewSnapshot {
    pub id: i64,
    pub parent: Option<i64>,
    /// In milliseconds.
    pub time: i64,
    pub manifests: Vec<ManifestFile>,
    pub summary: Summary,
}

impl NewSnapshot {
    /// Builds its manifest list, and gives the update that adds it to a table with this metadata.
    pub async fn build(self, files: &mut Unstored, table: &TableMetadata) -> Result<TableUpdate> {
        let location = manifest_list_location(table, self.id)?;
        let sequence_number = table.next_sequence_number();

        let output = files.add(&location)?.writer().await?;
        let mut list = ManifestListWriter::v2(output, self.id, self.parent, sequence_number);
        list.add_manifests(self.manifests.into_iter())?;
        list.close().await?;

        let snapshot = Snapshot::builder()
            .with_snapshot_id(self.id)
            .with_parent_snapshot_id(self.parent)
            .with_sequence_number(sequence_number)
            .with_timestamp_ms(self.time)
            .with_manifest_list(location)
            .with_summary(self.summary)
            .with_schema_id(table.current_schema_id())
            .build();
        Ok(TableUpdate::AddSnapshot { snapshot })
    }
}

pub(crate) fn manifest_list_location(table: &TableMetadata, snapshot: i64) -> Result<String> {
    Ok(format!(
        "{}/snap-{snapshot}-0-{}.avro",
        table.metadata_location()?,
        Uuid::new_v4()
    ))
}

/// Random, and positive.
pub(crate) fn new_snapshot_id() -> i64 {
    let (high, low) = Uuid::new_v4().as_u64_pair();
    ((high ^ low) >> 1).max(1).cast_signed()
}

pub(crate) fn set_reference(
    name: &str,
    snapshot: i64,
    retention: SnapshotRetention,
) -> TableUpdate {
    TableUpdate::SetSnapshotRef {
        ref_name: name.to_owned(),
        reference: SnapshotReference::new(snapshot, retention),
    }
}
