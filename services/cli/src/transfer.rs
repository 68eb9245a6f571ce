//! `backup`, `restore` and `relocate`. They work on the lake itself, and not through a coordinator.

use std::path::Path;

use seongbun_lake::Lake;
use seongbun_lake::lease::LEASES;
use seongbun_lake::transfer::{Folder, Original};
use seongbun_runtime::settings::location;
use seongbun_runtime::{Kind, Result};

use crate::app::App;

pub async fn back_up(app: &App, target: &str) -> Result<()> {
    let target = location(target).map_err(|cause| Kind::Invalid.error(cause))?;
    let lake = app.host.lake_itself("backup")?;
    let mut defs = seongbun_tables::all();
    defs.push(&LEASES);
    let backup = lake
        .back_up(&defs, &bronze(lake, owns_bucket(lake)), &target)
        .await?;
    app.out.show(&backup, |page, backup| {
        page.line(format_args!(
            "{} tables are saved in {target}, with their history.",
            backup.tables.len()
        ));
        let settings = &lake.env().settings;
        if !owns_bucket(lake) {
            page.line(format_args!(
                "Not in it: the crawls in {}.",
                settings.bucket
            ));
        }
        if settings.ledger.is_some() || settings.collector.database.is_some() {
            page.line("Not in it: the ledger's and the collector's databases.");
        }
    })
}

pub async fn restore(app: &App, backup: &str) -> Result<()> {
    let from = location(backup).map_err(|cause| Kind::Invalid.error(cause))?;
    let lake = app.host.lake_itself("restore")?;
    let backup = lake.restore(&bronze(lake, true), &from).await?;
    app.out.show(&backup, |page, backup| {
        let time = backup.taken_at.format("%Y-%m-%d %H:%M:%S UTC");
        page.line(format_args!(
            "{} tables are restored as of {time}.",
            backup.tables.len()
        ));
        page.line("`seongbun status` shows whether a batch was unfinished then.");
    })
}

pub async fn relocate(app: &App, moved: bool) -> Result<()> {
    let original = if moved {
        Original::Gone
    } else {
        Original::MayBeInUse
    };
    let relocation = app.host.lake_itself("relocate")?.relocate(original).await?;
    app.out
        .show(&relocation, |page, relocation| {
            match &relocation.from {
        Some(from) => page.line(format_args!(
            "This lake no longer depends on {from}. {} tables were rewritten, with their history.",
            relocation.tables.len()
        )),
        None => page.line("Nothing to do: this lake is where it was written."),
    }
        })
}

/// A bucket outside the home is the crawler's, and only its imports are ours.
fn owns_bucket(lake: &Lake) -> bool {
    let settings = &lake.env().settings;
    Path::new(&settings.bucket).starts_with(&settings.home)
}

fn bronze(lake: &Lake, with_crawls: bool) -> Vec<Folder> {
    let folder = |name: &str| Folder {
        name: format!("bucket/{name}"),
        location: format!("{}/{name}", lake.env().settings.bucket),
    };
    let mut folders = vec![folder("imports")];
    if with_crawls {
        folders.push(folder("oliveyoung"));
    }
    folders
}
