//! The answers, for a person.

use itertools::Itertools;
use seongbun_proto::dq_api::v1::{
    Comparison, Found, IngredientReport, Item, Movement, Place, Reformulation, Reformulations,
    Rising, Share, Similar, Term,
};
use seongbun_runtime::thousands;

use crate::label;
use crate::output::{Page, Tone};

const ITEM_HEADER: [&str; 5] = ["product", "number", "from", "per ml or g", "allergens"];
const NAMES_SHOWN: usize = 6;
const DATES_SHOWN: usize = 6;
/// Prices under this show their cents.
const SMALL_PRICE: f64 = 100.0;

pub fn found(page: &mut Page, found: &Found) {
    for term in &found.terms {
        how_it_was_read(page, term);
    }
    items(page, &found.products);
    let shown = match found.products.len() {
        shown if shown < found.total as usize => format!(" {shown} are shown: see --limit."),
        _ => String::new(),
    };
    page.line(format_args!(
        "{} of the batch {} match.{shown}",
        products(found.total),
        found.batch_date
    ));
    if !found.doubtful.is_empty() {
        page.heading(format_args!(
            "Doubtful: {}",
            thousands(found.doubtful_total)
        ));
        let row = |item: &Item| [name(item), item.goods_no.clone(), item.doubts.join("\n")];
        page.toned_table(
            &["product", "number", "why"],
            found.doubtful.iter().map(|item| (Tone::Notice, row(item))),
        );
    } else if found.doubtful_total > 0 {
        page.line(doubtful_note(found));
    }
}

pub fn doubtful_note(found: &Found) -> String {
    format!(
        "For {} more, the label does not settle it: --doubtful lists them.",
        thousands(found.doubtful_total)
    )
}

pub fn similar(page: &mut Page, similar: &Similar) {
    match &similar.product {
        Some(product) => items(page, std::slice::from_ref(product)),
        None if similar.complete => page.line(format_args!(
            "The label has {} ingredients.",
            similar.ingredients.len()
        )),
        None => page.line(format_args!(
            "The label was not wholly read. Compared: {}",
            similar.ingredients.join(", ")
        )),
    }
    page.heading(format_args!(
        "The nearest formulas of the batch {}",
        similar.batch_date
    ));
    let rows = similar.products.iter().map(|neighbour| {
        let item = neighbour.product.clone().unwrap_or_default();
        let differences = signed(&neighbour.adds, &neighbour.lacks, NAMES_SHOWN);
        [percent(neighbour.similarity)]
            .into_iter()
            .chain(item_cells(&item))
            .chain([differences])
    });
    page.table(&[&["alike"], &ITEM_HEADER[..], &["differs"]].concat(), rows);
}

pub fn comparison(page: &mut Page, comparison: &Comparison) {
    let sides = [("A", &comparison.a), ("B", &comparison.b)];
    let rows = sides.map(|(side, item)| {
        [side.to_owned()]
            .into_iter()
            .chain(item.iter().flat_map(item_cells))
    });
    page.table(&[&[""], &ITEM_HEADER[..]].concat(), rows);
    page.heading(format_args!(
        "{} alike. Each ingredient's place on the label:",
        percent(comparison.similarity)
    ));
    let cell = |place: &Option<Place>| match place {
        Some(Place {
            position: Some(position),
            amount,
            ..
        }) if amount.is_empty() => position.to_string(),
        Some(Place {
            position: Some(position),
            amount,
            ..
        }) => format!("{position} ({amount})"),
        Some(place) if place.presence == "no" => "-".to_owned(),
        _ => "maybe".to_owned(),
    };
    let rows = comparison.ingredients.iter().map(|ingredient| {
        let (tone, note) = if ingredient.allergen {
            (Tone::Alarm, "allergen")
        } else {
            (Tone::Plain, "")
        };
        (
            tone,
            [
                ingredient.name.clone(),
                cell(&ingredient.a),
                cell(&ingredient.b),
                note.to_owned(),
            ],
        )
    });
    page.toned_table(&["ingredient", "A", "B", ""], rows);
}

pub fn ingredient(page: &mut Page, report: &IngredientReport) {
    for entry in &report.entries {
        label::describe_entry(page, entry);
    }
    if let Some(list) = &report.list {
        page.heading(format_args!(
            "{} {} ({})",
            list.title, list.title_ko, list.id
        ));
        page.line(format_args!("  In use: {}", report.members.join(", ")));
    }
    page.heading(format_args!(
        "{} of the batch {} have it, and {} more may",
        products(report.total),
        report.batch_date,
        thousands(report.doubtful_total)
    ));
    if let Some(position) = report.usual_position {
        page.line(format_args!("  Its usual place on a label is {position}."));
    }
    for stated in &report.amounts {
        let unit = &stated.unit;
        page.line(format_args!(
            "  Stated amounts: {} to {} {unit}, with a median of {}, on {}.",
            stated.least,
            stated.most,
            stated.median,
            products(stated.products)
        ));
    }
    items(page, &report.products);
    page.heading("Its share of each category");
    shares(page, &report.shares);
}

fn shares(page: &mut Page, shares: &[Share]) {
    let dates = shares
        .iter()
        .map(|share| share.batch_date.as_str())
        .dedup()
        .tail(DATES_SHOWN)
        .collect_vec();
    let categories = shares.iter().map(|share| &share.category).sorted().dedup();
    let rows = categories.map(|category| {
        let on = move |date: &&str| {
            shares
                .iter()
                .find(|share| share.batch_date == *date && share.category == *category)
        };
        let cells = dates.iter().map(move |date| {
            on(date)
                .map(|share| percent(share.share))
                .unwrap_or_default()
        });
        [category.clone()].into_iter().chain(cells)
    });
    page.table(&[&["category"], &dates[..]].concat(), rows);
}

pub fn rising(page: &mut Page, rising: &Rising) {
    page.line(format_args!(
        "{} on {} and {} on {}, in {}.",
        products(rising.products_before),
        rising.from,
        thousands(rising.products_after),
        rising.batch_date,
        rising.categories.join(", ")
    ));
    if !rising.categories_left_out.is_empty() {
        page.line(format_args!(
            "Left out, since only one date has them: {}.",
            rising.categories_left_out.join(", ")
        ));
    }
    let row = |movement: &Movement| {
        let points = format!("{:+.1}", movement.change * 100.0);
        [
            movement.name.clone(),
            percent(movement.share_before),
            percent(movement.share_after),
            points,
        ]
    };
    for (heading, movements) in [("Rising", &rising.rising), ("Falling", &rising.falling)] {
        page.heading(heading);
        page.table(
            &["name", &rising.from, &rising.batch_date, "points"],
            movements.iter().map(row),
        );
    }
}

pub fn changes(page: &mut Page, changes: &Reformulations) {
    let row = |change: &Reformulation| {
        let mut name = titled(&change.product_brand, &change.product_name);
        if !change.former_name.is_empty() {
            name += &format!("\nwas {}", change.former_name);
        }
        let mut allergens = vec![change.allergens_added.join(", ")];
        allergens.extend(
            change
                .other_allergens_added
                .iter()
                .map(|name| format!("{name} (not on Korea's list)")),
        );
        allergens
            .extend((change.label_complete == Some(false)).then(|| "not wholly read".to_owned()));
        let differences = match (
            change.cause.as_str(),
            signed(
                &change.ingredients_added,
                &change.ingredients_removed,
                NAMES_SHOWN,
            ),
        ) {
            ("variant", _) => "another listing of it has them".to_owned(),
            (_, none) if none.is_empty() => "another order".to_owned(),
            ("reference", names) => {
                format!("{names}\nThe label is the same, and is now read otherwise")
            }
            (_, names) => names,
        };
        let tone = if change.allergens_added.is_empty() {
            Tone::Plain
        } else {
            Tone::Alarm
        };
        (
            tone,
            [name, change.goods_no.clone(), lines(allergens), differences],
        )
    };
    if !changes.products.is_empty() {
        page.toned_table(
            &["product", "number", "new allergens", "ingredients"],
            changes.products.iter().map(row),
        );
    }
    page.line(format_args!(
        "The batch {} has {} with other ingredients. {} gained an allergen.",
        changes.batch_date,
        products(changes.total),
        thousands(changes.gained_allergens)
    ));
}

fn how_it_was_read(page: &mut Page, term: &Term) {
    if !term.list.is_empty() {
        page.line(format_args!(
            "{} is read as all of the list {}.",
            term.text, term.list
        ));
    } else if term.ingredients != [term.text.as_str()] {
        page.line(format_args!(
            "{} is read as {}.",
            term.text,
            term.ingredients.join(" or ")
        ));
    }
}

fn items(page: &mut Page, items: &[Item]) {
    if !items.is_empty() {
        page.table(&ITEM_HEADER, items.iter().map(item_cells));
    }
}

/// Those of [`ITEM_HEADER`].
fn item_cells(item: &Item) -> [String; 5] {
    let money = |amount: f64| {
        let is_small = amount < SMALL_PRICE && item.currency != "KRW";
        let digits = if is_small {
            format!("{amount:.2}")
        } else {
            thousands(amount)
        };
        format!("{digits} {}", item.currency)
    };
    let allergens = match (item.allergens.join(", "), item.label_complete) {
        (none, true) if none.is_empty() => "none".to_owned(),
        (names, true) => names,
        (names, false) => lines(vec![names, "not known: see the label".to_owned()]),
    };
    [
        name(item),
        item.goods_no.clone(),
        item.lowest_price.map(money).unwrap_or_default(),
        item.unit_price.map(money).unwrap_or_default(),
        allergens,
    ]
}

fn name(item: &Item) -> String {
    let notes = [
        (item.kind != "product").then(|| item.kind.clone()),
        (item.offers.len() > 1).then(|| format!("{} offers", item.offers.len())),
        item.has_variants.then(|| "formulas differ".to_owned()),
    ];
    let name = titled(&item.product_brand, &item.product_name);
    match notes.into_iter().flatten().join(", ").as_str() {
        "" => name,
        notes => format!("{name} ({notes})"),
    }
}

fn titled(brand: &str, name: &str) -> String {
    if name.contains(brand) {
        name.to_owned()
    } else {
        format!("{brand} {name}")
    }
}

/// A line of names with a plus, and one with a minus.
fn signed(added: &[String], removed: &[String], most: usize) -> String {
    let line = |sign: char, names: &[String]| {
        let shown = names.iter().take(most).map(|name| format!("{sign}{name}"));
        let more = (names.len() > most).then(|| format!("and {} more", names.len() - most));
        shown.chain(more).join(" ")
    };
    lines(vec![line('+', added), line('-', removed)])
}

fn lines(texts: Vec<String>) -> String {
    texts.iter().filter(|text| !text.is_empty()).join("\n")
}

fn products(count: u32) -> String {
    format!(
        "{} {}",
        thousands(count),
        if count == 1 { "product" } else { "products" }
    )
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
