//! Reshapes record batches by their columns' names.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ListArray, RecordBatch, RecordBatchOptions, StructArray,
    new_null_array,
};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use seongbun_runtime::{Context, Result};

/// The batch in the target's shape. Columns are found by name and cast, and a missing one is null.
pub fn conform(batch: &RecordBatch, target: &SchemaRef) -> Result<RecordBatch> {
    conform_by(batch, target, |name| batch.column_by_name(name))
}

/// [`conform`], where `find` gives the batch's column for a name in the target.
pub(super) fn conform_by<'a>(
    batch: &RecordBatch,
    target: &SchemaRef,
    find: impl Fn(&str) -> Option<&'a ArrayRef>,
) -> Result<RecordBatch> {
    let mut columns = Vec::new();
    for field in target.fields() {
        columns.push(match find(field.name()) {
            Some(column) => conform_array(column, field.data_type())
                .context(format!("column {}", field.name()))?,
            None => new_null_array(field.data_type(), batch.num_rows()),
        });
    }
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        target.clone(),
        columns,
        &options,
    )?)
}

/// A struct's members are found by name too, since another engine may have added or moved one.
fn conform_array(array: &ArrayRef, target: &DataType) -> Result<ArrayRef> {
    Ok(match (array.data_type(), target) {
        (same, _) if same == target => array.clone(),
        (DataType::List(_), DataType::List(element)) => {
            let (_, offsets, items, nulls) = array.as_list::<i32>().clone().into_parts();
            let items = conform_array(&items, element.data_type())?;
            Arc::new(ListArray::try_new(element.clone(), offsets, items, nulls)?)
        }
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let member = |field: &FieldRef| match array.as_struct().column_by_name(field.name()) {
                Some(member) => conform_array(member, field.data_type()),
                None => Ok(new_null_array(field.data_type(), array.len())),
            };
            let members = fields.iter().map(member).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new(
                fields.clone(),
                members,
                array.nulls().cloned(),
            )?)
        }
        _ => {
            let failing_on_loss = CastOptions {
                safe: false,
                ..CastOptions::default()
            };
            cast_with_options(array, target, &failing_on_loss)?
        }
    })
}

/// The columns of both batches. Of two with one name, the second's stays.
pub fn beside(first: &RecordBatch, second: &RecordBatch) -> Result<RecordBatch> {
    let only_in_first =
        columns_of(first).filter(|(field, _)| second.column_by_name(field.name()).is_none());
    let (fields, columns): (Vec<_>, Vec<_>) = only_in_first.chain(columns_of(second)).unzip();
    Ok(RecordBatch::try_new(
        Arc::new(Schema::new(fields)),
        columns,
    )?)
}

fn columns_of(batch: &RecordBatch) -> impl Iterator<Item = (FieldRef, ArrayRef)> {
    let fields = batch.schema_ref().fields().iter().cloned();
    fields.zip(batch.columns().iter().cloned())
}
