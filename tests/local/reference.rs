//! Importing lists, and the dictionary keepers' loop.

use seongbun_tests::*;

const DICTIONARIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../data/dictionaries");

#[test]
fn published_lists_are_joined_by_name_and_each_kind_leaves_the_others_alone() {
    let world = World::default();
    let rows = [
        ["표준화명칭목록", "", "", "", ""],
        [
            "성분코드",
            "표준 성분명",
            "표준 영문명",
            "구명칭",
            "구영문명",
        ],
        ["1", "정제수", "Water", "", ""],
        ["2.0", "실리카", "Silica", "무수규산|이산화규소", ""],
        ["3", "새이름추출물", "Novum Extract", "", ""],
        ["4", "", "", "", ""],
    ];
    let kcia = world.write(
        "kcia.xlsx",
        seongbun_sheet::to_xlsx(&rows.map(|row| row.map(String::from).to_vec())).unwrap(),
    );
    let cosing = world.write("cosing.csv", "INCI name;CAS No;Function\nAQUA;7732-18-5;SOLVENT\nDIATOMACEOUS EARTH;7631-86-9;ABRASIVE\nSILICA;7631-86-9;BULKING\n");
    let annex = world.write("export.csv", "ANNEX III\n\nReference Number,Chemical name / INN,Name of Common Ingredients Glossary,Maximum concentration in ready for use preparation\n7,Silicon dioxide,SILICA,5%\n");
    let report = world
        .cli(&["--json", "reference", "import", &kcia, &cosing])
        .json();
    assert_eq!(
        (&report["unjoined"], &report["files"][0]["skipped"]),
        (
            &json!(["새이름추출물"]),
            &json!(["line 6: it has no name (4)"])
        )
    );
    assert_eq!(
        world.cli(&["--json", "reference", "import", &annex]).json()["tables_written"],
        json!(["cosing_annex_entries"])
    );

    let reply = world
        .cli(&["--json", "normalize", "Aqua, 무수규산, 글리세린"])
        .json();
    let [water, silica] = [0, 1].map(|place| &reply["ingredients"][place]["facts"]);
    assert_eq!(
        [
            &water["inci_name"],
            &silica["inci_name"],
            &silica["annex_entries"][0]["limit"]
        ],
        ["AQUA", "SILICA", "5%"]
    );
    assert_eq!(silica["kcia_code"], "2");
    assert_eq!(
        [&water["eu_annex"], &silica["eu_annex"]],
        ["LISTED_NO", "LISTED_YES"]
    );
    // The built-in Korean list is not loaded on top of a user's.
    assert_eq!(
        (
            &reply["unknown"][0]["text"],
            &reply["reference"]["built_in_list"]
        ),
        (&json!("글리세린"), &json!(false))
    );
    world
        .cli(&[
            "reference",
            "import",
            &world.write("other.csv", "a,b\n1,2\n"),
        ])
        .fails(1, "other.csv: no row is the header");
}

#[test]
fn the_mfds_list_and_the_built_in_files_can_be_imported() {
    let world = World::default();
    let mfds = "No ,표준명 ,영문명 ,CASNO ,이명 \n1,정제수,\"Water,Aqua\",7732-18-5,\n2,새글라이콜,\"1,2-Hexanediol\",,옛이름^헌이름\n3,깨진?,,,\n";
    let mfds = world.write("mfds.csv", encoding_rs::EUC_KR.encode(mfds).0);
    let report = world
        .cli(&[
            "--json",
            "reference",
            "import",
            &mfds,
            "--encoding",
            "cp949",
        ])
        .json();
    assert_eq!(
        (&report["ingredients"], &report["files"][0]["skipped"]),
        (&json!(2), &json!(["line 4: 깨진? has lost a syllable"]))
    );
    let found = &world.cli(&["--json", "lookup", "헌이름"]).json()["entries"][0];
    assert_eq!(
        [&found["name"], &found["facts"]["inci_name"]],
        ["새글라이콜", "1,2-HEXANEDIOL"]
    );

    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../data");
    let files = [
        "reference/eu_annexes.csv",
        "reference/cosing_names.csv",
        "lists/kr-restricted.toml",
    ];
    let [annexes, cosing, list] = files.map(|file| format!("{data}/{file}"));
    let facts =
        || world.cli(&["--json", "lookup", "Phenoxyethanol"]).json()["entries"][0]["facts"].clone();
    let before = facts();
    let newer = world.write("newer.csv", "INCI name,Function\nNOVUM EXTRACT,SOOTHING\n");
    world
        .cli(&["reference", "import", &annexes, &cosing, &newer, &list])
        .ok();
    assert_eq!(
        (facts(), &before["eu_annex"]),
        (before.clone(), &json!("LISTED_YES"))
    );
    assert_eq!(
        world.cli(&["--json", "lookup", "Novum Extract"]).json()["entries"][0]["facts"]["functions"],
        json!(["SOOTHING"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_users_lists_have_their_own_sources_and_leave_silvers_allergens_koreas() {
    let world = World::default();
    let sheet = world.write(
        "ours.csv",
        "List;Name;Kind;Source\nAvoid;Betaine;;Our clinic\navoid.;Urea;Allergens;\nsoothing;판테놀;;\n",
    );
    let rules = world.write(
        "glycols.toml",
        "kind = 'family'\ntitle = 'Glycols'\nsource = 'us'\nentries = [{ matches = 'glycol$' }]",
    );
    let allergens = world.write("more.csv", "name_ko,inci_name\n알란토인,ALLANTOIN\n");
    world
        .cli(&["reference", "import", &sheet, &rules, &allergens])
        .ok();

    let text = "정제수, 베타인, 부틸렌글라이콜, 알란토인, 리날룰";
    let reply = world.cli(&["--json", "normalize", text]).json();
    let facts = |place: usize| &reply["ingredients"][place]["facts"];
    assert_eq!(
        [
            &facts(1)["lists"][0]["list"],
            &facts(1)["lists"][0]["source"]
        ],
        ["avoid", "Our clinic"]
    );
    assert_eq!(facts(2)["lists"][0]["list"], "glycols");
    assert!(
        facts(3)["allergen_source"]
            .as_str()
            .unwrap()
            .contains("imported")
    );
    assert_eq!(reply["allergens"].as_array().unwrap().len(), 3);
    let lists = world.cli(&["reference", "lists"]).ok();
    assert!(
        ["soothing", "glycols", "parabens"]
            .iter()
            .all(|id| lists.contains(id)),
        "{lists}"
    );
    world.publish("2026-01-01", &[listing(1, text)]).await;
    assert_eq!(
        world.sql("SELECT allergens FROM oliveyoung_silver_current"),
        json!([{ "allergens": ["리날룰"] }])
    );

    let broken = world.write(
        "bad.toml",
        "kind = 'family'\ntitle = 'Bad'\nsource = 'us'\nentries = [{ matches = '(' }]",
    );
    world
        .cli(&["reference", "import", &broken])
        .fails(1, "bad.toml: the list bad: entry 1");
}

#[test]
fn a_sync_reports_every_fault_and_writes_nothing_and_an_export_gives_the_files_back() {
    let world = World::default();
    world.write("bad/garbage_keywords.json", r#"{"exact": ["x"]}"#);
    world.write(
        "bad/typo_map.json",
        r#"[{"raw": "a", "fix": "b"}, {"raw": "a", "fix": "c"}]"#,
    );
    world.write(
        "bad/product_name_norm_map.json",
        r#"[{"raw": "(", "fix": "", "match_type": "regex"}]"#,
    );
    world
        .cli(&["reference", "sync", "bad"])
        .fails(1, "typo_map.json, entry 2: \"a\" is a duplicate");
    world
        .cli(&["reference", "sync", "bad"])
        .fails(1, "product_name_norm_map.json, entry 1");
    assert_eq!(world.sql("FROM garbage_keywords"), json!([]));

    world.cli(&["reference", "sync", DICTIONARIES]).ok();
    assert!(
        world
            .cli(&["reference", "sync", DICTIONARIES])
            .ok()
            .contains("nothing was written")
    );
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
            &[
                listing(1, "정제수, 드문말"),
                listing(2, "정제수, 흔한말추출물"),
                listing(3, "정제수, 흔한말추출물"),
            ],
        )
        .await;
    let suggestion = &world.cli(&["--json", "reference", "suggest"]).json()["suggestions"][0];
    assert_eq!(
        (&suggestion["piece"], &suggestion["products"]),
        (&json!("흔한말추출물"), &json!(2))
    );
    world.write(
        &format!("next/{}", suggestion["file"].as_str().unwrap()),
        format!("[{}]", suggestion["entry"].as_str().unwrap()),
    );
    let before = world.files();
    let plan = world.cli(&["--json", "reference", "plan", "next"]).json();
    assert_eq!(
        (
            &plan["products_changed"],
            &plan["changes"][0]["gained"],
            world.files()
        ),
        (&json!(2), &json!(["흔한말추출물"]), before)
    );

    world.write("next/typo_map.json", r#"[{"raw": "글리", "fix": "그리"}]"#);
    world.write(
        "next/product_name_norm_map.json",
        r#"[{"raw": "1번", "fix": "일번"}]"#,
    );
    world
        .cli(&["reference", "sync", "next"])
        .fails(1, "would give 1 live products a new id");
    world
        .cli(&["reference", "sync", "next", "--accept-id-changes"])
        .fails(0, "would damage the valid name");
    assert_eq!(
        world.cli(&["--json", "normalize", "글리세린"]).json()["ingredients"][0]["match"],
        "MATCH_EXACT"
    );
}
