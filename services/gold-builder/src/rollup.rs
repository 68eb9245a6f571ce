//! Rolls up one local day of a feed, from the rows that `ingest_log` vouches for.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use arrow::array::AsArray;
use itertools::Itertools;
use seongbun_duck::{Described, Duck, identifier, quoted};
use seongbun_feed::{Feed, Period, Rollup, Type, is_whole};
use seongbun_lake::{Change, Fenced, Files, Filter, Lake, Remove, Table, TableDef, row};
use seongbun_proto::gold_builder::v1::{RollUpRequest, RollUpResponse};
use seongbun_runtime::{BatchDate, Context, Fingerprint, Kind, Result, Settings, blocking, count};
use seongbun_sheet::{csv_lines, to_csv};
use seongbun_tables::{Ingested, Text};

/// The table in DuckDB that holds the day's result.
const RESULT: &str = "seongbun_rollup";
/// The columns that are added to those of the user's query.
const ADDED_COLUMNS: [&str; 3] = ["batch_date", "missing_hours", "input_hash"];

row! {
    struct Built {
        input_hash: Text,
    }
}

#[derive(Clone)]
struct Day {
    feed: Feed,
    rollup: Rollup,
    date: BatchDate,
    /// The rollup's table, without the columns that its query gives.
    def: TableDef,
    csv_location: String,
}

#[derive(Clone)]
struct Input {
    raw_table: Option<Table>,
    /// The day's batches whose rows are all there.
    verified: Vec<Ingested>,
    missing: Vec<Period>,
    /// Of those batches and the query.
    hash: String,
}

/// A day's result, in the table [`RESULT`] and as a CSV file that goes with the connection.
struct Queried {
    duck: Duck,
    columns: Vec<(String, Type)>,
    csv_file: PathBuf,
}

pub async fn roll_up(lake: &Lake, request: RollUpRequest) -> Result<RollUpResponse> {
    let feed = Feed::named(lake, &request.feed).await?;
    let date = BatchDate::parse("date", &request.date)?;
    let Some(day) = Day::new(lake, &feed, date) else {
        if request.only_if_built {
            return Ok(RollUpResponse::default());
        }
        return Err(Kind::Invalid.error(format!("the feed {} declares no rollup", feed.name)));
    };
    let built: Vec<Built> = lake.rows_where(&day.def, Filter::on(date)).await?;
    let has_file = lake.store().size(&day.csv_location).await?.is_some();
    if request.only_if_built && built.is_empty() && !has_file {
        return Ok(RollUpResponse::default());
    }
    let input = day.input(lake).await?;
    let has_same_input = built
        .first()
        .is_some_and(|row| row.input_hash.as_ref() == Some(&input.hash));
    if has_file && has_same_input {
        return Ok(day.response(&input, count(built.len())));
    }
    lake.with_table_lease(&day.def, |fenced| day.write(fenced))
        .await
}

impl Day {
    /// `None` for a feed that declares no rollup.
    fn new(lake: &Lake, feed: &Feed, date: BatchDate) -> Option<Self> {
        let rollup = feed.rollup.clone()?;
        let name = rollup.file.name_of(Period { date, hour: None });
        Some(Self {
            feed: feed.clone(),
            rollup,
            date,
            def: feed.rollup_table(&[])?,
            csv_location: format!("{}/feeds/{}/{name}", lake.env().settings.exports, feed.name),
        })
    }

    async fn input(&self, lake: &Lake) -> Result<Input> {
        let feed = &self.feed;
        let mut logged = feed.logged(lake).await?;
        let raw_table = lake.load(&feed.raw_table()).await?;
        let mut verified = Vec::new();
        let mut missing = Vec::new();
        for period in feed.file.periods_on(self.date, feed.time_zone) {
            match logged.remove(&period) {
                Some(batch) if is_whole(raw_table.as_ref(), period, &batch).await? => {
                    verified.push(batch)
                }
                _ => missing.push(period),
            }
        }
        if verified.is_empty() {
            return Err(Kind::NotFound.error(format!(
                "no file of {} is loaded for {}",
                feed.name, self.date
            )));
        }
        let mut hash = Fingerprint::new("rollup", 1)
            .with("time_zone", feed.time_zone.name())
            .with("sql", &self.rollup.sql);
        for batch in &verified {
            hash = hash.with(&batch.batch_id, &batch.content_hash);
        }
        Ok(Input {
            raw_table,
            verified,
            missing,
            hash: hash.finish(),
        })
    }

    async fn write(&self, fenced: Fenced) -> Result<RollUpResponse> {
        let lake = fenced.lake();
        // Read again under the lease, so that an older input never replaces a newer.
        let input = self.input(lake).await?;
        let Queried {
            duck,
            columns,
            csv_file,
        } = self.query(lake, &input).await?;
        let with_columns = self.feed.rollup_table(&columns);
        let table = lake
            .ensure(with_columns.as_ref().unwrap_or(&self.def))
            .await?;
        table.check_types()?;

        // The file comes first: the table's rows are what says that the day is built.
        lake.store().upload(&self.csv_location, &csv_file).await?;
        let stored = format!(
            "SELECT * REPLACE ({} AS batch_date), '{}' AS input_hash FROM {RESULT}",
            self.date.micros(),
            input.hash
        );
        let files = blocking(move || duck.write(&stored, &table)).await?;
        let rows: u64 = files.iter().map(|file| file.record_count()).sum();
        let change = Change::rows(&self.def, Remove::Where(Filter::on(self.date)), files);
        fenced.commit(vec![change]).await?;
        Ok(RollUpResponse {
            had_work: true,
            ..self.response(&input, count(rows))
        })
    }

    async fn query(&self, lake: &Lake, input: &Input) -> Result<Queried> {
        let files = match &input.raw_table {
            Some(table) => Some(table.scan().only(Filter::on(self.date)).open().await?),
            None => None,
        };
        let day = self.clone();
        let input = input.clone();
        let settings = lake.env().settings.clone();
        blocking(move || {
            let duck = day.open_verified_rows(&settings, files.as_ref(), &input)?;
            let columns = day
                .create_result(&duck, &input)
                .or_kind(Kind::Invalid, format!("the rollup of {}", day.feed.name))?;
            let csv_file = write_csv(&duck)?;
            Ok(Queried {
                duck,
                columns,
                csv_file,
            })
        })
        .await
    }

    /// A database in which the feed's table has the day's verified rows, in the feed's time zone.
    fn open_verified_rows(
        &self,
        settings: &Settings,
        files: Option<&Files>,
        input: &Input,
    ) -> Result<Duck> {
        let raw = self.feed.raw_table();
        let batch_key =
            |batch: &Ingested| quoted(&format!("{} {}", batch.batch_id, batch.content_hash));
        let mut duck = Duck::open(settings)?;
        duck.view("seongbun_raw", &raw, files)?;
        duck.execute(&format!(
            "SET TimeZone = {}",
            quoted(self.feed.time_zone.name())
        ))?;
        duck.execute(&format!(
            "CREATE VIEW {} AS SELECT * EXCLUDE (batch_date, content_hash) FROM seongbun_raw \
             WHERE batch_id || ' ' || content_hash IN ({})",
            identifier(&raw.name),
            input.verified.iter().map(batch_key).join(", ")
        ))?;
        Ok(duck)
    }

    /// Runs the user's query into [`RESULT`], and gives its columns after the date.
    fn create_result(&self, duck: &Duck, input: &Input) -> Result<Vec<(String, Type)>> {
        let source = format!("FROM query({})", quoted(&self.rollup.sql));
        let mut columns = Vec::new();
        let mut select = vec![format!("DATE '{}' AS batch_date", self.date)];
        for Described {
            column_name,
            column_type,
        } in duck.describe(&source)?
        {
            if ADDED_COLUMNS.contains(&column_name.to_lowercase().as_str()) {
                return Err(Kind::Invalid.error(format!(
                    "{column_name} is added to it, so its query cannot give one"
                )));
            }
            let (kind, sql_type) = stored_as(&column_type);
            let name = identifier(&column_name);
            select.push(format!("CAST({name} AS {sql_type}) AS {name}"));
            columns.push((column_name, kind));
        }
        if self.feed.file.is_hourly() {
            let hours = input.missing.iter().filter_map(|period| period.hour);
            select.push(format!(
                "'{}' AS missing_hours",
                hours.map(|hour| format!("{hour:02}")).join("|")
            ));
            columns.push(("missing_hours".into(), Type::Text));
        }
        duck.execute(&format!(
            "CREATE TABLE {RESULT} AS SELECT {} {source}",
            select.join(", ")
        ))?;
        Ok(columns)
    }

    fn response(&self, input: &Input, rows: u32) -> RollUpResponse {
        RollUpResponse {
            had_work: false,
            rows,
            missing: input.missing.iter().map(Period::to_string).collect(),
            file: self.csv_location.clone(),
            table: self.def.name.clone(),
        }
    }
}

fn write_csv(duck: &Duck) -> Result<PathBuf> {
    let path = duck.scratch().join("rollup.csv");
    let mut file = File::create(&path)?;
    let header = duck
        .describe(RESULT)?
        .into_iter()
        .map(|column| column.column_name)
        .collect();
    file.write_all(&to_csv(&[header])?)?;
    duck.each_batch(
        &format!("SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {RESULT}"),
        |rows| {
            let cells_of = |row| {
                rows.columns()
                    .iter()
                    .map(move |column| column.as_string::<i32>().value(row))
            };
            Ok(file.write_all(&csv_lines((0..rows.num_rows()).map(cells_of))?)?)
        },
    )?;
    Ok(path)
}

/// The type that a result's column is stored as, with its name in SQL. What Iceberg lacks is text.
fn stored_as(sql_type: &str) -> (Type, &'static str) {
    match sql_type {
        "BOOLEAN" => (Type::Boolean, "BOOLEAN"),
        "DATE" => (Type::Date, "DATE"),
        "FLOAT" | "DOUBLE" => (Type::Number, "DOUBLE"),
        nested if nested.ends_with(']') => (Type::Text, "VARCHAR"),
        decimal if decimal.starts_with("DECIMAL") => (Type::Number, "DOUBLE"),
        whole if whole.ends_with("INT") || whole.ends_with("INTEGER") => (Type::Integer, "BIGINT"),
        time if time.starts_with("TIMESTAMP") => (Type::Timestamp, "TIMESTAMPTZ"),
        _ => (Type::Text, "VARCHAR"),
    }
}
