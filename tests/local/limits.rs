//! Input past a limit is refused, and one fault stops nothing else.

use std::io::{Cursor, Write};

use seongbun_proto::normalizer::v1::{NormalizeRequest, PinRequest};
use seongbun_tests::world::expect;
use seongbun_tests::*;

#[test]
fn a_sheet_of_too_many_rows_is_refused() {
    let world = World::default();
    let csv = format!("brand,name,ingredients\n{}", "a,b,c\n".repeat(1_000_000));
    let array = format!("[{}{{}}]", "{},".repeat(300_000));
    for (name, content) in [
        ("rows.csv", csv),
        ("rows.json", array),
        ("rows.jsonl", "{}\n".repeat(300_000)),
    ] {
        world
            .cli(&["import", &world.write(name, content)])
            .fails(1, "over 250000 rows");
    }
}

#[test]
fn a_workbook_with_a_huge_table_of_strings_is_refused() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let quickly = zip::write::SimpleFileOptions::default().compression_level(Some(1));
    archive.start_file("xl/sharedStrings.xml", quickly).unwrap();
    archive
        .write_all("<si/>".repeat(12_000_001).as_bytes())
        .unwrap();
    let world = World::default();
    let file = world.write("strings.xlsx", archive.finish().unwrap().into_inner());
    world.cli(&["import", &file]).fails(1, "too many strings");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bronze_part_of_too_many_records_is_refused() {
    let world = World::default();
    world.crawl("20260101", &listings(1..=2)).await;
    let part = "bucket/oliveyoung/스킨케어/크림/run_id=20260101/part_0000.json";
    for content in [
        format!("[{}{{}}]", "{},".repeat(3_000_000)),
        "{}\n".repeat(3_000_000),
    ] {
        world.write(part, content);
        expect(world.run("2026-01-01").await, Outcome::Blocked, "");
        assert!(
            world
                .cli(&["run", "--dry-run", "--batch-date", "2026-01-01"])
                .stdout
                .contains("over 250000 records")
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_title_past_its_limit_is_rejected_uncleaned() {
    let world = World::default();
    let mut long = listing(2, "정제수");
    long["name"] = "[()".repeat(100_000).into();
    world
        .publish("2026-01-01", &[listing(1, "정제수"), long])
        .await;
    let cause = "the title has 300000 bytes, and the limit is 16384";
    assert_eq!(
        world.sql("SELECT residual_text FROM oliveyoung_silver_error"),
        json!([{ "residual_text": cause }])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_that_alternates_between_versions_is_answered_in_order_by_each() {
    let world = World::default();
    let pinning = world.host();
    let mut versions = Vec::new();
    let names = ["판테놀", "스쿠알란", "알란토인"];
    for name in names {
        let entries = json!([{ "raw": "우리말", "standard": name, "action": "add" }]);
        world.write("words/custom_ingredient_dict.json", entries.to_string());
        world.cli(&["reference", "sync", "words"]).ok();
        let pinned = pinning
            .reference()
            .unwrap()
            .pin(PinRequest::default())
            .await
            .unwrap();
        versions.push(pinned.into_inner().reference.unwrap().version);
    }
    let label = |reference_version| NormalizeRequest {
        text: "우리말".into(),
        reference_version,
        ..Default::default()
    };
    let labels = futures::stream::iter(versions.into_iter().cycle().take(128).map(label));
    let host = world.host();
    let mut answers = host
        .normalizer()
        .unwrap()
        .normalize_stream(labels)
        .await
        .unwrap()
        .into_inner();
    for name in names.into_iter().cycle().take(128) {
        assert_eq!(
            answers.message().await.unwrap().unwrap().ingredients[0].name,
            name
        );
    }
}

#[test]
fn telemetry_that_cannot_be_sent_stops_nothing() {
    for endpoint in ["https://127.0.0.1:1", "not a URL"] {
        World::default()
            .with("otlp_endpoint", endpoint)
            .cli(&["status"])
            .ok();
    }
}

#[test]
fn a_bad_collector_address_is_reported() {
    let mut world = World::default().with("collector", "not a URL");
    for peer in [
        "ingest_gate",
        "normalizer",
        "silver_writer",
        "gold_builder",
        "graph_sync",
        "dq_api",
    ] {
        world = world.with(peer, "127.0.0.1:1");
    }
    let ended = seongbun_tests::world::ended(&mut world.command("seongbun-coordinator"), "");
    assert!(
        ended.code != 0 && ended.stderr.contains("collector"),
        "{ended:?}"
    );
}

#[test]
fn a_feed_with_a_broken_definition_is_named() {
    let world = World::default();
    world.write("feeds/prices.toml", "no such key = ");
    world.cli(&["sql", "SHOW TABLES"]).fails(0, "prices.toml");
}

#[test]
fn two_imports_at_once_both_land() {
    let world = World::default();
    let lists = ["ours", "theirs", "others"];
    std::thread::scope(|scope| {
        for list in lists {
            let file = world.write(
                &format!("{list}.csv"),
                format!("list,name\n{list},판테놀\n"),
            );
            let world = &world;
            scope.spawn(move || world.cli(&["reference", "import", &file]).ok());
        }
    });
    assert_eq!(
        world.sql("SELECT count(*) AS lists FROM ingredient_lists"),
        json!([{ "lists": 3 }])
    );
}
