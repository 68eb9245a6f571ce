//! Brings data files to this machine as plain Parquet, which any reader reads rightly by field ids.
//!
//! A file is rewritten into a temporary one if rows are deleted from it, if it has no field ids, or
//! if its columns have another shape than the table's. So DuckDB and our reader see the same rows.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, StringArray, new_null_array};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Field, Fields, SchemaRef};
use futures::{StreamExt, TryStreamExt, stream};
use iceberg::arrow::schema_to_arrow_schema;
use iceberg::spec::{DataFile, DataFileFormat, Literal, Transform};
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use seongbun_runtime::{Context, Kind, Result, blocking};
use serde_json::Value;

use super::deletes::Deletes;
use super::manifests::PARALLEL_READS;
use super::part::Part;
use super::projection::{Projection, cast_or_fail, has_same_shape, id_of, open};
use super::table::Table;
use crate::storage::{Local, Store};

/// A row group waits in memory until it is full.
const ROW_GROUP_ROWS: usize = 8192;

pub async fn fetch(table: &Table, parts: Vec<Part>) -> Result<Vec<Local>> {
    if parts.is_empty() {
        return Ok(Vec::new());
    }
    let delete_files: Vec<Arc<DataFile>> = parts
        .iter()
        .flat_map(|part| &part.deletes)
        .unique_by(|file| file.file_path())
        .cloned()
        .collect();
    let (data, deletes) = futures::try_join!(
        download(table, parts.iter().map(|part| &part.file).collect()),
        download(table, delete_files.iter().map(AsRef::as_ref).collect()),
    )?;
    let table = table.clone();
    blocking(move || {
        let place = |file: &DataFile| format!("{}: {}", table.def, file.file_path());
        let mut rewriter = Rewriter::new(&table)?;
        for (file, local) in delete_files.iter().zip(deletes) {
            rewriter.add_deletes(file, &local).context(place(file))?;
        }
        let make_plain =
            |(part, local): (&Part, Local)| rewriter.plain(part, local).context(place(&part.file));
        parts.iter().zip(data).map(make_plain).collect()
    })
    .await
}

async fn download(table: &Table, files: Vec<&DataFile>) -> Result<Vec<Local>> {
    if let Some(other) = files
        .iter()
        .find(|file| file.file_format() != DataFileFormat::Parquet)
    {
        return Err(Kind::Refused.error(format!(
            "{}: {} is not Parquet",
            table.def,
            other.file_path()
        )));
    }
    let downloads: Vec<_> = files
        .iter()
        .map(|file| {
            table
                .store
                .local_unchanging(file.file_path(), file.file_size_in_bytes())
        })
        .collect();
    stream::iter(downloads)
        .buffered(PARALLEL_READS)
        .try_collect()
        .await
}

pub fn scratch_file(schema: &SchemaRef) -> Result<(ArrowWriter<File>, Local)> {
    let (file, local) = Local::temporary()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    let writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?;
    Ok((writer, local))
}

struct Rewriter<'a> {
    table: &'a Table,
    schema: SchemaRef,
    projection: Projection,
    /// By the location of their file.
    deletes: HashMap<String, Deletes>,
}

impl<'a> Rewriter<'a> {
    fn new(table: &'a Table) -> Result<Self> {
        Ok(Self {
            table,
            schema: Arc::new(schema_to_arrow_schema(table.metadata().current_schema())?),
            projection: Projection::of(table).context(&table.def)?,
            deletes: HashMap::new(),
        })
    }

    fn add_deletes(&mut self, file: &DataFile, local: &Local) -> Result<()> {
        let deletes = Deletes::read(self.table, &self.projection, file, local)?;
        self.deletes.insert(file.file_path().to_owned(), deletes);
        Ok(())
    }

    fn plain(&self, part: &Part, local: Local) -> Result<Local> {
        let location = Store::canonical(part.file.file_path());
        let deletes: Vec<&Deletes> = part
            .deletes
            .iter()
            .map(|file| &self.deletes[file.file_path()])
            .filter(|deletes| deletes.may_delete_from(&location))
            .collect();
        let reader = open(&local)?;
        let stored = reader.schema().fields();
        if deletes.is_empty() && self.is_plain(part, stored) {
            return Ok(local);
        }
        self.projection.check(self.schema.fields(), stored)?;

        let (mut writer, rewritten) = scratch_file(&self.schema)?;
        let mut rows = 0..0;
        for batch in reader.build()? {
            let batch = batch?;
            rows = rows.end..rows.end + batch.num_rows() as i64;
            let column = |field: &Field| self.column(part, &batch, field);
            let mut stays = vec![true; batch.num_rows()];
            for deletes in &deletes {
                let deleted = deletes.find(&location, rows.clone(), column)?;
                for (stays, is_deleted) in stays.iter_mut().zip(deleted) {
                    *stays &= !is_deleted;
                }
            }
            let columns = self
                .schema
                .fields()
                .iter()
                .map(|field| column(field))
                .try_collect()?;
            let shaped = RecordBatch::try_new(self.schema.clone(), columns)?;
            writer.write(&filter_record_batch(&shaped, &BooleanArray::from(stays))?)?;
        }
        writer.close()?;
        Ok(rewritten)
    }

    fn is_plain(&self, part: &Part, stored: &Fields) -> bool {
        let fits = |wanted: &Arc<Field>| match self.projection.find(wanted, stored) {
            Some(place) => has_same_shape(stored[place].data_type(), wanted.data_type()),
            None => wanted.is_nullable() && self.value_outside_the_file(part, wanted).is_none(),
        };
        stored.iter().all(|field| id_of(field).is_some()) && self.schema.fields().iter().all(fits)
    }

    fn column(&self, part: &Part, batch: &RecordBatch, wanted: &Field) -> Result<ArrayRef> {
        if let Some(column) = self.projection.column(batch, wanted)? {
            return Ok(column);
        }
        let Some(value) = self.value_outside_the_file(part, wanted) else {
            return Ok(new_null_array(wanted.data_type(), batch.num_rows()));
        };
        let kind = iceberg::arrow::arrow_type_to_type(wanted.data_type())?;
        let text = match value.clone().try_into_json(&kind)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        let repeated = StringArray::from_iter_values(std::iter::repeat_n(text, batch.num_rows()));
        cast_or_fail(&repeated, wanted.data_type())
    }

    /// What a column that the file lacks holds: its partition's value, or its default.
    fn value_outside_the_file<'b>(&'b self, part: &'b Part, column: &Field) -> Option<&'b Literal> {
        let id = id_of(column)?;
        let metadata = self.table.metadata();
        let mut partition_fields = metadata.partition_spec_by_id(part.spec_id)?.fields().iter();
        match partition_fields
            .position(|field| field.source_id == id && field.transform == Transform::Identity)
        {
            Some(place) => part.file.partition().fields().get(place)?.as_ref(),
            None => metadata
                .current_schema()
                .field_by_id(id)?
                .initial_default
                .as_ref(),
        }
    }
}
