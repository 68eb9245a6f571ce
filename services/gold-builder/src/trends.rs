//! Joins the collector's mentions to the products that Silver holds now.

use seongbun_duck::Duck;
use seongbun_lake::{Change, Fenced, Files, Lake, Remove, Table};
use seongbun_runtime::{Result, blocking};
use seongbun_tables::{CURRENT, TREND_MENTIONS, TRENDS};
use serde::{Deserialize, Serialize};

use crate::sql;

/// The record on the trends. Format version 1 has its first two fields, as a JSON array.
#[derive(PartialEq, Serialize, Deserialize)]
struct BuiltFrom {
    mentions: Option<i64>,
    silver: Option<i64>,
    #[serde(default)]
    sql_version: String,
}

/// The tables that the trends are behind.
struct Pending {
    mentions: Option<Table>,
    silver: Option<Table>,
    record: BuiltFrom,
}

/// Says whether it had work.
pub async fn build(lake: &Lake) -> Result<bool> {
    if pending(lake).await?.is_none() {
        return Ok(false);
    }
    lake.with_table_lease(&TRENDS, write).await
}

async fn pending(lake: &Lake) -> Result<Option<Pending>> {
    let [mentions, silver, trends] = lake.load_all([&TREND_MENTIONS, &CURRENT, &TRENDS]).await?;
    let record = BuiltFrom {
        mentions: mentions.as_ref().and_then(Table::data_snapshot),
        silver: silver.as_ref().and_then(Table::data_snapshot),
        sql_version: sql::trends_version(),
    };
    let built_from: Option<BuiltFrom> = match trends {
        Some(trends) => trends.record()?,
        None => None,
    };
    if record.mentions.is_none() || built_from.as_ref() == Some(&record) {
        return Ok(None);
    }
    Ok(Some(Pending {
        mentions,
        silver,
        record,
    }))
}

async fn write(fenced: Fenced) -> Result<bool> {
    let lake = fenced.lake();
    // The last holder of the lease may have built them.
    let Some(pending) = pending(lake).await? else {
        return Ok(false);
    };
    let (mentions, silver, trends) = futures::try_join!(
        Files::of(pending.mentions),
        Files::of(pending.silver),
        lake.require(&TRENDS)
    )?;
    let settings = lake.env().settings.clone();
    let files = blocking(move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("mentions", &TREND_MENTIONS, mentions.as_ref())?;
        duck.view("silver", &CURRENT, silver.as_ref())?;
        duck.write(sql::TRENDS, &trends)
    })
    .await?;
    let change = Change::rows(&TRENDS, Remove::All, files).with_record(&pending.record)?;
    fenced.commit(vec![change]).await?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::BuiltFrom;

    #[test]
    fn the_record_of_format_version_1_is_read() {
        let record: BuiltFrom = serde_json::from_str("[7, null]").unwrap();
        assert!(
            record
                == BuiltFrom {
                    mentions: Some(7),
                    silver: None,
                    sql_version: String::new()
                }
        );
    }
}
