//! Feeds on S3 and a catalog that commits table by table, and the collector on its other databases.

use seongbun_cli::host::Host;
use seongbun_proto::ingest_gate::v1::FeedChunk;
use seongbun_runtime::Target;
use seongbun_tables::INGEST_LOG;
use seongbun_tests::faults::Crash;
use seongbun_tests::processes::Process;
use seongbun_tests::servers::{Catalog, Deployment, mariadb, postgres};
use seongbun_tests::site::{eventually, the_schedule_follows_the_row};
use seongbun_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_collector_runs_on_postgres_and_mariadb() {
    for server in [postgres().await, mariadb().await] {
        the_schedule_follows_the_row(Some(&server.new_database().await)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn rows_without_their_log_are_not_rolled_up_and_a_watch_on_s3_loads_them_once() {
    let deployment = Deployment::start(Catalog::Rest).await;
    let world = deployment.world().await;
    let path = world
        .cli(&["feeds", "generate", "marine", "--hour", "20261201_09"])
        .ok();
    let name = "marine_observation_20261201_09.csv";
    let content = std::fs::read(path.trim()).unwrap();
    world.lake().ensure(&INGEST_LOG).await.unwrap();
    let env = world.env(
        None,
        Some(Crash::at(0, |target, what| {
            target == Target::Catalog && what == "ingest_log"
        })),
    );
    let chunk = FeedChunk {
        feed: "marine".into(),
        file_name: name.into(),
        content: content.clone(),
        last: true,
        ..FeedChunk::default()
    };
    let host = Host::new(&env).unwrap();
    let error = host
        .feeds()
        .unwrap()
        .ingest_file(futures::stream::iter([chunk]))
        .await
        .unwrap_err();
    assert!(error.message().contains("crashed"), "{error}");
    let counts = || {
        world.sql("SELECT (SELECT count(*) FROM marine_observation) AS raw, count(*) AS log FROM ingest_log")
    };
    assert_eq!(counts(), json!([{ "raw": 30, "log": 0 }]));
    world
        .cli(&["feeds", "rollup", "marine", "--date", "2026-12-01"])
        .fails(1, "no file of marine is loaded");

    let inbox = format!("{}/inbox", world.settings["bucket"]);
    let _watch = Process(
        world
            .command("seongbun")
            .args(["feeds", "watch", "marine", &inbox])
            .spawn()
            .unwrap(),
    );
    world
        .lake()
        .store()
        .put(&format!("{inbox}/{name}"), content)
        .await
        .unwrap();
    eventually("the load", async || counts()[0]["log"] == 1).await;
    assert_eq!(counts()[0]["raw"], 30);
    assert!(
        world
            .cli(&["feeds", "rollup", "marine", "--date", "2026-12-01"])
            .ok()
            .contains("5 rows")
    );
}
