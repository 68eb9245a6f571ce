//! What format version 1 left in a lake, and replicas of two releases.

use seongbun_lake::{Change, Lake, Remove, Row, TableDef};
use seongbun_proto::normalizer::v1::NormalizeRequest;
use seongbun_tables::{INCI_MAPPING, INGEST_LOG, INGREDIENTS, InciMapping, Ingested, Ingredient};
use seongbun_tests::*;

async fn rewrite<R: Row>(
    lake: &Lake,
    def: &TableDef,
    note: Option<&str>,
    edit: impl Fn(&mut Vec<R>),
) {
    let mut rows = lake.rows(def).await.unwrap();
    edit(&mut rows);
    let files = lake
        .require(def)
        .await
        .unwrap()
        .write_rows(rows)
        .await
        .unwrap();
    lake.unfenced("it stands for another tool")
        .commit(vec![
            Change::rows(def, Remove::All, files)
                .with_record(&note)
                .unwrap(),
        ])
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lake_with_only_the_starter_list_gets_the_built_in_one() {
    let world = World::default();
    world.publish("2026-01-01", &[listing(1, "정제수")]).await;
    let lake = world.lake();
    rewrite(
        &lake,
        &INGREDIENTS,
        Some("Starter"),
        |rows: &mut Vec<Ingredient>| rows.truncate(3),
    )
    .await;
    rewrite(
        &lake,
        &INCI_MAPPING,
        Some("Starter"),
        |rows: &mut Vec<InciMapping>| rows.truncate(3),
    )
    .await;
    assert_eq!(
        world
            .cli(&["--json", "normalize", "정제수, 바쿠치올"])
            .json()["complete"],
        true
    );
    world
        .publish("2026-01-04", &[listing(1, "정제수, 바쿠치올")])
        .await;
    let inci =
        "SELECT inci_name FROM gold_kcia_cosing_ingredients_current WHERE kor_name = '바쿠치올'";
    assert_eq!(world.sql(inci), json!([{ "inci_name": "BAKUCHIOL" }]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_was_logged_under_another_hash_is_the_same_run() {
    let world = World::default();
    world.publish("2026-01-01", &[listing(1, "정제수")]).await;
    let with_old_hash = |rows: &mut Vec<Ingested>| rows[0].content_hash = "0".repeat(32);
    rewrite(&world.lake(), &INGEST_LOG, None, with_old_hash).await;
    assert!(
        world
            .cli(&["run", "--batch-date", "2026-01-01"])
            .ok()
            .contains("nothing was written")
    );
}

/// Stages reference data as a batch does, and gives the version that answers a request for it.
async fn version_that_answers(staged_as: &str, matcher_version: Option<&str>) -> String {
    let world = World::default();
    let mut staged = json!({
        "starter": true,
        "ingredients": [],
        "annexes": [],
        "allergens": [],
        "dictionaries": { "typos": [], "word_typos": [], "name_rules": [], "garbage": {}, "custom": [] },
    });
    if let Some(matcher_version) = matcher_version {
        staged["matcher_version"] = matcher_version.into();
    }
    let lake = world.lake();
    let location = lake.staged(&format!("reference/{staged_as}.json")).unwrap();
    lake.store()
        .put(&location, staged.to_string())
        .await
        .unwrap();
    let request = NormalizeRequest {
        text: "정제수".into(),
        reference_version: staged_as.into(),
        ..Default::default()
    };
    let reply = world
        .host()
        .normalizer()
        .unwrap()
        .normalize(request)
        .await
        .unwrap();
    reply.into_inner().reference.unwrap().version
}

#[tokio::test(flavor = "multi_thread")]
async fn a_staged_reference_keeps_its_name_unless_another_matcher_pinned_it() {
    let name = "0123456789abcdef";
    let ours = seongbun_reference::matcher_version();
    assert_eq!(version_that_answers(name, Some(ours)).await, name);
    assert_ne!(version_that_answers(name, Some("another")).await, name);
    assert_ne!(version_that_answers(name, None).await, name);
}
