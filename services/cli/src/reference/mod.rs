//! `seongbun reference`: the ingredient lists and the dictionaries.

mod args;
mod pages;

use std::path::Path;

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    AcceptRequest, DismissRequest, ExportRequest, ImportRequest, ListChangesRequest, PlanRequest,
    RevertRequest, SuggestRequest, SyncRequest,
};
use seongbun_runtime::{Context, DICTIONARY_FILES, Result, thousands};

pub use self::args::Command;
use crate::app::App;
use crate::{files, output};

pub async fn run(app: &App, command: Command) -> Result<()> {
    let mut reference = app.host.reference()?;
    match command {
        Command::Lists => crate::label::lists(app).await,
        Command::Import {
            files: paths,
            encoding,
            add,
            terms,
        } => {
            let sheets = paths.iter().map(|path| files::sheets(path));
            let paths: Vec<_> = sheets.flatten_ok().try_collect()?;
            let request = ImportRequest {
                files: files::read_all(&paths, encoding.as_deref())?,
                add,
                dry_run: terms.dry_run,
                confirm: terms.confirm,
                author: terms.author.by,
            };
            app.out
                .show(reference.import(request).await?.get_ref(), pages::imported)
        }
        Command::Sync {
            folder,
            accept_id_changes,
            strict,
            terms,
        } => {
            let request = SyncRequest {
                files: files::dictionaries(&folder)?,
                accept_id_changes,
                strict,
                dry_run: terms.dry_run,
                confirm: terms.confirm,
                author: terms.author.by,
                ..SyncRequest::default()
            };
            sync(app, request).await
        }
        Command::History { limit } => {
            let history = reference.list_changes(ListChangesRequest { limit }).await?;
            app.out.show(history.get_ref(), pages::history)
        }
        Command::Revert { to, terms } => {
            let request = RevertRequest {
                to,
                dry_run: terms.dry_run,
                confirm: terms.confirm,
                author: terms.author.by,
            };
            revert(app, request).await
        }
        Command::Export { folder } => export(app, &folder).await,
        Command::Suggest { limit } => {
            let suggested = reference.suggest(SuggestRequest { limit }).await?;
            app.out.show(suggested.get_ref(), pages::suggestions)
        }
        Command::Accept {
            text,
            name,
            inci,
            cas,
            terms,
        } => {
            let request = AcceptRequest {
                text,
                name: name.unwrap_or_default(),
                inci_name: inci.unwrap_or_default(),
                cas_numbers: cas,
                dry_run: terms.dry_run,
                confirm: terms.confirm,
                author: terms.author.by,
            };
            app.out.show(
                reference.accept(request).await?.get_ref(),
                |page, accepted| {
                    page.line(&accepted.entry);
                    pages::changed(page, std::slice::from_ref(&accepted.file), &accepted.effect);
                },
            )
        }
        Command::Dismiss {
            texts,
            undo,
            author,
        } => {
            let request = DismissRequest {
                texts,
                undo,
                author: author.by,
            };
            app.out.show(
                reference.dismiss(request).await?.get_ref(),
                |page, dismissed| {
                    page.list("Kept out of the suggestions", &dismissed.texts);
                    if dismissed.texts.is_empty() {
                        page.line("Nothing is kept out of the suggestions.");
                    }
                },
            )
        }
        Command::Plan { folder } => {
            let files = files::dictionaries(&folder)?;
            let response = reference.plan(PlanRequest { files }).await?.into_inner();
            response.warnings.iter().for_each(output::warn);
            app.out.show(&response, pages::plan)
        }
    }
}

async fn sync(app: &App, request: SyncRequest) -> Result<()> {
    let response = app.host.reference()?.sync(request).await?.into_inner();
    response.warnings.iter().for_each(output::warn);
    app.out.show(&response, |page, response| {
        let entries = response.entries.iter();
        let rows = entries.map(|(file, entries)| [file.clone(), thousands(*entries)]);
        page.table(&["dictionary", "entries"], rows);
        pages::changed(page, &response.tables_written, &response.effect);
    })
}

async fn revert(app: &App, request: RevertRequest) -> Result<()> {
    let response = app.host.reference()?.revert(request).await?.into_inner();
    if let Some(folder) = &app.host.lake.env().settings.dictionaries {
        output::warn(format_args!(
            "each batch syncs {folder}. To keep these dictionaries, `seongbun reference export` them there"
        ));
    }
    app.out.show(&response, |page, response| {
        pages::changed(page, &response.tables_written, &response.effect);
    })
}

async fn export(app: &App, folder: &Path) -> Result<()> {
    let exported = app.host.reference()?.export(ExportRequest {}).await?;
    let mut paths = Vec::new();
    std::fs::create_dir_all(folder).context(folder.display())?;
    for file in exported.into_inner().files {
        if DICTIONARY_FILES.contains(&file.name.as_str()) {
            let path = folder.join(file.name);
            std::fs::write(&path, file.content).context(path.display())?;
            paths.push(path);
        }
    }
    app.out.show(&paths, |page, paths| {
        page.list("Wrote", paths.iter().map(|path| path.display()))
    })
}
