//! A table's columns come from its row type, so that each is declared once.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, FieldRef, SchemaRef};
use iceberg::spec::{
    FormatVersion, ListType, MapType, NestedField, PartitionSpec, Schema, SortOrder, StructType,
    TableMetadata, TableMetadataBuilder, Transform, Type,
};
use seongbun_runtime::{Context, Epoch, Result};

pub use crate::column::Column;
use crate::table::EPOCH;

pub type Columns = Vec<FieldRef>;

/// Gives a table's columns.
pub type Declared = &'static (dyn Fn() -> Columns + Sync);

pub struct TableDef {
    pub namespace: &'static str,
    pub name: &'static str,
    pub columns: Declared,
    /// For a table that we create. One that exists keeps its own.
    pub partition: &'static [(&'static str, Transform)],
}

impl fmt::Display for TableDef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.namespace, self.name)
    }
}

impl TableDef {
    pub fn schema(&self) -> SchemaRef {
        Arc::new(arrow::datatypes::Schema::new((self.columns)()))
    }

    /// A table whose columns users declare, partitioned by the day of `batch_date`. Each is made once, and never freed.
    pub fn declared(namespace: &'static str, name: &str, columns: Columns) -> &'static Self {
        static MADE: Mutex<Vec<&'static TableDef>> = Mutex::new(Vec::new());
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(def) = made.iter().find(|def| {
            (def.namespace, def.name) == (namespace, name) && (def.columns)() == columns
        }) {
            return def;
        }
        let name = name.to_owned().leak();
        let columns = Box::leak(Box::new(move || columns.clone()));
        let def = Box::leak(Box::new(Self {
            namespace,
            name,
            columns,
            partition: &[("batch_date", Transform::Day)],
        }));
        made.push(def);
        def
    }

    pub(crate) fn new_metadata(
        &self,
        warehouse: &str,
        epoch: Option<Epoch>,
    ) -> Result<TableMetadata> {
        let mut last_id = 0;
        let fields = (self.columns)()
            .into_iter()
            .map(|column| iceberg_field(&column, &mut last_id).map(Arc::new));
        let schema = Schema::builder()
            .with_fields(fields.collect::<Result<Vec<_>>>()?)
            .build()?;
        let mut spec = PartitionSpec::builder(schema.clone());
        for (column, transform) in self.partition {
            let name = if *transform == Transform::Identity {
                column.to_string()
            } else {
                format!("{column}_{transform}")
            };
            spec = spec.add_partition_field(column, name, *transform)?;
        }
        // The suffix keeps two tables of one name, in two catalogs, out of each other's files.
        let scheme = if warehouse.starts_with('/') {
            "file://"
        } else {
            ""
        };
        let suffix = uuid::Uuid::new_v4().as_fields().0;
        let location = format!(
            "{scheme}{warehouse}/{}/{}-{suffix:08x}",
            self.namespace, self.name
        );
        let mut properties = HashMap::from([(
            "write.metadata.previous-versions-max".to_owned(),
            "20".to_owned(),
        )]);
        properties.extend(epoch.map(|epoch| (EPOCH.to_owned(), epoch.get().to_string())));
        let spec = spec.build()?.into_unbound();
        let order = SortOrder::unsorted_order();
        Ok(
            TableMetadataBuilder::new(
                schema,
                spec,
                order,
                location,
                FormatVersion::V2,
                properties,
            )?
            .build()?
            .metadata,
        )
    }
}

/// The column with fresh field ids, nested ones too.
pub(crate) fn iceberg_field(column: &Field, last_id: &mut i32) -> Result<NestedField> {
    *last_id += 1;
    let id = *last_id;
    let mut nested = |field: &FieldRef| iceberg_field(field, last_id).map(Arc::new);
    let kind = match column.data_type() {
        DataType::List(element) => Type::List(ListType::new(nested(element)?)),
        DataType::Struct(fields) => Type::Struct(StructType::new(
            fields.iter().map(nested).collect::<Result<_>>()?,
        )),
        DataType::Map(entry, _) if let DataType::Struct(pair) = entry.data_type() => {
            Type::Map(MapType::new(nested(&pair[0])?, nested(&pair[1])?))
        }
        primitive => iceberg::arrow::arrow_type_to_type(primitive)?,
    };
    Ok(NestedField::new(
        id,
        column.name(),
        kind,
        !column.is_nullable(),
    ))
}

/// Some older tables call the category column `category_id`, and some newer ones the reverse.
pub(crate) fn other_name(column: &str) -> Option<&'static str> {
    match column {
        "category" => Some("category_id"),
        "category_id" => Some("category"),
        _ => None,
    }
}

/// The batch in the target's shape. Columns are found by name and cast, and a missing one is null.
pub fn conform(batch: &RecordBatch, target: &SchemaRef) -> Result<RecordBatch> {
    let strict = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    let columns = target.fields().iter().map(|field| {
        let name = field.name();
        match batch
            .column_by_name(name)
            .or_else(|| batch.column_by_name(other_name(name)?))
        {
            Some(column) => cast_with_options(column, field.data_type(), &strict)
                .context(format!("column {name}")),
            None => Ok(new_null_array(field.data_type(), batch.num_rows())),
        }
    });
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        target.clone(),
        columns.collect::<Result<_>>()?,
        &options,
    )?)
}

/// The columns of both batches. Of two with one name, the second's stays.
pub fn beside(first: &RecordBatch, second: &RecordBatch) -> Result<RecordBatch> {
    let columns = |batch: &RecordBatch| {
        batch
            .schema()
            .fields()
            .iter()
            .cloned()
            .zip(batch.columns().to_vec())
            .collect::<Vec<_>>()
    };
    let own = columns(first)
        .into_iter()
        .filter(|(field, _)| second.column_by_name(field.name()).is_none());
    let (fields, columns): (Vec<_>, Vec<_>) = own.chain(columns(second)).unzip();
    Ok(RecordBatch::try_new(
        Arc::new(arrow::datatypes::Schema::new(fields)),
        columns,
    )?)
}
