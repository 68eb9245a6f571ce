//! `seongbun sql`: one read-only query over the tables.

use arrow::array::AsArray;
use seongbun_duck::{Described, Duck, identifier, quoted};
use seongbun_feed::Feed;
use seongbun_lake::{Files, Lake, TableDef};
use seongbun_runtime::{Kind, Result, blocking};
use seongbun_tables as tables;

use crate::app::App;
use crate::output::{self, Output};

pub async fn run(app: &App, query: String) -> Result<()> {
    let duck = open(app.host.lake_itself("sql")?, &query).await?;
    let out = app.out;
    // `query` takes one SELECT, and so nothing that writes or sets.
    let source = format!("query({})", quoted(&query));
    let printed = blocking(move || {
        if out.json {
            print_json(&duck, &source)
        } else {
            print_table(out, &duck, &source)
        }
    })
    .await;
    printed.map_err(|error| {
        if error.message.contains("Expected a single SELECT") {
            Kind::Invalid
                .error("sql is read-only: give one SELECT, DESCRIBE, SUMMARIZE or SHOW TABLES")
        } else {
            Kind::Invalid.error(error.message.split("\n\nLINE ").next().unwrap_or_default())
        }
    })
}

/// Has views of the tables that the query names, or of all if it names none, and can read no other
/// file.
async fn open(lake: &Lake, query: &str) -> Result<Duck> {
    let query = query.to_lowercase();
    let mut views = Vec::new();
    let feeds = Feed::usable(lake)
        .await?
        .into_iter()
        .flat_map(|feed| [Some(feed.raw_table()), feed.rollup_table(&[])]);
    let of_feeds: Vec<TableDef> = feeds.flatten().collect();
    let all: Vec<&TableDef> = tables::all().into_iter().chain(&of_feeds).collect();
    let named: Vec<_> = all
        .iter()
        .copied()
        .filter(|def| query.contains(&def.name))
        .collect();
    let defs = if named.is_empty() { all } else { named };
    for (def, table) in defs.iter().zip(lake.load_each(&defs).await?) {
        views.push((TableDef::clone(def), Files::of(table).await?));
    }
    let settings = lake.env().settings.clone();
    blocking(move || {
        let mut duck = Duck::open(&settings)?;
        views
            .iter()
            .try_for_each(|(def, files)| duck.view(&def.name, def, files.as_ref()))?;
        duck.seal()?;
        Ok(duck)
    })
    .await
}

fn print_json(duck: &Duck, source: &str) -> Result<()> {
    // As a double, a rating of 4.7 would read 4.699999809265137.
    let select = duck.describe(&format!("FROM {source}"))?.into_iter().map(
        |Described {
             column_name,
             column_type,
         }| {
            match identifier(&column_name) {
                name if column_type == "FLOAT" => {
                    format!("CAST(CAST({name} AS VARCHAR) AS DOUBLE) AS {name}")
                }
                name => name,
            }
        },
    );
    let source = format!(
        "(SELECT {} FROM {source})",
        select.collect::<Vec<_>>().join(", ")
    );
    let mut separator = "[";
    duck.each_batch(
        &format!("SELECT CAST(to_json(seongbun_row) AS VARCHAR) FROM {source} AS seongbun_row"),
        |batch| {
            let rows = batch.column(0).as_string::<i32>().iter().flatten();
            output::print(
                rows.flat_map(|row| [std::mem::replace(&mut separator, ",\n"), row])
                    .collect::<String>(),
            )
        },
    )?;
    output::print(if separator == "[" { "[]\n" } else { "]\n" })
}

fn print_table(out: Output, duck: &Duck, source: &str) -> Result<()> {
    let columns = duck.describe(&format!("FROM {source}"))?;
    let mut rows = Vec::new();
    duck.each_batch(
        &format!("SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM {source}"),
        |batch| {
            let row = |place| {
                batch
                    .columns()
                    .iter()
                    .map(|column| column.as_string::<i32>().value(place).to_owned())
                    .collect::<Vec<_>>()
            };
            rows.extend((0..batch.num_rows()).map(row));
            Ok(())
        },
    )?;
    out.show(&(), |page, ()| {
        page.table(
            &columns
                .iter()
                .map(|column| column.column_name.as_str())
                .collect::<Vec<_>>(),
            rows,
        )
    })
}
