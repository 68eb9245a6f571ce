//! Rolls up one local day of a feed, from the rows that `ingest_log` vouches for.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use arrow::array::AsArray;
use seongbun_feed::{Feed, Period, Rollup, Type, is_whole};
use seongbun_lake::tables::Text;
use seongbun_lake::{
    Change, Described, Duck, Files, Filter, Lake, Remove, TableDef, identifier, quoted, row,
};
use seongbun_proto::gold_builder::v1::{RollUpRequest, RollUpResponse};
use seongbun_runtime::{
    BatchDate, Context, Epoch, Fingerprint, Kind, Result, Settings, blocking, count,
};
use seongbun_sheet::{csv_lines, to_csv};

row! {
    struct Built {
        input_hash: Text,
    }
}

type Columns = Vec<(String, Type)>;

#[derive(Clone)]
struct Day {
    feed: Feed,
    rollup: Rollup,
    date: BatchDate,
    /// The rollup's table, without the columns that its query gives.
    def: &'static TableDef,
    location: String,
}

/// The batches of a day whose rows are all there, by id and content hash, and those that are not.
struct Input {
    verified: Vec<(String, String)>,
    missing: Vec<Period>,
    hash: String,
    rows: Option<seongbun_lake::Scan>,
}

pub async fn roll_up(lake: &Lake, request: RollUpRequest) -> Result<RollUpResponse> {
    let feed = Feed::named(lake, &request.feed).await?;
    let date = BatchDate::parse("date", &request.date)?;
    let Some((rollup, def)) = feed.rollup.clone().zip(feed.rollup_table(&[])) else {
        let none = Kind::Invalid.error(format!("the feed {} declares no rollup", feed.name));
        return if request.only_if_built {
            Ok(RollUpResponse::default())
        } else {
            Err(none)
        };
    };
    let name = rollup.file.name_of(Period { date, hour: None });
    let location = format!("{}/feeds/{}/{name}", lake.env().settings.exports, feed.name);
    let day = Day {
        feed,
        rollup,
        date,
        def,
        location,
    };
    let built = lake.rows_where::<Built>(def, Filter::on(date)).await?;
    let has_file = lake.store().size(&day.location).await?.is_some();
    if request.only_if_built && built.is_empty() && !has_file {
        return Ok(RollUpResponse::default());
    }
    let input = day.input(lake).await?;
    if has_file
        && built
            .first()
            .is_some_and(|row| row.input_hash.as_ref() == Some(&input.hash))
    {
        return Ok(day.response(&input, built.len(), false));
    }
    lake.holding(def, |epoch| day.write(lake, epoch)).await
}

impl Day {
    async fn input(&self, lake: &Lake) -> Result<Input> {
        let feed = &self.feed;
        let logged = self.feed.logged(lake).await?;
        let raw = lake.load(feed.raw_table()).await?;
        let mut verified = Vec::new();
        let mut missing = Vec::new();
        for period in feed.file.periods_on(self.date, feed.time_zone) {
            match logged.get(&period) {
                Some(row) if is_whole(raw.as_ref(), period, row).await? => {
                    verified.push((row.batch_id.clone(), row.content_hash.clone()));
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
        let query = Fingerprint::new("rollup", 1)
            .with("time_zone", feed.time_zone.name())
            .with("sql", &self.rollup.sql);
        let hash = verified
            .iter()
            .fold(query, |input, (batch_id, content)| {
                input.with(batch_id, content)
            })
            .finish();
        Ok(Input {
            verified,
            missing,
            hash,
            rows: raw.map(|raw| raw.scan().only(Filter::on(self.date))),
        })
    }

    /// The file comes first: the table's rows are what says that the day is built.
    async fn write(&self, lake: &Lake, epoch: Epoch) -> Result<RollUpResponse> {
        let input = self.input(lake).await?;
        let files =
            futures::future::OptionFuture::from(input.rows.as_ref().map(|rows| rows.open()))
                .await
                .transpose()?;
        let day = self.clone();
        let settings = lake.env().settings.clone();
        let query = move || {
            day.query(&settings, files.as_ref(), &input)
                .map(|result| (result, input))
        };
        let ((duck, columns, file), input) = blocking(query).await?;
        let table = lake
            .ensure(self.feed.rollup_table(&columns).unwrap_or(self.def))
            .await?;
        table.check_types()?;
        lake.store().upload(&self.location, &file).await?;
        let stored = format!(
            "SELECT * REPLACE ({} AS batch_date), '{}' AS input_hash FROM seongbun_rollup",
            self.date.micros(),
            input.hash
        );
        let files = blocking(move || duck.write(&stored, &table)).await?;
        let rows = files.iter().map(|file| file.record_count() as usize).sum();
        lake.commit(
            Some(epoch),
            vec![Change::rows(
                self.def,
                Remove::Where(Filter::on(self.date)),
                files,
            )],
        )
        .await?;
        Ok(self.response(&input, rows, true))
    }

    /// Leaves the result in the table `seongbun_rollup`, and gives its columns and its CSV file.
    fn query(
        &self,
        settings: &Settings,
        files: Option<&Files>,
        input: &Input,
    ) -> Result<(Duck, Columns, PathBuf)> {
        let mut duck = Duck::open(settings)?;
        let raw = self.feed.raw_table();
        duck.view("seongbun_raw", raw, files)?;
        let verified: Vec<_> = input
            .verified
            .iter()
            .map(|(id, hash)| quoted(&format!("{id} {hash}")))
            .collect();
        duck.execute(&format!(
            "SET TimeZone = {}; CREATE VIEW {} AS \
             SELECT * EXCLUDE (batch_date, content_hash) FROM seongbun_raw WHERE batch_id || ' ' || content_hash IN ({})",
            quoted(self.feed.time_zone.name()),
            identifier(raw.name),
            verified.join(", ")
        ))?;
        let source = format!("FROM query({})", quoted(&self.rollup.sql));
        let doing = format!("the rollup of {}", self.feed.name);
        let mut columns = Vec::new();
        let mut select = vec![format!("DATE '{}' AS batch_date", self.date)];
        for Described {
            column_name,
            column_type,
        } in duck.describe(&source).or_kind(Kind::Invalid, &doing)?
        {
            if ["batch_date", "missing_hours", "input_hash"]
                .contains(&column_name.to_lowercase().as_str())
            {
                return Err(Kind::Invalid.error(format!(
                    "{doing}: {column_name} is added to it, so its query cannot give one"
                )));
            }
            let (kind, sql) = stored_as(&column_type);
            let name = identifier(&column_name);
            select.push(format!("CAST({name} AS {sql}) AS {name}"));
            columns.push((column_name, kind));
        }
        if self.feed.file.is_hourly() {
            let hours: Vec<_> = input
                .missing
                .iter()
                .filter_map(|period| Some(format!("{:02}", period.hour?)))
                .collect();
            select.push(format!("'{}' AS missing_hours", hours.join("|")));
            columns.push(("missing_hours".into(), Type::Text));
        }
        duck.execute(&format!(
            "CREATE TABLE seongbun_rollup AS SELECT {} {source}",
            select.join(", ")
        ))
        .or_kind(Kind::Invalid, &doing)?;
        let file = write_csv(&duck, "seongbun_rollup")?;
        Ok((duck, columns, file))
    }

    fn response(&self, input: &Input, rows: usize, had_work: bool) -> RollUpResponse {
        let missing = input.missing.iter().map(Period::to_string).collect();
        RollUpResponse {
            had_work,
            rows: count(rows),
            missing,
            file: self.location.clone(),
            table: self.def.name.into(),
        }
    }
}

/// The file goes with the connection.
fn write_csv(duck: &Duck, table: &str) -> Result<PathBuf> {
    let path = duck.scratch().join("rollup.csv");
    let mut file = File::create(&path)?;
    file.write_all(&to_csv(&[duck
        .describe(table)?
        .into_iter()
        .map(|column| column.column_name)
        .collect()])?)?;
    duck.each_batch(
        &format!("SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {table}"),
        |rows| {
            let cells = |row| {
                rows.columns()
                    .iter()
                    .map(move |column| column.as_string::<i32>().value(row))
            };
            Ok(file.write_all(&csv_lines((0..rows.num_rows()).map(cells))?)?)
        },
    )?;
    Ok(path)
}

/// The type that a result's column is stored as, with its name in SQL. What Iceberg lacks becomes text.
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
