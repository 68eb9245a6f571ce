//! Returns the Silver tables to an earlier batch.

use seongbun_lake::record::batch_tag;
use seongbun_lake::tables::{CURRENT, ERROR, HISTORY};
use seongbun_lake::{Change, Filter, Lake};
use seongbun_proto::common::v1::RollbackResponse;
use seongbun_runtime::{BatchDate, Epoch, Kind, Result, Stamp};

use crate::state::{EXPORT_STAMP, ROLLING_BACK, Silver};

/// Current goes first, with the mark from which a later run finishes the rollback after a crash.
pub async fn rollback(
    lake: &Lake,
    epoch: Option<Epoch>,
    to: BatchDate,
) -> Result<RollbackResponse> {
    let silver = Silver::require(lake).await?;
    let mut response = RollbackResponse::default();
    if silver.current.tagged(&batch_tag(to)).is_none() {
        let cause = if lake.count(&HISTORY, Filter::on(to).normal()).await? > 0 {
            "its snapshot has expired"
        } else {
            "no batch has that date"
        };
        return Err(Kind::Refused.error(format!(
            "cannot roll back to {to}: {cause}. `seongbun status` lists the dates"
        )));
    }
    let history = lake
        .removal(&HISTORY, Filter::after(to).normal(), &mut response)
        .await?;
    let mut current = Change::back_to(&silver.current, to)?;
    if silver.current.property(ROLLING_BACK) != Some(&to.to_string()) {
        let stamp = Stamp::after(silver.export_stamp(), lake.env().clock.now());
        current = current
            .property(ROLLING_BACK, Some(to.to_string()))
            .property(EXPORT_STAMP, Some(stamp.to_string()));
    }
    for def in [&CURRENT, &ERROR] {
        lake.removal(def, Filter::after(to), &mut response).await?;
    }
    if epoch.is_some() {
        lake.commit(
            epoch,
            [current, Change::back_to(&silver.error, to)?]
                .into_iter()
                .chain(history)
                .collect(),
        )
        .await?;
    }
    Ok(response)
}
