//! Real listings and the whole KCIA list. `CORPUS` names their folder, which has `tools` beside it.

mod markets;

use std::collections::{HashMap, HashSet};
use std::process::Command;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use seongbun_label::{Dictionary, Entry, Label, Matcher, Reason, fold_name};
use seongbun_product::{Listing, NameRule, Rules};
use seongbun_proto::dq_api::v1::FindRequest;
use seongbun_reference::{CompiledReference, Sources};
use seongbun_tests::graph::Graph;
use seongbun_tests::state::State;
use seongbun_tests::world::{binary_path, ended};
use seongbun_tests::*;

fn corpus(name: &str) -> String {
    format!(
        "{}/{name}",
        std::env::var("CORPUS").expect("set CORPUS to the corpus's folder")
    )
}

fn lines(name: &str) -> Vec<Value> {
    std::fs::read_to_string(corpus(name))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn tool(name: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg(corpus(&format!("../tools/{name}")));
    command
}

fn loaded(list: &str, dictionaries: bool) -> World {
    let world = World::default();
    world.cli(&["reference", "import", &corpus(list)]).ok();
    if dictionaries {
        world
            .cli(&["reference", "sync", &corpus("dictionaries")])
            .ok();
    }
    world
}

#[tokio::test(flavor = "multi_thread")]
async fn january_and_july_run_from_bronze_to_the_graph() {
    let graph = Graph::empty().await;
    let world = graph.attach(loaded("reference/ingredients.csv", true));
    for month in ["01", "07"] {
        let mut make = tool("make-bronze");
        make.arg(corpus(&format!("products/oliveyoung-2026-{month}.jsonl")))
            .arg(world.path("bucket"));
        ended(make.args(["--run-id", &format!("2026{month}27")]), "").ok();
        world
            .cli(&["run", "--batch-date", &format!("2026-{month}-30")])
            .ok();
        graph.equals_silver(&world).await;
    }
    let state = State::of(&world.lake()).await;
    assert_eq!(state.current.len() + state.rejected(), 2719);
    assert!(
        state.current.len() >= 2000
            && state.errors.iter().all(|row| row
                .residual_text
                .as_ref()
                .is_some_and(|text| !text.is_empty()))
    );
    let july = state
        .changes
        .iter()
        .filter(|row| row.batch_date == state.current[0].batch_date);
    assert_eq!(
        july.clone()
            .filter_map(|row| row.change_type.as_deref())
            .unique()
            .sorted()
            .collect_vec(),
        ["CHANGED", "NEW", "REMOVED"]
    );
    assert!(july.into_iter().all(|row| {
        row.product_ingredients
            .as_ref()
            .is_some_and(|names| !names.is_empty())
    }));
    state.logs_replay_to_silver();
    every_listing_counts(&world);
    nothing_that_is_found_free_of_an_ingredient_has_it(&world).await;

    let known: usize = state
        .current
        .iter()
        .flat_map(|row| &row.product_ingredients)
        .map(Vec::len)
        .sum();
    let unknown: usize = state
        .errors
        .iter()
        .flat_map(|row| &row.unknown_pieces)
        .map(Vec::len)
        .sum();
    assert!(known as f64 / (known + unknown) as f64 >= 0.995);

    let before = world.files();
    assert!(
        world
            .cli(&["run", "--batch-date", "2026-07-30"])
            .ok()
            .contains("nothing was written")
    );
    assert_eq!(world.files(), before);
}

fn every_listing_counts(world: &World) {
    let counts = world.sql(
        "SELECT (SELECT count(price) FROM silver_offers WHERE month(batch_date) = 7) AS prices, \
         (SELECT count(renamed_from) FROM gold_product_change_log) >= 30 AS has_renames, \
         (SELECT count(*) FROM oliveyoung_silver_error ANTI JOIN silver_formulas USING (goods_no, batch_date) \
          WHERE error_type IN ('HETEROGENEOUS_BUNDLE_REJECTED', 'HIDDEN_BUNDLE_REJECTED')) AS kits_without_formulas",
    );
    assert_eq!(
        counts,
        json!([{ "prices": 2559, "has_renames": true, "kits_without_formulas": 0 }])
    );
}

/// Two readers must not find it in any of a product's listings: the matcher, anywhere but in a
/// denial, and a plain cut at the commas.
async fn nothing_that_is_found_free_of_an_ingredient_has_it(world: &World) {
    let reference = CompiledReference::new(Sources::default()).unwrap();
    let mut names_by_listing: HashMap<String, HashSet<String>> = HashMap::new();
    let mut asked = Vec::new();
    for listing in lines("products/oliveyoung-2026-07.jsonl") {
        let [number, text, title, brand] = ["goods_no", "ingredients", "name", "brand"]
            .map(|field| listing[field].as_str().unwrap());
        let reading = reference.read(Label { text, title, brand }).unwrap();
        let listed = reading
            .formulas
            .iter()
            .flat_map(|formula| &formula.ingredients)
            .map(|item| item.entry);
        let mentions = reading
            .mentions
            .iter()
            .filter(|mention| mention.reason != Reason::FreeFrom);
        let entries = listed.clone().chain(mentions.map(|mention| mention.entry));
        let names = names_by_listing
            .entry(format!("{number} {}", title.trim()))
            .or_default();
        names.extend(entries.map(|entry| fold_name(reference.name(entry))));
        names.extend(text.split(", ").map(fold_name));
        asked.extend(listed.map(|entry| reference.name(entry)));
    }

    // Names are drawn by their use, and then evenly, so that common and rare ones are both tried.
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let by_use = asked
        .choose_multiple(&mut random, 150)
        .copied()
        .collect_vec();
    let distinct = asked.into_iter().unique().collect_vec();
    let host = world.host();
    let mut products_checked = 0;
    for name in by_use
        .into_iter()
        .chain(distinct.choose_multiple(&mut random, 50).copied())
        .unique()
    {
        let request = FindRequest {
            without: vec![name.to_owned()],
            limit: Some(5000),
            ..FindRequest::default()
        };
        let found = match host.catalogue().unwrap().find(request).await {
            // The lake's list lacks a few of the built-in one's names, and says so.
            Err(status) if status.message().contains("is no known ingredient") => continue,
            found => found.unwrap().into_inner(),
        };
        for offer in found.products.iter().flat_map(|product| &product.offers) {
            let listing = format!("{} {}", offer.goods_no, offer.title);
            assert!(
                !names_by_listing[&listing].contains(&fold_name(name)),
                "{listing} has {name}"
            );
        }
        products_checked += found.products.len();
    }
    assert!(products_checked > 150_000, "{products_checked}");
}

#[test]
fn names_ids_and_categories_are_those_of_the_existing_deployment() {
    let rules: Vec<Value> = serde_json::from_slice(
        &std::fs::read(corpus("dictionaries/product_name_norm_map.json")).unwrap(),
    )
    .unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let rules = rules.iter().map(|rule| NameRule {
        raw: text(&rule["raw"]),
        fix: text(&rule["fix"]),
        is_regex: rule["match_type"] == "regex",
    });
    let rules = Rules::new(&rules.collect_vec(), Default::default()).unwrap();
    let key = lines("keys/product-identity.jsonl");
    assert_eq!(key.len(), 3070);
    for row in &key {
        let [brand, name, main_category, sub_category] =
            ["brand", "name", "main_category", "sub_category"]
                .map(|field| row[field].as_str().unwrap());
        let product = rules.judge(&Listing {
            brand,
            name,
            main_category,
            sub_category,
            label: "정제수",
            url: "-",
            has_crawled_at: true,
        });
        assert_eq!(
            (
                &product.name,
                seongbun_product::ProductId::new(brand, &product.name).to_string()
            ),
            (&text(&row["product_name"]), text(&row["product_id"]))
        );
        assert!(
            row["category"] == "기타" || row["category"] == product.category,
            "{name} is {}, not {}",
            product.category,
            row["category"]
        );
    }
}

/// The least exact, precision, recall and refused.
fn scores(world: &World, key: &str, least: [f64; 4]) {
    let mut score = tool("score");
    score
        .arg(corpus(&format!("keys/{key}.jsonl")))
        .arg("--")
        .arg(binary_path("seongbun"))
        .arg("--home")
        .arg(world.path("home"));
    let got = ended(score.args(["normalize", "--jsonl"]), "").json();
    println!("{key}: {got}");
    assert!(
        ["exact", "precision", "recall", "refused"]
            .into_iter()
            .zip(least)
            .all(|(name, least)| got[name].as_f64().unwrap() >= least),
        "{key}: {got}"
    );
}

/// The share of these listings that are read completely.
fn complete_share(world: &World, listings: impl Iterator<Item = Value>) -> f64 {
    let input = listings.map(|listing| listing.to_string()).join("\n");
    let replies = ended(
        world.command("seongbun").args(["normalize", "--jsonl"]),
        &input,
    )
    .ok();
    let is_complete =
        |line: &&str| serde_json::from_str::<Value>(line).unwrap()["complete"] == true;
    replies.lines().filter(is_complete).count() as f64 / replies.lines().count() as f64
}

#[test]
fn most_real_labels_are_complete() {
    let full = loaded("reference/ingredients.csv", true);
    let plain = complete_share(
        &full,
        lines("keys/korean.jsonl")
            .into_iter()
            .filter(|row| row["basis"] == "exact"),
    );
    let other_shops = complete_share(&full, lines("products/other-shops.jsonl").into_iter());
    println!("complete: {plain:.4} of the key's plain labels, {other_shops:.4} of other shops'");
    assert!(plain >= 0.99 && other_shops >= 0.78);
}

#[test]
fn a_new_lake_recognises_nearly_every_piece_of_july() {
    let world = World::default();
    let mut make = tool("make-bronze");
    make.arg(corpus("products/oliveyoung-2026-07.jsonl"))
        .arg(world.path("bucket"));
    ended(make.args(["--run-id", "20260727"]), "").ok();
    world.cli(&["run", "--batch-date", "2026-07-30"]).ok();
    let sum = |query| world.sql(query)[0]["pieces"].as_f64().unwrap();
    let known = sum(
        "SELECT CAST(sum(len(product_ingredients)) AS DOUBLE) AS pieces FROM oliveyoung_silver_current",
    );
    let unknown = sum(
        "SELECT CAST(sum(len(unknown_pieces)) AS DOUBLE) AS pieces FROM oliveyoung_silver_error",
    );
    println!("recognised: {:.4}", known / (known + unknown));
    assert!(known / (known + unknown) >= 0.995);
}

#[test]
fn the_matcher_reaches_its_scores() {
    let full = loaded("reference/ingredients.csv", true);
    scores(&full, "korean", [0.99, 0.9995, 0.999, 29.0]);
    scores(&full, "korean-no-commas", [0.99, 0.0, 0.0, 0.0]);
    scores(&full, "english", [0.95, 0.999, 0.999, 5.0]);
    scores(&full, "reported", [1.0, 1.0, 1.0, 0.0]);
    let new = World::default();
    scores(&new, "korean", [0.965, 0.999, 0.999, 29.0]);
    scores(&new, "english", [0.94, 0.998, 0.998, 5.0]);
    scores(
        &loaded("reference/ingredients.csv", false),
        "korean",
        [0.975, 0.999, 0.997, 29.0],
    );
    scores(
        &loaded("reference/as-published", false),
        "korean",
        [0.96, 0.999, 0.0, 0.0],
    );
}

fn entries() -> Vec<Entry> {
    let entry = |row: std::collections::HashMap<String, String>| Entry {
        name: row["std_name_ko"].clone(),
        english_name: row["std_name_en"].clone(),
        inci_name: row["inci_name"].clone(),
        former_names: ["old_name_ko", "old_name_en"]
            .iter()
            .flat_map(|column| row[*column].split('|'))
            .filter(|name| !name.is_empty())
            .map_into()
            .collect(),
    };
    csv::Reader::from_path(corpus("reference/ingredients.csv"))
        .unwrap()
        .deserialize()
        .map(|row| entry(row.unwrap()))
        .collect()
}

fn read(matcher: &Matcher, text: &str) -> Vec<String> {
    let reading = matcher
        .read(Label {
            text,
            ..Label::default()
        })
        .unwrap();
    reading
        .main_formula()
        .iter()
        .flat_map(|formula| &formula.ingredients)
        .map(|found| fold_name(matcher.name(found.entry)))
        .collect()
}

#[test]
fn every_standard_name_gives_back_itself_alone_and_between_its_neighbours() {
    let entries = entries();
    assert_eq!(entries.len(), 21_947);
    let matcher = Matcher::new(&Dictionary {
        entries: entries.clone(),
        ..Dictionary::default()
    })
    .unwrap();
    for (before, entry, after) in entries
        .iter()
        .map(|entry| &entry.name)
        .circular_tuple_windows()
    {
        assert_eq!(read(&matcher, entry), [fold_name(entry)]);
        assert_eq!(
            read(&matcher, &format!("{before}, {entry}, {after}")),
            [before, entry, after]
                .into_iter()
                .map(|name| fold_name(name))
                .unique()
                .collect_vec()
        );
    }
}

#[test]
fn a_name_that_is_not_listed_is_unknown_and_not_its_neighbour() {
    let entries = entries();
    let mut random = rand::rngs::StdRng::seed_from_u64(1);
    let mut wrong = Vec::new();
    // Few go at a time, so that nearly all of their neighbours stay.
    for _ in 0..10 {
        let out: Vec<_> = entries
            .choose_multiple(&mut random, 200)
            .map(|entry| fold_name(&entry.name))
            .collect();
        let stays = |entry: &&Entry| !out.contains(&fold_name(&entry.name));
        let without = |entry: &Entry| Entry {
            former_names: entry
                .former_names
                .iter()
                .filter(|name| !out.contains(&fold_name(name)))
                .cloned()
                .collect(),
            ..entry.clone()
        };
        let matcher = Matcher::new(&Dictionary {
            entries: entries.iter().filter(stays).map(without).collect(),
            ..Dictionary::default()
        })
        .unwrap();
        wrong.extend(
            entries
                .iter()
                .filter(|entry| !stays(entry))
                .map(|entry| (&entry.name, read(&matcher, &entry.name)))
                .filter(|(_, read)| !read.is_empty()),
        );
    }
    println!("{} of 2000 are taken for others: {wrong:?}", wrong.len());
    assert!(wrong.len() <= 20);
}
