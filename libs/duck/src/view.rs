//! The query that gives a scan's rows.

use iceberg::spec::{NestedFieldRef, PrimitiveType, Type};
use itertools::Itertools;
use seongbun_lake::schema::iceberg_type;
use seongbun_lake::{Condition, Files, Filter, Table, TableDef, Test};
use seongbun_runtime::Result;

use crate::text::{identifier, literal_path, quoted};

struct ViewColumn {
    name: String,
    sql_type: String,
    /// `None` for a column of the definition that the stored table lacks.
    field_id: Option<i32>,
}

/// It has every column of the definition, under the definition's names, and then the table's
/// others.
pub fn select(def: &TableDef, files: Option<&Files>) -> Result<String> {
    let columns = columns(def, files.map(|files| &files.table))?;
    let Some(files) = files.filter(|files| !files.locals.is_empty()) else {
        return Ok(format!(
            "SELECT {} WHERE false",
            columns.iter().map(ViewColumn::null).join(", ")
        ));
    };
    let selected = columns.iter().map(ViewColumn::stored_or_null).join(", ");
    let paths = files
        .locals
        .iter()
        .map(|local| literal_path(&local.path))
        .join(", ");
    let by_field_id = columns
        .iter()
        .filter_map(ViewColumn::schema_entry)
        .join(", ");
    Ok(format!(
        "SELECT {selected} \
         FROM read_parquet([{paths}], schema = MAP {{{by_field_id}}}, hive_partitioning = false) \
         WHERE {}",
        filter_sql(&files.filter)
    ))
}

fn columns(def: &TableDef, table: Option<&Table>) -> Result<Vec<ViewColumn>> {
    let mut columns = Vec::new();
    for column in def.columns() {
        columns.push(ViewColumn {
            name: column.name().clone(),
            sql_type: sql_type(&iceberg_type(column)?),
            field_id: table
                .and_then(|table| table.field(column.name()))
                .map(|field| field.id),
        });
    }
    let Some(table) = table else {
        return Ok(columns);
    };
    for field in table.metadata().current_schema().as_struct().fields() {
        let field_id = Some(field.id);
        if columns.iter().all(|column| column.field_id != field_id) {
            columns.push(ViewColumn {
                name: field.name.clone(),
                sql_type: sql_type(&field.field_type),
                field_id,
            });
        }
    }
    Ok(columns)
}

impl ViewColumn {
    fn null(&self) -> String {
        format!("NULL::{} AS {}", self.sql_type, identifier(&self.name))
    }

    fn stored_or_null(&self) -> String {
        match self.field_id {
            Some(_) => identifier(&self.name),
            None => self.null(),
        }
    }

    /// Its entry in the `schema` of `read_parquet`, which finds columns by their field ids.
    fn schema_entry(&self) -> Option<String> {
        let id = self.field_id?;
        let name = quoted(&self.name);
        let sql_type = quoted(&self.sql_type);
        Some(format!(
            "{id}: {{name: {name}, type: {sql_type}, default_value: NULL}}"
        ))
    }
}

fn filter_sql(filter: &Filter) -> String {
    match filter.conditions() {
        [] => "true".to_owned(),
        conditions => conditions.iter().map(condition_sql).join(" AND "),
    }
}

fn condition_sql(Condition { column, test }: &Condition) -> String {
    match test {
        Test::Within(micros) => format!(
            "epoch_us({column}) BETWEEN {} AND {}",
            micros.start(),
            micros.end()
        ),
        Test::Equals(value) => format!("{column} = {}", quoted(value)),
        Test::LacksPrefix(prefix) => format!(
            "NOT starts_with(coalesce({column}, ''), {})",
            quoted(prefix)
        ),
    }
}

fn sql_type(kind: &Type) -> String {
    let type_of = |field: &NestedFieldRef| sql_type(&field.field_type);
    match kind {
        Type::Primitive(PrimitiveType::Long) => "BIGINT".into(),
        Type::Primitive(PrimitiveType::Fixed(_)) => "BLOB".into(),
        Type::List(list) => format!("{}[]", type_of(&list.element_field)),
        Type::Map(map) => format!(
            "MAP({}, {})",
            type_of(&map.key_field),
            type_of(&map.value_field)
        ),
        Type::Struct(members) => {
            let member =
                |field: &NestedFieldRef| format!("{} {}", identifier(&field.name), type_of(field));
            format!("STRUCT({})", members.fields().iter().map(member).join(", "))
        }
        other => other.to_string(),
    }
}
