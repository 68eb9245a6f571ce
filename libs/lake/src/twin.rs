//! Gives a table the rows of another's data files, by copying the files where that is enough.

use futures::future::try_join_all;
use iceberg::spec::{DataFile, DataFileBuilder, Literal, PartitionField, Struct, Transform};
use iceberg::transform::create_transform_function;
use seongbun_runtime::{Result, blocking};

use crate::{Files, Filter, Table};

impl Table {
    /// Data files of this table, with the rows of files that were written for `source`.
    pub async fn twins_of(&self, source: &Self, files: &[DataFile]) -> Result<Vec<DataFile>> {
        let partition = |file| {
            let fields = self.metadata().default_partition_spec().fields().iter();
            fields
                .map(|field| partition_value(field, source, file))
                .collect::<Option<Struct>>()
        };
        let same_columns = self.metadata().current_schema().as_struct()
            == source.metadata().current_schema().as_struct();
        match files
            .iter()
            .map(partition)
            .collect::<Option<Vec<_>>>()
            .filter(|_| same_columns)
        {
            Some(partitions) => {
                try_join_all(
                    files
                        .iter()
                        .zip(partitions)
                        .map(|(file, partition)| self.copy(file, partition)),
                )
                .await
            }
            None => {
                let rows = Files::fetch(source, files.to_vec(), Filter::default()).await?;
                let table = self.clone();
                blocking(move || rows.copy_to(&table)).await
            }
        }
    }

    async fn copy(&self, file: &DataFile, partition: Struct) -> Result<DataFile> {
        let location = format!("{}/data/{}.parquet", self.folder(), uuid::Uuid::new_v4());
        self.lake.store.copy(file.file_path(), &location).await?;
        Ok(DataFileBuilder::default()
            .content(file.content_type())
            .file_path(location)
            .file_format(file.file_format())
            .partition(partition)
            .partition_spec_id(self.metadata().default_partition_spec_id())
            .record_count(file.record_count())
            .file_size_in_bytes(file.file_size_in_bytes())
            .column_sizes(file.column_sizes().clone())
            .value_counts(file.value_counts().clone())
            .null_value_counts(file.null_value_counts().clone())
            .nan_value_counts(file.nan_value_counts().clone())
            .lower_bounds(file.lower_bounds().clone())
            .upper_bounds(file.upper_bounds().clone())
            .split_offsets(file.split_offsets().map(<[i64]>::to_vec))
            .build()?)
    }
}

/// The value that all of a file's rows have in a partition field, if they are known to share one.
fn partition_value(
    field: &PartitionField,
    source: &Table,
    file: &DataFile,
) -> Option<Option<Literal>> {
    let same = |other: &PartitionField| {
        (other.source_id, other.transform) == (field.source_id, field.transform)
    };
    if let Some(place) = source
        .metadata()
        .default_partition_spec()
        .fields()
        .iter()
        .position(same)
    {
        return file.partition().fields().get(place).cloned();
    }
    let id = &field.source_id;
    let only = file
        .lower_bounds()
        .get(id)
        .filter(|lowest| file.upper_bounds().get(id) == Some(lowest))?;
    let is_sure = field.transform == Transform::Day && file.null_value_counts().get(id) == Some(&0);
    let day = create_transform_function(&field.transform)
        .ok()
        .filter(|_| is_sure)?
        .transform_literal(only)
        .ok()??;
    Some(Some(day.into()))
}
