//! Crashes, rivals, cancels and lost leases.

use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_proto::coordinator::v1::CancelBatchRequest;
use seongbun_runtime::Target;
use seongbun_tables::CURRENT;
use seongbun_tests::crash::{FIRST, SECOND, Share, Sweep, prepare};
use seongbun_tests::faults::{Crash, Pause, silver_commit};
use seongbun_tests::simulation::{seeds, simulate};
use seongbun_tests::state::{State, is_settled, one_batch_in_silver};
use seongbun_tests::work::Work;
use seongbun_tests::world::{expect, run_on};
use seongbun_tests::*;

/// The moment before Silver's commit: the two before it are those of the claim.
const PUBLICATION: usize = 2;

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_while_the_first_batch_makes_and_fills_silver_converges() {
    let sweep = Sweep {
        counts: silver_commit,
        date: FIRST,
        share: Share::WHOLE,
        is_atomic: true,
        graph: None,
    };
    assert!(
        sweep
            .run(async || prepare(World::default(), FIRST).await)
            .await
            >= 8
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn random_work_under_random_faults_keeps_the_invariants() {
    for seed in seeds(0..3) {
        simulate(seed, None).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_that_only_finishes_a_rollback_does_not_say_that_it_wrote_nothing() {
    let world = prepare(World::default().shared(), SECOND).await;
    // After the claim and the rollback itself, before its mark is dropped.
    let crash = Crash::at(PUBLICATION + 2, silver_commit);
    let host = Host::new(&world.env(Some("crashed"), Some(crash.clone()))).unwrap();
    Work::Rollback(FIRST.into()).perform(&host).await;
    assert!(crash.happened() && !is_settled(&world.lake()).await);

    world.clock.advance(TimeDelta::hours(1));
    expect(world.run(FIRST).await, Outcome::Done, "");
    assert!(is_settled(&world.lake()).await);
    expect(world.run(FIRST).await, Outcome::NothingToDo, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn two_coordinators_started_at_once_publish_one_batch() {
    let world = prepare(World::default().shared(), FIRST).await;
    let [first, second] =
        ["one", "two"].map(|home| Host::new(&world.env(Some(home), None)).unwrap());
    let (first, second) = tokio::join!(run_on(&first, batch(FIRST)), run_on(&second, batch(FIRST)));
    let mut outcomes = [first.outcome(), second.outcome()];
    outcomes.sort();
    assert_eq!(
        outcomes,
        [Outcome::Done, Outcome::NothingToDo],
        "{} {}",
        first.message,
        second.message
    );
    assert_eq!(
        world
            .lake()
            .require(&CURRENT)
            .await
            .unwrap()
            .metadata()
            .snapshots()
            .count(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_that_outlives_its_lease_cannot_commit() {
    let world = prepare(World::default().shared(), SECOND).await;
    let pause = Pause::at(2, |target, what| {
        target == Target::Catalog && what.contains("gold_product_change_log")
    });
    let sleeper = Host::new(&world.env(Some("sleeper"), Some(pause.clone()))).unwrap();
    let (woken, expected) = tokio::join!(run_on(&sleeper, batch(SECOND)), async {
        pause.paused.cancelled().await;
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
        let state = State::of(&world.lake()).await;
        pause.wake.cancel();
        state
    });
    expect(woken, Outcome::Failed, "the lease was lost");
    assert_eq!(State::of(&world.lake()).await, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_that_leaves_stops_nothing_and_a_second_one_attaches() {
    let world = prepare(World::default(), SECOND).await;
    let pause = Pause::at(PUBLICATION, silver_commit);
    let host = Host::new(&world.env(None, Some(pause.clone()))).unwrap();
    let events = host
        .coordinator()
        .unwrap()
        .run_batch(batch(SECOND))
        .await
        .unwrap();
    pause.paused.cancelled().await;
    drop(events);
    let mut attached = host
        .coordinator()
        .unwrap()
        .run_batch(batch(SECOND))
        .await
        .unwrap()
        .into_inner();
    pause.wake.cancel();
    let mut last = None;
    while let Some(response) = attached.message().await.unwrap() {
        last = response.event;
    }
    let Some(seongbun_proto::coordinator::v1::run_batch_response::Event::Summary(summary)) = last
    else {
        panic!("{last:?}")
    };
    assert!(
        expect(*summary, Outcome::Done, "")
            .stages
            .iter()
            .any(|report| report.stage() == Stage::Silver && report.outcome() == Outcome::Done)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_lets_a_commit_finish_and_the_next_run_resumes_after_it() {
    let world = prepare(World::default(), SECOND).await;
    let pause = Pause::at(PUBLICATION, silver_commit);
    let env = world.env(None, Some(pause.clone()));
    let host = Host::new(&env).unwrap();
    let (cancelled, ()) = tokio::join!(run_on(&host, batch(SECOND)), async {
        pause.paused.cancelled().await;
        assert!(
            host.coordinator()
                .unwrap()
                .cancel_batch(CancelBatchRequest {
                    batch_date: SECOND.into()
                })
                .await
                .unwrap()
                .get_ref()
                .was_running
        );
        pause.wake.cancel();
    });
    expect(cancelled, Outcome::Cancelled, "");
    env.stop().await;
    let published = one_batch_in_silver(&world.lake()).await.unwrap();
    assert_eq!(published.date.to_string(), SECOND);
    assert_eq!(
        expect(world.run(SECOND).await, Outcome::Done, "")
            .silver
            .unwrap()
            .batch_job,
        published.job
    );
    State::of(&world.lake()).await.logs_replay_to_silver();
}
