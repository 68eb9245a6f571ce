//! One suite, on every catalog, over S3.

use chrono::TimeDelta;
use futures::stream;
use seongbun_cli::host::Host;
use seongbun_proto::coordinator::v1::MaintainRequest;
use seongbun_runtime::{Kind, Target};
use seongbun_tests::crash::{FIRST, SECOND, Share, Sweep, prepare};
use seongbun_tests::faults::Pause;
use seongbun_tests::servers::{Catalog, Deployment};
use seongbun_tests::state::{State, no_live_file_is_gone};
use seongbun_tests::world::{expect, run_on};
use seongbun_tests::*;

/// Batches, a repeat, a lost lease, a rollback, a backfill and maintenance.
/// Gives the lake after each part.
async fn story(world: World) -> Vec<State> {
    let world = prepare(world, SECOND).await;
    let mut states = Vec::new();
    let pause = Pause::at(2, |target, what| {
        target == Target::Catalog && what.contains("gold_product_change_log")
    });
    let sleeper = Host::new(&world.env(Some("sleeper"), Some(pause.clone()))).unwrap();
    let (woken, ()) = tokio::join!(run_on(&sleeper, batch(SECOND)), async {
        pause.paused.cancelled().await;
        world
            .cli(&["maintain"])
            .fails(1, "batch 2026-01-04 is running");
        world.clock.advance(TimeDelta::minutes(2));
        let request = seongbun_proto::coordinator::v1::RollbackRequest {
            to: FIRST.into(),
            ..Default::default()
        };
        world
            .host()
            .coordinator()
            .unwrap()
            .rollback(request)
            .await
            .unwrap();
        pause.wake.cancel();
    });
    expect(woken, Outcome::Failed, "the lease was lost");
    states.push(State::of(&world.lake()).await);

    expect(world.run(SECOND).await, Outcome::Done, "");
    expect(world.run(SECOND).await, Outcome::NothingToDo, "");
    world
        .cli(&[
            "backfill",
            "20260101",
            "--apply",
            "--confirm",
            "20260101",
            "--batch-date",
            "2026-01-02",
        ])
        .ok();
    world.clock.advance(TimeDelta::days(40));
    let done = world
        .host()
        .coordinator()
        .unwrap()
        .maintain(MaintainRequest::default())
        .await
        .unwrap()
        .into_inner();
    assert!(done.tables.iter().any(|table| table.files_deleted > 0));
    no_live_file_is_gone(&world.lake()).await;
    assert_eq!(
        world.sql("SELECT count(*) AS rows FROM oliveyoung_silver_history"),
        json!([{ "rows": 12 }])
    );
    assert_eq!(
        world.cli(&["--json", "status"]).json()["attempts"][0]["kind"],
        "maintenance"
    );
    states.push(State::of(&world.lake()).await);
    states
}

async fn gives_what_sqlite_gives(catalog: Catalog) {
    let deployment = Deployment::start(catalog).await;
    assert_eq!(
        story(deployment.world().await).await,
        story(World::default().shared()).await
    );
}

/// These commit history, error and current one by one.
async fn survives_a_crash_between_silvers_tables(catalog: Catalog) {
    let deployment = Deployment::start(catalog).await;
    let counts =
        |target, what: &str| target == Target::Catalog && what == "oliveyoung_silver_error";
    let sweep = Sweep {
        counts,
        share: Share::WHOLE,
        date: SECOND,
        is_atomic: false,
        graph: None,
    };
    assert_eq!(
        sweep
            .run(async || prepare(deployment.world().await, SECOND).await)
            .await,
        4
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres() {
    gives_what_sqlite_gives(Catalog::Postgres).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn glue() {
    gives_what_sqlite_gives(Catalog::Glue).await;
    survives_a_crash_between_silvers_tables(Catalog::Glue).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rest() {
    gives_what_sqlite_gives(Catalog::Rest).await;
    survives_a_crash_between_silvers_tables(Catalog::Rest).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn icebergs_own_rest() {
    gives_what_sqlite_gives(Catalog::IcebergRest).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_goes_from_each_kind_of_catalog_to_the_next() {
    let first = prepare(World::default(), SECOND).await;
    let expected = State::of(&first.lake()).await;
    let mut backup = first.path("saved").display().to_string();
    first.cli(&["backup", &backup]).ok();
    for catalog in [Catalog::Glue, Catalog::IcebergRest, Catalog::Postgres] {
        let deployment = Deployment::start(catalog).await;
        let world = deployment.world().await;
        world.cli(&["restore", &backup]).ok();
        assert_eq!(State::of(&world.lake()).await, expected, "{catalog:?}");
        backup = first.path(&format!("{catalog:?}")).display().to_string();
        world.cli(&["backup", &backup]).ok();
        world.publish(SECOND, &listings(1..=4)).await;
    }
}

/// S3 takes a file of more than 10 MiB in pieces, as it does a real crawl's CSV file.
#[tokio::test(flavor = "multi_thread")]
async fn a_large_file_reaches_s3_whole_or_not_at_all() {
    let deployment = Deployment::start(Catalog::Rest).await;
    let world = deployment.world().await;
    let lake = world.lake();
    let location = format!("{}/large.csv", world.settings["bucket"]);
    let chunks = || (0..23).map(|place| vec![place; 1_000_003]);
    let broken = chunks()
        .map(Ok)
        .chain([Err(Kind::Internal.error("the rows broke off"))]);
    let error = lake
        .store()
        .put_chunks(&location, stream::iter(broken))
        .await
        .unwrap_err();
    assert_eq!(
        (
            error.message.as_str(),
            lake.store().size(&location).await.unwrap()
        ),
        ("the rows broke off", None)
    );

    lake.store()
        .put_chunks(&location, stream::iter(chunks().map(Ok)))
        .await
        .unwrap();
    assert!(lake.store().get(&location).await.unwrap() == Vec::from_iter(chunks()).concat());
}
