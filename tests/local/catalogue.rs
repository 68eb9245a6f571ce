//! The questions, through the command.

use seongbun_tests::shop::{self, PLAIN, titled};
use seongbun_tests::*;

async fn stocked() -> World {
    let world = World::default();
    world.publish("2026-01-01", &shop::listings()).await;
    world
}

/// The goods numbers of what surely matches, and of what may.
fn find(world: &World, arguments: &[&str]) -> [String; 2] {
    let found = world
        .cli(&[&["--json", "find", "--doubtful"], arguments].concat())
        .json();
    ["products", "doubtful"].map(|group| {
        let items = found[group].as_array().unwrap().iter();
        let mut numbers: Vec<&str> = items
            .map(|item| item["goods_no"].as_str().unwrap())
            .collect();
        numbers.sort();
        numbers.join(" ")
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_product_is_free_of_something_only_when_every_listing_is() {
    let world = stocked().await;
    for spelling in ["리날룰", "LINALOOL", "리나룰", "78-70-6", "kr-allergens"] {
        assert_eq!(
            find(&world, &["--without", spelling]),
            ["G1 G8", "G6 G7 G9"],
            "{spelling}"
        );
    }
    assert_eq!(
        find(&world, &["--with", "Linalool"]),
        ["G10 G3 G5", "G6 G7 G9"]
    );
    assert_eq!(
        find(
            &world,
            &["--with", "시카", "--without", "향료, 1,2-헥산다이올"]
        )[0],
        "G8"
    );
    assert_eq!(
        find(&world, &["--without", "Panax Ginseng Root Extract", "홍삼"]),
        ["", ""]
    );
    world
        .cli(&["find", "--without", "parabns"])
        .fails(1, "did you mean parabens");
    world
        .cli(&["find", "--without", ""])
        .fails(1, "is no known ingredient");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_avoid_list_is_a_file_or_an_imported_list() {
    let world = stocked().await;
    let plain = world.write(
        "plain.txt",
        "\u{feff}# mine\r\nfragrance\r\n\r\n1,2-헥산다이올\r마데카소사이드\r\n",
    );
    let sheet = world.write(
        "sheet.csv",
        "나의 목록\n메모;성분\n가려움;fragrance\n;Madecassoside\n",
    );
    let list = world.write("mine.csv", "list,name\nmine,리날룰\nmine,마데카소사이드\n");
    world.cli(&["reference", "import", &list]).ok();
    for avoid in [plain.as_str(), sheet.as_str(), "mine"] {
        assert_eq!(find(&world, &["--avoid", avoid])[0], "G1", "{avoid}");
    }
    world
        .cli(&["find", "--avoid", &world.write("empty.txt", "# none\n")])
        .fails(1, "empty.txt");
}

#[tokio::test(flavor = "multi_thread")]
async fn words_prices_and_dates_narrow_a_search_and_files_have_it_all() {
    let world = stocked().await;
    world.publish("2026-01-04", &shop::later_listings()).await;
    assert_eq!(find(&world, &["--max-price", "1만원", "크림"])[0], "G10 G9");
    assert_eq!(
        find(
            &world,
            &[
                "--max-price",
                "10,000",
                "크림",
                "--batch-date",
                "2026-01-01"
            ]
        )[0],
        "G1 G9"
    );
    assert_eq!(find(&world, &["g4"])[0], "G3");
    world
        .cli(&["find", "--batch-date", "2026-01-02"])
        .fails(1, "no batch has the date");
    world
        .cli(&["find", "--category", "크링"])
        .fails(1, "only these: 크림");
    world
        .cli(&["find", "--brand", "가림"])
        .fails(1, "did you mean 가람");

    let cheapest = world
        .cli(&["--json", "find", "--sort", "unit-price", "--limit", "1"])
        .json();
    assert_eq!(
        json!([cheapest["total"], cheapest["products"][0]["unit_price"]]),
        json!([8, 198.0])
    );
    let csv = world.cli(&["find", "--csv"]).ok();
    assert!(
        csv.starts_with("\u{feff}matches,") && csv.lines().count() == 9,
        "{csv}"
    );
    world.cli(&["find", "--out", "all.xlsx"]).ok();
    let workbook = std::fs::read(world.path("all.xlsx")).unwrap();
    let tables = seongbun_sheet::read("all.xlsx", &workbook, "", |row| {
        row.find(&["unit_price"]).is_some()
    });
    assert_eq!(tables.unwrap()[0].rows.len(), 8);
}

#[tokio::test(flavor = "multi_thread")]
async fn rare_and_early_ingredients_make_formulas_similar() {
    let world = World::default();
    let mut records = listings(10..20);
    records.push(titled(
        1,
        "기준",
        "엑토인, 정제수, 글리세린, 판테놀, 베타인",
        "",
    ));
    records.push(titled(2, "이른 것", "엑토인, 정제수, 글리세린, 판테놀", ""));
    records.push(titled(3, "늦은 것", "정제수, 글리세린, 판테놀, 베타인", ""));
    world.publish("2026-01-01", &records).await;
    let similar = world
        .cli(&["--json", "similar", "G1", "--limit", "3"])
        .json();
    let nearest = similar["products"].as_array().unwrap();
    let lacking = Value::from_iter(nearest.iter().map(|neighbour| neighbour["lacks"].clone()));
    assert_eq!(
        lacking,
        json!([["베타인"], ["엑토인"], ["엑토인", "베타인"]])
    );

    let pasted = world
        .cli(&["--json", "similar", "Ectoin, Water, Glycerin, Panthenol"])
        .json();
    assert_eq!(
        json!([
            pasted["products"][0]["product"]["goods_no"],
            pasted["products"][0]["similarity"]
        ]),
        json!(["G2", 1.0])
    );
    world
        .cli(&["similar", "것"])
        .fails(1, "fits several products");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comparison_tells_absent_from_not_known() {
    let world = stocked().await;
    let presence_of_linalool = |other: &str| {
        let comparison = world.cli(&["--json", "compare", "향기 크림", other]).json();
        comparison["ingredients"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["b"]["presence"]
            .clone()
    };
    assert_eq!(
        ["G1", "G3", "G4", "G7"].map(presence_of_linalool),
        ["no", "maybe", "yes", "maybe"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn shares_are_compared_only_in_categories_that_both_dates_have() {
    let world = World::default();
    world
        .publish(
            "2026-01-01",
            &[
                titled(1, "하나", PLAIN, ""),
                titled(2, "둘", "정제수, 베타인", ""),
            ],
        )
        .await;
    let mut toner = titled(3, "셋", "정제수, 엑토인", "");
    toner["sub_category"] = "스킨/토너".into();
    let later = [
        titled(1, "하나", PLAIN, ""),
        titled(2, "둘", "판테놀(5,000ppm), 정제수", ""),
        toner,
    ];
    world.publish("2026-01-04", &later).await;

    let rising = world.cli(&["--json", "rising"]).json();
    assert_eq!(rising["categories_left_out"], json!(["토너"]));
    let moves = |direction: &str| {
        Value::from_iter(
            rising[direction]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| json!([row["name"], row["change"]])),
        )
    };
    assert_eq!(
        [moves("rising"), moves("falling")],
        [json!([["판테놀", 0.5]]), json!([["베타인", -0.5]])]
    );

    let report = world.cli(&["--json", "ingredient", "panthenol"]).json();
    assert_eq!(
        json!([report["total"], report["usual_position"]]),
        json!([2, 2.0])
    );
    assert_eq!(
        report["amounts"],
        json!([{ "unit": "%", "products": 2, "least": 0.5, "median": 1.25, "most": 2.0 }])
    );
    let shares = report["shares"].as_array().unwrap().iter();
    let shares = Value::from_iter(
        shares.map(|row| json!([row["batch_date"], row["category"], row["share"]])),
    );
    assert_eq!(
        shares,
        json!([
            ["2026-01-01", "크림", 0.5],
            ["2026-01-04", "크림", 1.0],
            ["2026-01-04", "토너", 0.0]
        ])
    );
    for question in [
        &["rising"][..],
        &["ingredient", "판테놀"],
        &["changes"],
        &["compare", "G1", "G2"],
    ] {
        assert!(world.cli(question).ok().contains("판테놀"), "{question:?}");
        assert!(
            world
                .cli(&[question, &["--csv"]].concat())
                .ok()
                .lines()
                .count()
                > 1,
            "{question:?}"
        );
    }
}
