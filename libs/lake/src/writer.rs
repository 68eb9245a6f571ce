//! Writes data files. They are part of no table until a commit adds them.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::future::try_join_all;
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

use crate::schema::conform;
use crate::{Row, Table};

const FILE_BYTES: usize = 128 << 20;
/// Every open partition holds one row group in memory.
const ROW_GROUP_ROWS: usize = 16_384;
/// Columns whose values rarely repeat, so that a dictionary only costs time.
const UNIQUE: [&str; 6] = [
    "product_id",
    "product_name",
    "product_name_raw",
    "product_ingredients_raw",
    "product_url",
    "goods_no",
];

type Builder = DataFileWriterBuilder<ParquetWriterBuilder, DataFolder, DefaultFileNameGenerator>;

/// Its methods block, so use it inside [`blocking`].
pub struct Writer {
    table: Table,
    schema: SchemaRef,
    builder: Builder,
    splitter: Option<RecordBatchPartitionSplitter>,
    open: Vec<(Struct, <Builder as IcebergWriterBuilder>::R)>,
    runtime: Handle,
}

/// Keeps partition values out of paths: Hangul takes 9 bytes a syllable there.
#[derive(Clone, Debug)]
struct DataFolder(String);

impl LocationGenerator for DataFolder {
    fn generate_location(&self, _: Option<&PartitionKey>, file_name: &str) -> String {
        format!("{}/data/{file_name}", self.0)
    }
}

impl Writer {
    pub fn new(table: &Table) -> Result<Self> {
        let schema = table.metadata().current_schema();
        let spec = table.metadata().default_partition_spec();
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
        let plain = |properties: parquet::file::properties::WriterPropertiesBuilder, column| {
            properties.set_column_dictionary_enabled(ColumnPath::from(column), false)
        };
        let files = RollingFileWriterBuilder::new(
            ParquetWriterBuilder::new(
                UNIQUE.into_iter().fold(properties, plain).build(),
                schema.clone(),
            ),
            FILE_BYTES,
            table.lake.metadata.io.clone(),
            DataFolder(table.folder().to_owned()),
            DefaultFileNameGenerator::new(
                uuid::Uuid::new_v4().to_string(),
                None,
                DataFileFormat::Parquet,
            ),
        );
        let split = || {
            RecordBatchPartitionSplitter::try_new_with_computed_values(schema.clone(), spec.clone())
        };
        Ok(Self {
            table: table.clone(),
            schema: Arc::new(schema_to_arrow_schema(schema)?),
            builder: DataFileWriterBuilder::new(files),
            splitter: (!spec.fields().is_empty()).then(split).transpose()?,
            open: Vec::new(),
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
        let batch = conform(batch, &self.schema).context(self.table.def)?;
        let parts = match &self.splitter {
            Some(splitter) => splitter
                .split(&batch)?
                .into_iter()
                .map(|(key, rows)| (Some(key), rows))
                .collect(),
            None => vec![(None, batch)],
        };
        for (key, rows) in parts {
            let value = key
                .as_ref()
                .map_or_else(Struct::empty, |key| key.data().clone());
            let place = self
                .open
                .iter()
                .position(|(open, _)| *open == value)
                .unwrap_or(self.open.len());
            if place == self.open.len() {
                self.open
                    .push((value, self.runtime.block_on(self.builder.build(key))?));
            }
            self.runtime
                .block_on(self.open[place].1.write(rows))
                .context(self.table.def)?;
        }
        Ok(())
    }

    /// Closes all partitions at once, since each waits for the disk or the network.
    pub fn close(mut self) -> Result<Vec<DataFile>> {
        let closing = try_join_all(self.open.iter_mut().map(|(_, writer)| writer.close()));
        Ok(self
            .runtime
            .block_on(closing)
            .context(self.table.def)?
            .concat())
    }
}

impl Table {
    /// The table's location, with no slash at the end.
    pub(crate) fn folder(&self) -> &str {
        self.metadata().location().trim_end_matches('/')
    }

    /// Writes rows that fit in memory.
    pub async fn write_rows<R: Row>(&self, rows: Vec<R>) -> Result<Vec<DataFile>> {
        let table = self.clone();
        blocking(move || {
            let mut writer = Writer::new(&table)?;
            rows.chunks(4096)
                .try_for_each(|rows| writer.write(&R::to_batch(rows)?))?;
            writer.close()
        })
        .await
    }
}
