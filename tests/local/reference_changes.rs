//! Changes of the reference data: their guards, their history, and the way back.

use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_lake::{Change, Remove};
use seongbun_proto::normalizer::v1::ListChangesRequest;
use seongbun_runtime::Target;
use seongbun_tables::{INGREDIENTS, Ingredient};
use seongbun_tests::crash::{FIRST, SECOND};
use seongbun_tests::faults::Pause;
use seongbun_tests::state::no_live_file_is_gone;
use seongbun_tests::work::{Work, sync};
use seongbun_tests::world::expect;
use seongbun_tests::*;

const SCENTED: &str = "정제수, 글리세린, 판테놀, 스쿠알란, 토코페롤, 리날룰";

async fn scented_lake() -> World {
    let world = World::default();
    let records: Vec<_> = (1..=10).map(|number| listing(number, SCENTED)).collect();
    world.publish(FIRST, &records).await;
    world
}

fn reference(world: &World, arguments: &[&str]) -> world::Ended {
    world.cli(&[&["--json", "reference"], arguments].concat())
}

fn allergens(world: &World) -> Value {
    world.cli(&["--json", "normalize", SCENTED]).json()["allergens"][0]["name"].clone()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_that_takes_allergens_needs_confirming_and_any_change_can_be_undone() {
    let world = scented_lake().await;
    let list = world.write(
        "two.csv",
        "성분코드,표준 성분명,표준 영문명\n1,정제수,Water\n2,우리말성분,Urea\n",
    );
    let before = world.files();
    reference(&world, &["import", &list]).fails(1, "10 live products lose an allergen (리날룰 10)");
    let effect = &reference(&world, &["import", &list, "--dry-run"]).json()["effect"];
    assert!(
        effect["dangers"][0]
            .as_str()
            .unwrap()
            .ends_with("to 2 entries"),
        "{effect}"
    );
    let is_of_the_lease = |path: &std::path::PathBuf| path.to_string_lossy().contains("lease");
    assert!(
        world
            .files()
            .keys()
            .all(|path| before.contains_key(path) || is_of_the_lease(path))
    );

    let added = reference(&world, &["import", &list, "--add", "--by", "지수"]).json();
    assert!(added["ingredients"].as_u64() > Some(20_000), "{added}");
    reference(&world, &["import", &list, "--confirm", "--by", "민호"]).ok();
    assert_eq!(allergens(&world), Value::Null);
    world.clock.advance(TimeDelta::days(90));
    Work::Maintain(0).perform(&world.host()).await;

    reference(&world, &["revert"]).ok();
    assert_eq!(allergens(&world), "리날룰");
    world.cli(&["lookup", "우리말성분"]).ok();
    reference(&world, &["revert", "--to", "0"]).ok();
    expect(world.run(FIRST).await, Outcome::NothingToDo, "");
    reference(&world, &["revert", "--to", "2"]).fails(1, "--confirm");
    reference(&world, &["revert", "--to", "9"]).fails(1, "the newest change is 4");

    let history = &reference(&world, &["history"]).json()["changes"];
    let said = |place: usize| ["author", "action"].map(|field| history[place][field].clone());
    assert_eq!(
        [said(2), said(3)],
        [["민호", "import two.csv"], ["지수", "add two.csv"]]
    );
    assert!(
        history[2]["effect"].as_str().unwrap().contains("리날룰 10"),
        "{history}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_allergen_is_lost_although_another_of_its_entry_stays() {
    let world = World::default();
    world
        .publish(FIRST, &[listing(1, "정제수, 시트랄, Geranial")])
        .await;
    let entries = json!([{ "raw": "Geranial", "standard": "정제수", "action": "override" }]);
    world.write("words/custom_ingredient_dict.json", entries.to_string());
    let folder = world.path("words").display().to_string();
    reference(&world, &["sync", &folder]).fails(1, "1 live products lose an allergen");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_refuses_a_folder_that_takes_allergens_and_a_list_that_another_pipeline_halved() {
    let world = scented_lake().await;
    let entries = json!([{ "raw": "리날룰", "standard": "정제수", "action": "override" }]);
    world.write("words/custom_ingredient_dict.json", entries.to_string());
    let folder = world.path("words").display().to_string();
    let mut world = world.with("dictionaries", folder);
    expect(
        world.run(FIRST).await,
        Outcome::Failed,
        "reference sync DIR --confirm",
    );
    world.settings.remove("dictionaries");

    let lake = world.lake();
    let water = Ingredient {
        std_name_ko: Some("정제수".into()),
        ..Ingredient::default()
    };
    let files = lake
        .require(&INGREDIENTS)
        .await
        .unwrap()
        .write_rows(vec![water])
        .await
        .unwrap();
    let theirs = Change::rows(&INGREDIENTS, Remove::All, files);
    lake.unfenced("another pipeline")
        .commit(vec![theirs])
        .await
        .unwrap();
    expect(
        world.run(SECOND).await,
        Outcome::Failed,
        "recognised ingredients from 60 to",
    );
}

#[test]
fn a_sync_warns_of_entries_that_do_nothing_and_strict_refuses_them() {
    let world = World::default();
    let words = json!([
        { "raw": "글리세링링", "fix": "글리세린" },
        { "raw": "판테널널", "fix": "판테놀ㄹ", "note": "" },
        { "raw": "글리세린", "fix": "정제수" },
    ]);
    let custom = json!([
        { "raw": "리날룰", "standard": "리날룰", "action": "add" },
        { "raw": "모르는말", "standard": "없는성분", "action": "add" },
        { "raw": "우리향", "action": "add", "inci_name": "Linalool", "cas_numbers": "78-70-6" },
    ]);
    world.write("words/typo_map_regex.json", words.to_string());
    world.write("words/custom_ingredient_dict.json", custom.to_string());
    reference(&world, &["sync", "words", "--strict"]).fails(1, "--strict takes no warnings");
    let synced = reference(&world, &["sync", "words"]).json();
    let warnings = synced["warnings"].as_array().unwrap();
    let expected = [
        "regex.json, entry 2: the key \"note\" means nothing",
        "regex.json, entry 2: its target \"판테놀ㄹ\" is no known ingredient",
        "regex.json, entry 3: it has no effect",
        "dict.json, entry 1: it has no effect",
        "dict.json, entry 2: its target \"없는성분\" is no known ingredient",
    ];
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    for (warning, part) in warnings.iter().zip(expected) {
        assert!(warning.as_str().unwrap().contains(part), "{warning}");
    }
    let reading = world.cli(&["--json", "normalize", "정제수, 우리향"]).json();
    assert_eq!(
        reading["ingredients"][1]["facts"]["cas_numbers"],
        json!(["78-70-6"])
    );
    assert_eq!(reading["allergens"][0]["name"], "우리향");
}

#[tokio::test(flavor = "multi_thread")]
async fn suggestions_work_when_accepted_and_stay_away_when_dismissed() {
    let world = World::default();
    let labels = [
        "정제수, 글리세린, 달빛이슬추출물, 판테놀",
        "정제수, 글리세린, 노나펩타이드-9999, 판테놀",
        "정제수, 글리세린, 별빛보습인자, 판테놀",
    ];
    let records: Vec<_> = labels
        .iter()
        .zip(1..)
        .map(|(label, number)| listing(number, label))
        .collect();
    world.publish(FIRST, &records).await;
    let suggested = || {
        let all = reference(&world, &["suggest"]).json()["suggestions"].clone();
        Vec::from_iter(
            all.as_array()
                .unwrap()
                .iter()
                .map(|one| json!([one["piece"], one["file"]])),
        )
    };
    let new_name = |piece: &str| json!([piece, "custom_ingredient_dict.json"]);
    assert_eq!(
        suggested(),
        ["노나펩타이드-9999", "달빛이슬추출물", "별빛보습인자"].map(new_name)
    );

    reference(&world, &["dismiss", "노나 펩타이드-9999"]).ok();
    reference(&world, &["accept", "별빛보습인자", "--as", "없는성분"]).fails(1, "needs --inci");
    reference(&world, &["accept", "별빛보습인자", "--as", "Squalane"]).ok();
    let accepted = reference(
        &world,
        &["accept", "달빛이슬추출물", "--inci", "Moon Dew Extract"],
    )
    .json();
    assert_eq!(accepted["effect"]["products_changed"], 1);
    assert!(suggested().is_empty());

    expect(world.run(FIRST).await, Outcome::Done, "");
    let found = world.sql(
        "SELECT inci_name FROM gold_product_ingredients WHERE ingredient_name = '달빛이슬추출물'",
    );
    assert_eq!(found, json!([{ "inci_name": "MOON DEW EXTRACT" }]));
    reference(&world, &["dismiss", "--undo", "노나펩타이드-9999"]).ok();
    assert_eq!(suggested(), [new_name("노나펩타이드-9999")]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sync_that_stalls_past_maintenance_commits_no_deleted_file() {
    let world = World::default().shared();
    world.publish(FIRST, &listings(1..=2)).await;
    let entries = |raw: &str| json!([{ "raw": raw, "fix": "정제수" }]);
    sync(&world.host(), "typo_map.json", entries("정재수"))
        .await
        .unwrap();
    let pause = Pause::at(0, |target, what| {
        target == Target::Catalog && what.contains("typo_map")
    });
    let sleeper = Host::new(&world.env(Some("sleeper"), Some(pause.clone()))).unwrap();
    let (synced, ()) = tokio::join!(sync(&sleeper, "typo_map.json", entries("졍제수")), async {
        pause.paused.cancelled().await;
        world.clock.advance(TimeDelta::days(2));
        Work::Maintain(0).perform(&world.host()).await;
        pause.wake.cancel();
    });
    assert!(
        synced
            .unwrap_err()
            .message()
            .contains("maintenance deleted")
    );
    no_live_file_is_gone(&world.lake()).await;
    let host = world.host();
    let history = host
        .reference()
        .unwrap()
        .list_changes(ListChangesRequest::default())
        .await;
    assert_eq!(history.unwrap().get_ref().changes.len(), 1);
}
