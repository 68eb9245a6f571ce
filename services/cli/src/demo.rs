//! `seongbun demo`: the sample crawls through everything, in a lake of their own.

use std::collections::BTreeMap;

use seongbun_proto::coordinator::v1::{GetStatusRequest, RunBatchRequest};
use seongbun_proto::dq_api::v1::{
    Change, FindRequest, ListChangesRequest, ListReformulationsRequest,
};
use seongbun_runtime::{Context, Kind, Result, Settings};

use crate::app::{App, Exit};
use crate::args::Arguments;
use crate::modes::variable;
use crate::output::Output;
use crate::samples::{SAMPLES, write_crawl};
use crate::{explain, questions, run, summary};

const HOME: &str = ".seongbun-demo";
/// A file in the home folder, which says that the lake there is the demo's.
const MARK: &str = "demo";

/// Of the user's settings only the home counts, so that invented products reach no real bucket or
/// graph.
pub fn settings(arguments: &Arguments) -> Result<Settings> {
    let mut flags = arguments.flags();
    let home = flags
        .remove("home")
        .or_else(|| variable("SEONGBUN_HOME"))
        .unwrap_or_else(|| HOME.into());
    let values = [("home".to_owned(), home)]
        .into_iter()
        .chain(flags.remove_entry("json"));
    Ok(Settings {
        is_rehearsal: true,
        ..Settings::from_values(BTreeMap::from_iter(values))?
    })
}

pub async fn run(app: &App) -> Result<Exit> {
    let home = &app.host.lake.env().settings.home;
    if !home.join(MARK).exists()
        && ["catalog.db", "bucket"]
            .iter()
            .any(|name| home.join(name).exists())
    {
        return Err(Kind::Refused.error(format!(
            "{} holds another lake: give the demo a new --home",
            home.display()
        )));
    }
    std::fs::create_dir_all(home)
        .and_then(|()| std::fs::write(home.join(MARK), ""))
        .context(home.display())?;

    let status = app
        .host
        .coordinator()?
        .get_status(GetStatusRequest::default())
        .await?
        .into_inner();
    let newest = status.silver.unwrap_or_default().newest_date;
    for sample in SAMPLES
        .iter()
        .filter(|sample| *sample.batch_date >= *newest)
    {
        write_crawl(&app.host.lake, sample.run_id, &sample.records()?).await?;
        let mut batch = run::follow(
            &app.host,
            RunBatchRequest {
                batch_date: sample.batch_date.into(),
                ..Default::default()
            },
        )
        .await?;
        batch.warnings.clear();
        run::exit(&batch)?;
        text_only(app.out, |page| {
            page.heading(format_args!(
                "== The crawl {}, as the batch {} ==",
                sample.run_id, sample.batch_date
            ));
            summary::describe(page, &batch, false);
            page.line("");
        })?;
    }

    let request = ListChangesRequest {
        batch_date: SAMPLES[1].batch_date.into(),
        ..Default::default()
    };
    let response = app
        .host
        .quality()?
        .list_changes(request)
        .await?
        .into_inner();
    let mut catalogue = app.host.catalogue()?;
    let reformulated = catalogue
        .list_reformulations(ListReformulationsRequest::default())
        .await?;
    let question = FindRequest {
        with: vec!["판테놀".into()],
        without: vec!["fragrance".into()],
        sort: "unit_price".into(),
        ..FindRequest::default()
    };
    let found = catalogue.find(question).await?;
    app.out.show(&response, |page, changes| {
        page.heading("== What changed between them ==");
        let row = |change: &Change| [change.product_name.clone(), explain::change(change)];
        page.table(&[], changes.items.iter().map(row));
        page.heading("== seongbun changes ==");
        questions::describe_changes(page, reformulated.get_ref());
        page.heading("== seongbun find --with 판테놀 --without fragrance --sort unit-price ==");
        questions::describe_found(page, found.get_ref());
        let program = std::env::args().next().unwrap_or_else(|| "seongbun".into());
        let home = std::env::current_dir()
            .ok()
            .and_then(|here| home.strip_prefix(here).ok())
            .unwrap_or(home);
        let command = format!("{program} --home {}", home.display());
        page.heading("Look around");
        page.line(format_args!(
            "  {command} serve        then open http://127.0.0.1:8000/console/"
        ));
        page.line(format_args!("  {command} similar 장벽 크림"));
        page.line(format_args!("  {command} explain 장벽 크림"));
        page.line(format_args!(
            "  {command} sql 'FROM gold_ingredient_frequency LIMIT 5'"
        ));
    })?;
    Ok(Exit::Done)
}

fn text_only(out: Output, describe: impl FnOnce(&mut crate::output::Page)) -> Result<()> {
    if out.json {
        Ok(())
    } else {
        out.show(&(), |page, ()| describe(page))
    }
}
