//! Rows that wait on disk.

use std::fs::File;
use std::io::BufWriter;
use std::sync::Mutex;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use seongbun_lake::schema::conform;
use seongbun_lake::{Local, Row};
use seongbun_runtime::Result;
use seongbun_spread::locked;

/// Its methods block.
pub struct Spool {
    writer: Mutex<StreamWriter<BufWriter<File>>>,
    schema: SchemaRef,
    file: Local,
}

impl Spool {
    pub fn new(schema: SchemaRef) -> Result<Self> {
        let (opened, file) = Local::temporary()?;
        Ok(Self {
            writer: Mutex::new(StreamWriter::try_new_buffered(opened, &schema)?),
            schema,
            file,
        })
    }

    pub fn add(&self, rows: &RecordBatch) -> Result<()> {
        if rows.num_rows() == 0 {
            return Ok(());
        }
        let rows = conform(rows, &self.schema)?;
        Ok(locked(&self.writer).write(&rows)?)
    }

    pub fn finish(&self) -> Result<Local> {
        let mut writer = locked(&self.writer);
        writer.finish()?;
        writer.flush()?;
        Ok(self.file.clone())
    }
}

pub fn each_batch(files: &[Local], mut visit: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
    for file in files {
        for rows in StreamReader::try_new_buffered(File::open(&file.path)?, None)? {
            visit(rows?)?;
        }
    }
    Ok(())
}

pub fn each_row<R: Row>(files: &[Local], mut visit: impl FnMut(R)) -> Result<()> {
    each_batch(files, |rows| {
        R::from_batch(&rows)?.into_iter().for_each(&mut visit);
        Ok(())
    })
}

/// These columns of the rows that are wanted. `wanted` says so of each row.
pub fn rows_where(
    batch: &RecordBatch,
    columns: &SchemaRef,
    wanted: impl Iterator<Item = bool>,
) -> Result<RecordBatch> {
    let wanted = BooleanArray::from(Vec::from_iter(wanted));
    let names = columns.fields().iter().map(|column| column.name());
    let places = names.filter_map(|name| batch.schema_ref().index_of(name).ok());
    let narrow = batch.project(&Vec::from_iter(places))?;
    // Only the wanted rows need fit the columns.
    conform(&filter_record_batch(&narrow, &wanted)?, columns)
}
