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
use seongbun_runtime::{Epoch, Result, Stamp, blocking, cores};
use seongbun_sheet::{csv_lines, to_csv};

use crate::state::Silver;

const CURRENT_HEADER: &str = "category,main_category,sub_category,product_id,product_brand,product_name,\
    product_name_raw,product_ingredients,product_ingredients_raw,rating,review_count,review_stats,product_url,\
    crawled_at,batch_job,batch_date,goods_no,source_run_id";
const ERROR_HEADER: &str = "category,main_category,sub_category,product_id,product_brand,product_name_raw,\
    product_name,product_ingredients_raw,product_url,crawled_at,error_type,residual_text,batch_job,batch_date,goods_no";

/// Their names come from the table, so a repeat finds them and a stale writer cannot write a newer one.
pub async fn export(lake: &Lake, epoch: Option<Epoch>) -> Result<ExportResponse> {
    let Some((silver, stamp)) = Silver::load(lake)
        .await?
        .and_then(|silver| silver.export_stamp().map(|stamp| (silver, stamp)))
    else {
        return Ok(ExportResponse::default());
    };
    let (current, error) = futures::join!(
        file(lake, &silver.current, CURRENT_HEADER, stamp, epoch),
        file(lake, &silver.error, ERROR_HEADER, stamp, epoch)
    );
    let (keys, missing): (_, Vec<_>) = [current?, error?].into_iter().unzip();
    Ok(ExportResponse {
        keys,
        had_work: missing.contains(&true),
    })
}

/// Gives the file's key, and whether it was missing.
async fn file(
    lake: &Lake,
    table: &Table,
    header: &str,
    stamp: Stamp,
    epoch: Option<Epoch>,
) -> Result<(String, bool)> {
    let key = format!("data_csv/{}_oliveyoung_silver_{stamp}.csv", table.def.name);
    let location = format!("{}/{key}", lake.env().settings.exports);
    let missing = lake.store().size(&location).await?.is_none();
    if missing && epoch.is_some() {
        let names = header.split(',').map(str::to_owned).collect_vec();
        let all = table.def.schema();
        let places: Vec<_> = names.iter().map(|name| all.index_of(name)).try_collect()?;
        let rows = table
            .scan()
            .open()
            .await?
            .stream(Arc::new(all.project(&places)?));
        let lines = rows
            .map(|rows| blocking(move || lines(&rows?)))
            .buffered(cores());
        lake.store()
            .put_chunks(
                &location,
                stream::iter([Ok(to_csv(&[names])?)]).chain(lines),
            )
            .await?;
    }
    Ok((key, missing))
}

fn lines(rows: &RecordBatch) -> Result<Vec<u8>> {
    let columns = rows.columns();
    Ok(csv_lines((0..rows.num_rows()).map(|row| {
        columns.iter().map(move |column| cell(column, row))
    }))?)
}

fn cell(column: &ArrayRef, row: usize) -> Cow<'_, str> {
    match column.data_type() {
        _ if column.is_null(row) => "".into(),
        DataType::Int32 => column
            .as_primitive::<Int32Type>()
            .value(row)
            .to_string()
            .into(),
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
        DataType::List(_) => column
            .as_list::<i32>()
            .value(row)
            .as_string::<i32>()
            .iter()
            .flatten()
            .collect_vec()
            .join("|")
            .into(),
        DataType::Map(..) => stats(column.as_map(), row).unwrap_or_default().into(),
        _ => column.as_string::<i32>().value(row).into(),
    }
}

/// As JSON, in the order of their keys, and without the nulls and empty topics that another tool's rows may have.
fn stats(topics: &MapArray, row: usize) -> Option<String> {
    fn entries(map: &MapArray, row: usize) -> impl Iterator<Item = (&str, usize)> {
        let places = map.offsets()[row] as usize..map.offsets()[row + 1] as usize;
        let known = places.filter(|&place| map.values().is_valid(place));
        known.map(|place| (map.keys().as_string::<i32>().value(place), place))
    }
    let answers = topics.values().as_map();
    let shares = answers.values().as_string::<i32>();
    let answers_to = |topic| {
        BTreeMap::from_iter(
            entries(answers, topic).map(|(answer, place)| (answer, shares.value(place))),
        )
    };
    let all = entries(topics, row).map(|(topic, place)| (topic, answers_to(place)));
    let stats = BTreeMap::from_iter(all.filter(|(_, answers)| !answers.is_empty()));
    serde_json::to_string(&stats)
        .ok()
        .filter(|_| !stats.is_empty())
}
