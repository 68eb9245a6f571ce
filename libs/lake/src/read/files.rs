//! Reads data files as record batches.
//!
//! The iceberg crate's reader is not used for this. It gives NULL, with no error, for a column of
//! an unexpected type, and for a list in a file that has no field ids.
//! DuckDB needs local files too.

use std::fs::File;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use iceberg::spec::{DataFile, DataFileFormat, NestedFieldRef, Transform};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, ProjectionMask};
use seongbun_runtime::{Context, Kind, Result, blocking};
use tokio_stream::wrappers::ReceiverStream;

use super::filter::Filter;
use super::manifests::PARALLEL_READS;
use super::table::Table;
use crate::schema::Row;
use crate::storage::Local;

const BATCH_ROWS: usize = 512;

/// A scan's files, on this machine. Reading them blocks.
pub struct Files {
    pub table: Table,
    /// The files may also hold rows that it leaves out.
    pub filter: Filter,
    pub locals: Vec<Local>,
}

impl Files {
    pub(crate) async fn fetch(table: &Table, files: Vec<DataFile>, filter: Filter) -> Result<Self> {
        let fetches: Vec<_> = files
            .iter()
            .map(|file| fetch_parquet(table, file))
            .collect();
        let locals = stream::iter(fetches)
            .buffered(PARALLEL_READS)
            .try_collect()
            .await?;
        Ok(Self {
            table: table.clone(),
            filter,
            locals,
        })
    }

    pub(super) async fn fold<R: Row, T: Send + 'static>(
        self,
        mut result: T,
        mut add: impl FnMut(&mut T, R) + Send + 'static,
    ) -> Result<T> {
        blocking(move || {
            self.each_batch(&R::schema(), |batch| {
                for row in R::from_batch(&batch)? {
                    add(&mut result, row);
                }
                Ok(())
            })?;
            Ok(result)
        })
        .await
    }

    pub(crate) fn count(&self) -> Result<u64> {
        let mut rows = 0;
        self.each_batch(&self.filter.schema(), |batch| {
            rows += batch.num_rows() as u64;
            Ok(())
        })?;
        Ok(rows)
    }

    /// Streams the matching rows, with the columns of `target`.
    pub fn each_batch(
        &self,
        target: &SchemaRef,
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let filtered = self.filter.schema();
        let needed = target.fields().iter().chain(filtered.fields());
        let ids: Vec<i32> = needed
            .filter_map(|field| Some(self.table.field(field.name())?.id))
            .collect();
        for local in &self.locals {
            let place = format!("{}: {}", self.table.def, local.path.display());
            for batch in self.read(local, &ids).context(&place)? {
                let matching = self.matching(batch.context(&place)?)?;
                visit(self.table.def.conform(&matching, target).context(&place)?)?;
            }
        }
        Ok(())
    }

    /// [`Self::each_batch`] on a thread of its own, a batch ahead of the reader.
    pub fn stream(self, target: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let (sender, receiver) = tokio::sync::mpsc::channel(1);
        let send = move |batch| {
            sender
                .blocking_send(Ok(batch))
                .map_err(|_| Kind::Cancelled.error("nobody reads on"))
        };
        let reading = tokio::spawn(blocking(move || self.each_batch(&target, send)));
        let failure = stream::once(async { reading.await? })
            .filter_map(async |ended: Result<()>| ended.err().map(Err));
        ReceiverStream::new(receiver).chain(failure).boxed()
    }

    fn matching(&self, batch: RecordBatch) -> Result<RecordBatch> {
        if self.filter.conditions().is_empty() {
            return Ok(batch);
        }
        Ok(filter_record_batch(&batch, &self.filter.matches(&batch)?)?)
    }

    /// The columns with these field ids, under the names that the table has for them now.
    fn read(
        &self,
        local: &Local,
        wanted_ids: &[i32],
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let file = ParquetRecordBatchReaderBuilder::try_new_with_options(
            File::open(&local.path)?,
            options,
        )?;

        let mut positions = Vec::new();
        let mut renamed = Vec::new();
        let mut missing_ids = wanted_ids.to_vec();
        for (position, stored) in file.schema().fields().iter().enumerate() {
            if let Some(column) = self.column_of(stored)?
                && wanted_ids.contains(&column.id)
            {
                positions.push(position);
                renamed.push(Field::clone(stored).with_name(&column.name));
                missing_ids.retain(|id| *id != column.id);
            }
        }
        self.refuse_missing_partition(&missing_ids)?;

        let projection = ProjectionMask::roots(file.parquet_schema(), positions);
        let batches = file
            .with_projection(projection)
            .with_batch_size(BATCH_ROWS)
            .build()?;
        let schema = Arc::new(Schema::new(renamed));
        Ok(batches.map(move |batch| {
            let batch = batch?;
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            Ok(RecordBatch::try_new_with_options(
                schema.clone(),
                batch.columns().to_vec(),
                &options,
            )?)
        }))
    }

    /// The table's column that a file's column holds: by its field id, or else by its name.
    fn column_of(&self, stored: &Field) -> Result<Option<&NestedFieldRef>> {
        let schema = self.table.metadata().current_schema();
        Ok(match stored.metadata().get(PARQUET_FIELD_ID_META_KEY) {
            Some(id) => schema.field_by_id(id.parse()?),
            None => schema.field_by_name(stored.name()),
        })
    }

    /// Such a column's value is only in the manifest, and would be read as NULL.
    fn refuse_missing_partition(&self, missing_ids: &[i32]) -> Result<()> {
        for field in self.table.metadata().default_partition_spec().fields() {
            if field.transform == Transform::Identity && missing_ids.contains(&field.source_id) {
                return Err(Kind::Refused.error(format!(
                    "the file lacks the partition column {}: rewrite it",
                    field.name
                )));
            }
        }
        Ok(())
    }
}

async fn fetch_parquet(table: &Table, file: &DataFile) -> Result<Local> {
    if file.file_format() != DataFileFormat::Parquet {
        return Err(Kind::Refused.error(format!(
            "{}: {} is not Parquet",
            table.def,
            file.file_path()
        )));
    }
    table.store.local(file.file_path()).await
}
