//! What `seongbun reference` prints for a person.

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    AliasSuggestion, Effect, ImportResponse, ImportedFile, ListChangesResponse, PlanResponse,
    PlannedChange, ReferenceChange, SuggestResponse, Suggestion,
};
use seongbun_runtime::{DICTIONARY_FILES, some_of, thousands};

use crate::output::{Page, to_the_second};

/// What a change did, or would do.
pub fn changed(page: &mut Page, tables: &[String], effect: &Option<Effect>) {
    let effect = effect.clone().unwrap_or_default();
    page.list("Sizes", &effect.sizes);
    page.list("What needs --confirm", &effect.dangers);
    let products = thousands(effect.products_changed);
    page.heading(match (tables.join(", ").as_str(), effect.change) {
        ("", _) => "The tables already hold this, so nothing was written.".to_owned(),
        (tables, 0) => {
            format!("Dry run: this would write {tables}, and {products} live products would be read otherwise.")
        }
        (tables, change) => format!(
            "Wrote {tables}. The next batch reads {products} live products otherwise. This is change \
             {change}: `seongbun reference revert` undoes it."
        ),
    });
}

pub fn history(page: &mut Page, response: &ListChangesResponse) {
    if response.changes.is_empty() {
        return page.line("The history has no change.");
    }
    let row = |change: &ReferenceChange| {
        [
            change.number.to_string(),
            to_the_second(&change.changed_at),
            change.author.clone(),
            change.action.clone(),
            change.effect.replace("; ", "\n"),
        ]
    };
    page.table(
        &["change", "when (UTC)", "who", "what", "effect"],
        response.changes.iter().map(row),
    );
}

pub fn imported(page: &mut Page, response: &ImportResponse) {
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
        page.shortened_list(&format!("Not used from {}", file.name), &file.skipped);
    }
    if !response.unjoined.is_empty() {
        let unjoined = thousands(seongbun_runtime::count(response.unjoined.len()));
        page.heading(format_args!(
            "{unjoined} of {} ingredients have no INCI name, and so no edge in the graph",
            thousands(response.ingredients)
        ));
        page.line(format_args!("  {}", some_of(&response.unjoined, 5)));
    }
    changed(page, &response.tables_written, &response.effect);
}

pub fn suggestions(page: &mut Page, response: &SuggestResponse) {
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
    page.heading(
        "Or `seongbun reference accept PIECE [--as NAME]`, or `seongbun reference dismiss PIECE`.",
    );
}

pub fn plan(page: &mut Page, response: &PlanResponse) {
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
    page.list(
        "What needs --confirm",
        response.effect.iter().flat_map(|effect| &effect.dangers),
    );
    page.heading(format_args!(
        "{} of {} products would change. Nothing was written.",
        thousands(response.products_changed),
        thousands(response.products)
    ));
}
