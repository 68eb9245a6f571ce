//! Importing lists, and the dictionary keepers' loop.

use seongbun_tests::*;

const DICTIONARIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/dictionaries");

#[test]
fn published_lists_are_joined_by_name_and_each_kind_leaves_the_others_alone() {
    let world = World::default();
    let rows = [
        ["표준화명칭목록", "", "", "", ""],
        ["성분코드", "표준 성분명", "표준 영문명", "구명칭", "구영문명"],
        ["1", "정제수", "Water", "", ""],
        ["2.0", "실리카", "Silica", "무수규산|이산화규소", ""],
        ["3", "새이름추출물", "Novum Extract", "", ""],
        ["4", "", "", "", ""],
    ];
    let kcia =
        world.write("kcia.xlsx", seongbun_sheet::to_xlsx(&rows.map(|row| row.map(String::from).to_vec())).unwrap());
    let cosing = world.write("cosing.csv", "INCI name;CAS No;Function\nAQUA;7732-18-5;SOLVENT\nDIATOMACEOUS EARTH;7631-86-9;ABRASIVE\nSILICA;7631-86-9;BULKING\n");
    let annex = world.write("export.csv", "ANNEX III\n\nReference Number,Chemical name / INN,Name of Common Ingredients Glossary,Maximum concentration in ready for use preparation\n7,Silicon dioxide,SILICA,5%\n");
    let report = world.cli(&["--json", "reference", "import", &kcia, &cosing]).json();
    assert_eq!(
        (&report["unjoined"], &report["files"][0]["skipped"]),
        (&json!(["새이름추출물"]), &json!(["line 6: it has no name (4)"]))
    );
    assert_eq!(
        world.cli(&["--json", "reference", "import", &annex]).json()["tables_written"],
        json!(["cosing_annex_entries"])
    );

    let reply = world.cli(&["--json", "normalize", "Aqua, 무수규산, 글리세린"]).json();
    let [water, silica] = [0, 1].map(|place| &reply["ingredients"][place]["facts"]);
    assert_eq!(
        [&water["inci_name"], &silica["inci_name"], &silica["annex_entries"][0]["limit"]],
        ["AQUA", "SILICA", "5%"]
    );
    assert_eq!(silica["kcia_code"], "2");
    assert_eq!([&water["eu_annex"], &silica["eu_annex"]], ["LISTED_NOT_LOADED", "LISTED_YES"]);
    // The starter list is not loaded on top of a user's.
    assert_eq!(
        (&reply["unknown"][0]["text"], &reply["reference"]["starter_only"]),
        (&json!("글리세린"), &json!(false))
    );
    world
        .cli(&["reference", "import", &world.write("other.csv", "a,b\n1,2\n")])
        .fails(1, "other.csv: no row is the header");
}

#[test]
fn a_sync_reports_every_fault_and_writes_nothing_and_an_export_gives_the_files_back() {
    let world = World::default();
    world.write("bad/garbage_keywords.json", r#"{"exact": ["x"]}"#);
    world.write("bad/typo_map.json", r#"[{"raw": "a", "fix": "b"}, {"raw": "a", "fix": "c"}]"#);
    world.write("bad/product_name_norm_map.json", r#"[{"raw": "(", "fix": "", "match_type": "regex"}]"#);
    world.cli(&["reference", "sync", "bad"]).fails(1, "typo_map.json, entry 2: \"a\" is a duplicate");
    world.cli(&["reference", "sync", "bad"]).fails(1, "product_name_norm_map.json, entry 1");
    assert_eq!(world.sql("FROM garbage_keywords"), json!([]));

    world.cli(&["reference", "sync", DICTIONARIES]).ok();
    assert!(world.cli(&["reference", "sync", DICTIONARIES]).ok().contains("nothing was written"));
    world.cli(&["reference", "export", "out"]).ok();
    for name in seongbun_runtime::DICTIONARY_FILES {
        assert_eq!(
            std::fs::read(world.path("out").join(name)).unwrap(),
            std::fs::read(format!("{DICTIONARIES}/{name}")).unwrap(),
            "{name}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_suggestion_can_be_planned_and_synced_and_a_rule_that_changes_ids_needs_confirming() {
    let world = World::default();
    world
        .publish(
            "2026-01-01",
            &[listing(1, "정제수, 드문말"), listing(2, "정제수, 흔한말추출물"), listing(3, "정제수, 흔한말추출물")],
        )
        .await;
    let suggestion = &world.cli(&["--json", "reference", "suggest"]).json()["suggestions"][0];
    assert_eq!((&suggestion["piece"], &suggestion["products"]), (&json!("흔한말추출물"), &json!(2)));
    world.write(
        &format!("next/{}", suggestion["file"].as_str().unwrap()),
        format!("[{}]", suggestion["entry"].as_str().unwrap()),
    );
    let before = world.files();
    let plan = world.cli(&["--json", "reference", "plan", "next"]).json();
    assert_eq!(
        (&plan["products_changed"], &plan["changes"][0]["gained"], world.files()),
        (&json!(2), &json!(["흔한말추출물"]), before)
    );

    world.write("next/typo_map.json", r#"[{"raw": "글리", "fix": "그리"}]"#);
    world.write("next/product_name_norm_map.json", r#"[{"raw": "1번", "fix": "일번"}]"#);
    world.cli(&["reference", "sync", "next"]).fails(1, "would give 1 live products a new id");
    world.cli(&["reference", "sync", "next", "--accept-id-changes"]).fails(0, "would damage the valid name");
    assert_eq!(world.cli(&["--json", "normalize", "글리세린"]).json()["ingredients"][0]["match"], "MATCH_EXACT");
}
