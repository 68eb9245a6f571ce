use seongbun_tables::*;
use seongbun_tests::state::State;
use seongbun_tests::world::{expect, run_on, two_crawls};
use seongbun_tests::*;

async fn two_batches() -> World {
    let world = World::default();
    let [first, second] = two_crawls();
    world.publish("2026-01-01", &first).await;
    world.publish("2026-01-04", &second).await;
    world
}

#[tokio::test(flavor = "multi_thread")]
async fn gold_says_what_changed_and_what_is_used_and_a_repeat_writes_nothing() {
    let world = two_batches().await;
    let log = "SELECT goods_no, change_type, changed_fields, ingredients_added, ingredients_removed, ingredients_cause, \
               len(product_ingredients) AS size FROM gold_product_change_log WHERE batch_date = '2026-01-04' ORDER BY 1";
    let none = Value::Null;
    assert_eq!(
        world.sql(log),
        json!([
            { "goods_no": "G3", "change_type": "CHANGED", "changed_fields": ["product_ingredients"], "ingredients_added": ["리날룰"],
              "ingredients_removed": ["판테놀"], "ingredients_cause": "label", "size": 3 },
            { "goods_no": "G4", "change_type": "REMOVED", "changed_fields": none, "ingredients_added": none,
              "ingredients_removed": none, "ingredients_cause": none, "size": 3 },
            { "goods_no": "G5", "change_type": "NEW", "changed_fields": none, "ingredients_added": none,
              "ingredients_removed": none, "ingredients_cause": none, "size": 2 },
        ])
    );
    let top = "SELECT list(ingredient_name || usage_count ORDER BY rank) AS top FROM gold_ingredient_frequency \
               WHERE category_id = 'TOTAL' AND batch_date = '2026-01-04'";
    assert_eq!(
        world.sql(top)[0]["top"],
        json!(["정제수4", "글리세린3", "판테놀2", "리날룰1", "스쿠알란1"])
    );
    assert_eq!(
        world.sql("SELECT inci_name FROM gold_product_ingredients WHERE usage_count = 4"),
        json!([{ "inci_name": "AQUA" }])
    );
    assert_eq!(
        world.sql("SELECT allergens FROM oliveyoung_silver_current WHERE goods_no = 'G3'"),
        json!([{ "allergens": ["리날룰"] }])
    );
    let state = State::of(&world.lake()).await;
    state.logs_replay_to_silver();
    let metric = |name| {
        state
            .metrics
            .iter()
            .find(|row| row.batch_date == "2026-01-04" && row.metric_name.as_deref() == Some(name))
            .unwrap()
            .metric_value
    };
    assert_eq!(
        [
            "bronze_loaded",
            "silver_ok",
            "silver_error",
            "error_rate",
            "match_rate"
        ]
        .map(metric),
        [5.0, 4.0, 2.0, 0.3333, 1.0].map(Some)
    );

    let before = world.files();
    assert!(
        world
            .cli(&["run", "--batch-date", "2026-01-04"])
            .ok()
            .contains("nothing was written")
    );
    assert_eq!(world.files(), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reworded_label_that_only_a_new_dictionary_reads_otherwise_is_no_reformulation() {
    let world = World::default();
    world
        .publish(
            "2026-01-01",
            &[
                listing(1, "정제수, 모르는말"),
                listing(2, "정제수, 모르는말"),
            ],
        )
        .await;
    world.write(
        "words/custom_ingredient_dict.json",
        r#"[{"raw": "모르는말", "standard": "판테놀", "action": "add"}]"#,
    );
    world.cli(&["reference", "sync", "words"]).ok();
    world
        .publish(
            "2026-01-04",
            &[
                listing(1, "전성분: 정제수,모르는말"),
                listing(2, "정제수, 모르는말, 향료"),
            ],
        )
        .await;
    let log = "SELECT list(ingredients_cause ORDER BY goods_no) AS causes FROM gold_product_change_log WHERE batch_date = '2026-01-04'";
    assert_eq!(
        world.sql(log),
        json!([{ "causes": ["reference", "label"] }])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_dictionary_replaces_the_date_against_the_same_base_and_is_named_as_the_cause() {
    let world = World::default();
    let records = [listing(1, "정제수, 모르는말"), listing(2, "정제수")];
    world.publish("2026-01-01", &records[..1]).await;
    world.publish("2026-01-04", &records).await;
    world.write(
        "words/custom_ingredient_dict.json",
        r#"[{"raw": "모르는말", "standard": "판테놀", "action": "add"}]"#,
    );
    let world = world.with("dictionaries", "words");
    assert!(
        world
            .cli(&["run", "--batch-date", "2026-01-04"])
            .ok()
            .contains("in place of this date's earlier rows")
    );

    let log = "SELECT goods_no, change_type, ingredients_cause FROM gold_product_change_log WHERE batch_date = '2026-01-04' ORDER BY 1";
    let expected = json!([
        { "goods_no": "G1", "change_type": "CHANGED", "ingredients_cause": "reference" },
        { "goods_no": "G2", "change_type": "NEW", "ingredients_cause": null },
    ]);
    assert_eq!(world.sql(log), expected);
    State::of(&world.lake()).await.no_date_is_doubled();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_product_that_returns_is_new_again_and_an_unfinished_gold_is_built_first() {
    let world = World::default();
    world.publish("2026-01-01", &listings(1..=3)).await;
    world.crawl("20260102", &listings(1..=2)).await;
    expect(
        run_on(
            &world.host(),
            RunBatchRequest {
                stages: vec![Stage::Silver.into()],
                ..batch("2026-01-02")
            },
        )
        .await,
        Outcome::Done,
        "",
    );
    world.publish("2026-01-03", &listings(1..=3)).await;
    let log = world
        .sql("SELECT list(change_type ORDER BY batch_date) AS log FROM gold_product_change_log WHERE goods_no = 'G3'");
    assert_eq!(log[0]["log"], json!(["NEW", "REMOVED", "NEW"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_older_date_is_refused_with_the_way_to_go() {
    let world = two_batches().await;
    expect(
        world.run("2026-01-01").await,
        Outcome::Failed,
        "rollback --to 2026-01-01",
    );
    expect(
        world.run("2026-01-02").await,
        Outcome::Failed,
        "seongbun backfill",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_error_type_has_its_row_and_bundles_can_be_turned_off() {
    let named = |number, name: &str, label| {
        let mut record = listing(number, label);
        record["name"] = name.into();
        record
    };
    let cream = "정제수, 글리세린, 판테놀, 스쿠알란, 카보머, 잔탄검";
    let toner = "정제수, 글리세린, 판테놀, 알란토인, 카보머, 잔탄검, 베타인";
    let records = [
        listing(1, "정제수, 모르는말"),
        named(2, "[기획] 크림 1번 1+1", "정제수, 글리세린"),
        listing(3, "상세페이지 참조"),
        named(4, "크림 3종 택1", cream),
        named(5, "테스트", cream),
        listing(6, &format!("[가] {cream}\n[나] {toner}")),
        listing(7, &format!("{cream}\n\n{toner}")),
        listing(8, &format!("[증정] {toner}\n[본품] {cream}")),
    ];
    let world = World::default().with(
        "dictionaries",
        concat!(env!("CARGO_MANIFEST_DIR"), "/../data/dictionaries").replace("/tests/..", ""),
    );
    let metrics = world
        .publish("2026-01-01", &records)
        .await
        .silver
        .unwrap()
        .metrics;
    assert_eq!(
        [
            metrics["silver_ok"],
            metrics["bundles_recovered"],
            metrics["duplicates_differing"]
        ],
        [2.0, 1.0, 1.0]
    );
    let errors = world
        .sql("SELECT list(split_part(error_type, '_', 1) ORDER BY goods_no) AS types FROM oliveyoung_silver_error");
    assert_eq!(
        errors[0]["types"],
        json!([
            "UNMAPPED",
            "DUPLICATE",
            "INCOMPLETE",
            "OPTION",
            "INVALID",
            "HETEROGENEOUS",
            "HIDDEN"
        ])
    );
    assert!(
        world
            .cli(&["explain", "G2"])
            .ok()
            .contains("goods_no G1). Its ingredients differ: it adds 글리세린")
    );

    let world = world.with("recover_bundles", false);
    assert_eq!(
        world.run("2026-01-01").await.silver.unwrap().metrics["err_HETEROGENEOUS_BUNDLE_REJECTED"],
        2.0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_audit_refuses_an_empty_or_halved_silver_and_commits_nothing() {
    let world = World::default();
    world.publish("2026-01-01", &listings(1..=5)).await;
    let before = world.rows::<Product>(&HISTORY).await;
    world.crawl("20260102", &[listing(1, "")]).await;
    expect(
        world.run("2026-01-02").await,
        Outcome::Failed,
        "Silver would be empty",
    );
    world.crawl("20260103", &listings(1..=2)).await;
    world.cli(&["run", "--batch-date", "2026-01-03"]).fails(
        1,
        "Silver from 5 to 2 products. If that is right, pass --allow-shrink",
    );
    assert_eq!(
        (
            world.rows::<Product>(&HISTORY).await,
            world.rows::<Ingested>(&INGEST_LOG).await.len()
        ),
        (before, 1)
    );
    world
        .cli(&["run", "--batch-date", "2026-01-03", "--allow-shrink"])
        .ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_csv_files_have_a_mark_joined_ingredients_and_no_formula() {
    let world = World::default();
    let mut records = [listing(1, "정제수, 글리세린"), listing(2, "")];
    for record in records.iter_mut() {
        record["name"] = "=1+1 크림".into();
    }
    records[0]["brand"] = "@cmd".into();
    world.publish("2026-01-01", &records).await;
    let files: Vec<_> = world
        .files()
        .into_keys()
        .filter(|path| path.starts_with(world.path("bucket/data_csv")))
        .collect();
    let [current, error] = [0, 1].map(|place| std::fs::read_to_string(&files[place]).unwrap());
    assert!(
        files[0]
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .starts_with("oliveyoung_silver_current_oliveyoung_silver_2")
    );
    assert!(
        current.starts_with("\u{feff}category,")
            && current.contains(",정제수|글리세린,")
            && current.contains(",'@cmd,"),
        "{current}"
    );
    for text in [current, error] {
        let cells: Vec<_> = csv::Reader::from_reader(text.as_bytes())
            .records()
            .next()
            .unwrap()
            .unwrap()
            .iter()
            .map(String::from)
            .collect();
        assert!(
            cells.contains(&"'=1+1 크림".to_owned())
                && !cells.iter().any(|cell| cell.starts_with(['=', '@'])),
            "{cells:?}"
        );
    }
}
