//! `seongbun reference`: the ingredient lists and the dictionaries.

use itertools::Itertools;
use seongbun_proto::normalizer::v1::AliasSuggestion;
use seongbun_proto::normalizer::v1::{
    ExportRequest, ImportRequest, ImportResponse, ImportedFile, PlanRequest, PlanResponse,
    PlannedChange, SuggestRequest, SuggestResponse, Suggestion, SyncRequest,
};
use seongbun_runtime::{Context, DICTIONARY_FILES, Result, some_of, thousands};

use crate::app::App;
use crate::args::Reference;
use crate::files;
use crate::output::{self, Page};

/// How much of a long list a person is shown. JSON has all.
const SHOWN: usize = 20;

pub async fn run(app: &App, command: Reference) -> Result<()> {
    let mut reference = app.host.reference()?;
    match command {
        Reference::Lists => crate::label::lists(app).await,
        Reference::Import {
            files: paths,
            encoding,
        } => {
            let paths: Vec<_> = paths
                .iter()
                .map(|path| files::sheets(path))
                .flatten_ok()
                .try_collect()?;
            let request = ImportRequest {
                files: files::read_all(&paths, encoding.as_deref())?,
            };
            app.out
                .show(reference.import(request).await?.get_ref(), imported)
        }
        Reference::Sync {
            folder,
            accept_id_changes,
            dry_run,
        } => {
            let request = SyncRequest {
                files: files::dictionaries(&folder)?,
                accept_id_changes,
                dry_run,
                ..SyncRequest::default()
            };
            let response = reference.sync(request).await?.into_inner();
            for warning in &response.warnings {
                output::warn(warning);
            }
            app.out.show(&response, |page, response| {
                page.table(
                    &["dictionary", "entries"],
                    response
                        .entries
                        .iter()
                        .map(|(file, entries)| [file.clone(), thousands(*entries)]),
                );
                written(page, &response.tables_written, dry_run);
            })
        }
        Reference::Export { folder } => {
            let exported = reference.export(ExportRequest {}).await?.into_inner();
            let mut paths = Vec::new();
            std::fs::create_dir_all(&folder).context(folder.display())?;
            for file in exported
                .files
                .into_iter()
                .filter(|file| DICTIONARY_FILES.contains(&file.name.as_str()))
            {
                let path = folder.join(file.name);
                std::fs::write(&path, file.content).context(path.display())?;
                paths.push(path);
            }
            app.out.show(&paths, |page, paths| {
                page.list("Wrote", paths.iter().map(|path| path.display()))
            })
        }
        Reference::Suggest { limit } => app.out.show(
            reference.suggest(SuggestRequest { limit }).await?.get_ref(),
            suggestions,
        ),
        Reference::Plan { folder } => {
            let request = PlanRequest {
                files: files::dictionaries(&folder)?,
            };
            let response = reference.plan(request).await?.into_inner();
            for warning in &response.warnings {
                output::warn(warning);
            }
            app.out.show(&response, plan)
        }
    }
}

fn written(page: &mut Page, tables: &[String], dry_run: bool) {
    page.heading(match tables {
        [] => "The tables already hold this, so nothing was written.".to_owned(),
        _ if dry_run => format!("Dry run: this would write {}.", tables.join(", ")),
        _ => format!("Wrote {}.", tables.join(", ")),
    });
}

fn imported(page: &mut Page, response: &ImportResponse) {
    let row = |file: &ImportedFile| {
        [
            file.name.clone(),
            file.kind.clone(),
            thousands(file.rows),
            file.skipped.len().to_string(),
        ]
    };
    page.table(
        &["file", "read as", "rows", "not used"],
        response.files.iter().map(row),
    );
    for file in &response.files {
        let more = (file.skipped.len() > SHOWN)
            .then(|| format!("and {} more: --json lists all", file.skipped.len() - SHOWN));
        page.list(
            &format!("Not used from {}", file.name),
            file.skipped.iter().take(SHOWN).chain(&more),
        );
    }
    if !response.unjoined.is_empty() {
        let unjoined = thousands(seongbun_runtime::count(response.unjoined.len()));
        page.heading(format_args!(
            "{unjoined} of {} ingredients have no INCI name, and so no edge in the graph",
            thousands(response.ingredients)
        ));
        page.line(format_args!("  {}", some_of(&response.unjoined, 5)));
    }
    written(page, &response.tables_written, false);
}

fn suggestions(page: &mut Page, response: &SuggestResponse) {
    unknown_pieces(page, response);
    if response.brand_aliases.is_empty() {
        return;
    }
    let row = |found: &AliasSuggestion| {
        [
            thousands(found.formulas),
            found.spelling.clone(),
            found.brand.clone(),
            found.example.clone(),
        ]
    };
    page.heading("Brands of different shops that have equal formulas");
    page.table(
        &["formulas", "spelling", "brand", "example"],
        response.brand_aliases.iter().map(row),
    );
    page.heading("For brand_aliases.json, once you have checked each");
    let mut entries = response
        .brand_aliases
        .iter()
        .map(|found| format!("  {}", found.entry));
    page.line(entries.join(",\n"));
}

fn unknown_pieces(page: &mut Page, response: &SuggestResponse) {
    if response.suggestions.is_empty() {
        return page
            .line("The last batch has no unknown piece that today's dictionaries do not read.");
    }
    let row = |found: &Suggestion| {
        [
            thousands(found.products),
            found.piece.clone(),
            found.nearest.iter().take(3).join(", "),
            found.example.clone(),
        ]
    };
    page.table(
        &["products", "piece", "nearest names", "example"],
        response.suggestions.iter().map(row),
    );
    for file in DICTIONARY_FILES {
        let entries = response
            .suggestions
            .iter()
            .filter(|found| found.file == file)
            .map(|found| format!("  {}", found.entry))
            .join(",\n");
        if !entries.is_empty() {
            page.heading(format_args!("For {file}, once you have checked each"));
            page.line(entries);
        }
    }
}

fn plan(page: &mut Page, response: &PlanResponse) {
    let row = |change: &PlannedChange| {
        let effects = [
            ("gains", change.gained.join(", ")),
            ("loses", change.lost.join(", ")),
            ("gets a new id as", change.new_name.clone()),
            ("is rejected:", change.rejection.clone()),
        ];
        let effects = effects
            .iter()
            .filter(|(_, what)| !what.is_empty())
            .map(|(verb, what)| format!("{verb} {what}"))
            .join("\n");
        [
            format!("{} {}", change.brand, change.name),
            if effects.is_empty() {
                "lists its ingredients in another order".into()
            } else {
                effects
            },
        ]
    };
    if !response.changes.is_empty() {
        page.table(&["product", "effect"], response.changes.iter().map(row));
    }
    page.heading(format_args!(
        "{} of {} products would change. Nothing was written.",
        thousands(response.products_changed),
        thousands(response.products)
    ));
}
