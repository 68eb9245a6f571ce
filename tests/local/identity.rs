//! Offers, formulas and variants, and a product's identity across shops and renames.

use seongbun_tests::shop::{self, PLAIN, SCENTED, titled};
use seongbun_tests::state::State;
use seongbun_tests::*;

const OTHER: &str = "정제수, 에탄올, 살리실릭애씨드, 티트리잎오일, 잔탄검";

/// A query's rows, each as a list.
fn rows(world: &World, query: &str) -> Value {
    let objects = world.sql(query);
    let values = |row: &Value| Value::from_iter(row.as_object().unwrap().values().cloned());
    objects.as_array().unwrap().iter().map(values).collect()
}

fn log_of(world: &World, date: &str) -> Value {
    let columns =
        "change_type, product_name, coalesce(renamed_from, renamed_to) IS NOT NULL AS is_linked";
    rows(
        world,
        &format!(
            "SELECT {columns} FROM gold_product_change_log WHERE batch_date = '{date}' ORDER BY ALL"
        ),
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn every_listing_has_its_offer_and_its_formulas() {
    let world = World::default();
    world.publish("2026-01-01", &shop::listings()).await;
    assert_eq!(
        rows(
            &world,
            "SELECT goods_no, price, currency, size, quantity, unit_price FROM silver_offers WHERE goods_no IN ('G2', 'G5', 'G6', 'G7', 'G9') ORDER BY ALL"
        ),
        json!([
            ["G2", 16000.0, "KRW", 50.0, 2.0, 160.0],
            ["G5", 5000.0, "KRW", 30.0, 1.0, null],
            ["G6", 40000.0, "KRW", 50.0, 1.0, 800.0],
            ["G7", null, null, 50.0, 1.0, null],
            ["G9", 9000.0, "KRW", 50.0, null, null]
        ])
    );
    assert_eq!(
        rows(
            &world,
            "SELECT goods_no, role, allergens, complete FROM silver_formulas WHERE goods_no BETWEEN 'G4' AND 'G9' ORDER BY goods_no, formula_number"
        ),
        json!([
            ["G4", "main", ["리날룰"], true],
            ["G5", "step", ["리날룰"], true],
            ["G5", "step", [], true],
            ["G6", "main", [], true],
            ["G6", "gift", ["리날룰"], true],
            ["G7", "main", [], false],
            ["G8", "main", [], true],
            ["G9", "option", [], true]
        ])
    );
    assert_eq!(
        rows(
            &world,
            "SELECT goods_no, has_variants, variant_allergens, lowest_price, label_complete, unknown_pieces FROM oliveyoung_silver_current WHERE goods_no IN ('G1', 'G3', 'G7') ORDER BY ALL"
        ),
        json!([
            ["G1", false, [], 10000.0, true, []],
            ["G3", true, ["리날룰"], 28000.0, true, []],
            ["G7", false, [], null, false, ["모르는말"]]
        ])
    );
    assert_eq!(
        rows(
            &world,
            "SELECT shop, inci_ingredients[5] AS last, families FROM oliveyoung_silver_current WHERE goods_no = 'G8'"
        ),
        json!([["oliveyoung", "PANTHENOL", ["cica"]]])
    );
    State::of(&world.lake()).await.listings_match_history();
}

#[tokio::test(flavor = "multi_thread")]
async fn one_product_in_two_shops_has_two_offers() {
    let world = World::default();
    let mut known_brand = titled(2, "아누아 맑은 토너 250ml", OTHER, "25,000");
    known_brand["brand"] = "아누아".into();
    world
        .publish(
            "2026-01-01",
            &[
                titled(1, "가람 순한 크림 50ml", PLAIN, "10,000"),
                known_brand,
            ],
        )
        .await;
    let sheet = format!(
        "브랜드,상품명,전성분,판매가,용량(ml)\nGaram,순한크림 1+1,\"{PLAIN}\",\"12,900원\",50\n\
         Anua,맑은 토너,\"{OTHER}\",$24.00,250\nGaram,새 크림,정제수,문의,대용량\n"
    );
    let imported = world.cli(&["import", &world.write("other.csv", sheet)]);
    imported.fails(
        0,
        "these prices are unclear, and count as not known: line 4",
    );
    world.cli(&["run", "--batch-date", "2026-01-02"]).ok();
    let suggested = world.cli(&["--json", "reference", "suggest"]).json();
    let entry = suggested["brand_aliases"][0]["entry"].as_str().unwrap();

    world.write("words/brand_aliases.json", format!("[{entry}]"));
    world.cli(&["reference", "sync", "words"]).ok();
    world.cli(&["run", "--batch-date", "2026-01-02"]).ok();
    assert_eq!(
        rows(
            &world,
            "SELECT p.goods_no, o.shop, price, currency, unit_price FROM silver_offers AS o JOIN oliveyoung_silver_current AS p USING (product_id, batch_date) WHERE price > 0 ORDER BY ALL"
        ),
        json!([
            ["G1", "oliveyoung", 10000.0, "KRW", 200.0],
            ["G1", "other", 12900.0, "KRW", 129.0],
            ["G2", "oliveyoung", 25000.0, "KRW", 100.0],
            ["G2", "other", 24.0, "USD", 0.096]
        ])
    );
    assert_eq!(
        log_of(&world, "2026-01-02"),
        json!([["NEW", "새 크림", false]])
    );
    assert_eq!(
        world.cli(&["--json", "find", "--brand", "garam"]).json()["total"],
        2
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rename_is_linked_and_a_reused_number_is_not() {
    let world = World::default();
    let stays = titled(3, "그냥 크림", "정제수, 요소", "");
    world
        .publish(
            "2026-01-01",
            &[
                titled(1, "순한 크림", PLAIN, ""),
                titled(2, "장벽 크림", PLAIN, ""),
                stays.clone(),
            ],
        )
        .await;
    let later = [
        titled(1, "더 순한 크림 EX", SCENTED, ""),
        titled(2, "티트리 스팟", OTHER, ""),
        stays.clone(),
    ];
    let summary = world.publish("2026-01-04", &later).await;
    assert_eq!(
        log_of(&world, "2026-01-04"),
        json!([
            ["NEW", "더 순한 크림 EX", true],
            ["NEW", "티트리 스팟", false],
            ["REMOVED", "순한 크림", true],
            ["REMOVED", "장벽 크림", false]
        ])
    );
    for metric in [
        "products_renamed",
        "products_reformulated",
        "products_gained_allergens",
    ] {
        assert_eq!(summary.gold[metric], 1.0, "{metric}");
    }
    let change = &world.cli(&["--json", "changes"]).json()["products"][0];
    assert_eq!(
        json!([change["former_name"], change["allergens_added"]]),
        json!(["순한 크림", ["리날룰"]])
    );

    // It is away for a batch, and comes back under another number while its first name is taken
    // anew.
    world.publish("2026-01-07", &later[1..]).await;
    assert!(
        world
            .cli(&["explain", "G1"])
            .ok()
            .contains("last seen in the batch 2026-01-04")
    );
    let back = [
        titled(8, "더 순한 크림 EX", SCENTED, ""),
        titled(9, "순한 크림", OTHER, ""),
        stays,
    ];
    world.publish("2026-01-10", &back).await;
    assert_eq!(
        rows(
            &world,
            "SELECT list(goods_no ORDER BY batch_date) AS numbers FROM oliveyoung_silver_history WHERE product_name LIKE '%순한%' GROUP BY lineage_id ORDER BY ALL"
        ),
        json!([[["G1", "G1", "G8"]], [["G9"]]])
    );
    assert!(
        world
            .cli(&["explain", "g1"])
            .ok()
            .contains("with the goods number G8")
    );
    State::of(&world.lake()).await.logs_replay_to_silver();

    world.cli(&["rollback", "--to", "2026-01-01"]).ok();
    let state = State::of(&world.lake()).await;
    assert_eq!(
        (
            state.offers.len(),
            state.formulas.len(),
            state.lineage.len()
        ),
        (3, 3, 0)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_rule_renames_a_product_that_has_no_number() {
    let world = World::default();
    let mut product = titled(1, "순한 크림", PLAIN, "");
    product["goods_no"] = "".into();
    world
        .publish("2026-01-01", std::slice::from_ref(&product))
        .await;
    world.write(
        "words/product_name_norm_map.json",
        r#"[{"raw": "순한 크림", "fix": "Mild"}]"#,
    );
    world
        .cli(&["reference", "sync", "--accept-id-changes", "words"])
        .ok();
    world.publish("2026-01-04", &[product]).await;
    assert_eq!(
        log_of(&world, "2026-01-04"),
        json!([["NEW", "Mild", true], ["REMOVED", "순한 크림", true]])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_allergen_that_comes_with_another_listing_is_reported() {
    let world = World::default();
    let listings = shop::listings();
    world.publish("2026-01-01", &listings[2..3]).await;
    let summary = world.publish("2026-01-04", &listings[2..4]).await;
    assert_eq!(summary.gold["products_gained_allergens"], 1.0);
    assert_eq!(
        world.cli(&["--json", "changes"]).json()["products"][0]["cause"],
        "variant"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_products_history_follows_it_into_another_category_and_reads_few_other_files() {
    const DATES: [&str; 4] = ["2026-01-01", "2026-01-04", "2026-01-07", "2026-01-10"];
    let world = World::default();
    let crawl = |title: &str| {
        let mut records = vec![
            titled(1, title, PLAIN, ""),
            titled(2, "맑은 토너", SCENTED, ""),
        ];
        records[1]["sub_category"] = "스킨/토너".into();
        records
    };
    let mut moved = crawl("순한 수분");
    moved[0]["sub_category"] = "스킨/토너".into();
    for (date, records) in DATES.iter().zip([
        moved,
        crawl("순한 수분"),
        crawl("순한 수분 EX"),
        crawl("순한 수분 EX"),
    ]) {
        world.crawl(&date.replace('-', ""), &records).await;
        world
            .cli(&["run", "--batch-date", date, "--skip-gate", "--allow-shrink"])
            .ok();
    }
    let own = world.sql("SELECT product_id, category FROM oliveyoung_silver_history WHERE goods_no = 'G1' ORDER BY batch_date DESC");
    assert_ne!(own[0]["category"], own[3]["category"]);

    // The toner's files of the two middle dates cannot have the product.
    let history = world
        .lake()
        .require(&seongbun_tables::HISTORY)
        .await
        .unwrap()
        .scan();
    let mut removed = 0;
    for part in history.parts().await.unwrap() {
        let date = history
            .only_day_in(&part, "batch_date")
            .unwrap()
            .to_string();
        let category = history.only_text_in(&part, "category").unwrap();
        if DATES[1..3].contains(&date.as_str()) && own[0]["category"] != category {
            std::fs::remove_file(part.file.file_path().trim_start_matches("file://")).unwrap();
            removed += 1;
        }
    }
    assert_eq!(removed, 2);
    let request = seongbun_proto::dq_api::v1::GetProductHistoryRequest {
        product_id: own[0]["product_id"].as_str().unwrap().into(),
        ..Default::default()
    };
    let host = world.host();
    let found = host
        .quality()
        .unwrap()
        .get_product_history(request)
        .await
        .unwrap()
        .into_inner();
    assert!(
        found
            .items
            .iter()
            .map(|row| row.batch_date.as_str())
            .eq(DATES.into_iter().rev())
    );
}
