//! Pages of the rows behind a batch's metrics. Users' text reaches the SQL only as variables.

use std::sync::Arc;

use seongbun_duck::Duck;
use seongbun_lake::{Files, Filter, Lake, Scan, Table, TableDef};
use seongbun_proto::dq_api::v1::{
    Changes, GetProductHistoryRequest, ListChangesRequest, ListProductsRequest,
    ListRejectionsRequest, ListTrendsRequest, ListUnknownPiecesRequest, Products, Rejections,
    Share, Sighting, Trends, UnknownPieces,
};
use seongbun_runtime::{BatchDate, Error, Kind, Result, blocking};
use seongbun_tables::record::{Published, batch_tag};
use seongbun_tables::{CHANGE_LOG, CURRENT, ERROR, HISTORY, OFFERS, TRENDS, dates};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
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

const LAST_SEEN: &str = concat!(
    include_str!("sql/product_rows.sql"),
    include_str!("sql/last_seen.sql")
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
struct Total {
    total: u32,
}

#[derive(Deserialize)]
struct Json {
    json: String,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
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

    /// The standard names in these rows of history.
    pub async fn names_in(&self, history: &Files) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT unnest(product_ingredients) AS name FROM source";
        let rows: Vec<Named> = self
            .in_duck(&HISTORY, Some(history.clone()), |duck| duck.rows(sql))
            .await?;
        Ok(rows.into_iter().filter_map(|row| row.name).collect())
    }

    /// For each date and category, the share of products that have any of these names.
    pub async fn shares(&self, history: &Files, names: Vec<String>) -> Result<Vec<Share>> {
        let query = move |duck: &mut Duck| {
            duck.set("names", names.join("\n"))?;
            messages(duck, include_str!("sql/shares.sql"))
        };
        self.in_duck(&HISTORY, Some(history.clone()), query).await
    }

    /// The last listing of each product that had this goods number or id, in a batch before the
    /// date.
    pub async fn last_seen(&self, key: String, before: BatchDate) -> Result<Vec<Sighting>> {
        let [history, offers] = self.lake.load_all([&HISTORY, &OFFERS]).await?;
        let open = async |table: Option<Table>| match table {
            Some(table) => table
                .scan()
                .only(Filter::up_to(before))
                .open()
                .await
                .map(Some),
            None => Ok(None),
        };
        let (history, offers) = futures::try_join!(open(history), open(offers))?;
        let query = move |duck: &mut Duck| {
            duck.view("offers", &OFFERS, offers.as_ref())?;
            duck.set("key", key.to_lowercase())?;
            duck.set("date", before.to_string())?;
            messages(duck, LAST_SEEN)
        };
        self.in_duck(&HISTORY, history, query).await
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
        let files = match scan {
            Some(scan) => Some(scan.open().await?),
            None => None,
        };
        let query = move |duck: &mut Duck| {
            for (name, text) in &variables {
                duck.set(name, text.trim().nfc().collect::<String>())?;
            }
            duck.execute(include_str!("sql/macros.sql"))?;
            duck.execute(&format!("CREATE VIEW found AS {sql}"))?;
            let total = duck
                .rows::<Total>("SELECT count(*) AS total FROM found")?
                .pop();
            let page = format!(
                "FROM found WHERE place BETWEEN {offset} + 1::BIGINT AND {offset} + {limit}::BIGINT"
            );
            Ok((total.map_or(0, |row| row.total), messages(duck, &page)?))
        };
        self.in_duck(def, files, query).await
    }

    /// Runs queries over these files, as the view `source`.
    async fn in_duck<T: Send + 'static>(
        &self,
        def: &'static TableDef,
        files: Option<Files>,
        queries: impl FnOnce(&mut Duck) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let slot = self.slots.clone().acquire_owned().await?;
        let settings = self.lake.env().settings.clone();
        blocking(move || {
            let _slot = slot;
            let mut duck = Duck::open(&settings)?;
            duck.view("source", def, files.as_ref())?;
            queries(&mut duck)
        })
        .await
    }
}

/// A query's rows, in the order of its column `place`.
fn messages<T: DeserializeOwned>(duck: &Duck, query: &str) -> Result<Vec<T>> {
    let query = format!(
        "SELECT CAST(to_json(found) AS VARCHAR) AS json FROM ({query}) AS found ORDER BY place"
    );
    let message = |row: Json| {
        let mut value = serde_json::from_str(&row.json)?;
        drop_nulls(&mut value);
        Ok(serde_json::from_value(value)?)
    };
    duck.rows(&query)?.into_iter().map(message).collect()
}

/// A message has no nulls: a field that is left out takes its default.
fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}
