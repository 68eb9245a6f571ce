//! Translations and checks of real labels, on the built-in lists.

use itertools::Itertools;
use seongbun_proto::normalizer::v1::*;
use seongbun_tests::World;
use seongbun_tests::world::ended;

use super::{corpus, lines, tool};

#[tokio::test(flavor = "multi_thread")]
async fn a_label_comes_back_from_inci_as_it_was_or_marked() {
    let world = World::default();
    let host = world.host();
    let translate = async |labels: Vec<LabelText>, to: &str| {
        let request = TranslateBatchRequest {
            labels,
            to: to.into(),
        };
        host.markets()
            .unwrap()
            .translate_batch(request)
            .await
            .unwrap()
            .into_inner()
            .results
    };
    let labels = lines("keys/korean.jsonl").into_iter().map(|row| {
        let [text, title, brand] =
            ["ingredients", "name", "brand"].map(|field| row[field].as_str().unwrap().to_owned());
        LabelText {
            text,
            title,
            brand,
            id: String::new(),
        }
    });
    let mut there = translate(labels.collect(), "inci").await;
    there.retain(|translation| translation.whole);
    let inci = there.iter().map(|translation| LabelText {
        text: translation.text.clone(),
        ..Default::default()
    });
    let back = translate(inci.collect(), "ko").await;

    let names = |translation: &Translation| {
        translation
            .words
            .iter()
            .map(|word| word.name.clone())
            .collect_vec()
    };
    for (there, back) in there.iter().zip(&back) {
        let offered = back
            .words
            .iter()
            .flat_map(|word| word.candidates.iter().chain([&word.name]))
            .collect_vec();
        assert!(names(there) == names(back) || !back.whole, "{}", there.text);
        assert!(
            names(there).iter().all(|name| offered.contains(&name)),
            "{}",
            there.text
        );
    }
    let same = there
        .iter()
        .zip(&back)
        .filter(|(there, back)| names(there) == names(back))
        .count();
    let unmarked = back.iter().filter(|back| back.whole).count();
    println!(
        "{} translate whole, {same} come back the same, {unmarked} with no mark",
        there.len()
    );
    assert!(there.len() >= 450 && same * 100 >= there.len() * 97);
}

#[tokio::test(flavor = "multi_thread")]
async fn few_of_the_matches_in_annex_two_are_outright() {
    let world = World::default();
    let mut make = tool("make-bronze");
    make.arg(corpus("products/oliveyoung-2026-07.jsonl"))
        .arg(world.path("bucket"));
    ended(make.args(["--run-id", "20260727"]), "").ok();
    world
        .cli(&[
            "run",
            "--batch-date",
            "2026-07-30",
            "--stages",
            "gate,silver",
        ])
        .ok();
    let host = world.host();
    let report = host
        .markets()
        .unwrap()
        .check_catalogue(CheckCatalogueRequest::default())
        .await
        .unwrap()
        .into_inner();

    let with = |grounds: &[Ground]| {
        let has = |product: &&ProductCheck| {
            product
                .markets
                .iter()
                .flat_map(|check| &check.findings)
                .any(|finding| grounds.contains(&finding.ground()))
        };
        report.products.iter().filter(has).count()
    };
    let outright = with(&[Ground::Outright]);
    let conditional = with(&[Ground::Conditional, Ground::Group, Ground::SameNumber]);
    println!(
        "Of {} products, {outright} have an outright prohibition, and {conditional} another",
        report.products.len()
    );
    assert!(outright > 0 && outright * 5 < conditional);
}
