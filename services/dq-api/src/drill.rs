//! Pages of the rows behind a batch's metrics. Users' text reaches the SQL only as variables.

use std::sync::Arc;

use seongbun_duck::Duck;
use seongbun_lake::{Filter, Lake, Scan, Table, TableDef};
use seongbun_proto::dq_api::v1::{
    Changes, GetProductHistoryRequest, ListChangesRequest, ListProductsRequest,
    ListRejectionsRequest, ListTrendsRequest, ListUnknownPiecesRequest, Products, Rejections,
    Trends, UnknownPieces,
};
use seongbun_runtime::{BatchDate, Error, Kind, Result, blocking};
use seongbun_tables::record::{Published, batch_tag};
use seongbun_tables::{CHANGE_LOG, CURRENT, ERROR, HISTORY, TRENDS, dates};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use crate::queries::{page_size, required};

/// Each takes a DuckDB of its own. Further requests wait.
const QUERIES_AT_ONCE: usize = 2;
const MAX_TEXT_BYTES: usize = 4096;

const PRODUCTS: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/products.sql")
);
const PRODUCT_HISTORY: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/product_history.sql")
);

pub struct Drill {
    lake: Lake,
    slots: Arc<Semaphore>,
}

struct Query {
    def: &'static TableDef,
    scan: Option<Scan>,
    /// Reads the view `source`, and gives its rows in order.
    sql: &'static str,
    variables: Vec<(&'static str, String)>,
    limit: Option<u32>,
    offset: u32,
}

#[derive(Deserialize)]
struct Page {
    total: u32,
    items: String,
}

impl Drill {
    pub fn new(lake: &Lake) -> Self {
        Self {
            lake: lake.clone(),
            slots: Arc::new(Semaphore::new(QUERIES_AT_ONCE)),
        }
    }

    /// An empty date is that of the rows in Silver.
    pub async fn date(&self, text: &str) -> Result<BatchDate> {
        if !text.is_empty() {
            return BatchDate::parse("batch_date", text);
        }
        let date = match self.lake.load(&CURRENT).await? {
            Some(current) => dates::of_current(&current).await?,
            None => None,
        };
        date.ok_or_else(|| Kind::NotFound.error("no batch has been published yet"))
    }

    /// What Silver recorded of a batch, while its tag lasts.
    pub async fn published(&self, date: BatchDate) -> Result<Option<Published>> {
        match self.lake.load(&CURRENT).await? {
            Some(current) => current.record_at(&batch_tag(date)),
            None => Ok(None),
        }
    }

    async fn scan(&self, def: &TableDef, filter: Filter) -> Result<Option<Scan>> {
        Ok(self
            .lake
            .load(def)
            .await?
            .map(|table| table.scan().only(filter)))
    }

    /// The error table holds one batch at a time, so an earlier one is read by its tag.
    async fn errors(&self, date: &str) -> Result<Option<Scan>> {
        let date = self.date(date).await?;
        let table = self.lake.load(&ERROR).await?;
        match table.as_ref().and_then(|table| Some(table.scan_at(Some(table.tagged(&batch_tag(date))?)))) {
            None if self.date("").await.ok() == Some(date) => Ok(table.as_ref().map(Table::scan)),
            None => Err(Kind::NotFound.error(format!(
                "the lake has no rejected rows of {date}: it was not published, or its snapshot has expired"
            ))),
            tagged => Ok(tagged),
        }
    }

    pub async fn products(&self, request: ListProductsRequest) -> Result<Products> {
        let ListProductsRequest {
            batch_date,
            search,
            category,
            ingredient,
            limit,
            offset,
        } = request;
        let scan = self
            .scan(&HISTORY, Filter::on(self.date(&batch_date).await?))
            .await?;
        let variables = vec![
            ("search", search),
            ("category", category),
            ("ingredient", ingredient),
        ];
        let (total, items) = self
            .page(Query {
                def: &HISTORY,
                scan,
                sql: PRODUCTS,
                variables,
                limit,
                offset,
            })
            .await?;
        Ok(Products { total, items })
    }

    pub async fn product_history(&self, request: GetProductHistoryRequest) -> Result<Products> {
        let GetProductHistoryRequest {
            product_id,
            limit,
            offset,
        } = request;
        let variables = vec![("product_id", required("product_id", &product_id)?.into())];
        let scan = self.scan(&HISTORY, Filter::default()).await?;
        let (total, items) = self
            .page(Query {
                def: &HISTORY,
                scan,
                sql: PRODUCT_HISTORY,
                variables,
                limit,
                offset,
            })
            .await?;
        Ok(Products { total, items })
    }

    /// `with_warnings` also lists the rows of products that are in Silver.
    pub async fn rejections(
        &self,
        request: ListRejectionsRequest,
        with_warnings: bool,
    ) -> Result<Rejections> {
        let ListRejectionsRequest {
            batch_date,
            search,
            error_type,
            piece,
            limit,
            offset,
        } = request;
        let left_out = if with_warnings {
            ""
        } else {
            "UNMAPPED_RESIDUAL"
        };
        let variables = vec![
            ("search", search),
            ("error_type", error_type),
            ("piece", piece),
            ("left_out", left_out.into()),
        ];
        let scan = self.errors(&batch_date).await?;
        let (total, items) = self
            .page(Query {
                def: &ERROR,
                scan,
                sql: include_str!("sql/rejections.sql"),
                variables,
                limit,
                offset,
            })
            .await?;
        Ok(Rejections { total, items })
    }

    pub async fn unknown_pieces(&self, request: ListUnknownPiecesRequest) -> Result<UnknownPieces> {
        let ListUnknownPiecesRequest {
            batch_date,
            limit,
            offset,
        } = request;
        let scan = self.errors(&batch_date).await?;
        let sql = include_str!("sql/unknown_pieces.sql");
        let (total, items) = self
            .page(Query {
                def: &ERROR,
                scan,
                sql,
                variables: Vec::new(),
                limit,
                offset,
            })
            .await?;
        Ok(UnknownPieces { total, items })
    }

    pub async fn changes(&self, request: ListChangesRequest) -> Result<Changes> {
        let ListChangesRequest {
            batch_date,
            search,
            change_type,
            cause,
            limit,
            offset,
        } = request;
        let scan = self
            .scan(&CHANGE_LOG, Filter::on(self.date(&batch_date).await?))
            .await?;
        let variables = vec![
            ("search", search),
            ("change_type", change_type),
            ("cause", cause),
        ];
        let (total, items) = self
            .page(Query {
                def: &CHANGE_LOG,
                scan,
                sql: include_str!("sql/changes.sql"),
                variables,
                limit,
                offset,
            })
            .await?;
        Ok(Changes { total, items })
    }

    pub async fn trends(&self, request: ListTrendsRequest) -> Result<Trends> {
        let ListTrendsRequest {
            ingredient,
            limit,
            offset,
        } = request;
        let scan = self.scan(&TRENDS, Filter::default()).await?;
        let variables = vec![("ingredient", ingredient)];
        let (total, items) = self
            .page(Query {
                def: &TRENDS,
                scan,
                sql: include_str!("sql/trends.sql"),
                variables,
                limit,
                offset,
            })
            .await?;
        Ok(Trends { total, items })
    }

    async fn page<T: DeserializeOwned + Send + 'static>(
        &self,
        query: Query,
    ) -> Result<(u32, Vec<T>)> {
        let Query {
            def,
            scan,
            sql,
            variables,
            limit,
            offset,
        } = query;
        if let Some((name, _)) = variables
            .iter()
            .find(|(_, text)| text.len() > MAX_TEXT_BYTES)
        {
            return Err(Error::field(
                name,
                format!("it is over {MAX_TEXT_BYTES} bytes"),
            ));
        }
        let limit = page_size(limit)?;
        let slot = self.slots.clone().acquire_owned().await?;
        let settings = self.lake.env().settings.clone();
        let files = match scan {
            Some(scan) => Some(scan.open().await?),
            None => None,
        };
        blocking(move || {
            let _slot = slot;
let mut duck = Duck::open(&settings)?;
            duck.view("source", def, files.as_ref())?;
            variables.iter().try_for_each(|(name, text)| duck.set(name, text.trim().nfc().collect::<String>()))?;
            duck.execute(&format!("{} CREATE VIEW found AS {sql}", include_str!("sql/macros.sql")))?;
            let page = duck.rows::<Page>(&format!(
                "SELECT (SELECT count(*) FROM found) AS total, \
                 (SELECT CAST(to_json(coalesce(list(page ORDER BY place), [])) AS VARCHAR) \
                  FROM (FROM found WHERE place BETWEEN {offset} + 1::BIGINT AND {offset} + {limit}::BIGINT) AS page) AS items"
            ))?;
            let Some(Page { total, items }) = page.into_iter().next() else { return Ok((0, Vec::new())) };
            let item = |mut row: Map<String, Value>| {
                // A message has no nulls: a field that is left out takes its default.
                row.retain(|_, value| !value.is_null());
                serde_json::from_value(row.into())
            };
            Ok((total, serde_json::from_str::<Vec<_>>(&items)?.into_iter().map(item).collect::<Result<_, _>>()?))
        })
        .await
    }
}
