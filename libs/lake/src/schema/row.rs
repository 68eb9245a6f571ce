//! Structs as rows of record batches.

use std::sync::Arc;

pub use arrow::array::{Array, ArrayRef};
use arrow::array::{AsArray, RecordBatch, StructArray};
pub use arrow::datatypes::DataType;
use arrow::datatypes::{Schema, SchemaRef};
pub use seongbun_runtime::Result;

use super::batch::conform;
use super::column::{Column, Columns, nulls};

/// Declares a struct whose fields are columns. An `Option` is nullable, and all else is required.
///
/// The struct can also be the type of a column of another row.
#[macro_export]
macro_rules! row {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        $visibility struct $name { $($(#[$doc])* pub $field: $type,)* }

        const _: () = {
            use $crate::schema::row::{self, Array, ArrayRef, DataType, Result};
            use $crate::schema::{Column, Columns, Row};

            impl Row for $name {
                fn columns() -> Columns {
                    vec![$(<$type as Column>::field(stringify!($field)),)*]
                }

                fn to_arrays(rows: &[&Self]) -> Result<Vec<ArrayRef>> {
                    Ok(vec![$(row::field_to_array(rows, |row| &row.$field)?,)*])
                }

                fn fill(rows: &mut [Self], arrays: &[ArrayRef]) -> Result<()> {
                    let mut arrays = arrays.iter();
                    $(if let Some(array) = arrays.next() {
                        row::fill_field(rows, array, |row| &mut row.$field)?;
                    })*
                    Ok(())
                }
            }

            impl Column for $name {
                fn data_type() -> DataType {
                    DataType::Struct(Self::columns().into())
                }

                fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
                    row::to_structs(values)
                }

                fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
                    row::from_structs(array)
                }
            }
        };
    };
}

/// A table's row, or some of its columns. Declare one with [`row!`](crate::row!).
pub trait Row: Clone + Default + Send + 'static {
    fn columns() -> Columns;

    #[doc(hidden)]
    fn to_arrays(rows: &[&Self]) -> Result<Vec<ArrayRef>>;

    /// The arrays must fit [`Self::columns`].
    #[doc(hidden)]
    fn fill(rows: &mut [Self], arrays: &[ArrayRef]) -> Result<()>;

    fn schema() -> SchemaRef {
        Arc::new(Schema::new(Self::columns()))
    }

    fn to_batch<'a>(rows: impl IntoIterator<Item = &'a Self>) -> Result<RecordBatch> {
        let arrays = Self::to_arrays(&Vec::from_iter(rows))?;
        Ok(RecordBatch::try_new(Self::schema(), arrays)?)
    }

    /// Reads the batch's columns that the row has, and leaves the others unread.
    fn from_batch(batch: &RecordBatch) -> Result<Vec<Self>> {
        let mut rows = vec![Self::default(); batch.num_rows()];
        Self::fill(&mut rows, conform(batch, &Self::schema())?.columns())?;
        Ok(rows)
    }
}

pub fn field_to_array<R, C: Column>(rows: &[&R], field: impl Fn(&R) -> &C) -> Result<ArrayRef> {
    let values: Vec<Option<&C>> = rows.iter().map(|row| Some(field(row))).collect();
    C::to_array(&values)
}

pub fn fill_field<R, C: Column + Default>(
    rows: &mut [R],
    array: &ArrayRef,
    field: impl Fn(&mut R) -> &mut C,
) -> Result<()> {
    for (row, value) in rows.iter_mut().zip(C::from_array(array)?) {
        *field(row) = value.unwrap_or_default();
    }
    Ok(())
}

pub fn to_structs<R: Row>(values: &[Option<&R>]) -> Result<ArrayRef> {
    let blank = R::default();
    let rows: Vec<&R> = values.iter().map(|value| value.unwrap_or(&blank)).collect();
    let array = StructArray::try_new(R::columns().into(), R::to_arrays(&rows)?, nulls(values))?;
    Ok(Arc::new(array))
}

pub fn from_structs<R: Row>(array: &dyn Array) -> Result<Vec<Option<R>>> {
    let mut rows = vec![R::default(); array.len()];
    R::fill(&mut rows, array.as_struct().columns())?;
    let unless_null = |(index, row)| array.is_valid(index).then_some(row);
    Ok(rows.into_iter().enumerate().map(unless_null).collect())
}
