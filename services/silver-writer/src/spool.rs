//! Rows that wait on disk, each with a number.

use std::fs::File;
use std::io::Seek;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use seongbun_runtime::{Context, Result};
use seongbun_tables::JUDGED;

pub struct Spool {
    file: StreamWriter<std::io::BufWriter<File>>,
    numbers: Vec<usize>,
}

impl Spool {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().context("making a scratch file")?;
        Ok(Self {
            file: StreamWriter::try_new_buffered(file, &JUDGED.schema())?,
            numbers: Vec::new(),
        })
    }

    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    pub fn add(
        &mut self,
        rows: &RecordBatch,
        numbers: impl IntoIterator<Item = usize>,
    ) -> Result<()> {
        self.numbers.extend(numbers);
        Ok(self.file.write(rows)?)
    }

    pub fn replay(self, mut visit: impl FnMut(&RecordBatch, &[usize]) -> Result<()>) -> Result<()> {
        let mut file = self.file.into_inner()?.into_inner()?;
        let mut first = 0;
        file.rewind()?;
        for rows in StreamReader::try_new_buffered(file, None)? {
            let rows = rows?;
            visit(&rows, &self.numbers[first..first + rows.num_rows()])?;
            first += rows.num_rows();
        }
        Ok(())
    }
}

/// The rows whose keys pass a test. `keys` has one for each row.
pub fn rows_where<T>(
    batch: &RecordBatch,
    keys: &[T],
    passes: impl Fn(&T) -> bool,
) -> Result<RecordBatch> {
    let wanted: Vec<bool> = keys.iter().map(passes).collect();
    Ok(filter_record_batch(batch, &BooleanArray::from(wanted))?)
}
