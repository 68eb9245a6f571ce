//! Products, listings and ingredients through all batches.

use seongbun_lake::{Files, Filter};
use seongbun_proto::dq_api::v1::{
    GetProductHistoryRequest, Hits, ListPricesRequest, Prices, Products, SearchRequest, Share,
    Sighting,
};
use seongbun_proto::normalizer::v1::Meaning;
use seongbun_runtime::{BatchDate, Result};
use seongbun_tables::{ERROR, HISTORY, OFFERS};
use serde::Deserialize;

use super::lineage_files;
use super::query::{Drill, Query};
use crate::limits::required;
use crate::names::{Fit, profiles};

const PRODUCT_HISTORY: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/product_history.sql")
);
const LAST_SEEN: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/last_seen.sql")
);

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

impl Drill {
    pub async fn product_history(&self, request: GetProductHistoryRequest) -> Result<Products> {
        let id = required("product_id", &request.product_id)?;
        let query = Query::new(PRODUCT_HISTORY).asked("product_id", id)?;
        let files = match self.lake.load(&HISTORY).await? {
            Some(history) => Some(lineage_files::of_product(&history.scan(), id).await?),
            None => None,
        };
        let query = query.view("source", &HISTORY, files);
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(Products {
            total,
            items,
            notes: Vec::new(),
        })
    }

    pub async fn prices(&self, request: ListPricesRequest) -> Result<Prices> {
        let query = Query::new(include_str!("sql/prices.sql"))
            .asked("product_id", required("product_id", &request.product_id)?)?;
        let query = self.over_listings(query, Filter::default()).await?;
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(Prices { total, items })
    }

    pub async fn search(&self, request: SearchRequest) -> Result<Hits> {
        let query = Query::new(include_str!("sql/search.sql"))
            .asked("words", required("words", &request.words)?)?;
        let date = self.date("").await?;
        let query = (self.over_listings(query, Filter::default()).await?)
            .view(
                "errors",
                &ERROR,
                self.files(&ERROR, Filter::default()).await?,
            )
            .variable("date", date);
        let (total, items) = self.page(query, request.limit, request.offset).await?;
        Ok(Hits { total, items })
    }

    /// The last listing of each product that had this goods number or id, in a batch before the
    /// date.
    pub async fn last_seen(&self, key: String, before: BatchDate) -> Result<Vec<Sighting>> {
        let query = Query::new(LAST_SEEN)
            .variable("key", key.to_lowercase())
            .variable("date", before);
        self.all(self.over_listings(query, Filter::up_to(before)).await?)
            .await
    }

    /// For each date and category, the share of products that have an ingredient.
    pub async fn shares(&self, meaning: &Meaning, until: BatchDate) -> Result<Vec<Share>> {
        let Some(history) = self.files(&HISTORY, Filter::up_to(until)).await? else {
            return Ok(Vec::new());
        };
        let names = self.stored_names(meaning, &history).await?;
        let query = Query::new(include_str!("sql/shares.sql"))
            .view("source", &HISTORY, Some(history))
            .variable("names", names.join("\n"));
        self.all(query).await
    }

    /// The names under which these rows of history have what is meant. Older batches may have
    /// names that have been replaced since.
    pub(super) async fn stored_names(
        &self,
        meaning: &Meaning,
        history: &Files,
    ) -> Result<Vec<String>> {
        let query = Query::new(include_str!("sql/names.sql"));
        let rows: Vec<Named> = self
            .all(query.view("source", &HISTORY, Some(history.clone())))
            .await?;
        let names: Vec<String> = rows.into_iter().filter_map(|row| row.name).collect();
        let known = profiles(&self.normalizer.clone()?, &names).await?;
        let meant = names.into_iter().zip(known).filter_map(|(name, profile)| {
            (Fit::of(meaning, &profile?) == Fit::Meant).then_some(name)
        });
        Ok(meant.collect())
    }

    /// With history as `source`, and `offers`.
    async fn over_listings(&self, query: Query, dates: Filter) -> Result<Query> {
        let (history, offers) = futures::try_join!(
            self.files(&HISTORY, dates.clone()),
            self.files(&OFFERS, dates)
        )?;
        Ok(query
            .view("source", &HISTORY, history)
            .view("offers", &OFFERS, offers))
    }
}
