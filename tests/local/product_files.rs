//! Shops' files, from `import` to Silver.

use rand::SeedableRng;
use rand::rngs::StdRng;
use seongbun_cli::host::Host;
use seongbun_proto::common::v1::File;
use seongbun_proto::ingest_gate::v1::{ImportProductsRequest, ImportProductsResponse};
use seongbun_tests::layouts::{self, Sheet};
use seongbun_tests::world::expect;
use seongbun_tests::*;

async fn import(host: &Host, file: layouts::File) -> Result<ImportProductsResponse, String> {
    let request = ImportProductsRequest {
        file: Some(File {
            name: file.name.into(),
            content: file.content,
            ..File::default()
        }),
        ..ImportProductsRequest::default()
    };
    let reply = host.gate().unwrap().import_products(request).await;
    reply
        .map(tonic::Response::into_inner)
        .map_err(|status| status.message().to_owned())
}

fn sheet(name: &str, rows: &[&str]) -> Sheet {
    Sheet {
        name: name.into(),
        rows: rows
            .iter()
            .map(|row| row.split('|').map(String::from).collect())
            .collect(),
        merged: Vec::new(),
    }
}

/// An import is unchanged when it would write the very same Bronze, and so give the same Silver.
#[tokio::test(flavor = "multi_thread")]
async fn mixed_layouts_give_what_the_clean_file_gives_or_name_the_place() {
    let world = World::default();
    let host = world.host();
    for seed in 0..10 {
        let mut random = StdRng::seed_from_u64(seed);
        let products = layouts::products(&mut random);
        assert!(
            !import(&host, layouts::clean(&products))
                .await
                .unwrap()
                .unchanged
        );
        for _ in 0..15 {
            let file = layouts::mixed(&products, &mut random);
            let text = String::from_utf8(file.content.clone()).unwrap_or_default();
            let imported = import(&host, file).await;
            assert!(
                imported.as_ref().is_ok_and(|imported| imported.unchanged),
                "seed {seed}: {imported:?}\n{text}"
            );
        }
        let (file, line) = layouts::with_a_stray_quote(&products, &mut random);
        let refusal = import(&host, file).await.unwrap_err();
        assert!(
            refusal.contains(&format!("line {line}: a ")),
            "seed {seed}: {refusal}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_says_what_it_took_and_its_products_get_shops_and_categories() {
    let world = World::default();
    let mut two_levels = sheet(
        "쿠팡",
        &[
            "상품명|전성분||판매가",
            "|영문|국문|",
            "크림 스킨|Aqua|정제수, 리날룰|9,000",
        ],
    );
    two_levels.merged = vec![(0, 1, 0), (0, 1, 3)];
    let sheets = [
        sheet("안내", &["2026년 12월 기준"]),
        sheet(
            "네이버",
            &[
                "상품명|전성분|판매가|재고",
                "크림 스킨|정제수, 리날룰|12,000|3",
                "Gentle Cleansing Oil|Squalane||1",
                "선물 상자|정제수||1",
            ],
        ),
        two_levels,
    ];
    let file = world.write("shop.xlsx", layouts::workbook(&sheets).content);
    world.cli(&["import", &file]).fails(1, "--brand NAME");
    let import =
        |flags: &[&str]| world.cli(&[&["import", &file, "--brand", "가람"], flags].concat());
    import(&[]).fails(
        1,
        "row 3 of the sheet 쿠팡: 크림 스킨 has another price in the sheet 네이버",
    );
    import(&["--sheet", "옥션"]).fails(1, "안내, 네이버, 쿠팡");

    let before = world.files();
    let shown = import(&["--sheet", "네이버", "--dry-run"]).ok();
    for part in [
        "3 products in 3 rows",
        "재고",
        "the sheet 쿠팡: it is not chosen",
        "Squalane",
        "Dry run",
    ] {
        assert!(shown.contains(part), "{part}: {shown}");
    }
    assert_eq!(world.files(), before);

    assert!(
        import(&["--shop-per-sheet"])
            .ok()
            .contains("the sheet 안내: it has no header")
    );
    expect(world.run("2026-01-01").await, Outcome::Done, "");
    let found = world.sql(
        "SELECT (SELECT list(category ORDER BY product_name) FROM oliveyoung_silver_current) AS categories, \
         (SELECT list([shop, price::INT::TEXT] ORDER BY price) FROM silver_offers WHERE price > 0) AS offers",
    );
    let offers = [["쿠팡", "9000"], ["네이버", "12000"]];
    assert_eq!(
        found,
        json!([{ "categories": ["클렌징오일", "기타", "토너"], "offers": offers }])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sheet_of_labels_under_an_unknown_header_is_never_dropped() {
    let sheets = [
        sheet("하나", &["브랜드|상품명|전성분", "가|크림|정제수, 향료"]),
        sheet("둘", &["회사|품목|원료", "나|토너|정제수, 리날룰"]),
    ];
    let refusal = import(&World::default().host(), layouts::workbook(&sheets))
        .await
        .unwrap_err();
    assert!(
        refusal.contains("row 2 of the sheet 둘") && refusal.contains("--sheet"),
        "{refusal}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crawl_may_have_nan_and_lists_of_objects() {
    let world = World::default();
    let mut records = listings(1..=2);
    records[0]["ingredients"] = json!([{ "name": "정제수" }, { "name": "리날룰" }]);
    records[1]["name"] = json!("NaN 크림");
    world.crawl("20260101", &records).await;
    let part = world.path("bucket/oliveyoung/스킨케어/크림/run_id=20260101/part_0000.json");
    let json = std::fs::read_to_string(&part).unwrap();
    std::fs::write(&part, json.replace("\"4.5\"", "NaN")).unwrap();
    expect(world.run("2026-01-01").await, Outcome::Done, "");
    assert_eq!(
        world.sql("SELECT product_name, rating, allergens FROM oliveyoung_silver_current ORDER BY goods_no"),
        json!([
            { "product_name": "크림 1번", "rating": null, "allergens": ["리날룰"] },
            { "product_name": "NaN 크림", "rating": null, "allergens": [] },
        ])
    );
}
