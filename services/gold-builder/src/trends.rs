//! Joins the collector's mentions to the products that Silver holds now.

use seongbun_lake::tables::{CURRENT, TREND_MENTIONS, TRENDS};
use seongbun_lake::{Change, Duck, Files, Lake, Remove, Table};
use seongbun_runtime::{Epoch, Result, blocking};

/// The note on the table: the states of the mentions and of Silver that it was built from.
type Sources = [Option<i64>; 2];

/// Says whether it had work.
pub async fn build(lake: &Lake) -> Result<bool> {
    if pending(lake).await?.is_none() {
        return Ok(false);
    }
    lake.holding(&TRENDS, |epoch| write(lake, epoch)).await
}

async fn pending(lake: &Lake) -> Result<Option<([Option<Table>; 2], Sources)>> {
    let [mentions, silver, trends] = lake.load_all([&TREND_MENTIONS, &CURRENT, &TRENDS]).await?;
    let sources = [&mentions, &silver].map(|table| table.as_ref().and_then(Table::state));
    let built = sources[0].is_none() || trends.and_then(|trends| trends.note()) == Some(sources);
    Ok((!built).then_some(([mentions, silver], sources)))
}

async fn write(lake: &Lake, epoch: Epoch) -> Result<bool> {
    let Some(([mentions, silver], sources)) = pending(lake).await? else {
        return Ok(false);
    };
    let (mentions, silver, trends) = futures::try_join!(
        Files::of(mentions),
        Files::of(silver),
        lake.require(&TRENDS)
    )?;
    let settings = lake.env().settings.clone();
    let derive = move || {
        let mut duck = Duck::open(&settings)?;
        duck.view("mentions", &TREND_MENTIONS, mentions.as_ref())?;
        duck.view("silver", &CURRENT, silver.as_ref())?;
        duck.write(include_str!("sql/trends.sql"), &trends)
    };
    let change = Change::rows(&TRENDS, Remove::All, blocking(derive).await?).noting(&sources)?;
    lake.commit(Some(epoch), vec![change]).await.map(|()| true)
}
