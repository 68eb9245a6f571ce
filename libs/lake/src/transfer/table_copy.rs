//! Copies a table with all its snapshots, and rewrites every location that its files hold.
//!
//! Snapshots keep their ids, times, records and tags. Nothing is written outside the new folder.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema};
use iceberg::MetadataLocation;
use iceberg::spec::{
    DataContentType, DataFile, FormatVersion, Manifest, ManifestContentType, ManifestEntry,
    ManifestFile, ManifestList, ManifestListWriter, ManifestStatus, ManifestWriter,
    ManifestWriterBuilder, Snapshot, TableMetadata,
};
use parquet::arrow::{ArrowWriter, PARQUET_FIELD_ID_META_KEY};
use seongbun_runtime::{Kind, Result, blocking, digest};
use serde_json::{Value, json};
use uuid::Uuid;

use super::folders::copy_files;
use crate::catalog::place::Carried;
use crate::catalog::{Version, manifest_list_location, read_metadata};
use crate::lease::{LEASES, LeaseRecord};
use crate::read::{Position, open};
use crate::schema::{Row, TableDef, conform};
use crate::storage::Store;
use crate::write::describe_again;

/// The properties that would send new files to the original's folders.
const LOCATION_PROPERTIES: [&str; 4] = [
    "write.data.path",
    "write.metadata.path",
    "write.folder-storage.path",
    "write.object-storage.path",
];
/// The field ids that Iceberg gives the two columns of position deletes.
const POSITION_IDS: [i32; 2] = [2_147_483_546, 2_147_483_545];

/// Where a table's files are read from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub store: &'a Store,
    /// A copy of its folder, which is tried first. One made during a batch may lack a few files.
    pub carried: Option<&'a Carried>,
}

impl Source<'_> {
    pub async fn metadata(&self, location: &str) -> Result<TableMetadata> {
        read_metadata(self.store, &self.find(location).await?).await
    }

    async fn find(&self, location: &str) -> Result<String> {
        if let Some(carried) = self.carried
            && let Some(key) = Store::key_within(&carried.from, location)
        {
            let copy = format!("{}/{key}", carried.to);
            if self.store.size(&copy).await?.is_some() {
                return Ok(copy);
            }
        }
        Ok(location.to_owned())
    }

    async fn get(&self, location: &str) -> Result<bytes::Bytes> {
        self.store.get(&self.find(location).await?).await
    }
}

/// Gives the copy's metadata, which no catalog names yet.
pub async fn copy_table(
    source: Source<'_>,
    def: &TableDef,
    original: &TableMetadata,
    folder: &str,
) -> Result<Version> {
    if original.format_version() > FormatVersion::V2 {
        return Err(Kind::Refused.error("it is in a format version of Iceberg after 2"));
    }
    let scheme = if folder.starts_with('/') {
        "file://"
    } else {
        ""
    };
    let mut json = serde_json::to_value(original)?;
    json["location"] = format!("{scheme}{folder}").into();
    json["metadata-log"] = json!([]);
    if let Some(properties) = json.get_mut("properties").and_then(Value::as_object_mut) {
        properties.retain(|name, _| !LOCATION_PROPERTIES.contains(&name.as_str()));
        if def.name == LEASES.name {
            LeaseRecord::hand_back_all(properties)?;
        }
    }
    let mut copy = TableCopy {
        source,
        original,
        target: serde_json::from_value(json.clone())?,
        manifests: HashMap::new(),
        position_deletes: HashMap::new(),
        files: HashMap::new(),
    };
    for snapshot in items(&mut json, "snapshots") {
        if let Some(found) = snapshot["snapshot-id"]
            .as_i64()
            .and_then(|id| original.snapshot_by_id(id))
        {
            snapshot["manifest-list"] = copy.manifest_list(found).await?.into();
        }
    }
    for list in ["statistics", "partition-statistics"] {
        for file in items(&mut json, list) {
            file["statistics-path"] = copy
                .file(file["statistics-path"].as_str().unwrap_or_default())
                .await?
                .into();
        }
    }
    copy_files(source.store, copy.files.into_iter().collect()).await?;

    let metadata: TableMetadata = serde_json::from_value(json)?;
    let location = MetadataLocation::try_new_with_metadata(&metadata)?;
    metadata
        .write_to(&source.store.file_io(), &location)
        .await?;
    Ok(Version::new(
        location.to_string(),
        Arc::new(metadata),
        source.store.env.clock.now(),
    ))
}

fn items<'a>(json: &'a mut Value, list: &str) -> std::slice::IterMut<'a, Value> {
    json.get_mut(list)
        .and_then(Value::as_array_mut)
        .map(|items| items.iter_mut())
        .unwrap_or_default()
}

struct TableCopy<'a> {
    source: Source<'a>,
    original: &'a TableMetadata,
    /// It says where the copy's files go.
    target: TableMetadata,
    /// The location and the size of each that is rewritten, by its old location.
    manifests: HashMap<String, (String, i64)>,
    /// The size of each that is rewritten, by its old location.
    position_deletes: HashMap<String, u64>,
    /// The files to copy as they are, with their new locations.
    files: HashMap<String, String>,
}

impl TableCopy<'_> {
    /// A file from outside the table's folder comes into it.
    fn new_location(&self, old: &str) -> String {
        let key = Store::key_within(self.original.location(), old).unwrap_or_else(|| {
            let (_, ending) = old.rsplit_once('.').unwrap_or_default();
            format!(
                "data/{}.{}",
                digest(Store::canonical(old)),
                ending.replace('/', "")
            )
        });
        format!("{}/{key}", self.target.location())
    }

    async fn file(&mut self, old: &str) -> Result<String> {
        let new = self.new_location(old);
        self.files.insert(self.source.find(old).await?, new.clone());
        Ok(new)
    }

    async fn manifest_list(&mut self, snapshot: &Snapshot) -> Result<String> {
        let format = self.original.format_version();
        let content = self.source.get(snapshot.manifest_list()).await?;
        let mut manifests = ManifestList::parse_with_version(&content, format)?
            .entries()
            .to_vec();
        for manifest in &mut manifests {
            let (location, size) = match self.manifests.get(&manifest.manifest_path) {
                Some(copy) => copy.clone(),
                None => self.manifest(manifest).await?,
            };
            manifest.manifest_path = location;
            manifest.manifest_length = size;
        }
        let id = snapshot.snapshot_id();
        let parent = snapshot.parent_snapshot_id();
        let location = manifest_list_location(&self.target, id)?;
        let output = self
            .source
            .store
            .file_io()
            .new_output(&location)?
            .writer()
            .await?;
        let mut list = match format {
            FormatVersion::V1 => ManifestListWriter::v1(output, id, parent),
            _ => ManifestListWriter::v2(output, id, parent, snapshot.sequence_number()),
        };
        list.add_manifests(manifests.into_iter())?;
        list.close().await?;
        Ok(location)
    }

    async fn manifest(&mut self, old: &ManifestFile) -> Result<(String, i64)> {
        let content = self.source.get(&old.manifest_path).await?;
        let (entries, header) = Manifest::parse_avro(&content)?.into_parts();
        let location = format!(
            "{}/{}-m0.avro",
            self.target.metadata_location()?,
            Uuid::new_v4()
        );
        let builder = ManifestWriterBuilder::new(
            self.source.store.file_io().new_output(&location)?,
            Some(old.added_snapshot_id),
            header.schema().clone(),
            header.partition_spec().clone(),
        );
        let mut writer = match (self.original.format_version(), old.content) {
            (FormatVersion::V1, _) => builder.build_v1(),
            (_, ManifestContentType::Data) => builder.build_v2_data(),
            (_, ManifestContentType::Deletes) => builder.build_v2_deletes(),
        };
        for entry in entries {
            let file = self.entry_file(&entry, old.partition_spec_id).await?;
            add_entry(&mut writer, old, &entry, file)?;
        }
        let copy = (
            location,
            writer.write_manifest_file().await?.manifest_length,
        );
        self.manifests
            .insert(old.manifest_path.clone(), copy.clone());
        Ok(copy)
    }

    async fn entry_file(&mut self, entry: &ManifestEntry, spec_id: i32) -> Result<DataFile> {
        let old = entry.file_path();
        let mut file = describe_again(entry.data_file(), spec_id);
        file.referenced_data_file(
            entry
                .data_file()
                .referenced_data_file()
                .map(|old| self.new_location(&old)),
        );
        if entry.content_type() == DataContentType::PositionDeletes {
            file.file_path(self.rewritten_location(old))
                .lower_bounds(HashMap::new())
                .upper_bounds(HashMap::new())
                .split_offsets(None);
            if entry.is_alive() {
                file.file_size_in_bytes(self.rewrite_positions(old).await?);
            }
        } else if entry.is_alive() {
            file.file_path(self.file(old).await?);
        } else {
            // A file that its snapshot removed may be gone.
            file.file_path(self.new_location(old));
        }
        Ok(file.build()?)
    }

    /// Not the file's own name, since a copy of the folder has the old content under that.
    fn rewritten_location(&self, old: &str) -> String {
        format!(
            "{}/data/{}-deletes.parquet",
            self.target.location(),
            digest(old)
        )
    }

    /// Position deletes name their data files. Gives the new file's size.
    async fn rewrite_positions(&mut self, old: &str) -> Result<u64> {
        if let Some(size) = self.position_deletes.get(old) {
            return Ok(*size);
        }
        let local = self
            .source
            .store
            .local(&self.source.find(old).await?)
            .await?;
        let mut positions = blocking(move || {
            let mut positions = Vec::new();
            for batch in open(&local)?.build()? {
                positions.extend(Position::from_batch(&batch?)?);
            }
            Ok(positions)
        })
        .await?;
        for position in &mut positions {
            position.file_path = self.new_location(&position.file_path);
        }
        let content = blocking(move || to_parquet(positions)).await?;
        let size = content.len() as u64;
        self.source
            .store
            .put(&self.rewritten_location(old), content)
            .await?;
        self.position_deletes.insert(old.to_owned(), size);
        Ok(size)
    }
}

/// With the entry's status and sequence numbers, which decide what deletes apply to it.
fn add_entry(
    writer: &mut ManifestWriter,
    manifest: &ManifestFile,
    entry: &ManifestEntry,
    file: DataFile,
) -> iceberg::Result<()> {
    let sequence = entry.sequence_number().unwrap_or(manifest.sequence_number);
    let file_sequence = entry.file_sequence_number.or(Some(sequence));
    let added_by = entry.snapshot_id().unwrap_or(manifest.added_snapshot_id);
    match entry.status() {
        ManifestStatus::Added => writer.add_file(file, sequence),
        ManifestStatus::Existing => {
            writer.add_existing_file(file, added_by, sequence, file_sequence)
        }
        ManifestStatus::Deleted => writer.add_delete_file(file, sequence, file_sequence),
    }
}

fn to_parquet(mut positions: Vec<Position>) -> Result<Vec<u8>> {
    positions.sort_by(|one, other| (&one.file_path, one.pos).cmp(&(&other.file_path, other.pos)));
    let with_id = |(field, id): (Arc<Field>, i32)| {
        Field::clone(&field)
            .with_metadata([(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string())].into())
    };
    let fields: Vec<Field> = Position::columns()
        .into_iter()
        .zip(POSITION_IDS)
        .map(with_id)
        .collect();
    let schema = Arc::new(Schema::new(fields));
    let mut writer = ArrowWriter::try_new(Vec::new(), schema.clone(), None)?;
    writer.write(&conform(&Position::to_batch(&positions)?, &schema)?)?;
    Ok(writer.into_inner()?)
}
