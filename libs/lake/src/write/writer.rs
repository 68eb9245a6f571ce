//! Writes data files. They are part of no table until a commit adds them.

use std::fs::File;
use std::io::{BufWriter, Seek};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use iceberg::arrow::{RecordBatchPartitionSplitter, schema_to_arrow_schema};
use iceberg::spec::{DataFile, DataFileFormat, PartitionKey, Struct};
use iceberg::writer::base_writer::data_file_writer::DataFileWriterBuilder;
use iceberg::writer::file_writer::ParquetWriterBuilder;
use iceberg::writer::file_writer::location_generator::{
    DefaultFileNameGenerator, LocationGenerator,
};
use iceberg::writer::file_writer::rolling_writer::RollingFileWriterBuilder;
use iceberg::writer::{IcebergWriter, IcebergWriterBuilder};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use seongbun_runtime::{Context, Result, blocking};
use tokio::runtime::Handle;
use uuid::Uuid;

use super::description::with_short_bounds;
use crate::read::{Files, Table};
use crate::schema::{Row, TableDef};

const FILE_BYTES: usize = 128 << 20;
/// Every open partition holds one row group in memory.
const ROW_GROUP_ROWS: usize = 16_384;
/// And the last page of each column, uncompressed.
const PAGE_ROWS: usize = 2048;
/// With its compressors, that is about 10 MiB. The rows of further partitions wait on disk.
const MOST_OPEN_PARTITIONS: usize = 4;
const ROWS_PER_BATCH: usize = 4096;

type Builder = DataFileWriterBuilder<ParquetWriterBuilder, DataFolder, DefaultFileNameGenerator>;
type PartitionWriter = <Builder as IcebergWriterBuilder>::R;

/// Writes the data files of one table. Its methods block, so use it inside [`blocking`].
pub struct Writer {
    def: Arc<TableDef>,
    schema: SchemaRef,
    spec_id: i32,
    builder: Arc<Builder>,
    /// `None` for a table with no partitions.
    splitter: Option<RecordBatchPartitionSplitter>,
    /// By partition value, in the order in which they were opened.
    open: Vec<(Struct, PartitionWriter)>,
    /// The partitions that came after those.
    waiting: Vec<Waiting>,
    runtime: Handle,
}

struct Waiting {
    partition: PartitionKey,
    rows: StreamWriter<BufWriter<File>>,
}

/// Keeps partition values out of paths: Hangul takes 9 bytes a syllable there.
#[derive(Clone, Debug)]
struct DataFolder(String);

impl LocationGenerator for DataFolder {
    fn generate_location(&self, _: Option<&PartitionKey>, file_name: &str) -> String {
        format!("{}/{file_name}", self.0)
    }
}

impl Writer {
    pub fn new(table: &Table) -> Result<Self> {
        let schema = table.metadata().current_schema();
        let spec = table.metadata().default_partition_spec();
        let files = RollingFileWriterBuilder::new(
            ParquetWriterBuilder::new(parquet_properties(&table.def), schema.clone()),
            FILE_BYTES,
            table.store.file_io(),
            DataFolder(table.data_folder()?),
            DefaultFileNameGenerator::new(
                Uuid::new_v4().to_string(),
                None,
                DataFileFormat::Parquet,
            ),
        );
        let splitter = match spec.fields() {
            [] => None,
            _ => Some(RecordBatchPartitionSplitter::try_new_with_computed_values(
                schema.clone(),
                spec.clone(),
            )?),
        };
        Ok(Self {
            def: table.def.clone(),
            schema: Arc::new(schema_to_arrow_schema(schema)?),
            spec_id: spec.spec_id(),
            builder: Arc::new(DataFileWriterBuilder::new(files)),
            splitter,
            open: Vec::new(),
            waiting: Vec::new(),
            runtime: Handle::current(),
        })
    }

    /// The table's own columns, with those that other tools added.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Columns are found by name. Those that the batch lacks are null.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let batch = self.def.conform(batch, &self.schema).context(&self.def)?;
        let Some(splitter) = &self.splitter else {
            return self.write_to(None, batch);
        };
        for (partition, rows) in splitter.split(&batch)? {
            self.write_to(Some(partition), rows)?;
        }
        Ok(())
    }

    fn write_to(&mut self, partition: Option<PartitionKey>, rows: RecordBatch) -> Result<()> {
        let value = partition
            .as_ref()
            .map_or_else(Struct::empty, |key| key.data().clone());
        let open = self.open.iter().position(|(own, _)| *own == value);
        let index = match (open, partition) {
            (Some(index), _) => index,
            (None, Some(partition)) if self.open.len() == MOST_OPEN_PARTITIONS => {
                return self.keep_waiting(partition, &rows);
            }
            (None, partition) => {
                let writer = self.runtime.block_on(self.builder.build(partition))?;
                self.open.push((value, writer));
                self.open.len() - 1
            }
        };
        let (_, writer) = &mut self.open[index];
        self.runtime.block_on(writer.write(rows)).context(&self.def)
    }

    fn keep_waiting(&mut self, partition: PartitionKey, rows: &RecordBatch) -> Result<()> {
        let is_own = |waiting: &Waiting| waiting.partition.data() == partition.data();
        let index = match self.waiting.iter().position(is_own) {
            Some(index) => index,
            None => {
                let file = tempfile::tempfile().context("making a scratch file")?;
                let rows = StreamWriter::try_new_buffered(file, &self.schema)?;
                self.waiting.push(Waiting { partition, rows });
                self.waiting.len() - 1
            }
        };
        Ok(self.waiting[index].rows.write(rows)?)
    }

    /// Closes several partitions at once, since each waits for the disk or the network.
    pub fn close(mut self) -> Result<Vec<DataFile>> {
        let closing = try_join_all(self.open.iter_mut().map(|(_, writer)| writer.close()));
        let mut files = self.runtime.block_on(closing).context(&self.def)?.concat();

        let write = |waiting: Waiting| {
            let builder = self.builder.clone();
            blocking(move || waiting.write(&builder))
        };
        let writing = stream::iter(self.waiting).map(write);
        let writing = writing.buffer_unordered(MOST_OPEN_PARTITIONS).try_concat();
        files.extend(self.runtime.block_on(writing).context(&self.def)?);
        files
            .iter()
            .map(|file| with_short_bounds(file, self.spec_id))
            .collect()
    }
}

impl Waiting {
    fn write(self, builder: &Builder) -> Result<Vec<DataFile>> {
        let mut file = self.rows.into_inner()?.into_inner()?;
        file.rewind()?;
        Handle::current().block_on(async {
            let mut writer = builder.build(Some(self.partition)).await?;
            for rows in StreamReader::try_new_buffered(file, None)? {
                writer.write(rows?).await?;
            }
            Ok(writer.close().await?)
        })
    }
}

fn parquet_properties(def: &TableDef) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_statistics_truncate_length(None)
        .set_data_page_row_count_limit(PAGE_ROWS)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    for column in &def.mostly_unique {
        properties = properties.set_column_dictionary_enabled(ColumnPath::from(*column), false);
    }
    properties.build()
}

impl Table {
    /// Writes rows that fit in memory.
    pub async fn write_rows<R: Row>(&self, rows: Vec<R>) -> Result<Vec<DataFile>> {
        let table = self.clone();
        blocking(move || {
            let mut writer = Writer::new(&table)?;
            for batch in rows.chunks(ROWS_PER_BATCH) {
                writer.write(&R::to_batch(batch)?)?;
            }
            writer.close()
        })
        .await
    }

    /// Writes the rows of a scan, which may be another table's.
    pub async fn write_scanned(&self, scanned: Files) -> Result<Vec<DataFile>> {
        let table = self.clone();
        blocking(move || {
            let mut writer = Writer::new(&table)?;
            scanned.each_batch(&writer.schema(), |batch| writer.write(&batch))?;
            writer.close()
        })
        .await
    }
}
