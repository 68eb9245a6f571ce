//! The two CSV files that another team loads.

use seongbun_lake::record::Published;
use seongbun_lake::tables::PLAIN_STATS;
use seongbun_lake::{Duck, Lake, Table};
use seongbun_proto::silver_writer::v1::ExportResponse;
use seongbun_runtime::{Epoch, Result, blocking};

use crate::state::Silver;

/// The gate has made our own rows' statistics plain already.
const AS_THEY_ARE: &str = "CREATE MACRO plain_stats(stats) AS stats;";
const AS_TIME: &str = "CREATE MACRO as_time(instant) AS CAST(make_timestamp(epoch_us(instant)) AS VARCHAR) || '+00:00'";

/// Their names come from the table, so a repeat finds them and a stale writer cannot write a newer one.
pub async fn export(lake: &Lake, epoch: Option<Epoch>) -> Result<ExportResponse> {
    let Some((silver, stamp)) =
        Silver::load(lake).await?.and_then(|silver| silver.export_stamp().map(|stamp| (silver, stamp)))
    else {
        return Ok(ExportResponse::default());
    };
    let mut response = ExportResponse::default();
    for (table, query) in
        [(&silver.current, include_str!("sql/current_csv.sql")), (&silver.error, include_str!("sql/error_csv.sql"))]
    {
        let key = format!("data_csv/{}_oliveyoung_silver_{stamp}.csv", table.def.name);
        let location = format!("{}/{key}", lake.env().settings.exports);
        let missing = lake.store().size(&location).await?.is_none();
        if missing && epoch.is_some() {
            write(lake, table, query, &location).await?;
        }
        response.had_work |= missing;
        response.keys.push(key);
    }
    Ok(response)
}

async fn write(lake: &Lake, table: &Table, query: &'static str, location: &str) -> Result<()> {
    let (settings, def, files) = (lake.env().settings.clone(), table.def, table.scan().open().await?);
    let is_ours = table.note::<Published>().is_some();
    let write = move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("silver", def, Some(&files))?;
        duck.execute(&format!("{} {AS_TIME}", if is_ours { AS_THEY_ARE } else { PLAIN_STATS }))?;
        Ok((duck.write_csv(query)?, duck))
    };
    let (path, _duck) = blocking(write).await?;
    lake.store().upload(location, &path).await
}
