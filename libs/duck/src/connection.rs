//! One in-memory database, with views of scans.

use std::path::Path;

use arrow::array::RecordBatch;
use duckdb::{Config, Connection, ToSql};
use itertools::Itertools;
use seongbun_lake::{DataFile, Files, Local, Store, Table, TableDef, Writer};
use seongbun_runtime::{Context, Result, Settings};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::text::{identifier, literal_path, quoted};
use crate::view;

pub struct Duck {
    connection: Connection,
    /// Views read these for as long as the connection lives.
    view_files: Vec<Local>,
    scratch: TempDir,
}

/// A column of a query's result.
#[derive(serde::Deserialize)]
pub struct Described {
    pub column_name: String,
    pub column_type: String,
}

impl Duck {
    /// An empty database that spills to disk past the memory limit, and never fetches an extension.
    pub fn open(settings: &Settings) -> Result<Self> {
        let scratch = Store::scratch()?;
        let config = Config::default()
            .enable_autoload_extension(false)?
            .max_memory(&format!("{}MiB", settings.memory_limit_mb))?
            .with(
                "temp_directory",
                scratch.path().join("spill").to_string_lossy(),
            )?;
        let connection = Connection::open_in_memory_with_flags(config)?;
        connection.execute_batch("SET TimeZone = 'UTC'; SET enable_external_file_cache = false")?;
        Ok(Self {
            connection,
            view_files: Vec::new(),
            scratch,
        })
    }

    /// A folder that is deleted with the connection.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// A path as a SQL literal that DuckDB's readers do not take for a pattern.
    pub fn path(path: &Path) -> String {
        literal_path(path)
    }

    /// Makes a scan a view. `None` stands for a table that does not exist, and has no rows.
    pub fn view(&mut self, name: &str, def: &TableDef, files: Option<&Files>) -> Result<()> {
        let select = view::select(def, files)?;
        self.execute(&format!("CREATE VIEW {} AS {select}", identifier(name)))
            .context(def)?;
        if let Some(files) = files {
            self.view_files.extend(files.locals.iter().cloned());
        }
        Ok(())
    }

    /// From here on, queries can read the views' files and no others.
    pub fn seal(&self) -> Result<()> {
        let spellings = |file: &Local| {
            [
                quoted(&file.path.to_string_lossy()),
                literal_path(&file.path),
            ]
        };
        let paths = self.view_files.iter().flat_map(spellings).join(", ");
        self.execute(&format!(
            "SET allowed_paths = [{paths}]; \
             SET enable_external_access = false; \
             SET lock_configuration = true"
        ))
    }

    pub fn execute(&self, statements: &str) -> Result<()> {
        Ok(self.connection.execute_batch(statements)?)
    }

    /// Gives a value to `getvariable(name)`.
    pub fn set(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.connection
            .execute(&format!("SET VARIABLE {} = ?", identifier(name)), [value])?;
        Ok(())
    }

    /// Streams a query's result.
    pub fn each_batch(
        &self,
        query: &str,
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(query)?;
        // This iterator would end, or panic, on an error in mid-stream, which `step` reports.
        drop(statement.stream_arrow([])?);
        while let Some(rows) = statement.step()? {
            visit(RecordBatch::from(&rows))?;
        }
        Ok(())
    }

    pub fn rows<T: DeserializeOwned>(&self, query: &str) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each_batch(query, |batch| {
            rows.extend(serde_arrow::from_record_batch::<Vec<T>>(&batch)?);
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn describe(&self, query: &str) -> Result<Vec<Described>> {
        self.rows(&format!(
            "SELECT column_name, column_type FROM (DESCRIBE {query})"
        ))
    }

    /// Writes a query's result as data files of a table.
    pub fn write(&self, query: &str, table: &Table) -> Result<Vec<DataFile>> {
        let mut writer = Writer::new(table)?;
        self.each_batch(query, |batch| writer.write(&batch))?;
        writer.close()
    }
}
