//! Each service in a process of its own, and processes that are killed.

use std::process::Stdio;
use std::time::Duration;

use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_tests::crash::{SECOND, prepare};
use seongbun_tests::processes::{Cluster, Process};
use seongbun_tests::state::{State, one_batch_in_silver};
use seongbun_tests::world::{expect, two_crawls};
use seongbun_tests::*;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

async fn undisturbed(crawls: &[Vec<Value>]) -> State {
    let world = World::default();
    for (day, records) in (1..).zip(crawls) {
        world.publish(&format!("2026-01-0{day}"), records).await;
    }
    State::of(&world.lake()).await
}

/// Starts a batch, and kills a service as a stage begins. Gives the summary, if one came.
async fn run_and_kill(
    cluster: &mut Cluster,
    date: &str,
    stage: Stage,
    victim: &str,
) -> Option<Summary> {
    let mut events = cluster
        .world
        .host()
        .coordinator()
        .unwrap()
        .run_batch(batch(date))
        .await
        .unwrap()
        .into_inner();
    loop {
        match events.message().await.ok()??.event? {
            Event::Stage(report)
                if report.stage() == stage && report.outcome() == Outcome::Running =>
            {
                cluster.kill(victim)
            }
            Event::Summary(summary) => return Some(*summary),
            _ => {}
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn separate_processes_give_the_same_rows_and_stop_gracefully() {
    let mut cluster = Cluster::start(World::default(), 1);
    let crawls = two_crawls();
    for (day, records) in (1..).zip(&crawls) {
        cluster
            .world
            .publish(&format!("2026-01-0{day}"), records)
            .await;
    }
    assert_eq!(
        State::of(&cluster.world.lake()).await,
        undisturbed(&crawls).await
    );
    assert!(
        cluster
            .world
            .cli(&["explain", "G3"])
            .ok()
            .contains("! ALLERGEN")
    );

    let host = cluster.world.host();
    for ((peer, _), process) in &mut cluster.processes {
        let health = HealthClient::new(host.channel(peer).unwrap())
            .check(HealthCheckRequest::default())
            .await
            .unwrap();
        assert_eq!(health.get_ref().status(), ServingStatus::Serving);
        process.signal("TERM");
        assert!(process.0.wait().unwrap().success(), "{peer}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_converge_after_each_service_is_killed_in_its_stage() {
    let victims = [
        (Stage::Gate, "ingest_gate"),
        (Stage::Silver, "silver_writer"),
        (Stage::Gold, "gold_builder"),
        (Stage::Silver, "dq_api"),
        (Stage::Silver, "coordinator"),
    ];
    let mut cluster = Cluster::start(World::default(), 1);
    let crawls = Vec::from_iter((0..5).map(|day| listings(day..day + 4)));
    for ((day, records), (stage, victim)) in (1..).zip(&crawls).zip(victims) {
        let date = format!("2026-01-0{day}");
        cluster.world.crawl(&date.replace('-', ""), records).await;
        run_and_kill(&mut cluster, &date, stage, victim).await;
        one_batch_in_silver(&cluster.world.lake()).await;
        cluster.revive();
        let again = cluster.world.run(&date).await;
        assert!(
            matches!(again.outcome(), Outcome::Done | Outcome::NothingToDo),
            "{victim}: {}",
            again.message
        );
    }
    assert_eq!(
        State::of(&cluster.world.lake()).await,
        undisturbed(&crawls).await
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_outlives_one_of_three_normalizers() {
    let mut cluster = Cluster::start(World::default(), 3);
    let records = listings(0..2000);
    cluster.world.crawl("20260101", &records).await;
    let summary = run_and_kill(&mut cluster, "2026-01-01", Stage::Silver, "normalizer")
        .await
        .unwrap();
    assert_eq!(
        expect(summary, Outcome::Done, "").silver.unwrap().metrics["silver_ok"],
        2000.0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_kill_the_next_run_does_not_wait_for_the_lease() {
    // A wait for this lease would outlast any test.
    let world = prepare(World::default().with("lease_seconds", 86_400), SECOND).await;
    let run = Process(
        world
            .command("seongbun")
            .args(["run", "--batch-date", SECOND])
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let mut coordinator = world.host();
    while coordinator
        .coordinator()
        .unwrap()
        .get_status(seongbun_proto::coordinator::v1::GetStatusRequest::default())
        .await
        .unwrap()
        .get_ref()
        .running
        .is_empty()
    {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    drop(run);
    coordinator = world.host();
    expect(
        seongbun_tests::world::run_on(&coordinator, batch("2026-01-05")).await,
        Outcome::Done,
        "",
    );
    State::of(&world.lake()).await.logs_replay_to_silver();
}
