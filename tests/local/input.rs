//! The gate, the guard, odd Bronze and imports, through whole batches.

use seongbun_tables::*;
use seongbun_tests::state::State;
use seongbun_tests::world::expect;
use seongbun_tests::*;
use unicode_normalization::UnicodeNormalization;

fn part(run: &str, number: u32) -> String {
    format!("bucket/oliveyoung/스킨케어/크림/run_id={run}/part_{number:04}.json")
}

fn manifest(run: &str) -> String {
    format!("bucket/oliveyoung/_manifests/run_id={run}/manifest.json")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocked_batch_writes_its_metrics_alone_and_skip_mode_goes_on() {
    let world = World::default();
    world.crawl("20260101", &listings(1..=2)).await;
    std::fs::remove_file(world.path(&manifest("20260101"))).unwrap();
    let blocked = world.cli(&["run", "--batch-date", "2026-01-01"]);
    assert!(
        blocked.code == 99
            && blocked.stdout.contains("it has no manifest")
            && blocked.stderr.contains(r#""gate_status": 2"#),
        "{blocked:?}"
    );
    let state = State::of(&world.lake()).await;
    assert!(state.history.is_empty() && state.ingested.is_empty() && state.metrics.len() == 12);

    let world = world.with("gate_mode", "skip");
    assert_eq!(
        expect(world.run("2026-01-01").await, Outcome::Done, "")
            .gate
            .unwrap()
            .status,
        3
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unreadable_or_barred_run_is_passed_over_and_the_dry_run_says_why() {
    let world = World::default();
    for run in ["20260101", "20260102", "20260103"] {
        world.crawl(run, &listings(1..=2)).await;
    }
    world.write(&part("20260103", 0), r#"[{"name": "cut off"#);
    world
        .cli(&[
            "gate",
            "exclude",
            "20260102",
            "--category",
            "스킨케어/크림",
            "--reason",
            "wrong site",
        ])
        .ok();
    world
        .cli(&["gate", "exclude", "20260109", "--reason", "typo"])
        .fails(1, "Bronze has no run 20260109");
    let before = world.files();
    let shown = world
        .cli(&["run", "--batch-date", "2026-01-03", "--dry-run"])
        .ok();
    assert!(
        shown.contains("run_id=20260103/part_0000.json cannot be read")
            && shown.contains("20260102 excluded: wrong site"),
        "{shown}"
    );
    assert_eq!(world.files(), before);

    let source = async || {
        world.run("2026-01-03").await.gate.unwrap().categories[0]
            .run_id
            .clone()
    };
    assert_eq!(source().await, "20260101");
    world.cli(&["gate", "lift", "20260102"]).ok();
    assert_eq!(source().await, "20260102");
    assert_eq!(
        world.rows::<Product>(&CURRENT).await[0]
            .source_run_id
            .as_deref(),
        Some("20260102")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn seen_input_is_a_skip_changed_input_fails_and_a_resumed_crawl_is_new_input() {
    let world = World::default();
    world.publish("2026-01-01", &listings(1..=100)).await;
    let staged = || {
        world
            .files()
            .into_keys()
            .filter(|path| path.to_string_lossy().contains("_seongbun/listings"))
            .count()
    };
    let later = expect(world.run("2026-01-02").await, Outcome::Done, "");
    assert!(
        later.gate.unwrap().categories[0].seen_before
            && later.silver.unwrap().metrics["silver_ok"] == 100.0
    );
    assert_eq!(
        (staged(), world.rows::<Ingested>(&INGEST_LOG).await.len()),
        (1, 1)
    );

    world.crawl("20260101", &listings(1..=101)).await;
    assert_eq!(
        expect(world.run("2026-01-02").await, Outcome::Done, "")
            .silver
            .unwrap()
            .metrics["silver_ok"],
        101.0
    );

    world.edit_json(&part("20260101", 1), |records| {
        records[0]["ingredients"] = "정제수".into()
    });
    let before = State::of(&world.lake()).await;
    world
        .cli(&["run", "--batch-date", "2026-01-03"])
        .fails(1, "run_id=20260101/part_0001.json has other content");
    assert_eq!(State::of(&world.lake()).await, before);
    world
        .cli(&[
            "run",
            "--batch-date",
            "2026-01-03",
            "--accept-changed-input",
        ])
        .ok();
    expect(world.run("2026-01-03").await, Outcome::NothingToDo, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn odd_spellings_give_the_clean_result() {
    let times = [
        json!("2026-01-01T03:00:00"),
        json!("2026-01-01 12:00:00+09:00"),
        json!("2026-01-01t03:00:00.000z"),
        json!("2026/01/01 03:00"),
        json!("2026. 1. 1. 03:00:00"),
        json!("2026-01-01 12:00:00 +0900"),
        json!("20260101_030000"),
        json!("Thu, 01 Jan 2026 03:00:00 GMT"),
        json!(1_767_236_400),
        json!("1767236400000"),
    ];
    let clean = World::default();
    let odd = World::default();
    let mut records = listings(1..=10);
    clean.publish("2026-01-01", &records).await;
    for (record, time) in records.iter_mut().zip(times) {
        record["crawled_at"] = time;
        record["rating"] = json!(4.5);
        record["review_count"] = json!("1,234");
        record["price"] = json!(12_000);
        record["image_url"] = Value::Null;
        record["extra"] = json!({ "nested": [1] });
        record["name"] = record["name"]
            .as_str()
            .unwrap()
            .nfd()
            .collect::<String>()
            .into();
    }
    records[0]["review_count"] = json!(1234);
    odd.crawl("20260101", &records).await;
    std::fs::remove_dir_all(odd.path("bucket/oliveyoung/스킨케어")).unwrap();
    let lines: String = records
        .iter()
        .map(|record| format!("{record}\r\n\r\n"))
        .collect();
    odd.write(
        &part("20260101", 0).nfd().collect::<String>(),
        format!("\u{feff}{lines}"),
    );
    expect(odd.run("2026-01-01").await, Outcome::Done, "");
    assert_eq!(
        State::of(&odd.lake()).await.current,
        State::of(&clean.lake()).await.current
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_record_fails_alone_and_an_old_one_lacks_only_its_figures() {
    let world = World::default();
    let mut records = listings(1..=7);
    world.crawl("20260101", &records).await;
    records[0].as_object_mut().unwrap().retain(|field, _| {
        !["goods_no", "rating", "review_count", "review_stats"].contains(&field.as_str())
    });
    records[1] = json!(42);
    records[2]["brand"] = json!({ "an": "object" });
    records[3]["crawled_at"] = "01/02/2026".into();
    records[4]["ingredients"] = "가".repeat(100_000).into();
    records[5]["url"] = "a".repeat(3 << 20).into();
    let deep = format!(r#"{{"name": {}1{}}}"#, "[".repeat(500), "]".repeat(500));
    world.write(
        &part("20260101", 0),
        format!(
            "[{},{deep}]",
            records[..6]
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(",")
        ),
    );
    expect(world.run("2026-01-01").await, Outcome::Done, "");

    let state = State::of(&world.lake()).await;
    assert_eq!(
        state
            .current
            .iter()
            .map(|row| (row.goods_no.clone(), row.rating, row.review_count))
            .collect::<Vec<_>>(),
        [(None, None, None)]
    );
    let reasons = state
        .errors
        .iter()
        .map(|row| row.residual_text.clone().unwrap())
        .collect::<Vec<_>>()
        .join("\n");
    for cause in [
        "record 2: it is not a JSON object",
        "record 3: brand",
        "with the year first: 01/02/2026",
        "300000 bytes",
        "over 2 MiB",
        "record 7: recursion limit",
    ] {
        assert!(reasons.contains(cause), "{cause} is not in {reasons}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_replaces_its_own_shop_and_no_other() {
    let world = World::default();
    world.crawl("20260101", &listings(1..=2)).await;
    let first = world.write(
        "첫째 가게.csv",
        "상품 목록\n\n브랜드;상품명;전성분\n나래;토너;정제수, 판테놀\n나래;세럼;정제수\n",
    );
    let rows = [
        ["Maker", "Item", "INCI"],
        ["Dale", "Balm", "Squalane, Tocopherol"],
    ]
    .map(|row| row.map(String::from).to_vec());
    let second = world.write("second.xlsx", seongbun_sheet::to_xlsx(&rows).unwrap());
    world.cli(&["import", &first]).ok();
    world
        .cli(&["import", &second])
        .fails(1, "--map name=HEADER");
    world.cli(&["import", &second, "--map", "name=item"]).ok();
    assert!(
        world
            .cli(&["import", &first])
            .ok()
            .contains("nothing was written")
    );
    let names = || {
        world.sql("SELECT list(product_name ORDER BY product_name) AS names FROM oliveyoung_silver_current")[0]["names"]
            .clone()
    };
    expect(world.run("2026-01-01").await, Outcome::Done, "");
    assert_eq!(
        names(),
        json!(["Balm", "세럼", "크림 1번", "크림 2번", "토너"])
    );

    let again = world.write(
        "new.json",
        r#"[{"brand": "나래", "name": "토너", "ingredients": ["정제수"]}]"#,
    );
    world.cli(&["import", &again, "--shop", "첫째 가게"]).ok();
    expect(world.run("2026-01-02").await, Outcome::Done, "");
    assert_eq!(names(), json!(["Balm", "크림 1번", "크림 2번", "토너"]));
}
