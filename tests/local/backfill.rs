use seongbun_cli::host::Host;
use seongbun_lake::{Change, Remove};
use seongbun_tables::{DQ_METRICS, Metric};
use seongbun_tests::faults::{Pause, silver_commit};
use seongbun_tests::state::State;
use seongbun_tests::world::{Ended, expect, run_on};
use seongbun_tests::*;

const MANIFEST: &str = "bucket/oliveyoung/_manifests/run_id=20260101/manifest.json";

/// A lake whose batch of January 10 is published, and whose crawl of January 1 never ran.
async fn world() -> World {
    let world = World::default().shared();
    world.crawl("20260101", &listings(1..=2)).await;
    world.publish("2026-01-10", &listings(1..=3)).await;
    world
}

async fn crawler_records(world: &World, date: &str) {
    let row = Metric {
        batch_date: date.into(),
        run_id: Some("20260101".into()),
        stage: Some("crawl".into()),
        metric_name: Some("products_total".into()),
        metric_value: Some(2.0),
        ..Metric::default()
    };
    let files = world
        .lake()
        .require(&DQ_METRICS)
        .await
        .unwrap()
        .write_rows(vec![row])
        .await
        .unwrap();
    world
        .lake()
        .unfenced("it stands for another tool")
        .commit(vec![Change::rows(&DQ_METRICS, Remove::Nothing, files)])
        .await
        .unwrap();
}

fn apply(world: &World, more: &[&str]) -> Ended {
    world.cli(
        &[
            &["backfill", "20260101", "--apply", "--confirm", "20260101"],
            more,
        ]
        .concat(),
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn it_writes_only_its_dates_rows_and_metrics_and_a_repeat_replaces_its_own_rows() {
    let world = world().await;
    world
        .cli(&["backfill", "20260101"])
        .fails(1, "has no metrics to take it from");
    crawler_records(&world, "2026-01-04").await;
    let files = world.files();
    let before = State::of(&world.lake()).await;
    let plan = world.cli(&["backfill", "20260101"]).json();
    assert_eq!(
        [&plan["mode"], &plan["batch_date"], &plan["batch_job"]],
        ["dry-run", "2026-01-04", "backfill_20260101"]
    );
    assert_eq!(
        [
            &plan["bronze_rows"],
            &plan["part_count"],
            &plan["existing"]["history_same_key"]
        ],
        [2, 1, 0]
    );
    assert_eq!(world.files(), files);

    for _ in 0..2 {
        let done = apply(&world, &[]).json();
        assert_eq!(
            (&done["result"], done["metrics"]["silver_ok"].as_f64()),
            (&json!("verified"), Some(2.0))
        );
    }
    let mut after = State::of(&world.lake()).await;
    assert_eq!(
        after
            .history
            .extract_if(.., |row| row.batch_job.is_some())
            .count(),
        2
    );
    assert!(
        after
            .metrics
            .extract_if(.., |row| row.stage.as_deref()
                == Some("bronze_to_silver_backfill"))
            .count()
            > 4
    );
    assert_eq!(
        after
            .offers
            .extract_if(.., |row| row.batch_job.is_some())
            .count(),
        2
    );
    assert_eq!(
        after
            .formulas
            .extract_if(.., |row| row.batch_job.is_some())
            .count(),
        2
    );
    assert_eq!(after, before);

    crawler_records(&world, "2026-01-05").await;
    world
        .cli(&["backfill", "20260101"])
        .fails(1, "have several (2026-01-04, 2026-01-05)");
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_overrides_a_wrong_confirmation_a_taken_date_an_unfinished_crawl_or_no_rows() {
    let world = world().await;
    let on = |date| apply(&world, &["--allow-incomplete", "--batch-date", date]);
    world
        .cli(&[
            "backfill",
            "20260101",
            "--apply",
            "--confirm",
            "20260102",
            "--batch-date",
            "2026-01-04",
        ])
        .fails(1, "confirm by giving 20260101");
    on("2026-01-10").fails(1, "2026-01-10 already has rows of bronze_to_silver_");

    world.crawl("20260102", &listings(1..=2)).await;
    world
        .cli(&[
            "backfill",
            "20260102",
            "--apply",
            "--confirm",
            "20260102",
            "--batch-date",
            "2026-01-05",
        ])
        .ok();
    on("2026-01-05").fails(1, "already has rows of backfill_20260102");

    world.edit_json(MANIFEST, |manifest| {
        manifest["status"] = "in_progress".into()
    });
    on("2026-01-04").fails(1, "the crawl is in progress");
    world.edit_json(MANIFEST, |manifest| {
        manifest["status"] = "interrupted".into()
    });
    world.write(
        "bucket/oliveyoung/스킨케어/크림/run_id=20260101/part_0000.json",
        "[]",
    );
    on("2026-01-04").fails(1, "the crawl has no usable rows");
}

#[tokio::test(flavor = "multi_thread")]
async fn allow_incomplete_overrides_unlisted_files_and_wrong_counts() {
    let world = world().await;
    world.edit_json(MANIFEST, |manifest| manifest["total_products"] = 9.into());
    apply(&world, &["--batch-date", "2026-01-04"]).fails(1, "the manifest's total is 9");
    world.write(
        "bucket/oliveyoung/스킨케어/크림/run_id=20260101/part_0007.json",
        json!(listings([9])).to_string(),
    );
    apply(&world, &["--batch-date", "2026-01-04"]).fails(1, "part_0007.json");
    assert_eq!(
        apply(
            &world,
            &["--batch-date", "2026-01-04", "--allow-incomplete"]
        )
        .json()["metrics"]["silver_ok"],
        3.0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backfill_and_a_batch_exclude_each_other() {
    let world = world().await;
    let paused = || {
        let pause = Pause::at(0, silver_commit);
        (
            Host::new(&world.env(Some("other"), Some(pause.clone()))).unwrap(),
            pause,
        )
    };
    let (host, pause) = paused();
    let silver_only = RunBatchRequest {
        stages: vec![Stage::Silver.into()],
        ..batch("2026-01-11")
    };
    let (summary, ()) = tokio::join!(run_on(&host, silver_only), async {
        pause.paused.cancelled().await;
        apply(&world, &["--batch-date", "2026-01-04"]).fails(1, "batch 2026-01-11 is running");
        pause.wake.cancel();
    });
    expect(summary, Outcome::Done, "");
    apply(&world, &["--batch-date", "2026-01-04"])
        .fails(1, "batch 2026-01-11 has stages still to run");
    expect(world.run("2026-01-11").await, Outcome::Done, "");

    let (host, pause) = paused();
    let run = "20260101".to_owned();
    let request = seongbun_proto::coordinator::v1::BackfillRequest {
        source_run_id: run.clone(),
        confirm_source_run_id: run,
        batch_date: "2026-01-04".into(),
        apply: true,
        allow_incomplete: false,
    };
    let mut coordinator = host.coordinator().unwrap();
    let (done, ()) = tokio::join!(coordinator.backfill(request), async {
        pause.paused.cancelled().await;
        expect(
            world.run("2026-01-12").await,
            Outcome::Failed,
            "backfill 2026-01-04 is running",
        );
        pause.wake.cancel();
    });
    assert_eq!(done.unwrap().into_inner().result, "verified");
}
