//! A label's reading and an ingredient's facts, for a person.

use itertools::Itertools;
use seongbun_proto::normalizer::v1::{
    Allergen, Avoided, Doubt, Entry, Facts, GetListsRequest, Ingredient, Kind, List, ListEntry,
    Listed, LookUpRequest, Match, NormalizeResponse, Reason, Unknown,
};
use seongbun_runtime::Result;

use crate::app::App;
use crate::output::{Page, Tone};

/// Whether any list of allergens has it.
fn is_allergen(facts: &Facts) -> bool {
    facts
        .lists
        .iter()
        .any(|entry| entry.kind() == Kind::Allergens)
}

/// Such as `리모넨 (main formula: eu-allergens, kr-allergens)`.
pub fn allergen(allergen: &Allergen) -> String {
    format!(
        "{} ({}: {})",
        allergen.name,
        allergen.presence().word(),
        allergen.lists.join(", ")
    )
}

/// Such as `메틸파라벤 (파라벤: main formula)`.
pub fn avoided(found: &Avoided) -> String {
    let doubt = if found.certain { "" } else { ", not certain" };
    format!(
        "{} ({}: {}{doubt})",
        found.name,
        found.term,
        found.presence().word()
    )
}

/// Why the reading is not complete, if it is not.
pub fn doubts(page: &mut Page, doubts: &[Doubt]) {
    page.list(
        "NOT COMPLETE: what is not listed may be in the product all the same",
        doubts.iter().map(doubt),
    );
}

/// Such as `unknown piece: 모르는말`.
pub fn doubt(doubt: &Doubt) -> String {
    let text = doubt.text.split_whitespace().join(" ");
    [doubt.cause().word(), text]
        .into_iter()
        .filter(|part| !part.is_empty())
        .join(": ")
}

/// Why the ingredients may not be all that a reader expects.
pub fn note(reading: &NormalizeResponse) -> Option<String> {
    match (reading.ingredients.len(), reading.other_formulas.len()) {
        _ if !reading.error.is_empty() => Some(reading.error.clone()),
        (0, 0) => Some("no ingredient is recognised".into()),
        (0, formulas) => Some(format!(
            "the label has {formulas} formulas, and none is clearly the main one"
        )),
        (_, 0) => None,
        (_, others) => Some(format!("this is the main one of {} formulas", others + 1)),
    }
}

pub fn describe(page: &mut Page, reading: &NormalizeResponse) {
    if let Some(note) = note(reading) {
        page.heading([note].iter().chain(&reading.headers).join(": "));
    }
    formula(page, &reading.ingredients, &reading.unknown);
    for other in &reading.other_formulas {
        page.heading(
            ["another formula"]
                .into_iter()
                .chain(other.headers.iter().map(String::as_str))
                .join(": "),
        );
        formula(page, &other.ingredients, &other.unknown);
    }
    let asides = reading
        .asides
        .iter()
        .filter(|aside| !matches!(aside.reason(), Reason::Concentration | Reason::Header));
    page.list(
        "Set aside",
        asides.map(|aside| {
            format!(
                "{}: {}",
                aside.reason().word(),
                aside.text.split_whitespace().join(" ")
            )
        }),
    );
    page.list("Allergens", reading.allergens.iter().map(allergen));
    page.list("TO AVOID", reading.avoided.iter().map(avoided));
    doubts(page, &reading.doubts);
    if reading.complete {
        page.heading(if reading.allergens.is_empty() {
            "Complete, with no listed allergen"
        } else {
            "Complete"
        });
    }
}

/// One table, with the unknown pieces where they stand.
fn formula(page: &mut Page, ingredients: &[Ingredient], unknown: &[Unknown]) {
    let known = ingredients
        .iter()
        .map(|found| (found.start, known_row(found)));
    let unknown = unknown.iter().map(|piece| {
        let hint = if piece.ambiguous {
            "a former name of"
        } else {
            "nearest:"
        };
        let hint = piece
            .suggestions
            .iter()
            .take(3)
            .enumerate()
            .map(|(place, name)| {
                if place == 0 {
                    format!(", {hint} {name}")
                } else {
                    format!(", {name}")
                }
            });
        (
            piece.start,
            (
                Tone::Alarm,
                [
                    String::new(),
                    piece.text.clone(),
                    String::new(),
                    String::new(),
                    format!("? UNKNOWN{}", hint.format("")),
                ],
            ),
        )
    });
    let rows = known
        .chain(unknown)
        .sorted_by_key(|(start, _)| *start)
        .map(|(_, row)| row)
        .collect_vec();
    if !rows.is_empty() {
        page.toned_table(&["#", "ingredient", "INCI", "amount", "notes"], rows);
    }
}

fn known_row(found: &Ingredient) -> (Tone, [String; 5]) {
    let facts = found.facts.clone().unwrap_or_default();
    let annexes = facts
        .annex_entries
        .iter()
        .map(|entry| format!("{}/{}", entry.annex, entry.reference_number))
        .unique()
        .join(" ");
    let is_family = |entry: &&ListEntry| matches!(entry.kind(), Kind::Family | Kind::UvFilters);
    let family = |entry: &ListEntry| {
        if entry.entry == "possible" {
            format!("{}?", entry.list)
        } else {
            entry.list.clone()
        }
    };
    let families = facts.lists.iter().filter(is_family).map(family).join(", ");
    let notes = [
        is_allergen(&facts).then(|| "! ALLERGEN".to_owned()),
        match found.r#match() {
            Match::Corrected => Some(format!("~ CORRECTED from {}", found.text)),
            Match::Exact | Match::Unspecified => None,
            kind => Some(format!("{}: {}", kind.word(), found.text)),
        },
        found.may_contain.then(|| "may contain".into()),
        found.declared.then(|| "declared".into()),
        (!found.alternatives.is_empty())
            .then(|| format!("or {}", found.alternatives.iter().take(3).join(", "))),
        (!families.is_empty()).then_some(families),
        (!annexes.is_empty()).then(|| format!("EU Annex {annexes}")),
    ];
    let tone = match found.r#match() {
        _ if is_allergen(&facts) => Tone::Alarm,
        Match::Corrected => Tone::Notice,
        _ => Tone::Plain,
    };
    let amount = found
        .concentration
        .as_ref()
        .map(|amount| format!("{} {}", amount.value, amount.unit_with_bound()))
        .unwrap_or_default();
    (
        tone,
        [
            found.position.to_string(),
            found.name.clone(),
            facts.inci_name.clone(),
            amount,
            notes.into_iter().flatten().join("; "),
        ],
    )
}

pub async fn look_up(app: &App, query: String) -> Result<()> {
    let response = app
        .host
        .normalizer()?
        .look_up(LookUpRequest { query })
        .await?
        .into_inner();
    app.out.show(&response, |page, response| {
        if response.entries.is_empty() {
            page.line("No ingredient goes by that.");
        }
        for found in &response.entries {
            describe_entry(page, found);
        }
        page.list("The nearest names", &response.suggestions);
    })
}

pub async fn lists(app: &App) -> Result<()> {
    let response = app
        .host
        .normalizer()?
        .get_lists(GetListsRequest {})
        .await?
        .into_inner();
    let row = |list: &List| {
        let names = [&list.title, &list.title_ko]
            .into_iter()
            .chain(&list.also_called);
        [
            list.id.clone(),
            list.kind().word(),
            names.filter(|name| !name.is_empty()).join(", "),
            list.source.clone(),
        ]
    };
    app.out.show(&response, |page, response| {
        page.table(
            &["list", "kind", "names", "source"],
            response.lists.iter().map(row),
        )
    })
}

pub fn describe_entry(page: &mut Page, entry: &Entry) {
    let facts = entry.facts.clone().unwrap_or_default();
    let annexes = facts.annex_entries.iter().map(|annex| {
        let details = [
            &annex.substance,
            &annex.product_types,
            &annex.limit,
            &annex.conditions,
            &annex.source,
        ];
        (
            format!("EU Annex {}/{}", annex.annex, annex.reference_number),
            details.iter().filter(|text| !text.is_empty()).join("\n"),
        )
    });
    let unlisted = match facts.eu_annex() {
        Listed::No => "not listed",
        Listed::CannotTell => "cannot tell: nothing that is known of it would show",
        _ => "",
    };
    let plain = [
        ("KCIA code", facts.kcia_code.clone()),
        ("English name", facts.english_name.clone()),
        ("INCI name", facts.inci_name.clone()),
        ("CAS numbers", facts.cas_numbers.join(", ")),
        ("functions", facts.functions.join(", ")),
        (
            "fragrance allergen",
            if facts.allergen() == Listed::Yes {
                format!("yes: {}", facts.allergen_source)
            } else {
                "no".into()
            },
        ),
        ("EU Annexes II-VI", unlisted.into()),
    ];
    let lists = facts.lists.iter().map(|listed| {
        let condition = if listed.conditional {
            "under a condition: read the source"
        } else {
            ""
        };
        let details = [&listed.entry, &listed.limit, condition, &listed.source];
        (
            listed.list.clone(),
            details.iter().filter(|text| !text.is_empty()).join("\n"),
        )
    });
    let rows = plain
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .chain(annexes)
        .chain(lists);
    page.heading(&entry.name);
    page.table(
        &[],
        rows.filter(|(_, value)| !value.is_empty())
            .map(<[String; 2]>::from),
    );
}
