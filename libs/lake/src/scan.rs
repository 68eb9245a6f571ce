//! Reads a snapshot: its data files, and their rows as record batches.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use iceberg::spec::{DataFile, DataFileFormat, ManifestContentType, ManifestFile, Transform};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{PARQUET_FIELD_ID_META_KEY, ProjectionMask};
use seongbun_runtime::{BatchDate, Context, Kind, Result, blocking};
use tokio_stream::wrappers::ReceiverStream;

use crate::filter::Overlap;
use crate::schema::conform;
use crate::{Filter, Local, Micros, Row, Table};

const BATCH_ROWS: usize = 512;
pub(crate) const PARALLEL_READS: usize = 16;

#[derive(Clone)]
pub struct Scan {
    table: Table,
    snapshot: Option<i64>,
    filter: Filter,
}

/// A scan's files, on this machine. Reading them blocks.
pub struct Files {
    pub(crate) table: Table,
    pub(crate) filter: Filter,
    pub(crate) locals: Vec<Local>,
}

crate::row! {
    struct Dated {
        batch_date: Option<Micros>,
    }
}

impl Scan {
    pub(crate) fn new(table: &Table, snapshot: Option<i64>) -> Self {
        Self {
            table: table.clone(),
            snapshot,
            filter: Filter::default(),
        }
    }

    pub fn only(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// The files that may hold matching rows, in the order in which they were added.
    pub async fn data_files(&self) -> Result<Vec<DataFile>> {
        let table = &self.table;
        let filter = &self.filter;
        let mut manifests = table.manifests(self.snapshot).await?;
        refuse_delete_files(table, &manifests)?;
        manifests.retain(|manifest| is_live(manifest) && filter.may_touch(table, manifest));
        let manifests = stream::iter(manifests)
            .map(|manifest| async move { table.live_entries(&manifest).await });
        let mut entries = manifests.buffered(PARALLEL_READS).try_concat().await?;
        entries.retain(|entry| filter.overlap(table, entry.data_file()) != Overlap::None);
        entries.sort_by_key(|entry| entry.sequence_number());
        Ok(entries.into_iter().map(|entry| entry.data_file).collect())
    }

    pub async fn open(&self) -> Result<Files> {
        Files::fetch(&self.table, self.data_files().await?, self.filter.clone()).await
    }

    /// Gathers the rows in memory: for small tables, or a few columns.
    pub async fn rows<R: Row>(&self) -> Result<Vec<R>> {
        self.fold(Vec::new(), |all, row| all.push(row)).await
    }

    /// The rows of one of [`Self::data_files`].
    pub async fn rows_of<R: Row>(&self, file: DataFile) -> Result<Vec<R>> {
        Files::fetch(&self.table, vec![file], self.filter.clone())
            .await?
            .fold(Vec::new(), Vec::push)
            .await
    }

    /// The day of the latest `batch_date`.
    pub async fn newest_date(&self) -> Result<Option<BatchDate>> {
        let latest =
            |newest: &mut Option<Micros>, row: Dated| *newest = row.batch_date.max(*newest);
        Ok(self.fold(None, latest).await?.map(Micros::date))
    }

    /// Passes each row to `add`, off the async threads.
    pub async fn fold<R: Row, T: Send + 'static>(
        &self,
        start: T,
        add: impl FnMut(&mut T, R) + Send + 'static,
    ) -> Result<T> {
        self.open().await?.fold(start, add).await
    }

    /// Counts from the manifests, and reads only the files that they cannot settle.
    pub async fn count(&self) -> Result<u64> {
        let whole = |file: &DataFile| self.filter.overlap(&self.table, file) == Overlap::All;
        let (whole, mixed): (Vec<_>, Vec<_>) =
            self.data_files().await?.into_iter().partition(whole);
        let mixed = Files::fetch(&self.table, mixed, self.filter.clone()).await?;
        Ok(whole.iter().map(DataFile::record_count).sum::<u64>()
            + blocking(move || mixed.count()).await?)
    }
}

impl Files {
    /// The head of a table, if there is a table.
    pub async fn of(table: Option<Table>) -> Result<Option<Self>> {
        match table {
            Some(table) => table.scan().open().await.map(Some),
            None => Ok(None),
        }
    }

    /// Writes the matching rows as data files of a table.
    pub fn copy_to(&self, table: &Table) -> Result<Vec<DataFile>> {
        let mut writer = crate::Writer::new(table)?;
        self.each_batch(&writer.schema(), |batch| writer.write(&batch))?;
        writer.close()
    }

    pub(crate) async fn fetch(table: &Table, files: Vec<DataFile>, filter: Filter) -> Result<Self> {
        if let Some(file) = files
            .iter()
            .find(|file| file.file_format() != DataFileFormat::Parquet)
        {
            return Err(Kind::Refused.error(format!(
                "{}: {} is not Parquet",
                table.def,
                file.file_path()
            )));
        }
        let locals = stream::iter(files)
            .map(|file| async move { table.lake.store.local(file.file_path()).await });
        Ok(Self {
            table: table.clone(),
            filter,
            locals: locals.buffered(PARALLEL_READS).try_collect().await?,
        })
    }

    async fn fold<R: Row, T: Send + 'static>(
        self,
        mut result: T,
        mut add: impl FnMut(&mut T, R) + Send + 'static,
    ) -> Result<T> {
        blocking(move || {
            self.each_batch(&R::schema(), |batch| {
                R::from_batch(&batch)?
                    .into_iter()
                    .for_each(|row| add(&mut result, row));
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
        let wanted = target.fields().iter().chain(filtered.fields());
        let wanted: Vec<_> = wanted
            .filter_map(|field| Some(self.table.field(field.name())?.id))
            .collect();
        for local in &self.locals {
            let place = || format!("{}: {}", self.table.def, local.path.display());
            for batch in self.read(local, &wanted).context(place())? {
                let mut batch = batch.context(place())?;
                if !self.filter.is_empty() {
                    batch = filter_record_batch(&batch, &self.filter.matches(&batch)?)?;
                }
                visit(conform(&batch, target).context(place())?)?;
            }
        }
        Ok(())
    }

    /// [`Self::each_batch`] on a thread of its own, a batch ahead of the reader.
    pub fn stream(self, target: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let (sender, batches) = tokio::sync::mpsc::channel(1);
        let send = move |batch| {
            sender
                .blocking_send(Ok(batch))
                .map_err(|_| Kind::Cancelled.error("nobody reads on"))
        };
        let reading = tokio::spawn(blocking(move || self.each_batch(&target, send)));
        let failure = stream::once(async { reading.await? })
            .filter_map(async |ended: Result<()>| ended.err().map(Err));
        ReceiverStream::new(batches).chain(failure).boxed()
    }

    /// A file's columns are found by field id, and come out under the table's present names.
    fn read(
        &self,
        local: &Local,
        wanted: &[i32],
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<>> {
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(
            std::fs::File::open(&local.path)?,
            options,
        )?;
        let schema = self.table.metadata().current_schema();
        let mut places = Vec::new();
        let mut fields = Vec::new();
        let mut ids = Vec::new();
        for (place, stored) in builder.schema().fields().iter().enumerate() {
            let field = match stored.metadata().get(PARQUET_FIELD_ID_META_KEY) {
                Some(id) => schema.field_by_id(id.parse()?),
                None => schema.field_by_name(stored.name()),
            };
            if let Some(field) = field.filter(|field| wanted.contains(&field.id)) {
                places.push(place);
                fields.push(stored.as_ref().clone().with_name(&field.name));
                ids.push(field.id);
            }
        }
        let partitions = self
            .table
            .metadata()
            .default_partition_spec()
            .fields()
            .iter();
        let mut identities = partitions.filter(|field| field.transform == Transform::Identity);
        if let Some(field) = identities
            .find(|field| wanted.contains(&field.source_id) && !ids.contains(&field.source_id))
        {
            return Err(Kind::Refused.error(format!(
                "the file lacks the partition column {}: rewrite it",
                field.name
            )));
        }
        let mask = ProjectionMask::roots(builder.parquet_schema(), places);
        let schema = Arc::new(Schema::new(fields));
        Ok(builder
            .with_projection(mask)
            .with_batch_size(BATCH_ROWS)
            .build()?
            .map(move |batch| {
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

pub(crate) fn is_live(manifest: &ManifestFile) -> bool {
    manifest.has_added_files() || manifest.has_existing_files()
}

/// Reading such a table's data files alone would bring deleted rows back.
pub(crate) fn refuse_delete_files(table: &Table, manifests: &[ManifestFile]) -> Result<()> {
    if manifests
        .iter()
        .any(|manifest| manifest.content == ManifestContentType::Deletes && is_live(manifest))
    {
        let def = table.def;
        return Err(Kind::Refused.error(format!(
            "{def} has delete files, which seongbun does not read. Compact it first: in Athena, \
             OPTIMIZE {def} REWRITE DATA USING BIN_PACK, with optimize_rewrite_delete_file_threshold set to 1"
        )));
    }
    Ok(())
}
