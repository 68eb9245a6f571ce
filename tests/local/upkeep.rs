//! Rollback, maintenance and the shadow run.

use chrono::TimeDelta;
use seongbun_cli::host::Host;
use seongbun_lake::{Change, Remove};
use seongbun_proto::coordinator::v1::{MaintainRequest, RollbackRequest};
use seongbun_tables::{CURRENT, DQ_METRICS, Metric};
use seongbun_tests::crash::{FIRST, SECOND, prepare};
use seongbun_tests::faults::{Crash, commit};
use seongbun_tests::state::{State, no_live_file_is_gone};
use seongbun_tests::world::expect;
use seongbun_tests::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_rollback_restores_the_date_even_if_it_keeps_crashing_and_later_dates_can_run_again() {
    let world = prepare(World::default(), SECOND).await;
    let first = State::of(&world.lake()).await;
    world.run(SECOND).await;
    let second = State::of(&world.lake()).await;
    let files = world.files();
    assert_eq!(
        world
            .cli(&["--json", "rollback", "--to", FIRST, "--dry-run"])
            .json()["rows_removed"]["oliveyoung_silver_history"],
        4
    );
    assert_eq!(world.files(), files);

    for moment in (0..).step_by(3) {
        let crash = Crash::at(moment, commit);
        let env = world.env(None, Some(crash.clone()));
        let _ = Host::new(&env)
            .unwrap()
            .coordinator()
            .unwrap()
            .rollback(RollbackRequest {
                to: FIRST.into(),
                ..Default::default()
            })
            .await;
        env.stop().await;
        if !crash.happened() {
            break;
        }
    }
    assert_eq!(
        State::of(&world.lake()).await,
        State {
            metrics: State::of(&world.lake()).await.metrics,
            ..first
        }
    );
    assert_eq!(
        world
            .lake()
            .require(&CURRENT)
            .await
            .unwrap()
            .tagged("batch-2026-01-04"),
        None
    );
    let newest = world
        .files()
        .into_keys()
        .filter(|path| {
            path.to_string_lossy()
                .contains("data_csv/oliveyoung_silver_current")
        })
        .max()
        .unwrap();
    assert!(std::fs::read_to_string(newest).unwrap().contains("G4"));

    expect(world.run(SECOND).await, Outcome::Done, "");
    assert_eq!(State::of(&world.lake()).await, second);
}

#[tokio::test(flavor = "multi_thread")]
async fn maintenance_deletes_only_our_own_old_files_that_nothing_needs() {
    let world = World::default().shared();
    for day in 1..=5 {
        world
            .publish(&format!("2026-01-0{day}"), &listings(1..=day + 3))
            .await;
    }
    let lake = world.lake();
    let table = lake.require(&DQ_METRICS).await.unwrap();
    let orphan = table.write_rows(vec![Metric::default()]).await.unwrap()[0]
        .file_path()
        .to_owned();
    world.write("bucket/warehouse/another_team/data/old.parquet", "theirs");
    world.clock.advance(TimeDelta::days(40));
    let in_flight = table.write_rows(vec![Metric::default()]).await.unwrap();
    let file = std::fs::File::options()
        .write(true)
        .open(in_flight[0].file_path().trim_start_matches("file://"))
        .unwrap();
    file.set_modified(world.clock.now().into()).unwrap();

    let before = State::of(&lake).await;
    let files = world.files();
    let maintain = async |dry_run| {
        world
            .host()
            .coordinator()
            .unwrap()
            .maintain(MaintainRequest {
                dry_run,
                ..Default::default()
            })
            .await
            .unwrap()
            .into_inner()
            .tables
    };
    assert!(
        maintain(true)
            .await
            .iter()
            .any(|table| table.files_deleted > 0)
    );
    assert_eq!(world.files(), files);
    let done = maintain(false).await;
    assert!(
        done.iter().any(|table| table.files_compacted > 0)
            && done.iter().any(|table| table.snapshots_expired > 0)
    );

    assert_eq!(State::of(&lake).await, before);
    assert_eq!(lake.store().size(&orphan).await.unwrap(), None);
    let ours = |path: &std::path::Path| {
        ["oliveyoung_db", "_seongbun"]
            .iter()
            .any(|name| path.starts_with(world.path("bucket/warehouse").join(name)))
    };
    assert!(files.keys().all(|path| path.exists() || ours(path)));
    lake.unfenced("it stands for another tool")
        .commit(vec![Change::rows(&DQ_METRICS, Remove::Nothing, in_flight)])
        .await
        .unwrap();
    no_live_file_is_gone(&lake).await;
    world
        .cli(&["rollback", "--to", "2026-01-02"])
        .fails(1, "its snapshot has expired");

    // The newest batch can still be replaced, which takes its base.
    let world = world.with("recover_bundles", false);
    assert_eq!(
        expect(world.run("2026-01-05").await, Outcome::Done, "").gold["products_new"],
        1.0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shadow_run_reports_the_difference_and_leaves_the_live_lake_alone() {
    let world = prepare(World::default(), SECOND).await;
    let before = world.files();
    let report = world
        .cli(&["--json", "run", "--shadow", "--batch-date", SECOND])
        .json();
    let expected = json!([
        { "kind": "the same", "products": 2, "examples": [] },
        { "kind": "only in the live lake", "products": 1, "examples": ["가람 크림 4번"] },
        { "kind": "only in the shadow", "products": 1, "examples": ["가람 크림 5번"] },
        { "kind": "other ingredients", "products": 1, "examples": ["가람 크림 3번 +리날룰 -판테놀"] },
    ]);
    assert_eq!((&report["differences"], world.files()), (&expected, before));
}
