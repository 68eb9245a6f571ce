//! An operator always has a next step, and is told how things stand.

use seongbun_cli::host::Host;
use seongbun_proto::dq_api::v1::{GetBatchRequest, ListBatchesRequest};
use seongbun_tests::crash::{FIRST, SECOND, prepare};
use seongbun_tests::faults::{Crash, silver_commit};
use seongbun_tests::processes::{Process, free_address};
use seongbun_tests::work::Work;
use seongbun_tests::world::{expect, run_on};
use seongbun_tests::*;

const PATCHES: &str = "마스크팩/패치";

fn with_a_patch() -> Vec<Value> {
    let mut records = listings(1..=4);
    records[3]["main_category"] = json!("마스크팩");
    records[3]["sub_category"] = json!("패치");
    records
}

fn truncate(world: &World, folder: &str, run: &str) {
    world.write(
        &format!("bucket/oliveyoung/{folder}/run_id={run}/part_0000.json"),
        "[{\"bra",
    );
}

fn exclude(world: &World, run: &str) {
    world
        .cli(&[
            "gate",
            "exclude",
            run,
            "--category",
            PATCHES,
            "--reason",
            "cut off",
        ])
        .ok();
}

/// Newest first.
async fn states(world: &World) -> Vec<String> {
    let host = world.host();
    let batches = host
        .quality()
        .unwrap()
        .list_batches(ListBatchesRequest::default())
        .await;
    let standings = batches
        .unwrap()
        .into_inner()
        .items
        .into_iter()
        .flat_map(|batch| batch.standing);
    standings
        .map(|batch| format!("{} {}", &batch.batch_date[8..], batch.state().word()))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_goes_on_without_a_barred_category_and_keeps_what_it_had() {
    let world = World::default();
    let products = |summary: &Summary| summary.silver.as_ref().unwrap().metrics["silver_ok"];
    world.crawl("20260101", &with_a_patch()).await;
    truncate(&world, PATCHES, "20260101");
    let blocked = expect(world.run(FIRST).await, Outcome::Blocked, "");
    assert!(
        blocked.gate.unwrap().reasons[0]
            .contains("gate exclude 20260101 --category 'oliveyoung/마스크팩/패치'")
    );
    exclude(&world, "20260101");
    let done = expect(world.run(FIRST).await, Outcome::Done, "");
    assert_eq!(products(&done), 3.0);
    assert!(
        done.gate.unwrap().reasons[0].contains("left out, since 20260101 is excluded (cut off)")
    );

    assert_eq!(products(&world.publish(SECOND, &with_a_patch()).await), 4.0);
    // Maintenance leaves the listings that a category may have to keep.
    world.maintain_later().await;
    world.crawl("20260107", &with_a_patch()).await;
    for run in ["20260104", "20260107"] {
        truncate(&world, PATCHES, run);
        exclude(&world, run);
    }
    let kept = expect(world.run("2026-01-07").await, Outcome::Done, "");
    assert_eq!(products(&kept), 4.0);
    assert!(kept.gate.unwrap().reasons[0].contains("kept the listings of 20260104"));
    expect(world.run("2026-01-07").await, Outcome::NothingToDo, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_date_has_one_true_state() {
    let world = prepare(World::default(), SECOND).await;
    let stages = |stage: Stage| RunBatchRequest {
        stages: vec![stage.into()],
        ..batch(SECOND)
    };
    expect(
        run_on(&world.host(), stages(Stage::Gate)).await,
        Outcome::Done,
        "Not run: silver, gold, graph",
    );
    assert_eq!(states(&world).await, ["04 partly done", "01 published"]);

    let killed = Host::new(&world.env(None, Some(Crash::at(2, silver_commit)))).unwrap();
    run_on(&killed, batch(SECOND)).await;
    assert_eq!(states(&world).await, ["04 abandoned", "01 published"]);
    let status = world.cli(&["--json", "status"]).json();
    assert_eq!(
        json!([status["running"], status["attempts"][0]["outcome"]]),
        json!(["", "OUTCOME_ABANDONED"])
    );

    run_on(&world.host(), stages(Stage::Silver)).await;
    assert_eq!(states(&world).await[0], "04 partly done");
    world.run(SECOND).await;
    world
        .cli(&["gate", "exclude", "20260104", "--reason", "bad"])
        .ok();
    world
        .cli(&["gate", "exclude", "20260101", "--reason", "bad"])
        .ok();
    expect(world.run(SECOND).await, Outcome::Blocked, "");
    expect(world.run("2026-01-05").await, Outcome::Blocked, "");
    assert_eq!(
        states(&world).await,
        ["05 blocked", "04 published", "01 published"]
    );
    let host = world.host();
    let request = GetBatchRequest {
        batch_date: SECOND.into(),
    };
    let report = host
        .quality()
        .unwrap()
        .get_batch(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(report.gate.unwrap().status, 0);
    assert_eq!(report.standing.unwrap().detail, "its last attempt: blocked");

    Work::Rollback(FIRST.into()).perform(&host).await;
    world.crawl("20260102", &listings(1..=4)).await;
    Work::Backfill("2026-01-02".into()).perform(&host).await;
    world.crawl("20260106", &[listing(1, "")]).await;
    expect(world.run("2026-01-06").await, Outcome::Failed, "empty");
    assert_eq!(
        states(&world).await,
        [
            "06 failed",
            "05 blocked",
            "04 rolled back",
            "02 backfill",
            "01 published"
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_crawl_is_not_fresh() {
    let world = World::default();
    world.crawl("20260101", &listings(1..=2)).await;
    let summary = expect(world.run("2026-02-08").await, Outcome::Done, "");
    assert_eq!(
        summary.gate.unwrap().categories[0].verdict().word(),
        "stale"
    );
    assert!(
        summary.warnings[0].contains("38 days old"),
        "{:?}",
        summary.warnings
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rollback_changes_nothing_while_the_graph_is_down_unless_told_to() {
    let world = prepare(World::default(), SECOND).await;
    world.run(SECOND).await;
    let world = world.with("neo4j_uri", format!("bolt://{}", free_address()));
    let rollback = |flags: &[&str]| world.cli(&[&["rollback", "--to", FIRST], flags].concat());
    rollback(&["--dry-run"]).fails(1, "--skip-graph");
    rollback(&[]).fails(1, "nothing was rolled back");
    assert_eq!(states(&world).await[0], "04 partly done");
    rollback(&["--skip-graph"]).ok();
    assert_eq!(states(&world).await[0], "04 rolled back");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_with_ports_of_its_own_has_the_collectors_health_there() {
    let world = World::default();
    let http = free_address();
    let mut command = world.command("seongbun");
    let _server = Process::serving(command.arg("serve"), &free_address(), &http);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let health = client
        .get(format!("http://{http}/collector/health"))
        .send()
        .await;
    let health: Value = health.unwrap().json().await.unwrap();
    assert!(health["sources"][0]["state"].is_string(), "{health}");
}
