//! DuckDB over the lake's files. Everything here blocks, so use it inside `blocking`.

use std::path::Path;

use arrow::array::RecordBatch;
use duckdb::{Config, Connection, ToSql};
use iceberg::spec::{PrimitiveType, Type};
use itertools::Itertools;
use seongbun_runtime::{Context, Result, Settings};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::schema::iceberg_field;
use crate::{DataFile, Files, Local, Store, Table, TableDef, Writer};

pub struct Duck {
    connection: Connection,
    /// Views read these for as long as the connection lives.
    held: Vec<Local>,
    scratch: TempDir,
}

/// A column of a query's result.
#[derive(serde::Deserialize)]
pub struct Described {
    pub column_name: String,
    pub column_type: String,
}

/// Text as a SQL literal.
pub fn quoted(text: &str) -> String {
    format!(
        "'{}'",
        text.replace('\'', "''").replace('\0', "' || chr(0) || '")
    )
}

/// Text as a SQL name.
pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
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
            held: Vec::new(),
            scratch,
        })
    }

    /// A folder that goes with the connection.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// A path as a SQL literal that DuckDB's readers do not take for a pattern.
    pub fn path(path: &Path) -> String {
        quoted(
            &path
                .to_string_lossy()
                .replace('[', "[[]")
                .replace('*', "[*]")
                .replace('?', "[?]"),
        )
    }

    /// Makes a scan a view. It has every column of the definition, under the definition's names.
    /// `None` stands for a table that does not exist.
    pub fn view(&mut self, name: &str, def: &TableDef, files: Option<&Files>) -> Result<()> {
        let mut columns = Vec::new();
        for column in (def.columns)() {
            let stored = files.and_then(|files| files.table.field(column.name()));
            columns.push((
                stored.map(|field| field.id),
                column.name().clone(),
                iceberg_field(&column, &mut 0)?.field_type,
            ));
        }
        let fields = files
            .iter()
            .flat_map(|files| files.table.metadata().current_schema().as_struct().fields());
        for field in fields {
            if !columns.iter().any(|(id, ..)| *id == Some(field.id)) {
                columns.push((Some(field.id), field.name.clone(), field.field_type.clone()));
            }
        }
        let files = files.filter(|files| !files.locals.is_empty());
        let mut select = columns.iter().map(|(id, name, kind)| match id.and(files) {
            Some(_) => identifier(name),
            None => format!("NULL::{} AS {}", sql_type(kind), identifier(name)),
        });
        let source = files.map_or("WHERE false".to_owned(), |files| {
            let mut by_id = columns.iter().filter_map(|(id, name, kind)| {
                let id = (*id)?;
let name = quoted(name);
let kind = quoted(&sql_type(kind));
                Some(format!("{id}: {{name: {name}, type: {kind}, default_value: NULL}}"))
            });
            let paths = files.locals.iter().map(|local| Self::path(&local.path)).join(", ");
let by_id = by_id.join(", ");
            format!(
                "FROM read_parquet([{paths}], schema = MAP {{{by_id}}}, hive_partitioning = false) WHERE {}",
                files.filter.sql()
            )
        });
        self.execute(&format!(
            "CREATE VIEW {} AS SELECT {} {source}",
            identifier(name),
            select.join(", ")
        ))
        .context(def)?;
        self.held
            .extend(files.iter().flat_map(|files| files.locals.iter().cloned()));
        Ok(())
    }

    /// From here on, queries can read the views' files and no others.
    pub fn seal(&self) -> Result<()> {
        let paths = self.held.iter().flat_map(|local| {
            [
                quoted(&local.path.to_string_lossy()),
                Self::path(&local.path),
            ]
        });
        self.execute(&format!(
            "SET allowed_paths = [{}]; SET enable_external_access = false; SET lock_configuration = true",
            paths.format(", ")
        ))
    }

    pub fn execute(&self, statements: &str) -> Result<()> {
        Ok(self.connection.execute_batch(statements)?)
    }

    /// Gives a value to `getvariable(name)`.
    pub fn set(&self, name: &str, value: impl ToSql) -> Result<()> {
        Ok(self
            .connection
            .execute(&format!("SET VARIABLE {} = ?", identifier(name)), [value])
            .map(drop)?)
    }

    /// Streams a query's result.
    pub fn each_batch(
        &self,
        query: &str,
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare(query)?;
        drop(statement.stream_arrow([])?);
        // The iterator would end, or panic, on an error in mid-stream. This reports it.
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

fn sql_type(kind: &Type) -> String {
    match kind {
        Type::Primitive(PrimitiveType::Long) => "BIGINT".into(),
        Type::Primitive(PrimitiveType::Fixed(_)) => "BLOB".into(),
        Type::List(list) => format!("{}[]", sql_type(&list.element_field.field_type)),
        Type::Map(map) => {
            format!(
                "MAP({}, {})",
                sql_type(&map.key_field.field_type),
                sql_type(&map.value_field.field_type)
            )
        }
        Type::Struct(fields) => {
            let field = |field: &iceberg::spec::NestedFieldRef| {
                format!(
                    "{} {}",
                    identifier(&field.name),
                    sql_type(&field.field_type)
                )
            };
            format!("STRUCT({})", fields.fields().iter().map(field).join(", "))
        }
        other => other.to_string(),
    }
}
