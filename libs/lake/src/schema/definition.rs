//! A table's definition. Its columns come from its row type, so that each is declared once.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, SchemaRef};
use iceberg::spec::{
    FormatVersion, ListType, MapType, NestedField, PartitionSpec, Schema, SortOrder, StructType,
    TableMetadata, TableMetadataBuilder, Transform, Type,
};
use seongbun_runtime::Result;

use super::batch::conform_by;
use super::column::Columns;

/// Iceberg's properties for a table's earlier metadata files.
pub(crate) const VERSIONS_KEPT: &str = "write.metadata.previous-versions-max";
pub(crate) const DELETE_AFTER_COMMIT: &str = "write.metadata.delete-after-commit.enabled";
const METADATA_OF_A_NEW_TABLE: [(&str, &str); 2] =
    [(VERSIONS_KEPT, "20"), (DELETE_AFTER_COMMIT, "true")];

#[derive(Clone, Debug)]
pub struct TableDef {
    pub namespace: String,
    pub name: String,
    schema: SchemaRef,
    partition: Vec<(&'static str, Transform)>,
    same_columns: Vec<[&'static str; 2]>,
    pub(crate) mostly_unique: Vec<&'static str>,
}

impl fmt::Display for TableDef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.namespace, self.name)
    }
}

impl TableDef {
    pub fn new(namespace: &str, name: &str, columns: Columns) -> Self {
        Self {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            schema: Arc::new(arrow::datatypes::Schema::new(columns)),
            partition: Vec::new(),
            same_columns: Vec::new(),
            mostly_unique: Vec::new(),
        }
    }

    /// Partitions a new table by a column's value. A table that exists keeps its own partitions.
    pub fn partitioned_by(mut self, column: &'static str) -> Self {
        self.partition.push((column, Transform::Identity));
        self
    }

    /// Partitions a new table by the day of a timestamp column.
    pub fn partitioned_by_day(mut self, column: &'static str) -> Self {
        self.partition.push((column, Transform::Day));
        self
    }

    /// Says that a stored table may have a column under either of two names.
    pub fn with_same_column(mut self, names: [&'static str; 2]) -> Self {
        self.same_columns.push(names);
        self
    }

    /// Names the columns whose values rarely repeat, so that a Parquet dictionary only costs time.
    pub fn with_mostly_unique(mut self, columns: &[&'static str]) -> Self {
        self.mostly_unique.extend(columns);
        self
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn columns(&self) -> &Fields {
        self.schema.fields()
    }

    /// The name that a stored table may have for this column instead.
    pub(crate) fn other_name(&self, column: &str) -> Option<&'static str> {
        self.same_columns
            .iter()
            .find_map(|&[one, other]| match column {
                name if name == one => Some(other),
                name if name == other => Some(one),
                _ => None,
            })
    }

    /// [`conform`](super::conform), which also finds a column under its other name.
    pub(crate) fn conform(&self, batch: &RecordBatch, target: &SchemaRef) -> Result<RecordBatch> {
        conform_by(batch, target, |name| {
            batch
                .column_by_name(name)
                .or_else(|| batch.column_by_name(self.other_name(name)?))
        })
    }

    /// The metadata of a new, empty table under the warehouse.
    pub(crate) fn new_metadata(
        &self,
        warehouse: &str,
        mut properties: HashMap<String, String>,
    ) -> Result<TableMetadata> {
        let schema = self.iceberg_schema()?;
        let spec = self.partition_spec(&schema)?;
        properties.extend(METADATA_OF_A_NEW_TABLE.map(|(name, value)| (name.into(), value.into())));
        let builder = TableMetadataBuilder::new(
            schema,
            spec.into_unbound(),
            SortOrder::unsorted_order(),
            self.new_location(warehouse),
            FormatVersion::V2,
            properties,
        )?;
        Ok(builder.build()?.metadata)
    }

    fn iceberg_schema(&self) -> Result<Schema> {
        let mut last_id = 0;
        let mut fields = Vec::new();
        for column in self.columns() {
            fields.push(Arc::new(iceberg_field(column, &mut last_id)?));
        }
        Ok(Schema::builder().with_fields(fields).build()?)
    }

    fn partition_spec(&self, schema: &Schema) -> Result<PartitionSpec> {
        let mut spec = PartitionSpec::builder(schema.clone());
        for (column, transform) in &self.partition {
            let name = match transform {
                Transform::Identity => column.to_string(),
                _ => format!("{column}_{transform}"),
            };
            spec = spec.add_partition_field(column, name, *transform)?;
        }
        Ok(spec.build()?)
    }

    /// The random suffix keeps two tables of one name, in two catalogs, out of each other's files.
    pub(crate) fn new_location(&self, warehouse: &str) -> String {
        let scheme = if warehouse.starts_with('/') {
            "file://"
        } else {
            ""
        };
        let suffix = uuid::Uuid::new_v4().as_fields().0;
        format!(
            "{scheme}{warehouse}/{}/{}-{suffix:08x}",
            self.namespace, self.name
        )
    }
}

/// The type that Iceberg stores a column as.
pub fn iceberg_type(column: &Field) -> Result<Type> {
    Ok(*iceberg_field(column, &mut 0)?.field_type)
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
