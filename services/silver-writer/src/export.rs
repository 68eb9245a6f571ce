//! The two CSV files that another team loads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, MapArray, RecordBatch};
use arrow::datatypes::{DataType, Float32Type, Int32Type, TimestampMicrosecondType};
use futures::{StreamExt, stream};
use itertools::Itertools;
use seongbun_lake::{Lake, Table};
use seongbun_proto::silver_writer::v1::ExportResponse;
use seongbun_runtime::{Mode, Result, Stamp, blocking, cores};
use seongbun_sheet::{csv_lines, to_csv};

use crate::state::Silver;

/// The loader relies on these columns, so one that Silver gains is not added here.
const CURRENT_HEADER: &str = "category,main_category,sub_category,product_id,product_brand,\
    product_name,product_name_raw,product_ingredients,product_ingredients_raw,rating,review_count,\
    review_stats,product_url,crawled_at,batch_job,batch_date,goods_no,source_run_id";
const ERROR_HEADER: &str = "category,main_category,sub_category,product_id,product_brand,\
    product_name_raw,product_name,product_ingredients_raw,product_url,crawled_at,error_type,\
    residual_text,batch_job,batch_date,goods_no";

/// On average. Real lines have under 4 KiB.
const MOST_BYTES_PER_LINE: u64 = 16 << 10;

struct Exported {
    key: String,
    was_missing: bool,
}

/// The files' names come from the table, so a repeat finds them and a stale writer cannot write a
/// newer one.
pub async fn export(lake: &Lake, mode: Mode) -> Result<ExportResponse> {
    let Some(silver) = Silver::load(lake).await? else {
        return Ok(ExportResponse::default());
    };
    let Some(stamp) = silver.export_stamp() else {
        return Ok(ExportResponse::default());
    };
    let (current, error) = futures::join!(
        export_table(lake, &silver.current, CURRENT_HEADER, stamp, mode),
        export_table(lake, &silver.error, ERROR_HEADER, stamp, mode),
    );
    let files = [current?, error?];
    Ok(ExportResponse {
        had_work: files.iter().any(|file| file.was_missing),
        keys: files.map(|file| file.key).into(),
    })
}

async fn export_table(
    lake: &Lake,
    table: &Table,
    header: &str,
    stamp: Stamp,
    mode: Mode,
) -> Result<Exported> {
    let key = format!("data_csv/{}_oliveyoung_silver_{stamp}.csv", table.def.name);
    let location = format!("{}/{key}", lake.env().settings.exports);
    let was_missing = lake.store().size(&location).await?.is_none();
    if was_missing && mode.writes() {
        write_csv(lake, table, header, &location).await?;
    }
    Ok(Exported { key, was_missing })
}

async fn write_csv(lake: &Lake, table: &Table, header: &str, location: &str) -> Result<()> {
    let names: Vec<String> = header.split(',').map(str::to_owned).collect();
    let schema = table.def.schema();
    let indexes: Vec<usize> = names
        .iter()
        .map(|name| schema.index_of(name))
        .try_collect()?;
    let scan = table.scan();
    let (files, rows) = futures::try_join!(scan.open(), scan.count())?;
    let batches = files.stream(Arc::new(schema.project(&indexes)?));
    let body = batches
        .map(|rows| blocking(move || lines(&rows?)))
        .buffered(cores());
    let first_line = stream::iter([Ok(to_csv(&[names])?)]);
    lake.store()
        .put_large(location, rows * MOST_BYTES_PER_LINE, first_line.chain(body))
        .await
}

fn lines(rows: &RecordBatch) -> Result<Vec<u8>> {
    let cells_of = |row| rows.columns().iter().map(move |column| cell(column, row));
    Ok(csv_lines((0..rows.num_rows()).map(cells_of))?)
}

/// A value as the Python pipeline wrote it.
fn cell(column: &ArrayRef, row: usize) -> Cow<'_, str> {
    match column.data_type() {
        _ if column.is_null(row) => "".into(),
        DataType::Int32 => column
            .as_primitive::<Int32Type>()
            .value(row)
            .to_string()
            .into(),
        // Unlike `{}`, this keeps the `.0` of a whole number.
        DataType::Float32 => {
            format!("{:?}", column.as_primitive::<Float32Type>().value(row)).into()
        }
        DataType::Timestamp(..) => {
            let time = column
                .as_primitive::<TimestampMicrosecondType>()
                .value_as_datetime(row);
            time.map(|time| format!("{time}+00:00"))
                .unwrap_or_default()
                .into()
        }
        DataType::List(_) => {
            let names = column.as_list::<i32>().value(row);
            names
                .as_string::<i32>()
                .iter()
                .flatten()
                .collect_vec()
                .join("|")
                .into()
        }
        DataType::Map(..) => review_stats(column.as_map(), row).into(),
        _ => column.as_string::<i32>().value(row).into(),
    }
}

/// As JSON with sorted keys, and without the nulls and empty topics that another tool may write.
fn review_stats(topics: &MapArray, row: usize) -> String {
    let answers = topics.values().as_map();
    let shares = answers.values().as_string::<i32>();
    let mut stats = BTreeMap::new();
    for (topic, index) in entries(topics, row) {
        let shares: BTreeMap<&str, &str> = entries(answers, index)
            .map(|(answer, index)| (answer, shares.value(index)))
            .collect();
        if !shares.is_empty() {
            stats.insert(topic, shares);
        }
    }
    if stats.is_empty() {
        return String::new();
    }
    serde_json::to_string(&stats).unwrap_or_default()
}

/// The keys of one map whose values are not null, each with the index of its value.
fn entries(maps: &MapArray, row: usize) -> impl Iterator<Item = (&str, usize)> {
    let indexes = maps.offsets()[row] as usize..maps.offsets()[row + 1] as usize;
    indexes
        .filter(|&index| maps.values().is_valid(index))
        .map(|index| (maps.keys().as_string::<i32>().value(index), index))
}
