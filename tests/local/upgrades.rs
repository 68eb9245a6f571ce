//! What format version 1 left in a lake, and replicas of two releases.

use seongbun_lake::tables::{
    INCI_MAPPING, INGEST_LOG, INGREDIENTS, InciMapping, Ingested, Ingredient,
};
use seongbun_lake::{Change, Lake, Remove, Row, TableDef};
use seongbun_proto::normalizer::v1::NormalizeRequest;
use seongbun_tests::*;
use tonic::Code;

async fn rewrite<R: Row>(
    lake: &Lake,
    def: &'static TableDef,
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
    lake.commit(
        None,
        vec![Change::rows(def, Remove::All, files).noting(&note).unwrap()],
    )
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

#[tokio::test(flavor = "multi_thread")]
async fn a_version_that_another_matcher_pinned_is_refused() {
    let world = World::default();
    let version = "0123456789abcdef";
    let dictionaries =
        json!({ "typos": [], "word_typos": [], "name_rules": [], "garbage": {}, "custom": [] });
    let staged = json!({ "starter": true, "ingredients": [], "annexes": [], "allergens": [], "dictionaries": dictionaries });
    let lake = world.lake();
    let location = lake.staged(&format!("reference/{version}.json")).unwrap();
    lake.store()
        .put(&location, staged.to_string().into_bytes())
        .await
        .unwrap();
    let request = NormalizeRequest {
        text: "정제수".into(),
        reference_version: version.into(),
        ..Default::default()
    };
    let host = world.host();
    let refusal = host
        .normalizer()
        .unwrap()
        .normalize(request)
        .await
        .unwrap_err();
    assert_eq!(refusal.code(), Code::FailedPrecondition);
    assert!(
        refusal.message().contains("pinned by another release"),
        "{refusal}"
    );
}
