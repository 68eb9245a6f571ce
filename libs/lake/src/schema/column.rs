//! The types that a column can have, to and from Arrow.
//!
//! serde_arrow would do this too, but it checks every string's UTF-8 both ways, which costs a tenth
//! of a batch.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, ListArray, MapArray, PrimitiveArray, StringBuilder,
    StructArray, TimestampMicrosecondArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    DataType, Field, FieldRef, Fields, Float32Type, Float64Type, Int32Type, Int64Type, TimeUnit,
    TimestampMicrosecondType,
};
use seongbun_runtime::{Kind, Result};

use super::micros::Micros;

pub type Columns = Vec<FieldRef>;
pub type Text = Option<String>;

/// In the values of both directions, `None` is a null.
pub trait Column: Sized {
    const NULLABLE: bool = false;

    fn data_type() -> DataType;

    fn field(name: &str) -> FieldRef {
        Arc::new(Field::new(name, Self::data_type(), Self::NULLABLE))
    }

    fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef>;

    /// The array must be of [`Self::data_type`].
    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>>;
}

macro_rules! numbers {
    ($($type:ty => $arrow:ty,)*) => {$(
        impl Column for $type {
            fn data_type() -> DataType {
                <$arrow as arrow::array::ArrowPrimitiveType>::DATA_TYPE
            }

            fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
                Ok(Arc::new(PrimitiveArray::<$arrow>::from_iter(values.iter().map(|value| value.copied()))))
            }

            fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
                Ok(array.as_primitive::<$arrow>().iter().collect())
            }
        }
    )*};
}

numbers! {
    i32 => Int32Type,
    i64 => Int64Type,
    f32 => Float32Type,
    f64 => Float64Type,
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Column for $type {
            fn data_type() -> DataType {
                DataType::Utf8
            }

            fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
                let bytes = values.iter().flatten().map(|text| text.len()).sum();
                i32::try_from(bytes).map_err(|_| Kind::TooLarge.error("a column has over 2 GiB of text"))?;
                let mut array = StringBuilder::with_capacity(values.len(), bytes);
                array.extend(values.iter().copied());
                Ok(Arc::new(array.finish()))
            }

            fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
                Ok(array.as_string::<i32>().iter().map(|text| text.map(Into::into)).collect())
            }
        }
    )*};
}

texts!(String, Arc<str>);

impl Column for bool {
    fn data_type() -> DataType {
        DataType::Boolean
    }

    fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::from_iter(
            values.iter().map(|value| value.copied()),
        )))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        Ok(array.as_boolean().iter().collect())
    }
}

impl Column for Micros {
    fn data_type() -> DataType {
        DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
    }

    fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
        let times =
            TimestampMicrosecondArray::from_iter(values.iter().map(|time| time.map(|time| time.0)));
        Ok(Arc::new(times.with_data_type(Self::data_type())))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        Ok(array
            .as_primitive::<TimestampMicrosecondType>()
            .iter()
            .map(|time| time.map(Self))
            .collect())
    }
}

impl<T: Column> Column for Option<T> {
    const NULLABLE: bool = true;

    fn data_type() -> DataType {
        T::data_type()
    }

    fn to_array(values: &[Option<&Self>]) -> Result<ArrayRef> {
        T::to_array(&Vec::from_iter(
            values.iter().map(|value| value.and_then(Self::as_ref)),
        ))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        Ok(T::from_array(array)?.into_iter().map(Some).collect())
    }
}

impl<T: Column> Column for Vec<T> {
    fn data_type() -> DataType {
        DataType::List(Option::<T>::field("element"))
    }

    fn to_array(lists: &[Option<&Self>]) -> Result<ArrayRef> {
        let items = T::to_array(&Vec::from_iter(
            lists.iter().flatten().copied().flatten().map(Some),
        ))?;
        let offsets =
            OffsetBuffer::from_lengths(lists.iter().map(|list| list.map_or(0, Self::len)));
        Ok(Arc::new(ListArray::try_new(
            Option::<T>::field("element"),
            offsets,
            items,
            nulls(lists),
        )?))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        let lists = array.as_list::<i32>();
        groups(
            array,
            lists.offsets(),
            items(lists.values(), lists.offsets())?,
        )
    }
}

impl<T: Column> Column for BTreeMap<String, T> {
    fn data_type() -> DataType {
        DataType::Map(entry(pair::<T>()), false)
    }

    fn to_array(maps: &[Option<&Self>]) -> Result<ArrayRef> {
        let all = maps.iter().flatten().copied().flatten();
        let (keys, values): (Vec<_>, Vec<_>) =
            all.map(|(key, value)| (Some(key), Some(value))).unzip();
        let entries = StructArray::try_new(
            pair::<T>(),
            vec![String::to_array(&keys)?, T::to_array(&values)?],
            None,
        )?;
        let offsets = OffsetBuffer::from_lengths(maps.iter().map(|map| map.map_or(0, Self::len)));
        Ok(Arc::new(MapArray::try_new(
            entry(pair::<T>()),
            offsets,
            entries,
            nulls(maps),
            false,
        )?))
    }

    fn from_array(array: &dyn Array) -> Result<Vec<Option<Self>>> {
        let maps = array.as_map();
        let entries = items::<String>(maps.keys(), maps.offsets())?
            .zip(items(maps.values(), maps.offsets())?);
        groups(
            array,
            maps.offsets(),
            entries.map(|(key, value)| key.zip(value)),
        )
    }
}

fn pair<T: Column>() -> Fields {
    vec![String::field("key"), Option::<T>::field("value")].into()
}

fn entry(pair: Fields) -> FieldRef {
    Arc::new(Field::new("key_value", DataType::Struct(pair), false))
}

pub(super) fn nulls<T>(values: &[Option<T>]) -> Option<NullBuffer> {
    values
        .iter()
        .any(Option::is_none)
        .then(|| values.iter().map(Option::is_some).collect())
}

/// The items of lists or maps. Those of a slice are only a part of `all`.
fn items<T: Column>(all: &ArrayRef, offsets: &[i32]) -> Result<std::vec::IntoIter<Option<T>>> {
    let [first, last] = [0, offsets.len() - 1].map(|place| offsets[place] as usize);
    Ok(T::from_array(&all.slice(first, last - first))?.into_iter())
}

fn groups<T, Group: FromIterator<T>>(
    array: &dyn Array,
    offsets: &OffsetBuffer<i32>,
    mut items: impl Iterator<Item = Option<T>>,
) -> Result<Vec<Option<Group>>> {
    let group = |(place, length): (usize, usize)| {
        let own = Vec::from_iter(items.by_ref().take(length));
        if array.is_null(place) {
            return Ok(None);
        }
        let whole = own.into_iter().collect::<Option<Group>>();
        whole
            .map(Some)
            .ok_or_else(|| Kind::Invalid.error("a list or a map holds a null"))
    };
    offsets.lengths().enumerate().map(group).collect()
}
