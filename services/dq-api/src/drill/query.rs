//! Runs SQL over the lake's tables. Users' text reaches the SQL only as variables.

use std::sync::Arc;

use seongbun_duck::Duck;
use seongbun_lake::{Files, Filter, Lake, Scan, TableDef};
use seongbun_runtime::{Channel, Result, blocking};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use unicode_normalization::UnicodeNormalization;

use crate::limits::{page_size, short};

/// Each takes a DuckDB of its own. Further requests wait.
const QUERIES_AT_ONCE: usize = 2;

pub struct Drill {
    pub(super) lake: Lake,
    /// It says what the names in a request mean.
    pub(super) normalizer: Result<Channel>,
    slots: Arc<Semaphore>,
}

/// A query whose column `place` numbers its rows from 1.
pub(super) struct Query {
    sql: &'static str,
    views: Vec<View>,
    variables: Vec<(&'static str, String)>,
}

struct View {
    name: &'static str,
    def: &'static TableDef,
    /// `None` for a table that does not exist.
    files: Option<Files>,
}

#[derive(Deserialize)]
struct Total {
    total: u32,
}

#[derive(Deserialize)]
struct Json {
    json: String,
}

impl Query {
    pub fn new(sql: &'static str) -> Self {
        Self {
            sql,
            views: Vec::new(),
            variables: Vec::new(),
        }
    }

    pub fn view(
        mut self,
        name: &'static str,
        def: &'static TableDef,
        files: Option<Files>,
    ) -> Self {
        self.views.push(View { name, def, files });
        self
    }

    /// A field of a request, as a variable of its name.
    pub fn asked(self, field: &'static str, text: &str) -> Result<Self> {
        Ok(self.variable(field, short(field, text)?.nfc().collect::<String>()))
    }

    pub fn variable(mut self, name: &'static str, value: impl ToString) -> Self {
        self.variables.push((name, value.to_string()));
        self
    }

    /// Makes it the view `found`.
    fn prepare(&self, duck: &mut Duck) -> Result<()> {
        for view in &self.views {
            duck.view(view.name, view.def, view.files.as_ref())?;
        }
        for (name, value) in &self.variables {
            duck.set(name, value)?;
        }
        duck.execute(include_str!("sql/macros.sql"))?;
        duck.execute(&format!("CREATE VIEW found AS {}", self.sql))
    }
}

impl Drill {
    pub fn new(lake: &Lake, normalizer: Result<Channel>) -> Self {
        Self {
            lake: lake.clone(),
            normalizer,
            slots: Arc::new(Semaphore::new(QUERIES_AT_ONCE)),
        }
    }

    pub(super) async fn files(&self, def: &TableDef, filter: Filter) -> Result<Option<Files>> {
        let table = self.lake.load(def).await?;
        open(table.map(|table| table.scan().only(filter))).await
    }

    pub(super) async fn all<T>(&self, query: Query) -> Result<Vec<T>>
    where
        T: DeserializeOwned + Send + 'static,
    {
        self.in_duck(query, |duck| messages(duck, "true")).await
    }

    /// How many rows there are, and a page of them.
    pub(super) async fn page<T>(
        &self,
        query: Query,
        limit: Option<u32>,
        offset: u32,
    ) -> Result<(u32, Vec<T>)>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let first = u64::from(offset) + 1;
        let last = u64::from(offset) + u64::from(page_size(limit)?);
        let read = move |duck: &Duck| {
            let total: Vec<Total> = duck.rows("SELECT count(*) AS total FROM found")?;
            let page = messages(duck, &format!("place BETWEEN {first} AND {last}"))?;
            Ok((total.first().map_or(0, |row| row.total), page))
        };
        self.in_duck(query, read).await
    }

    async fn in_duck<T: Send + 'static>(
        &self,
        query: Query,
        read: impl FnOnce(&Duck) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let slot = self.slots.clone().acquire_owned().await?;
        let settings = self.lake.env().settings.clone();
        blocking(move || {
            let _slot = slot;
            let mut duck = Duck::open(&settings)?;
            query.prepare(&mut duck)?;
            read(&duck)
        })
        .await
    }
}

pub(super) async fn open(scan: Option<Scan>) -> Result<Option<Files>> {
    match scan {
        Some(scan) => Ok(Some(scan.open().await?)),
        None => Ok(None),
    }
}

fn messages<T: DeserializeOwned>(duck: &Duck, condition: &str) -> Result<Vec<T>> {
    let query = format!(
        "SELECT CAST(to_json(found) AS VARCHAR) AS json FROM found WHERE {condition} ORDER BY place"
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
