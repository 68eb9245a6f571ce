//! Structs as rows of record batches.

use std::sync::Arc;

pub use arrow::array::ArrayRef;
use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
pub use seongbun_runtime::Result;

use crate::schema::{Columns, conform};

/// Declares a struct whose fields are columns. An `Option` is nullable, and anything else is required.
#[macro_export]
macro_rules! row {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        $visibility struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl $crate::Row for $name {
            fn columns() -> $crate::schema::Columns {
                vec![$(<$type as $crate::schema::Column>::field(stringify!($field)),)*]
            }

            fn to_arrays(rows: &[&Self]) -> $crate::row::Result<Vec<$crate::row::ArrayRef>> {
                Ok(vec![$($crate::schema::Column::to_array(&Vec::from_iter(rows.iter().map(|row| Some(&row.$field))))?,)*])
            }

            fn fill(rows: &mut [Self], arrays: &[$crate::row::ArrayRef]) -> $crate::row::Result<()> {
                let mut arrays = arrays.iter();
                $(if let Some(array) = arrays.next() {
                    let values = <$type as $crate::schema::Column>::from_array(array)?;
                    rows.iter_mut().zip(values).for_each(|(row, value)| row.$field = value.unwrap_or_default());
                })*
                Ok(())
            }
        }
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
        Ok(RecordBatch::try_new(
            Self::schema(),
            Self::to_arrays(&Vec::from_iter(rows))?,
        )?)
    }

    /// The batch's other columns are not touched.
    fn from_batch(batch: &RecordBatch) -> Result<Vec<Self>> {
        let mut rows = vec![Self::default(); batch.num_rows()];
        Self::fill(&mut rows, conform(batch, &Self::schema())?.columns())?;
        Ok(rows)
    }
}
