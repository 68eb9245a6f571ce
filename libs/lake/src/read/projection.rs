//! Gives a file's columns the table's shape, by their field ids or else by the name mapping.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, StructArray, new_null_array,
};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Fields};
use iceberg::spec::{MappedField, NameMapping};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use seongbun_runtime::{Context, Kind, Result};

use super::table::Table;
use crate::storage::Local;

const NAME_MAPPING: &str = "schema.name-mapping.default";
const BATCH_ROWS: usize = 512;

/// With the types of the Parquet schema, and not those that its writer had in memory.
pub fn open(local: &Local) -> Result<ParquetRecordBatchReaderBuilder<File>> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let file = File::open(&local.path)?;
    Ok(
        ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)?
            .with_batch_size(BATCH_ROWS),
    )
}

pub fn id_of(field: &Field) -> Option<i32> {
    field
        .metadata()
        .get(PARQUET_FIELD_ID_META_KEY)?
        .parse()
        .ok()
}

pub struct Projection {
    /// The names that each field id has in files without ids. `None` if the table does not say.
    mapping: Option<HashMap<i32, Vec<String>>>,
}

impl Projection {
    pub fn of(table: &Table) -> Result<Self> {
        let Some(json) = table.property(NAME_MAPPING) else {
            return Ok(Self { mapping: None });
        };
        let fields: NameMapping =
            serde_json::from_str(json).or_kind(Kind::Refused, NAME_MAPPING)?;
        let mut mapping = HashMap::new();
        for field in fields.fields() {
            add_names(&mut mapping, field);
        }
        Ok(Self {
            mapping: Some(mapping),
        })
    }

    /// The place of a table's field among a file's.
    pub fn find(&self, wanted: &Field, stored: &Fields) -> Option<usize> {
        let id = id_of(wanted)?;
        stored
            .iter()
            .position(|stored| match (id_of(stored), &self.mapping) {
                (Some(stored_id), _) => stored_id == id,
                (None, Some(mapping)) => mapping
                    .get(&id)
                    .is_some_and(|names| names.contains(stored.name())),
                (None, None) => stored.name() == wanted.name(),
            })
    }

    /// Refuses columns with no ids that cannot be placed, where the others would be read as NULL.
    pub fn check(&self, wanted: &Fields, stored: &Fields) -> Result<()> {
        let placed: Vec<usize> = wanted
            .iter()
            .filter_map(|field| self.find(field, stored))
            .collect();
        // A name mapping leaves out the columns that were dropped.
        let is_explained = self.mapping.is_some() && !placed.is_empty();
        let is_stray = |(place, field): &(usize, &Arc<Field>)| {
            id_of(field).is_none() && !placed.contains(place)
        };
        match stored.iter().enumerate().find(is_stray) {
            Some((_, stray)) if !is_explained => Err(Kind::Refused.error(format!(
                "its column {} has no field id, and {NAME_MAPPING} gives it none",
                stray.name()
            ))),
            _ => Ok(()),
        }
    }

    /// `None` when the batch lacks the column.
    pub fn column(&self, batch: &RecordBatch, wanted: &Field) -> Result<Option<ArrayRef>> {
        let place = self.find(wanted, batch.schema_ref().fields());
        let shaped = place.map(|place| self.shaped(batch.column(place), wanted.data_type()));
        shaped
            .transpose()
            .context(format!("column {}", wanted.name()))
    }

    fn shaped(&self, array: &ArrayRef, wanted: &DataType) -> Result<ArrayRef> {
        Ok(match (array.data_type(), wanted) {
            (DataType::Null, _) => new_null_array(wanted, array.len()),
            (DataType::Struct(_), DataType::Struct(fields)) => {
                Arc::new(self.shaped_struct(array.as_struct(), fields)?)
            }
            (DataType::List(_), DataType::List(element)) => {
                let list = array.as_list::<i32>();
                let values = self.shaped(list.values(), element.data_type())?;
                Arc::new(ListArray::try_new(
                    element.clone(),
                    list.offsets().clone(),
                    values,
                    list.nulls().cloned(),
                )?)
            }
            (DataType::Map(..), DataType::Map(entry, _))
                if let DataType::Struct(pair) = entry.data_type() =>
            {
                let map = array.as_map();
                let keys = self.shaped(map.keys(), pair[0].data_type())?;
                let values = self.shaped(map.values(), pair[1].data_type())?;
                let entries = StructArray::try_new(pair.clone(), vec![keys, values], None)?;
                Arc::new(MapArray::try_new(
                    entry.clone(),
                    map.offsets().clone(),
                    entries,
                    map.nulls().cloned(),
                    false,
                )?)
            }
            (stored, _)
                if stored.is_nested()
                    || wanted.is_nested()
                    || (stored.is_floating() && wanted.is_integer()) =>
            {
                return Err(
                    Kind::Refused.error(format!("it is stored as {stored}, not as {wanted}"))
                );
            }
            _ => cast_or_fail(array, wanted)?,
        })
    }

    fn shaped_struct(&self, array: &StructArray, wanted: &Fields) -> Result<StructArray> {
        self.check(wanted, array.fields())?;
        let mut members = Vec::new();
        for field in wanted {
            members.push(match self.find(field, array.fields()) {
                Some(place) => self.shaped(array.column(place), field.data_type())?,
                None => new_null_array(field.data_type(), array.len()),
            });
        }
        Ok(StructArray::try_new(
            wanted.clone(),
            members,
            array.nulls().cloned(),
        )?)
    }
}

/// Arrow's own default is NULL for a value that does not fit.
pub fn cast_or_fail(array: &dyn Array, wanted: &DataType) -> Result<ArrayRef> {
    let options = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    Ok(cast_with_options(array, wanted, &options)?)
}

/// Whether a stored type has the wanted one's nesting, with the same ids and names.
pub fn has_same_shape(stored: &DataType, wanted: &DataType) -> bool {
    let inner =
        |stored: &Field, wanted: &Field| has_same_shape(stored.data_type(), wanted.data_type());
    match (stored, wanted) {
        (DataType::List(stored), DataType::List(wanted))
        | (DataType::Map(stored, _), DataType::Map(wanted, _)) => inner(stored, wanted),
        (DataType::Struct(stored), DataType::Struct(wanted)) => {
            stored.len() == wanted.len()
                && stored.iter().zip(wanted).all(|(stored, wanted)| {
                    id_of(stored) == id_of(wanted)
                        && stored.name() == wanted.name()
                        && inner(stored, wanted)
                })
        }
        (DataType::Timestamp(stored, _), DataType::Timestamp(wanted, _)) => stored == wanted,
        _ => stored == wanted,
    }
}

fn add_names(mapping: &mut HashMap<i32, Vec<String>>, field: &MappedField) {
    if let Some(id) = field.field_id() {
        mapping.insert(id, field.names().to_vec());
    }
    for inner in field.fields() {
        add_names(mapping, inner);
    }
}
