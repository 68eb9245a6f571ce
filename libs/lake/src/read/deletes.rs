//! What a delete file deletes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use arrow::array::ArrayRef;
use arrow::datatypes::{Field, Fields};
use arrow::row::{RowConverter, Rows, SortField};
use iceberg::arrow::schema_to_arrow_schema;
use iceberg::spec::{DataContentType, DataFile};
use seongbun_runtime::{Kind, Result};

use super::projection::{Projection, id_of, open};
use super::table::Table;
use crate::row;
use crate::schema::Row;
use crate::storage::{Local, Store};

row! {
    /// A row of a file of position deletes.
    pub struct Position {
        file_path: String,
        pos: i64,
    }
}

pub enum Deletes {
    /// Row numbers, by the canonical location of their data file.
    Positions(HashMap<String, HashSet<i64>>),
    Equal(Keys),
}

/// Rows go whose values in some columns are among these. NULL equals NULL.
pub struct Keys {
    columns: Fields,
    converter: RowConverter,
    values: HashSet<Box<[u8]>>,
}

impl Deletes {
    pub fn read(
        table: &Table,
        projection: &Projection,
        file: &DataFile,
        local: &Local,
    ) -> Result<Self> {
        if file.content_type() == DataContentType::EqualityDeletes {
            return Keys::read(table, projection, file, local).map(Self::Equal);
        }
        let mut by_file: HashMap<String, HashSet<i64>> = HashMap::new();
        for batch in open(local)?.build()? {
            for position in Position::from_batch(&batch?)? {
                by_file
                    .entry(Store::canonical(&position.file_path))
                    .or_default()
                    .insert(position.pos);
            }
        }
        Ok(Self::Positions(by_file))
    }

    pub fn may_delete_from(&self, data_file: &str) -> bool {
        match self {
            Self::Positions(by_file) => by_file.contains_key(data_file),
            Self::Equal(_) => true,
        }
    }

    /// For each of these rows of a data file, whether it is deleted.
    /// `column` gives their values in one of the table's columns.
    pub fn find(
        &self,
        data_file: &str,
        rows: Range<i64>,
        column: impl Fn(&Field) -> Result<ArrayRef>,
    ) -> Result<Vec<bool>> {
        match self {
            Self::Positions(by_file) => {
                let deleted = by_file.get(data_file);
                Ok(rows
                    .map(|row| deleted.is_some_and(|deleted| deleted.contains(&row)))
                    .collect())
            }
            Self::Equal(keys) => {
                let values = keys.encode(column)?;
                Ok(values
                    .iter()
                    .map(|row| keys.values.contains(row.as_ref()))
                    .collect())
            }
        }
    }
}

impl Keys {
    fn read(
        table: &Table,
        projection: &Projection,
        file: &DataFile,
        local: &Local,
    ) -> Result<Self> {
        let columns = columns_with(table, &file.equality_ids().unwrap_or_default())?;
        let types = columns
            .iter()
            .map(|column| SortField::new(column.data_type().clone()));
        let mut keys = Self {
            converter: RowConverter::new(types.collect())?,
            columns,
            values: HashSet::new(),
        };
        for batch in open(local)?.build()? {
            let batch = batch?;
            let rows = keys.encode(|wanted| {
                let lacking = || Kind::Refused.error(format!("it lacks its key {}", wanted.name()));
                projection.column(&batch, wanted)?.ok_or_else(lacking)
            })?;
            keys.values
                .extend(rows.iter().map(|row| row.as_ref().into()));
        }
        Ok(keys)
    }

    fn encode(&self, column: impl Fn(&Field) -> Result<ArrayRef>) -> Result<Rows> {
        let columns = self.columns.iter().map(|field| column(field));
        Ok(self
            .converter
            .convert_columns(&columns.collect::<Result<Vec<_>>>()?)?)
    }
}

/// A delete still applies after its column is dropped, so earlier schemas count too.
fn columns_with(table: &Table, ids: &[i32]) -> Result<Fields> {
    let metadata = table.metadata();
    let mut known = Vec::new();
    for schema in std::iter::once(metadata.current_schema()).chain(metadata.schemas_iter()) {
        known.extend(schema_to_arrow_schema(schema)?.fields().iter().cloned());
    }
    let find = |id: &i32| {
        known
            .iter()
            .find(|field| id_of(field) == Some(*id))
            .cloned()
    };
    match ids.iter().map(find).collect::<Option<Vec<_>>>() {
        Some(columns) if !columns.is_empty() => Ok(columns.into()),
        _ => Err(Kind::Refused.error("it deletes by no column, or by a field inside one: compact the table with the engine that wrote it")),
    }
}
