//! Publishes the ingredients that keywords name as `trend_mentions`, a day at a time, and has Gold
//! follow.

use std::collections::BTreeSet;

use chrono::{NaiveTime, TimeDelta};
use itertools::Itertools;
use seongbun_lake::{Change, Fenced, Filter, Remove};
use seongbun_proto::gold_builder::v1::BuildTrendsRequest;
use seongbun_proto::gold_builder::v1::gold_builder_service_client::GoldBuilderServiceClient;
use seongbun_runtime::{BatchDate, Context, Result};
use seongbun_tables::{Mention, TREND_MENTIONS};

use crate::collector::Collector;
use crate::naming;
use crate::stored::{stamp, unstamp};

impl Collector {
    /// Snapshots stay pending until all of this has worked, so a failure only warns.
    pub async fn publish(&self) {
        let _alone = self.publishing.lock().await;
        if let Err(error) = self.publish_pending().await {
            tracing::warn!(%error, "the trends are behind, and the next tick tries again");
        }
    }

    async fn publish_pending(&self) -> Result<()> {
        let pending = self.database.pending().await?;
        let zone = self.lake.env().settings.collector.time_zone;
        if pending.is_empty() {
            return Ok(());
        }
        let times = pending
            .iter()
            .filter_map(|snapshot| unstamp(&snapshot.collected_at));
        for date in times
            .map(|time| BatchDate(time.with_timezone(&zone).date_naive()))
            .collect::<BTreeSet<_>>()
        {
            // Most keywords name no ingredient, and then the lake is not touched.
            if self.changed_mentions(date).await?.is_some() {
                self.lake
                    .with_table_lease(&TREND_MENTIONS, |fenced| self.replace(fenced, date))
                    .await?;
            }
        }
        GoldBuilderServiceClient::new(self.gold.clone())
            .build_trends(BuildTrendsRequest {})
            .await
            .context("Gold")?;
        for snapshot in &pending {
            self.database.published(snapshot).await?;
        }
        Ok(())
    }

    /// The keywords are read again under the lease, so that an older reading never replaces a
    /// newer.
    async fn replace(&self, fenced: Fenced, date: BatchDate) -> Result<()> {
        let Some(mentions) = self.changed_mentions(date).await? else {
            return Ok(());
        };
        let files = self
            .lake
            .require(&TREND_MENTIONS)
            .await?
            .write_rows(mentions)
            .await?;
        fenced
            .commit(vec![Change::rows(
                &TREND_MENTIONS,
                Remove::Where(Filter::on(date)),
                files,
            )])
            .await
    }

    /// A day's mentions, unless the table has them already.
    async fn changed_mentions(&self, date: BatchDate) -> Result<Option<Vec<Mention>>> {
        let [from, until] = [0, 1].map(|days| {
            let midnight = date.0.and_time(NaiveTime::MIN) + TimeDelta::days(days);
            stamp(seongbun_runtime::first_instant(
                midnight,
                self.lake.env().settings.collector.time_zone,
            ))
        });
        let collected = self.database.keywords_between(&from, &until).await?;
        let names = naming::names_in(
            &self.normalizer,
            collected
                .iter()
                .map(|row| row.keyword.as_str())
                .unique()
                .collect(),
        )
        .await?;
        let mut mentions = Vec::new();
        for row in &collected {
            mentions.extend(names[row.keyword.as_str()].iter().map(|named| Mention {
                batch_date: date.into(),
                ingredient_name: named.name.clone(),
                family: named.family.clone(),
                keyword: row.keyword.clone(),
                rank: row.rank,
                source: row.source.clone(),
                snapshot_id: row.snapshot_id.clone(),
            }));
        }
        let stored: Vec<Mention> = self
            .lake
            .rows_where(&TREND_MENTIONS, Filter::on(date))
            .await?;
        Ok((stored != mentions).then_some(mentions))
    }
}
