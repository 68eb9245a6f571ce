//! Reads data files as record batches.
//!
//! The iceberg crate's reader is not used for this. It gives NULL, with no error, for a column of
//! an unexpected type, and for a list in a file that has no field ids.
//! DuckDB needs local files too.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use iceberg::arrow::schema_to_arrow_schema;
use parquet::arrow::ProjectionMask;
use seongbun_runtime::{Context, Kind, Result, blocking};
use tokio_stream::wrappers::ReceiverStream;

use super::filter::Filter;
use super::part::Part;
use super::plain;
use super::projection::{id_of, open};
use super::table::Table;
use crate::schema::Row;
use crate::storage::Local;

/// A scan's rows, as plain Parquet files on this machine. Reading them blocks.
#[derive(Clone)]
pub struct Files {
    pub table: Table,
    /// The files may also hold rows that it leaves out.
    pub filter: Filter,
    pub locals: Vec<Local>,
}

impl Files {
    pub(crate) async fn fetch(table: &Table, parts: Vec<Part>, filter: Filter) -> Result<Self> {
        Ok(Self {
            table: table.clone(),
            filter,
            locals: plain::fetch(table, parts).await?,
        })
    }

    /// Rows of a table that are in memory, for a reader that needs files. It blocks.
    pub fn of_rows(table: &Table, batches: Vec<RecordBatch>) -> Result<Self> {
        let schema = Arc::new(schema_to_arrow_schema(table.metadata().current_schema())?);
        let (mut writer, local) = plain::scratch_file(&schema)?;
        for batch in batches {
            writer.write(&table.def.conform(&batch, &schema)?)?;
        }
        writer.close()?;
        Ok(Self {
            table: table.clone(),
            filter: Filter::default(),
            locals: vec![local],
        })
    }

    /// Passes each row to `add`, off the async threads.
    pub async fn fold<R: Row, T: Send + 'static>(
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
        let file = open(local)?;
        let columns = self.table.metadata().current_schema();
        let mut positions = Vec::new();
        let mut renamed = Vec::new();
        for (position, stored) in file.schema().fields().iter().enumerate() {
            let id = id_of(stored).filter(|id| wanted_ids.contains(id));
            if let Some(column) = id.and_then(|id| columns.field_by_id(id)) {
                positions.push(position);
                renamed.push(Field::clone(stored).with_name(&column.name));
            }
        }

        let projection = ProjectionMask::roots(file.parquet_schema(), positions);
        let batches = file.with_projection(projection).build()?;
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
}
