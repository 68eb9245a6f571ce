//! Gives a table the rows of another's data files, by copying the files where that is enough.

use futures::future::try_join_all;
use iceberg::spec::{DataFile, Literal, PartitionField, Struct, Transform};
use iceberg::transform::create_transform_function;
use seongbun_runtime::Result;

use super::description::describe_again;
use crate::read::{Files, Filter, Part, Table};

impl Table {
    /// Data files of this table, with the rows of files that were written for `source`.
    pub async fn copy_files_from(
        &self,
        source: &Self,
        files: &[DataFile],
    ) -> Result<Vec<DataFile>> {
        let has_same_columns = self.metadata().current_schema().as_struct()
            == source.metadata().current_schema().as_struct();
        let partitions: Option<Vec<Struct>> = files
            .iter()
            .map(|file| self.partition_of(source, file))
            .collect();
        match partitions {
            Some(partitions) if has_same_columns => {
                let pairs = files.iter().zip(partitions);
                try_join_all(pairs.map(|(file, partition)| self.copy_file(file, partition))).await
            }
            _ => {
                let parts = files
                    .iter()
                    .map(|file| Part::new(source, file.clone()))
                    .collect();
                let rows = Files::fetch(source, parts, Filter::default()).await?;
                self.write_scanned(rows).await
            }
        }
    }

    /// The partition of this table that all rows of a file of `source` are known to lie in.
    fn partition_of(&self, source: &Self, file: &DataFile) -> Option<Struct> {
        let fields = self.metadata().default_partition_spec().fields().iter();
        fields
            .map(|field| {
                inherited_value(field, source, file).or_else(|| only_day(field, file).map(Some))
            })
            .collect()
    }

    async fn copy_file(&self, file: &DataFile, partition: Struct) -> Result<DataFile> {
        let location = format!("{}/{}.parquet", self.data_folder()?, uuid::Uuid::new_v4());
        self.store.copy(file.file_path(), &location).await?;
        Ok(
            describe_again(file, self.metadata().default_partition_spec_id())
                .file_path(location)
                .partition(partition)
                .build()?,
        )
    }
}

/// The file's value, which may be null, if its own table has the same partition field.
fn inherited_value(
    field: &PartitionField,
    source: &Table,
    file: &DataFile,
) -> Option<Option<Literal>> {
    let is_same = |other: &PartitionField| {
        other.source_id == field.source_id && other.transform == field.transform
    };
    let position = source
        .metadata()
        .default_partition_spec()
        .fields()
        .iter()
        .position(is_same)?;
    file.partition().fields().get(position).cloned()
}

/// The value of a day partition, if the file's statistics show that all its rows have one time.
fn only_day(field: &PartitionField, file: &DataFile) -> Option<Literal> {
    let column = &field.source_id;
    let earliest = file.lower_bounds().get(column)?;
    let has_one_time = file.upper_bounds().get(column) == Some(earliest)
        && file.null_value_counts().get(column) == Some(&0);
    if field.transform != Transform::Day || !has_one_time {
        return None;
    }
    let day_of = create_transform_function(&field.transform).ok()?;
    let day = day_of.transform_literal(earliest).ok()??;
    Some(day.into())
}
